-- The one quotient that overflows wraps, and does not trap.
-- ==
-- input { [-2147483648] [-1] }
-- output { [-2147483648] [0] [-2147483648] [0] }

def main (xs: []i32) (ys: []i32) = unzip4 (map2 (\x y -> (x / y, x % y, x // y, x %% y)) xs ys)
