-- A convolutional layer with 3 by 3 filters, then ReLU and 2 by 2 pooling.
-- Load: a deep nest of short reductions over slices.

import "lib/random"

def layer [c] [h] [w] [f] (image: [c][h][w]f32) (filters: [f][c][3][3]f32) =
  let at (filter: [c][3][3]f32) y x =
    map2 (\plane (weights: [3][3]f32) ->
            let window = plane[y:y + 3, x:x + 3] :> [3][3]f32
            in f32.sum (map2 (*) (flatten window) (flatten weights)))
         image
         filter
    |> f32.sum
    |> f32.max 0
  in map (\filter -> tabulate_2d (h - 2) (w - 2) (at filter)) filters

def pool [h] [w] (plane: [h][w]f32) =
  tabulate_2d (h / 2) (w / 2) (\y x ->
                                 f32.max (f32.max plane[2 * y, 2 * x] plane[2 * y, 2 * x + 1])
                                         (f32.max plane[2 * y + 1, 2 * x] plane[2 * y + 1, 2 * x + 1]))

entry main [c] [h] [w] [f] (image: [c][h][w]f32) (filters: [f][c][3][3]f32) = map pool (layer image filters)

def input (seed: i64) (c: i64) (n: i64) (f: i64) =
  let plane k m = random.matrix m m (random.real32 (-1) 1) (random.split seed k)
  in (tabulate c (\i -> plane i n), tabulate_2d f c (\i j -> plane (c + i * c + j) 3))

entry small (seed: i64) = input seed 3 28 6
entry large (seed: i64) = input seed 16 226 24
