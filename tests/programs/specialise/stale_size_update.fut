-- A size that is first needed after an update has the value from before it.
-- ==
-- entry: declared inferred
-- input { [2i64, 1, 0] } output { [3i64, 3] }

entry declared (xs: *[3]i64) : [xs[0]]i64 = let ys = xs with [0] = 3 in rep ys[0]

entry inferred (xs: *[3]i64) =
  let same 't (a: t) (_: t) = a
  in same (let ys = xs with [0] = 3 in rep ys[0]) (iota xs[0])
