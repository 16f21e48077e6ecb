-- Global: a top-level function must not return a view of a constant array.
-- ==
-- error: alias/returns-constant

def primes : []i32 = [2, 3, 5, 7]

def after (k: i64) : []i32 = primes[k:]

def main (k: i64) =
  let ys = after k with [0] = 50
  in (ys[0], primes[k])
