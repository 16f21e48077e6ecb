-- `stale` is dead once `keep` has consumed it, though no code remains of that call. It must not
-- enter the loop beside `live`, which has the same storage.
-- ==
-- input { 0i64 [1, 2, 3] } output { [1, 2, 3] }
-- input { 2i64 [1, 2, 3] } output { [1, 4, 3] }

def main (n: i64) (xs: *[3]i32) =
  let keep (ys: *[3]i32) : *[3]i32 = ys
  in do {
    var stale = xs;
    var live = keep stale;
    for _i < n do {
      for _j < 2 do stale := live;
      live[1] := live[1] + 1;
    }
    live
  }
