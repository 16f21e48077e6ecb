-- Closure: the result of a lambda aliases what the lambda captured.
-- ==
-- error: alias/use-after-consume

def main (xs: *[]i32) =
  let fetch = \(_: bool) -> xs
  let ys = fetch true with [0] = 50
  in (ys[0], xs[0])
