-- Dead: a size may name the length of an array that has been consumed.
-- ==
-- input { [4, 5] }
-- output { [1i32, 5i32] [0i64, 1i64] }

def main (xs: *[]i32) =
  let ys: [length xs]i32 = (xs with [0] = 1) :> [length xs]i32
  in (ys, indices ys :> [length xs]i64)
