-- A size that is computed before its array is consumed keeps that value.
-- ==
-- entry: looped named
-- input { [1i64, 2, 3] } output { [3i64] }

entry looped (xs: *[3]i64) =
  if xs[1] == 0
  then iota xs[0]
  else (loop (_, ys) = (rep 0, xs) for _i < 2 do (rep ys[0], ys with [0] = 3)).0

entry named (xs: *[3]i64) =
  let n = xs[0]
  in if xs[1] == 0 then iota n else let ys = xs with [0] = 3 in rep ys[0]
