-- A size cannot reach a consumed array through a branch, even among `var`s.
-- ==
-- error: which it reads, is consumed

def first (c: bool) (a: [3]i64) (b: [3]i64) = (if c then a else b)[0]

def main (c: bool) (xs: *[3]i64) (zs: [3]i64) : [first c xs zs]i64 = do {
  var ys = xs;
  for i < 2 do ys[i] := 3;
  rep ys[0]
}
