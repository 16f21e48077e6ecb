-- Loop: the body must not read the array that the loop consumed as its start.
-- ==
-- error: alias/use-after-consume

def main [n] (xs: *[n]i32) =
  loop out = xs for i < n do out with [i] = xs[n - 1 - i]
