-- Update: another field of the updated record holds the same array.
-- ==
-- error: alias/overlap

def main (xs: *[]i32) =
  let r = {a = xs, b = xs}
  let r = r with a[0] = 1
  in (r.a, r.b)
