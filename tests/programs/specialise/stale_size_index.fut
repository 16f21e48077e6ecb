-- A size cannot be computed early if it also depends on what follows the update.
-- ==
-- error: which it reads, is consumed

def last (xs: *[3]i64) (f: (i: i64) -> [xs[i]]i64 -> i64) =
  let ys = xs with [0] = 1
  let i = ys[0]
  in f i (rep 0)

def main (xs: *[3]i64) = last xs ???
