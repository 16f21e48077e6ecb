-- Owned: a lambda cannot consume a variable from outside it.
-- ==
-- error: alias/not-consumable

def main (xs: *[]i32) =
  map (\i -> i32.sum (xs with [i] = 50)) (indices xs)
