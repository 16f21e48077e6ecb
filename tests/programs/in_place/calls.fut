-- Updates three calls deep, one of them not inlined and one polymorphic.
-- ==
-- input { 1000i64 50i64 }
-- output { 45i64 }

def set 'a [n] (xs: *[n]a) (i: i64) (x: a) : *[n]a = xs with [i] = x

#[noinline]
def bump [n] (xs: *[n]i64) (i: i64) : *[n]i64 = set xs i (xs[i] + i)

def bump_twice [n] (xs: *[n]i64) (i: i64) = bump (bump xs i) (i + 1)

def main (n: i64) (steps: i64) : i64 =
  (loop xs = iota n for s < steps do bump_twice xs (s % 7))[3]
