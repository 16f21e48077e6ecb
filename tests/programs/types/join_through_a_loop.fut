-- The size of a branch depends, through a loop, on itself.
-- ==
-- input { true [5.0, 6.0] }
-- output { [[5.0, 6.0], [1.0, 2.0]] }
-- input { false [5.0, 6.0] }
-- output { [[5.0, 6.0], [6.0, 7.0]] }

def main [n] (c: bool) (u: [n]f64) =
  let v = tabulate n f64.i64
  in loop m = [u, u] for k < 1 do
       m with [k + 1] = (let u = m[k] in map (+ 1) (if c then v else u))
