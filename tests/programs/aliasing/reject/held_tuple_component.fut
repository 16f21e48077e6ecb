-- Held: a component that is already evaluated dies with the array that it aliases.
-- ==
-- error: alias/use-after-consume

def main (xs: *[]i32) = (xs, xs with [0] = 50)
