-- An argument whose size is arithmetic on other sizes is checked before the program runs.
-- ==
-- entry: later
-- input { [1, 2] [3] } output { 6 }
-- input { [1] [2] } error: the other sizes make it 2

-- ==
-- entry: grid
-- input { 2i64 3i64 [1, 2, 3, 4] } output { 10 }
-- input { 2i64 3i64 [1, 2, 3] } error: the other sizes make it 4

entry later [n] (a: [n + 1]i32) (b: [n]i32) = i32.sum a + i32.sum b

entry grid (n: i64) (m: i64) (cells: [n * (m - 1)]i32) = i32.sum cells
