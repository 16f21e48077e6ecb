-- Strict: under --strict no nonfresh abstract result can be consumed.
-- othala: --strict
-- ==
-- error: alias/not-consumable

module slots : {
  type t
  val blank : i32 -> t
  val set : *t -> i32 -> *t
  val first : t -> i32
} = {
  type t = ([2]i32, [2]i32)
  def blank (x: i32) = (replicate 2 x, replicate 2 x)
  def set ((a, b): *t) (x: i32) : *t = (a with [0] = x, b)
  def first ((a, _): t) = a[0]
}

def main (x: i32) = (slots.first (slots.set (slots.blank 0) x), slots.first (slots.blank 0))
