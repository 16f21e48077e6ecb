-- Flow: piping into a function that returns a view keeps the alias.
-- ==
-- error: alias/use-after-consume

def main (xs: *[]i32) =
  let ys = xs |> map (+ 1) |> const xs |> reverse
  let ys[2] = 50
  in (ys[2], xs[0])
