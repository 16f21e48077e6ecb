-- Self: an abstract value from a nonfresh call cannot be consumed.
-- ==
-- error: alias/not-consumable

module pair : {
  type t
  val make : i32 -> t
  val poke : *t -> (i32, i32)
} = {
  type t = ([3]i32, [3]i32)
  def make (k: i32) : t = let row = map (+ k) [0, 1, 2] in (row, row)
  def poke ((p, q): *t) = let p[0] = 50 in (i32.sum p, i32.sum q)
}

def main (xs: []i32) = pair.poke (pair.make xs[0])
