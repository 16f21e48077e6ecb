-- Do: what a variable aliases on the way to a `return` does not reach the code after the loops.
-- ==
-- input { 1 [2, 4] }
-- output { [9i32, 4i32] }
-- input { 0 [2, 4] }
-- output { [2i32, 4i32] }

def main (k: i32) (xs: *[2]i32) = do {
  var kept = copy xs;
  var other = xs;
  for _i < 3 do {
    for _j < 1 do {
      kept := other;
      if (k + other[0]) % 2 == 0 then return other;
    }
    kept := copy kept with [0] = 9;
  }
  other[0] := 1;
  kept
}
