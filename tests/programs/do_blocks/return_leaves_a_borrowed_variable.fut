-- On the path that returns, the variable holds a borrowed array. The update
-- after the loop never sees that path.
-- ==
-- input { 2i64 [5, 6] } output { 7 }
-- input { 9i64 [5, 6] } output { 5 }

def main (n: i64) (xs: [2]i32) : i32 = do {
  var ys = [1, 2];
  for i < n do
    if i > 4 then { ys := xs; return ys[0]; }
  ys[0] := 5;
  ys[0] + ys[1]
}
