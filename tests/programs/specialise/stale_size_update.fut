-- A size cannot be computed from an array that has been updated.
-- ==
-- error: which it reads, is consumed

def main (xs: *[3]i64) : [xs[0]]i64 = let ys = xs with [0] = 3 in rep ys[0]
