-- The log-likelihood of points under a Gaussian mixture, and its gradient with respect to the
-- weights, the means and the triangular factors of the inverse covariances.
-- Load: reverse-mode differentiation (vjp) of many small matrix-vector products.

import "lib/random"

def log_sum_exp [n] (xs: [n]f64) : f64 =
  let top = f64.maximum xs
  in top + f64.log (map (\x -> f64.exp (x - top)) xs |> f64.sum)

-- The diagonal holds logarithms, and what is above it is not used.
def factor [d] (packed: [d][d]f64) : [d][d]f64 =
  tabulate_2d d d (\i j -> if i < j then 0 else if i == j then f64.exp packed[i, j] else packed[i, j])

def distance [d] (q: [d][d]f64) (mean: [d]f64) (x: [d]f64) : f64 =
  let centred = map2 (-) x mean
  in map (\row -> map2 (*) row centred |> f64.sum) q |> map (** 2) |> f64.sum

def likelihood [n] [k] [d] (xs: [n][d]f64)
                           (weights: [k]f64, means: [k][d]f64, packed: [k][d][d]f64) : f64 =
  let qs = map factor packed
  let scales = map2 (\w p -> w + f64.sum (tabulate d (\i -> p[i, i]))) weights packed
  let point x = log_sum_exp (map3 (\s q mean -> s - 0.5 * distance q mean x) scales qs means)
  in f64.sum (map point xs) - f64.i64 n * log_sum_exp weights

entry main [n] [k] [d] (weights: [k]f64) (means: [k][d]f64) (packed: [k][d][d]f64) (xs: [n][d]f64)
                     : (f64, [k]f64, [k][d]f64, [k][d][d]f64) =
  let (value, (by_weight, by_mean, by_factor)) = vjp2 (likelihood xs) (weights, means, packed) 1
  in (value, by_weight, by_mean, by_factor)

def input (seed: i64) (n: i64) (k: i64) (d: i64) =
  let stream = random.split seed
  in (random.vector k (random.real64 (-1) 1) (stream 0),
      random.matrix k d (random.real64 (-1) 1) (stream 1),
      unflatten (random.matrix (k * d) d (random.real64 (-0.1) 0.1) (stream 2)),
      random.matrix n d (random.real64 (-1) 1) (stream 3))

entry small (seed: i64) = input seed 40 5 6
entry large (seed: i64) = input seed 1000 25 32
