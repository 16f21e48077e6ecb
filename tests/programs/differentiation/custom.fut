-- Only reverse mode uses a custom derivative, also through a call that is not inlined.
-- ==
-- input { 2.5 } output { 2.0 0.0 5.0 12.5 }

#[noinline]
def straight_through (x: f64) = with_vjp f64.floor (\_ adjoint -> adjoint) x

def square (x: f64) = with_vjp_tape (\x -> (2 * x, x * x)) (\(slope, adjoint) -> slope * adjoint) x

def main (x: f64) =
  (straight_through x, jvp straight_through x 1, vjp straight_through x 5, vjp square x x)
