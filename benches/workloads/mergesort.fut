-- Merge sort in which each element finds its place by a binary search of the other run.
-- Load: short loops of dependent reads, then a scatter.

import "lib/random"

def rank (before: i32 -> bool) (xs: []i32) (from: i64) (to: i64) : i64 =
  let (low, _) =
    loop (low, high) = (from, to) while low < high do
      let middle = (low + high) / 2
      in if before xs[middle] then (middle + 1, high) else (low, middle)
  in low - from

entry main [n] (xs: [n]i32) : [n]i32 =
  let merge (xs: [n]i32) run =
    let place i x =
      let start = i / (2 * run) * (2 * run)
      let (middle, end) = (i64.min n (start + run), i64.min n (start + 2 * run))
      in if i < middle
         then i + rank (< x) xs middle end
         else i - run + rank (<= x) xs start middle
    in scatter (copy xs) (map2 place (iota n) xs) xs
  in (loop (xs, run) = (xs, 1) while run < n do (merge xs run, 2 * run)).0

def input (seed: i64) (n: i64) = map i32.i64 (random.vector n (random.below 1_000_000) seed)

entry small (seed: i64) = input seed 1000
entry large (seed: i64) = input seed 500_000
