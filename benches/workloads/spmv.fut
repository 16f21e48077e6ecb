-- Conjugate gradients on a sparse matrix in compressed rows.
-- Load: rows of uneven length that gather from a vector, between dot products.

import "lib/random"

def dot [n] (xs: [n]f64) (ys: [n]f64) = f64.sum (map2 (*) xs ys)

def multiply [n] (starts: [n + 1]i64) (columns: []i32) (values: []f64) (x: [n]f64) : [n]f64 =
  tabulate n (\i ->
                loop sum = 40 * x[i] for k in starts[i]..<starts[i + 1] do
                  sum + values[k] * x[columns[k]])

entry main [n] [m] (rounds: i32) (starts: [n + 1]i64) (columns: [m]i32) (values: [m]f64) (b: [n]f64) =
  let (x, _, _, _) =
    loop (x, r, p, rr) = (replicate n 0, b, b, dot b b) for _i < rounds do
      let q = multiply starts columns values p
      let alpha = rr / dot p q
      let x = map2 (\x p -> x + alpha * p) x p
      let r = map2 (\r q -> r - alpha * q) r q
      let rr' = dot r r
      in (x, r, map2 (\r p -> r + rr' / rr * p) r p, rr')
  in x

def input (seed: i64) (n: i64) (rounds: i32) =
  let lengths = random.vector n (random.below 24) (random.split seed 0)
  let ends = scan (+) 0 lengths
  let m = last ends
  let near k d = i32.i64 ((k * n / m + d - 500) % n)
  let columns = map2 near (iota m) (random.vector m (random.below 1000) (random.split seed 1))
  in ( rounds
     , tabulate (n + 1) (\i -> if i == 0 then 0 else ends[i - 1])
     , columns
     , random.vector m (random.real64 (-1) 1) (random.split seed 2)
     , random.vector n (random.real64 (-1) 1) (random.split seed 3)
     )

entry small (seed: i64) = input seed 1200 6
entry large (seed: i64) = input seed 300_000 12
