-- An unsigned module extends with zeros, and a signed one as its argument's type does.
-- ==
-- entry: extend
-- input { [-1i8, 5i8] } output { [255u32, 5u32] [-1i32, 5i32] [255i64, 5i64] }

entry extend (xs: []i8) = (map u32.i8 xs, map i32.i8 xs, map (u8.i8 >-> i64.u8) xs)

-- A float is truncated, and one that is not finite gives zero.
-- ==
-- entry: truncate
-- input { [-1.9, 2.9, f64.nan, f64.inf] } output { [-1, 2, 0, 0] [-1i64, 2i64, 0i64, 0i64] }

entry truncate (xs: []f64) = (map i32.f64 xs, map i64.f64 xs)

-- The upper half of an unsigned type converts both ways.
-- ==
-- entry: upper_half
-- input { [3000000001u32, 7u32] } output { [3000000001u32, 7u32] [3000000000u64, 7u64] }

entry upper_half (xs: []u32) = (map (f64.u32 >-> u32.f64) xs, map (f32.u32 >-> u64.f32) xs)
