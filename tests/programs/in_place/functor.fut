-- A functor updates a value of its parameter's abstract type.
-- ==
-- input { 1000i64 50i64 }
-- output { 426i64 }

module type store = {
  type t [n]
  val make : (n: i64) -> *t [n]
  val get [n] : t [n] -> i64 -> i64
  val put [n] : *t [n] -> i64 -> i64 -> *t [n]
}

module halves : store = {
  type t [n] = ([n]i64, [n]i64)
  def make n = (iota n, replicate n 0i64)
  def get [n] ((low, high): t [n]) (i: i64) = low[i] + 256 * high[i]
  def put [n] ((low, high): *t [n]) (i: i64) (x: i64) : *t [n] =
    (low with [i] = x % 256, high with [i] = x / 256)
}

module counting (S: store) = {
  def count (n: i64) (steps: i64) =
    let store = loop store = S.make n for s < steps do S.put store (s % 3) (S.get store (s % 3) + s)
    in S.get store 1
}

module counter = counting halves

def main (n: i64) (steps: i64) : i64 = counter.count n steps
