-- Fits a decay curve to measurements by gradient descent, with the gradient from `vjp`.
-- ==
-- input { [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0] [3.5, 2.6141, 1.9898, 1.5498, 1.2398, 0.8674, 0.6824] }
-- output { 3.0 0.7 0.5 }

type model = {height: f64, rate: f64, floor: f64}

def predict (m: model) (t: f64) : f64 = m.height * f64.exp (-m.rate * t) + m.floor

def loss [n] (ts: [n]f64) (ys: [n]f64) (m: model) : f64 =
  f64.sum (map2 (\t y -> (predict m t - y) ** 2) ts ys) / f64.i64 n

-- | The gradient of a function of a model is a model too, with a slope in each field.
def descend (m: model) (slope: model) : model =
  { height = m.height - 0.2 * slope.height
  , rate = m.rate - 0.2 * slope.rate
  , floor = m.floor - 0.2 * slope.floor
  }

def main [n] (ts: [n]f64) (ys: [n]f64) : (f64, f64, f64) =
  let m = loop m = {height = 1, rate = 1, floor = 0} for _step < 2000 do
            descend m (vjp (loss ts ys) m 1)
  in (m.height, m.rate, m.floor)
