-- Call: a nonfresh result aliases the observed arguments.
-- ==
-- error: alias/use-after-consume

def top_row (grid: [][]i32) : []i32 = grid[0]

def main (grid: *[][]i32) =
  let row = top_row grid
  let grid[0, 0] = 50
  in (grid[0, 0], row[0])
