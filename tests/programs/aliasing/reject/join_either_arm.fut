-- Join: a conditional aliases what either arm returns.
-- ==
-- error: alias/use-after-consume

def main [n] (c: bool) (xs: *[n]i32) =
  let ys = if c then xs else replicate n 0
  let ys[0] = 50
  in (ys[0], xs[0])
