-- The inner loop may return `ys`. Where it has not, `ys` is updated, and no result is pending.
-- ==
-- input { 2i64 [1, 2] } output { [1, 2] }
-- input { 0i64 [1, 2] } output { [5, 2] }

def main (n: i64) (xs: *[2]i32) = do {
  var ys = xs;
  for _i < 3 do {
    for j < n do if j == 1 then return ys;
    ys[0] := 5;
    if ys[1] == 2 then break;
  }
  ys
}
