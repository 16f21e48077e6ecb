-- Pin: a pin survives when the abstract type is instantiated with an array.
-- ==
-- error: alias/not-consumable

module stepping (M: {type t val unit : t val plus : t -> t -> t}) = {
  def next (v: M.t) : M.t = M.plus v M.unit
}

module vec = {
  type t = [3]i32
  def unit : t = [1, 1, 1]
  def plus (p: t) (q: t) : t = if all (== 0) p then q else map2 (+) p q
}

module steps = stepping vec

def main (xs: [3]i32) =
  let ys = steps.next (copy xs) with [0] = 50
  in (ys, steps.next xs)
