-- A derivative keeps its bounds checks, even where the value itself is not wanted.
-- ==
-- input { [1.0, 2.0] [1i64, 1i64] } output { [0.0, 2.0] }
-- input { [1.0, 2.0] [0i64, 2i64] } error: out of bounds

def main (xs: []f64) (is: []i64) = vjp (\xs -> f64.sum (map (\i -> xs[i]) is)) xs 1
