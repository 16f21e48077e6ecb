-- A shift by the width or more moves all bits out if the amount is constant or the type narrow.
-- ==
-- entry: constant
-- input { -5i64 } output { 18446744073709551615u64 0i64 -1i64 0i64 }

-- ==
-- entry: narrow
-- input { [7u8, 8, 9] } output { [127u8, 255, 255] [-1i8, -1, -1] }

-- ==
-- entry: wide
-- input { 33 } output { 2 }

entry constant (x: i64) = ((1u64 << 64) - 1, x << 64, x >> 64, x >>> 70)

entry narrow (bits: []u8) = unzip (map (\n -> ((1 << n) - 1, -100i8 >> i8.u8 n)) bits)

entry wide (n: i32) = 1 << n
