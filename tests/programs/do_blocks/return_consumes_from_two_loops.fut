-- A `return` consumes an array that neither loop carries, and that the code
-- after the loops still updates.
-- ==
-- input { 2i64 [5, 6] } output { [5, 0] }
-- input { 4i64 [5, 6] } output { [9, 6] }

def main (n: i64) (xs: *[2]i32) : [2]i32 = do {
  for i < n do
    for j < n do
      if i * j > 3 then return (xs with [0] = 9);
  xs with [1] = 0
}
