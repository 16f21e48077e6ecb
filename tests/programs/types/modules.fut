-- Parametric modules that take, return and hide other parametric modules.
-- ==
-- input { 1 } output { 5 17 [0, 0, 0] 3i64 }

module type step = {type t val step : t -> t}

module type repeater = (S: step) -> step with t = S.t

module twice : repeater = \(S: step) -> {type t = S.t def step x = S.step (S.step x)}

module squared (R: repeater) (S: step) = R (R S)

module increment = {type t = i32 def step x = x + 1i32}

module by_four = squared twice increment

module by_sixteen = squared (squared twice) increment

module type box = {
  type~ t
  val size : i64
  val make : i32 -> t
  val count : t -> i64
  module zeros: (X: {val value : t}) -> {val all : () -> [size]i32}
}

module box : box = {
  type~ t = []i32
  def size = 3i64
  def make x = [x, x, x]
  def count [n] (_: [n]i32) = n
  module zeros (X: {val value : t}) = {def all () = replicate size (X.value[0] - X.value[1])}
}

module zeros = box.zeros {def value = box.make 7}

def main (x: i32) = (by_four.step x, by_sixteen.step x, zeros.all (), box.count (box.make x))
