-- An adjoint is an array of its own, even where it equals the seed or another adjoint.
-- ==
-- entry: identity
-- input { [1.0, 2.0] } output { [9.0, 2.0] [1.0, 2.0] }

-- ==
-- entry: twice
-- input { [1.0, 2.0] } output { [9.0, 2.0] [1.0, 2.0] }

entry identity (seed: []f64) = (vjp id (copy seed) seed with [0] = 9, seed)

entry twice (seed: []f64) =
  let (a, b) = vjp (\(xs, ys) -> map2 (+) xs ys) (copy seed, copy seed) seed
  in (a with [0] = 9, b)
