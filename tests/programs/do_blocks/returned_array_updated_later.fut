-- A path that has not returned updates the array that another path has returned.
-- ==
-- input { 1 [1, 2] }
-- output { [1, 2] }
-- input { 5 [1, 2] }
-- output { [7, 7] }
-- input { 0 [1, 2] }
-- output { [7, 2] }

def main (k: i32) (xs: []i32) = do {
  var ys = copy xs;
  if k > 0 then {
    for i < 3 do if i == k then return ys;
    ys[1] := 7;
  }
  ys[0] := 7;
  ys
}
