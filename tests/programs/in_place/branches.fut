-- Each arm updates another array, or none.
-- ==
-- input { 1000i64 50i64 }
-- output { 11963i64 }

def main (n: i64) (steps: i64) : i64 =
  let (a, b) =
    loop (a, b) = (iota n, replicate n 2) for s < steps do
      if s % 4 == 0 then (a with [s % 5] = b[1] + s, b)
      else if s % 4 == 1 then (a, b with [s % 3] = a[0] - s)
      else (a, b)
  in a[0] * 1000 + b[1]
