-- Whole Jacobians, by columns and by rows.
-- ==
-- input { [2.0, 3.0] }
-- output { [6.0, 4.0] [[3.0, 4.0], [2.0, 0.0]] [6.0, 4.0] [[3.0, 2.0], [4.0, 0.0]] }

def f (v: [2]f64) = [v[0] * v[1], v[0] * v[0]]

def main (v: [2]f64) =
  let units = [[1, 0], [0, 1]]
  let (y, columns) = jmp2 f v units
  let (z, rows) = mjp2 f v units
  in (y, columns, z, rows)
