-- Result: the leaves of a fresh result must not alias each other.
-- ==
-- error: alias/not-fresh

def twins (n: i64) : *([]i64, []i64) =
  let counts = map (* 2) (iota n)
  in (counts, counts)

def main (n: i64) =
  let (p, q) = twins n
  let p[0] = 50
  in (p[0], q[0])
