-- A variable holds a view that an update ends. It is assigned again before it
-- is read, so the edges that carry it pass nothing.
-- ==
-- input { 3i64 } output { 6i64 [4i64, 2i64] }

def main (n: i64) = do {
  var xs = [1i64, 2];
  var view = [0i64, 0];
  var total = 0;
  for i < n do {
    if i >= 0 then {
      view := reverse xs;
      total := total + view[1];
      xs[0] := xs[0] + 1;
    }
  }
  (total, xs)
}
