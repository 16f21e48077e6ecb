-- Summaries of a sample, at any floating-point type, through a parametric module.
-- ==
-- input { [2, 4, 4, 4, 5, 5, 7, 9] } output { 5 2 }

-- ==
-- entry: histogram
-- input { 3 [0, 1, 1, 2.5, 3] } output { [1, 2, 2] }

module statistics (R: real) = {
  def mean [n] (xs: [n]R.t) : R.t = R.(sum xs / i64 n)

  def deviation (xs: []R.t) : R.t =
    let centre = mean xs
    in R.sqrt (mean (map (\x -> R.((x - centre) * (x - centre))) xs))
}

module stats = statistics f64

def main (xs: []f64) = (stats.mean xs, stats.deviation xs)

-- | How many values fall in each of `bins` equal intervals between the least and the greatest.
entry histogram [n] (bins: i64) (xs: [n]f64) : [bins]i32 =
  let (low, high) = (f64.minimum xs, f64.maximum xs)
  let bin x = i64.min (bins - 1) (i64.f64 ((x - low) / (high - low) * f64.i64 bins))
  in hist (+) 0 bins (map bin xs) (replicate n 1)
