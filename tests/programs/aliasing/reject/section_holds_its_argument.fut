-- Disjoint: a section must not hold the array that it consumes.
-- ==
-- error: alias/overlap

def poke (a: *[3]i32) (b: [3]i32) = let a[0] = 9 in a[0] + b[0]

def main (xs: *[3]i32) = let g = (`poke` xs) in g xs
