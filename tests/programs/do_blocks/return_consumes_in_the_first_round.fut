-- The update in the inner loop is the same in every round, but must not move ahead of the loop.
-- ==
-- input { 0 [1, 2] } output { -1 [1, 3] }
-- input { 4 [1, 2] } output { 0 [4, 1] }

def main (x: i32) (xs: *[]i32) : (i32, []i32) = do {
  var ys = xs;
  for round < 3 do {
    ys[1] := round + 1;
    for i < x % 5 do {
      if 3 % 3 != 1 then return (i, ys with [0] = x);
    }
  }
  (-1, ys)
}
