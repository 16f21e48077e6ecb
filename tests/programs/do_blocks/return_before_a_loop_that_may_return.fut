-- No test of the block's flag comes after the first `return`, whose value must arrive even so.
-- ==
-- input { 1 7 } output { 7 }
-- input { 2 7 } output { 10 }
-- input { 5 7 } output { 4 }

def main (n: i32) (x: i32) = do {
  var sum = x;
  if n != 1 then {} else return sum;
  for i < n do {
    if i == 4 then return i;
    sum := sum + i + 1;
  }
  sum
}
