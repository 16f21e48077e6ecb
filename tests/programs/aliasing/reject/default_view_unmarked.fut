-- Default: under #![results(fresh)] a result that aliases a parameter needs @.
-- ==
-- error: alias/not-fresh

#![results(fresh)]

def mirrored [n] (xs: [n]i32) : [n]i32 = reverse xs

def main (xs: []i32) =
  let ys = mirrored xs with [2] = 50
  in (ys[2], xs[0])
