-- How operators group. One that the user defines binds like its first characters.
-- ==
-- input { 2 } output { [4, 64, 8, 1, 23, 5, 5] true }

def (a: i32) *+ (b: i32) = a * 10 + b

def main (x: i32) =
  ( [-x ** 2, x ** 3 ** 2, 1 << x + 1, 5 - x - x, 1 + x *+ x, x `i32.max` 2 + 3, x + x |> (+ 1)]
  , x & 1 == 0 || x > 0 && false
  )
