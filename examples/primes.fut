-- Counts the primes below a limit, and finds the largest, with the sieve of Eratosthenes.
-- Each `scatter` writes into the sieve in place.
-- ==
-- input { 100 } output { 25 97 }
-- input { 10000 } output { 1229 9973 }
-- input { 2 } output { 0 0 }

def sieve (limit: i64) : [limit]bool =
  let (is_prime, _) =
    loop (is_prime, p) = (tabulate limit (>= 2), 2)
    while p * p < limit do
      let count = if is_prime[p] then (limit - 1) / p - p + 1 else 0
      let multiples = tabulate count (\i -> (p + i) * p)
      in (scatter is_prime multiples (replicate count false), p + 1)
  in is_prime

def main (limit: i64) : (i64, i64) =
  let is_prime = sieve limit
  in ( i64.sum (map i64.bool is_prime)
     , i64.maximum (map2 (\n keep -> if keep then n else 0) (iota limit) is_prime)
     )
