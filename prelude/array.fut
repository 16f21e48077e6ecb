-- | Making, measuring and rearranging arrays. A result without `*` is a view: it shares the
-- storage of the argument.

import "soacs"
open import "zip"

def length [n] 't (_: [n]t) : i64 = n
def null [n] 't (_: [n]t) : bool = n == 0

def head [n] 't (items: [n]t) : t = items[0]
def last [n] 't (items: [n]t) : t = items[n - 1]

-- | All but the first element, and all but the last.
def tail [n] 't (items: [n]t) : [n - 1]t = items[1:]
def init [n] 't (items: [n]t) : [n - 1]t = items[:n - 1]

-- | The first `count` elements, and those after them.
def take [n] 't (count: i64) (items: [n]t) : [count]t = items[:count]
def drop [n] 't (count: i64) (items: [n]t) : [n - count]t = items[count:n]

-- | Undoes `++`.
def split [n] [m] 't (xs: [n + m]t) : ([n]t, [m]t) = (xs[0:n], xs[n:] :> [m]t)

-- | Fails unless the array has the size `wanted`.
def sized [n] 't (wanted: i64) (items: [n]t) : [wanted]t = items :> [wanted]t

def reverse [n] 't (items: [n]t) : [n]t = items[::-1]
def transpose [n] [m] 't (rows: [n][m]t) : [m][n]t = intrinsics.transpose rows

-- | Merges outer dimensions.
def flatten [n] [m] 't (rows: [n][m]t) : [n * m]t = intrinsics.flatten rows
def flatten_3d [n] [m] [l] 't (grid: [n][m][l]t) : [n * m * l]t = flatten (flatten grid)
def flatten_4d [n] [m] [l] [k] 't (grid: [n][m][l][k]t) : [n * m * l * k]t =
  flatten (flatten_3d grid)

-- | Splits the outer dimension into the factors that its type shows.
def unflatten 't [n] [m] (flat: [n * m]t) : [n][m]t = intrinsics.unflatten n m flat
def unflatten_3d 't [n] [m] [l] (flat: [n * m * l]t) : [n][m][l]t = unflatten (unflatten flat)
def unflatten_4d 't [n] [m] [l] [k] (flat: [n * m * l * k]t) : [n][m][l][k]t =
  unflatten (unflatten_3d flat)

-- | The elements of `front`, then those of `back`.
def concat [n] [m] 't (front: [n]t) (back: [m]t) : *[n + m]t = intrinsics.concat front back
def (++) [n] [m] 't (front: [n]t) (back: [m]t) : *[n + m]t = concat front back

-- | An equal value in storage of its own.
def copy 't (a: t) : *t = intrinsics.copy a
def manifest 't (a: t) : *t = intrinsics.copy a

-- | The numbers from zero up to, but not including, `n`.
def iota (n: i64) : *[n]i64 = 0..<n
def indices [n] 't (_: [n]t) : *[n]i64 = 0..<n

-- | `n` copies of `x`. `rep` takes `n` from the type that is expected of it.
def replicate 't (n: i64) (x: t) : *[n]t = intrinsics.tabulate n (\_ -> x)
def rep 't [n] (x: t) : *[n]t = intrinsics.tabulate n (\_ -> x)

-- | The array whose element at each position is `f` of that position.
def tabulate 'a (n: i64) (f: i64 -> a) : *[n]a = intrinsics.tabulate n f

def tabulate_2d 'a (n: i64) (m: i64) (f: i64 -> i64 -> a) : *[n][m]a =
  tabulate n (\i -> tabulate m (f i))

def tabulate_3d 'a (n: i64) (m: i64) (o: i64) (f: i64 -> i64 -> i64 -> a) : *[n][m][o]a =
  tabulate n (\i -> tabulate_2d m o (f i))

-- | Moves the elements `r` places towards the start, wrapping around.
def rotate [n] 't (r: i64) (a: [n]t) : *[n]t =
  -- A short rotation is a stencil, whose interior does not wrap. Any other divides only once.
  if intrinsics.is_constant r && -16 <= r && r <= 16
  then tabulate n (\i -> #[unsafe] a[(i + r) % n])
  else let shift = #[unsafe] r % n
       in tabulate n (\i -> #[unsafe] a[i + shift - n * i64.bool (i + shift >= n)])

def and [n] (xs: [n]bool) : bool = reduce_comm (&&) true xs
def or [n] (xs: [n]bool) : bool = reduce_comm (||) false xs

-- | Sequential folds, from the first element and from the last.
def foldl [n] 'a 'b (f: a -> b -> a) (start: a) (items: [n]b) : a =
  loop total = start for item in items do f total item

def foldr [n] 'a 'b (f: b -> a -> a) (start: a) (items: [n]b) : a =
  loop total = start for item in reverse items do f item total
