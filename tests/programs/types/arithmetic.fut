-- Sizes that are equal as polynomials match, and `unflatten` and `split` read theirs as written.
-- ==
-- entry: smooth
-- input { [1, 2, 4, 8] } output { [7, 14] }

-- ==
-- entry: bracket
-- input { [5, 6] } output { [5, 11, 6] }

-- ==
-- entry: reshape
-- input { 2i64 3i64 } output { [[0i64, 1i64, 2i64], [3i64, 4i64, 5i64]] [[0i64, 1i64], [2i64, 3i64], [4i64, 5i64]] }

-- ==
-- entry: halves
-- input { [1, 2, 3] } output { [0] [1, 2, 3] 3i64 }

entry smooth [n] (a: [n]i32) = map3 (\x y z -> x + y + z) a[:n - 2] a[1:n - 1] a[2:]

entry bracket (xs: []i32) = map2 (+) (xs ++ [0]) ([0] ++ xs)

entry reshape (n: i64) (m: i64) =
  let flat = iota (n * m)
  in (unflatten flat, unflatten (flat : [m * n]i64))

def before_last [n] (_: [n + 1]i32) = n

entry halves (xs: []i32) =
  let (a, b) = split ([0] ++ xs)
  in (a, b, before_last ([0] ++ xs))
