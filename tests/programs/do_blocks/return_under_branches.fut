-- A `return` outside any loop consumes a variable that later statements use.
-- ==
-- input { 0 } output { [7, 3] }
-- input { 1 } output { [1, 8] }
-- input { 3 } output { [9, 2] }

def main (k: i32) = do {
  var xs = [1, 2];
  if k > 0 then {
    if k > 2 then return (xs with [0] = 9);
    xs[1] := 7;
  } else xs[0] := 7;
  xs[1] := xs[1] + 1;
  xs
}
