-- One loop may return the array that the next one updates.
-- ==
-- input { 3i64 } output { [2i64, 2i64] }
-- input { 7i64 } output { [1i64, 2i64] }

def main (n: i64) = do {
  var xs = [1i64, 2];
  for i < n do {
    for j < n do if j > 5 then return xs;
    for j < n do if j > 7 then return (xs with [1] = 0); else xs[0] := j;
  }
  xs
}
