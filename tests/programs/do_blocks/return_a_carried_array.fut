-- The returned array is one of two that the loops swap and update.
-- ==
-- input { 1i64 } output { [0i64, 0i64] [2i64, 1i64] }
-- input { 3i64 } output { [1i64, 1i64] [1i64, 0i64] }

def main (n: i64) = do {
  var a = [0i64, 0];
  var b = [1i64, 1];
  for i < n do
    for j < n do {
      if j == 2 then return (b, a);
      let t = a with [0] = j;
      a := b with [0] = 1;
      b := t;
    }
  a[0] := 2;
  (b, a)
}
