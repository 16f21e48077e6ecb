-- Disjoint: a consumed argument must not alias another argument of the call.
-- ==
-- error: alias/overlap

def poke_then_peek (dst: *[]i32) (src: []i32) =
  let dst[0] = 50
  in dst[0] + src[0]

def main (xs: *[]i32) = poke_then_peek xs xs
