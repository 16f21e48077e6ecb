-- A count of elements that does not fit an `i64` is an error, and not a wrapped size.
-- ==
-- entry: inclusive
-- input { -1i64 1i64 } output { 3i64 }
-- input { -9223372036854775808i64 9223372036854775807i64 } error: run/out-of-memory
-- input { -9223372036854775808i64 5i64 } error: run/out-of-memory
-- input { 1i64 -1i64 } error: run/invalid-range

-- ==
-- entry: unsigned
-- input { 7u64 } output { 7i64 }
-- input { 18446744073709551615u64 } error: run/out-of-memory

-- ==
-- entry: joined
-- input { 7i64 } output { 14i64 }
-- input { 9223372036854775807i64 } error: run/out-of-memory

entry inclusive (a: i64) (b: i64) = length (a...b)

entry unsigned (n: u64) = length (0..<n)

entry joined (n: i64) = length (iota n ++ iota n)
