-- Each way to write a scalar.
-- ==
-- entry: integers
-- input {} output { [255, 5, 1000, 97, 10, 955] -128 255 -1 }

-- ==
-- entry: floats
-- input {} output { [15.5, 0.5, 0.01, 16] true f32.inf }

-- ==
-- entry: text
-- input {} output { [97, 34, 65, 49, 195, 169, 27] }

entry integers = ([0xFF, 0b101, 1_000, 'a', '\n', 'λ'] : [6]i32, -128i8, -1u8, 0xFFi8)

-- The last decimal lies just above the middle of two `f32`s, and on it once rounded to `f64`.
entry floats = ([0x1.fp3, .5, 1E-2, 0x10] : [4]f64, 1.00000005960464478 > 1f32, 1e39f32)

entry text = "a\"\65\&1é\ESC"
