-- Three loops deep, in a matrix that is seen through a transposition.
-- ==
-- input { 1000i64 50i64 }
-- output { 181i64 }

def main (n: i64) (steps: i64) : i64 =
  let m =
    loop m = transpose (tabulate_2d n 4 (\i j -> i + j)) for s < steps do
      loop m for i < 4 do
        (loop (m, j) = (m, 0) while j <= i do (m with [i, j] = m[j, i] % 100 + s, j + 1)).0
  in m[3, 2] + m[1, 1]
