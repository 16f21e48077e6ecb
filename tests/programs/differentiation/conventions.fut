-- Ties, repeated writes and integers.
-- ==
-- entry: tie
-- input { [1.0, 5.0, 5.0] } output { [0.0, 1.0, 0.0] 20.0 }

-- ==
-- entry: overwritten
-- input { [1.0, 2.0, 3.0] } output { [0.0, 1.0, 0.0] }

-- ==
-- entry: integers
-- input { 7 } output { 14 0 }

entry tie (xs: [3]f64) = (vjp f64.maximum xs 1, jvp f64.maximum xs [10, 20, 30])

entry overwritten (xs: [3]f64) = vjp (\xs -> (scatter [0] [0, 0, 4] xs)[0]) xs 1

entry integers (k: i32) = (vjp (\k -> k * k) k 1, vjp (>> 1) k 1)
