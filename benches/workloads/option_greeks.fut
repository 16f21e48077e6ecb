-- The Monte Carlo price of an Asian call option, and its sensitivity to the spot price, the
-- interest rate and the volatility of every period.
-- Load: reverse-mode differentiation (vjp) of many independent sequential paths.

import "lib/random"

def payoff [m] (spot: f32) (rate: f32) (volatilities: [m]f32) (shocks: [m]f32) : f32 =
  let dt = 1 / f32.i64 m
  let (_, total) =
    loop (price, total) = (spot, 0) for t < m do
      let sigma = volatilities[t]
      let drift = (rate - 0.5 * sigma * sigma) * dt
      let price = price * f32.exp (drift + sigma * f32.sqrt dt * shocks[t])
      in (price, total + price)
  in f32.exp (-rate) * f32.max 0 (total * dt - 1)

def price [n] [m] (shocks: [n][m]f32) (spot: f32, rate: f32, volatilities: [m]f32) : f32 =
  f32.sum (map (payoff spot rate volatilities) shocks) / f32.i64 n

entry main [n] [m] (spot: f32) (rate: f32) (volatilities: [m]f32) (shocks: [n][m]f32)
                 : (f32, f32, f32, [m]f32) =
  let (value, (delta, rho, vegas)) = vjp2 (price shocks) (spot, rate, volatilities) 1
  in (value, delta, rho, vegas)

def input (seed: i64) (n: i64) (m: i64) =
  let stream = random.split seed
  -- Uniform shocks of unit variance.
  let reach = f32.sqrt 3
  in (1.05f32,
      0.03f32,
      random.vector m (random.real32 0.1 0.4) (stream 0),
      random.matrix n m (random.real32 (-reach) reach) (stream 1))

entry small (seed: i64) = input seed 200 12
entry large (seed: i64) = input seed 50000 128
