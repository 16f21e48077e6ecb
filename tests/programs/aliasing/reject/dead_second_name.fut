-- Dead: consuming an array also ends every other name for it.
-- ==
-- error: alias/use-after-consume

def main (xs: *[]i32) =
  let other = xs
  let xs[0] = 50
  in (xs[0], other[0])
