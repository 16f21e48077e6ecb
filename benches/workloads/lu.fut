-- Solves a linear system by Gaussian elimination with partial pivoting.
-- Load: a shrinking rank-one update, between searches and row swaps in place.

import "lib/random"

def eliminate [n] (a: *[n][n + 1]f64) (k: i64) : *[n][n + 1]f64 =
  let larger (x, i) (y, j) = if x > y || (x == y && i < j) then (x, i) else (y, j)
  let (_, p) = reduce_comm larger (-1, n) (map (\i -> (f64.abs a[i, k], i)) (k..<n))
  let (top, pivot) = (copy a[k], copy a[p])
  let a[p] = top
  let a[k] = pivot
  let rest = map (\row -> let f = row[k] / pivot[k] in map2 (\x y -> x - f * y) row[k:] pivot[k:]) a[k + 1:]
  in a with [k + 1:, k:] = rest

entry main [n] (a: [n][n]f64) (b: [n]f64) : [n]f64 =
  let a = loop a = map2 (\row x -> row ++ [x]) a b for k < n do eliminate a k
  in loop x = replicate n 0 for r < n do
       let i = n - 1 - r
       in x with [i] = (a[i, n] - f64.sum (map2 (*) a[i, i + 1:n] x[i + 1:n])) / a[i, i]

def input (seed: i64) (n: i64) =
  (random.matrix n n (random.real64 (-1) 1) (random.split seed 0), random.vector n (random.real64 (-1) 1) (random.split seed 1))

entry small (seed: i64) = input seed 50
entry large (seed: i64) = input seed 800
