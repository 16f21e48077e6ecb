-- Flow: two results of one type variable may alias each other.
-- ==
-- error: alias/use-after-consume

def both 'a 'b (f: a -> b) (x: a) (_: a) : (b, b) =
  let y = f x in (y, y)

def main (xs: []i32) =
  let (p, q) = both (map (+ 1)) (copy xs) (copy xs)
  let p = p with [0] = 50
  in (p[0], q[0])
