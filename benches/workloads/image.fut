-- Edge detection on a colour image: grey, histogram equalisation, a median filter and Sobel.
-- Load: bytes in interleaved channels, a table look-up and two stencils.

import "lib/random"

def grey (p: [3]u8) : u8 = u8.u32 ((77 * u32.u8 p[0] + 150 * u32.u8 p[1] + 29 * u32.u8 p[2]) >> 8)

def equalise [h] [w] (image: [h][w]u8) : [h][w]u8 =
  let counts = hist (+) 0 256 (map i64.u8 (flatten image)) (replicate (h * w) 1i64)
  let table = map (\below -> u8.i64 (below * 255 / (h * w))) (scan (+) 0 counts)
  in map (map (\p -> table[i64.u8 p])) image

def stencil [h] [w] 'a 'b (f: (i64 -> i64 -> a) -> b) (image: [h][w]a) : [h][w]b =
  let clamp n i = i64.max 0 (i64.min (n - 1) i)
  in tabulate_2d h w (\y x -> f (\dy dx -> image[clamp h (y + dy), clamp w (x + dx)]))

def median (at: i64 -> i64 -> u8) : u8 =
  let middle a b c = u8.max (u8.min a b) (u8.min (u8.max a b) c)
  let row dy = middle (at dy (-1)) (at dy 0) (at dy 1)
  in middle (row (-1)) (row 0) (row 1)

def sobel (at: i64 -> i64 -> u8) : [3]u8 =
  let p dy dx = i32.u8 (at dy dx)
  let gx = p (-1) 1 + 2 * p 0 1 + p 1 1 - p (-1) (-1) - 2 * p 0 (-1) - p 1 (-1)
  let gy = p 1 (-1) + 2 * p 1 0 + p 1 1 - p (-1) (-1) - 2 * p (-1) 0 - p (-1) 1
  let byte x = u8.i32 (i32.min 255 (i32.abs x))
  in [byte gx, byte gy, at 0 0]

entry main [h] [w] (image: [h][w][3]u8) : [h][w][3]u8 =
  map (map grey) image |> equalise |> stencil median |> stencil sobel

def input (seed: i64) (h: i64) (w: i64) =
  tabulate h (\y -> random.matrix w 3 (\s i -> u8.i64 (random.below 256 s i)) (random.split seed y))

entry small (seed: i64) = input seed 60 80
entry large (seed: i64) = input seed 2160 3840
