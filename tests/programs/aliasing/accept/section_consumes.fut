-- A right section consumes its argument if the operator consumes its left operand.
-- ==
-- input { [1, 2, 3] } output { [1, 5, 3] }

def (+=) (a: *[3]i32) (k: i32) = a with [1] = k

def main (xs: *[3]i32) = (+= 5) xs
