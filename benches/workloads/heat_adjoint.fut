-- The misfit between a simulated and an observed temperature along a rod, and its gradient
-- with respect to the starting temperature and the conductivity of every cell.
-- Load: reverse-mode differentiation (vjp) of a long loop around a stencil.

import "lib/random"

def step [n] (conductivity: [n]f32) (u: [n]f32) : [n]f32 =
  tabulate n (\i ->
    if i == 0 || i == n - 1
    then u[i]
    else u[i] + conductivity[i] * (u[i - 1] - 2 * u[i] + u[i + 1]) + 0.01 * f32.tanh u[i])

def misfit [n] (steps: i64) (observed: [n]f32) (start: [n]f32, conductivity: [n]f32) : f32 =
  let final = loop u = start for _t < steps do step conductivity u
  in f32.sum (map2 (\u o -> (u - o) * (u - o)) final observed) / f32.i64 n

entry main [n] (steps: i64) (start: [n]f32) (conductivity: [n]f32) (observed: [n]f32)
             : (f32, [n]f32, [n]f32) =
  let (value, (by_start, by_conductivity)) = vjp2 (misfit steps observed) (start, conductivity) 1
  in (value, by_start, by_conductivity)

def input (seed: i64) (steps: i64) (n: i64) =
  let stream = random.split seed
  in (steps,
      random.vector n (random.real32 (-1) 1) (stream 0),
      random.vector n (random.real32 0.1 0.4) (stream 1),
      random.vector n (random.real32 (-1) 1) (stream 2))

entry small (seed: i64) = input seed 10 500
entry large (seed: i64) = input seed 100 100000
