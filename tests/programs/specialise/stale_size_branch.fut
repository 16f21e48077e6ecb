-- A size that reaches an array through a branch has the value from before its consumption.
-- ==
-- input { true [2i64, 0, 0] [1i64, 0, 0] } output { [3i64, 3] }
-- input { false [2i64, 0, 0] [1i64, 0, 0] } output { [3i64] }

def first (c: bool) (a: [3]i64) (b: [3]i64) = (if c then a else b)[0]

def main (c: bool) (xs: *[3]i64) (zs: [3]i64) : [first c xs zs]i64 = do {
  var ys = xs;
  for i < 2 do ys[i] := 3;
  rep ys[0]
}
