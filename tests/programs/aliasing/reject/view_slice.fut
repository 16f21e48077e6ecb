-- View: a slice shares storage with the array that it was cut from.
-- ==
-- error: alias/use-after-consume

def main (xs: *[]i32) =
  let back = xs[1:]
  let xs[1] = 50
  in (xs[1], back[0])
