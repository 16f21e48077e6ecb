-- Update: the written value must not alias the array that is written to.
-- ==
-- error: alias/overlap

def main (xs: *[]i32) = xs with [1:3] = xs[0:2]
