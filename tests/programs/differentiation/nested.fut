-- An inner derivative treats the variable of an outer one as a constant, and then is varied by it.
-- ==
-- input { 3.0 } output { 1.0 1.0 18.0 6.0 }

def forward f (x: f64) : f64 = jvp f x 1
def backward f (x: f64) : f64 = vjp f x 1f64

def main (x: f64) =
  ( forward (\x -> x * forward (\y -> x + y) 1) x
  , backward (\x -> x * backward (\y -> x + y) 1) x
  , forward (backward (** 3)) x
  , backward (backward (backward (\x -> loop p = 1 for _i < 3 do p * x))) x
  )
