-- A branch that is not taken adds nothing to a derivative, not even its NaN.
-- ==
-- entry: masked
-- input { [1.0, f64.nan, 3.0] 2.0 } output { 4.0 4.0 }

-- ==
-- entry: invariant
-- input { [1.0, 2.0] -1.0 } output { [0.0, 0.0] 0.0 }
-- input { [1.0, 2.0] 4.0 } output { [2.0, 2.0] 0.75 }

entry masked (xs: []f64) (w: f64) =
  let f w = f64.sum (map (\x -> if f64.isnan x then 0 else w * x) xs)
  in (vjp f w 1, jvp f w 1)

entry invariant (ws: []f64) (x: f64) =
  vjp (\(ws, x) -> f64.sum (map (\w -> if x > 0 then w * f64.sqrt x else 0) ws)) (ws, x) 1
