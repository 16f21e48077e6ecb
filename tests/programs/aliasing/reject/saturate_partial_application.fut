-- Saturate: a call that consumes an argument must receive all of its arguments.
-- ==
-- error: alias/partial-application

def poke (xs: *[]i32) (i: i64) : *[]i32 = xs with [i] = 50

def main (xs: []i32) =
  let poke_at = poke (copy xs)
  let p = poke_at 0
  let q = poke_at 1
  in (p, q)
