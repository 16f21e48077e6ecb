-- Sizes that an abstract type hides, that a constant computes, or that make no sense.
-- ==
-- entry: hidden
-- input { [1, 2] [3] } output { 2i64 1i64 }

-- ==
-- entry: of_constant
-- input { 1i64 } output { 2i64 6 }

-- ==
-- entry: negative
-- input { -1i64 } error: run/negative-size

-- ==
-- entry: unspecified
-- input { [1, 2] } output { 3i64 }

module list : {
  type~ t
  val make [n] : [n]i32 -> t
  val count : t -> i64
} = {
  type~ t = []i32
  def make [n] (xs: [n]i32) : t = xs
  def count [n] : [n]i32 -> i64 = \_ -> n
}

entry hidden (xs: []i32) (ys: []i32) =
  let count = list.count
  in (count (list.make xs), count (list.make ys))

def large = filter (> 1) [1, 2, 3]

entry of_constant (i: i64) = (length large, (map2 (+) large large)[i])

entry negative (n: i64) = length (transpose ([] : [0][n]i32))

entry unspecified (xs: []i32) = length (#[blank] tabulate 3 (\i -> xs[1000000000 * i]))
