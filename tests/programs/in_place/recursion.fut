-- A recursive function hands the array down and back up.
-- ==
-- input { 1000i64 50i64 }
-- output { 53i64 }

def fill [n] (xs: *[n]i64) (k: i64) : *[n]i64 =
  if k == 0 then xs
  else let ys = fill (xs with [k % 7] = k) (k - 1)
       in ys with [k % 5] = ys[6] + k

def main (n: i64) (steps: i64) : i64 = (fill (iota n) steps)[2]
