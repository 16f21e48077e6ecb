-- Assignments to elements, between every kind of jump.
-- ==
-- input { 1000i64 50i64 }
-- output { 53053i64 }

def scribble [n] (xs: *[n]i64) (s: i64) : *[n]i64 = do {
  var ys = xs;
  for i < 6 do {
    if (i + s) % 3 == 0 then continue;
    for j < 4 do {
      if j > i then break;
      ys[j] := ys[i] % 100 + s;
      if (s + j) % 11 == 0 then return ys;
    }
  }
  ys
}

def main (n: i64) (steps: i64) : i64 = do {
  var xs = iota n;
  for s < steps do xs := scribble xs s;
  xs[0] * 1000 + xs[3]
}
