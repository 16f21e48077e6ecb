-- Disjoint: a consumed argument must not alias the closure of the callee.
-- ==
-- error: alias/overlap

def main (xs: *[]i32) =
  let poke (dst: *[]i32) = let dst[0] = 50 in (i32.sum dst, i32.sum xs)
  in poke xs
