-- Loop: aliases travel through parameters over any number of iterations.
-- ==
-- error: alias/use-after-consume

def main [n] (k: i32) (xs: *[n]i32) (ys: *[n]i32) (zs: *[n]i32) =
  let (front, _, _) =
    loop (p, q, r) = (xs, ys, zs) for _i < k do (q, r, p)
  let zs[0] = 50
  in (zs[0], front[0])
