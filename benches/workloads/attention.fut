-- Multi-head causal attention followed by layer normalisation.
-- Load: batches of small matrix products around a softmax.

import "lib/random"

def dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)

def softmax [n] (xs: [n]f32) =
  let top = f32.maximum xs
  let es = map (\x -> f32.exp (x - top)) xs
  let total = f32.sum es
  in map (/ total) es

def normalise [n] (xs: [n]f32) =
  let mean = f32.sum xs / f32.i64 n
  let variance = f32.sum (map (\x -> (x - mean) ** 2) xs) / f32.i64 n
  in map (\x -> (x - mean) / f32.sqrt (variance + 1e-5)) xs

def head [n] [d] (q: [n][d]f32) (k: [n][d]f32) (v: [n][d]f32) : [n][d]f32 =
  let scale = 1 / f32.sqrt (f32.i64 d)
  let attend i query =
    let weights = softmax (map2 (\j key -> if j <= i then scale * dot query key else -1e30) (iota n) k)
    in normalise (map (dot weights) (transpose v))
  in map2 attend (iota n) q

entry main [h] [n] [d] (q: [h][n][d]f32) (k: [h][n][d]f32) (v: [h][n][d]f32) = map3 head q k v

def input (seed: i64) (h: i64) (n: i64) (d: i64) =
  let tensor s = tabulate h (\i -> random.matrix n d (random.real32 (-1) 1) (random.split seed (3 * i + s)))
  in (tensor 0, tensor 1, tensor 2)

entry small (seed: i64) = input seed 2 40 16
entry large (seed: i64) = input seed 8 600 64
