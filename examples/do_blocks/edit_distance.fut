-- The Levenshtein distance of each pair in a batch of strings. The inner loop
-- relays its writes to `row` through the outer one.
-- ==
-- input { [[1u8, 2u8, 3u8], [7u8, 7u8, 7u8]] [[1u8, 3u8], [8u8, 9u8]] }
-- output { [1, 3] }

def levenshtein [n] [m] (a: [n]u8) (b: [m]u8) : i32 = do {
  var row = tabulate (m + 1) i32.i64;
  for i < n do {
    var diagonal = row[0];
    row[0] := i32.i64 (i + 1);
    for j < m do {
      let above = row[j + 1];
      let substitute = diagonal + i32.bool (a[i] != b[j]);
      row[j + 1] := i32.min substitute (1 + i32.min above row[j]);
      diagonal := above;
    }
  }
  row[m]
}

entry main [pairs] [n] [m] (firsts: [pairs][n]u8) (seconds: [pairs][m]u8) : [pairs]i32 =
  map2 levenshtein firsts seconds
