-- A `var` that is declared with `[]` keeps one size until it is assigned or paths meet.
-- ==
-- input { 2 } output { [2, 0, 2] empty([0][3]i32) }
-- input { 0 } output { [2] empty([0][1]i32) }

def main (n: i32) = do {
  var seen: []i32 = [1];
  for i < n do seen := seen ++ [i];
  let rows = map (\_ -> seen) (iota 0);
  seen[0] := 1;
  (map2 (+) seen seen, rows)
}
