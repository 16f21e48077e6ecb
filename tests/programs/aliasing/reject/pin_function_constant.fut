-- Pin: a constant of function type is pinned to what its closure holds.
-- ==
-- error: alias/not-consumable

def factory : [3]i32 = [4, 5, 6]

def defaults : i64 -> [3]i32 = const factory

def main (i: i64) =
  let mine = defaults i with [i] = 50
  in (mine, map (+ 1) factory)
