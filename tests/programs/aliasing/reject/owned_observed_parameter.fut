-- Owned: a parameter without an asterisk cannot be consumed.
-- ==
-- error: alias/not-consumable

def poke (xs: []i32) = xs with [0] = 50

def main (xs: []i32) = (poke xs, xs)
