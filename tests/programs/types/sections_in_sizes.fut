-- Sizes may hold sections, slices and ranges, and are computed even for a `map` over nothing.
-- ==
-- entry: padded
-- input { [1i64, 2i64] [7, 8] } output { [[7, 7, 7], [8, 8, 8]] }
-- input { [1i64, 2i64] empty([0]i32) } output { empty([0][3]i32) }

-- ==
-- entry: twice
-- input { [9i64, 1i64, 2i64] } output { [0i64, 2i64, 4i64] [0i64, 2i64, 4i64, 6i64] }

-- ==
-- entry: positives
-- input { [3, -1, 2] } output { [[3, 3], [-1, -1], [2, 2]] }

-- ==
-- entry: backwards
-- input { [[1, 2, 3], [4, 5, 6]] } output { [[3, 2], [6, 5]] }

def minus (a: i64) (b: i64) = a - b
def count (xs: []i64) = iota (i64.sum xs[1:])

def nested (xs: []i64) =
  iota (i64.sum (map (`minus` xs[1] * 3) (map (.1.0) (zip xs (zip xs xs)))) + i64.sum (1..3...4) - 3)

entry padded (lengths: []i64) (xs: []i32) = map (\x -> replicate (i64.maximum (map (+ 1) lengths)) x) xs

entry twice (xs: []i64) = (map2 (+) (count xs) (count xs), map2 (+) (nested xs) (nested xs))

entry positives (xs: []i32) = map (\x -> replicate (length (filter (> 0) xs)) x) xs

entry backwards (rows: [][]i32) = map (\row -> row[2:0:-1]) rows
