-- Each check that the language promises, at its edges.
-- ==
-- entry: slice
-- input { [0, 1, 2, 3] 0i64 5i64 3i64 } output { [0, 3] }
-- input { [0, 1, 2, 3] 3i64 -1i64 -2i64 } output { [3, 1] }
-- input { [0, 1, 2, 3] 9i64 9i64 1i64 } output { empty([0]i32) }
-- input { [0, 1, 2, 3] 1i64 4i64 9223372036854775807i64 } output { [1] }
-- input { [0, 1, 2, 3] 0i64 5i64 2i64 } error: run/invalid-slice
-- input { [0, 1, 2, 3] 0i64 4i64 0i64 } error: run/invalid-slice
-- input { [0, 1, 2, 3] 3i64 0i64 1i64 } error: run/invalid-slice

-- ==
-- entry: overwrite
-- input { [0, 1, 2] 1i64 [7, 8] } output { [0, 7, 8] }
-- input { [0, 1, 2] 1i64 [7] } error: run/size-mismatch

-- ==
-- entry: bytes
-- input { 250u8 252u8 255u8 } output { [250u8, 252u8, 254u8] }
-- input { 200u8 100u8 0u8 } output { [200u8, 100u8, 0u8] }
-- input { 1u8 1u8 2u8 } error: run/invalid-range

-- ==
-- entry: wide
-- input { -9223372036854775807i64 0i64 9223372036854775807i64 }
-- output { [-9223372036854775807i64, 0i64, 9223372036854775807i64] }

-- ==
-- entry: square
-- input { 2i64 } output { 3i64 }
-- input { -2i64 } error: run/negative-size
-- input { 4294967296i64 } error: run/out-of-memory

-- ==
-- entry: power
-- input { 2 3 } output { 8 }
-- input { 2 -1 } error: run/negative-exponent

-- ==
-- entry: joined
-- input { [1] [2, 3] [4, 5, 6] } output { [5, 7, 9] }
-- input { [1] [2, 3] [4, 5] } error: input/size-mismatch

entry slice (xs: []i32) (start: i64) (end: i64) (stride: i64) = xs[start:end:stride]

entry overwrite (xs: *[]i32) (start: i64) (ys: []i32) = xs with [start:] = ys

entry bytes (first: u8) (second: u8) (last: u8) = first..second...last

entry wide (first: i64) (second: i64) (last: i64) = first..second...last

entry square (n: i64) = (unflatten (iota (n * n)))[1, 1]

entry power (x: i32) (y: i32) = x ** y

entry joined [n] [m] (xs: [n]i32) (ys: [m]i32) (zs: [n + m]i32) = map2 (+) (xs ++ ys) zs
