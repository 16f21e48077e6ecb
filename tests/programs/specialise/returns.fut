-- `return` from branches and from nested loops.
-- ==
-- entry: classify
-- input { -5 } output { -1 }
-- input { 7 } output { 1 }
-- input { 8 } output { 10 }
-- input { 200 } output { 2 }

-- ==
-- entry: find
-- input { [[1, 2], [3, 4]] 3 } output { [3] }
-- input { [[1, 2], [3, 4]] 4 } output { [3, 4] }
-- input { [[1, 2], [3, 4]] 9 } output { empty([0]i32) }

entry classify (x: i32) : i32 = do {
  if x < 0 then return -1;
  var y = x;
  if x > 100 then return 2; else {
    if x % 2 == 1 then return 1;
    y := y + 1;
  }
  y + 1
}

entry find [n] [m] (rows: [n][m]i32) (wanted: i32) : []i32 = do {
  for row in rows do
    for j < m do
      if row[j] == wanted then return row[:j + 1];
  []
}
