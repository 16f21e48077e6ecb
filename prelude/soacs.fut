-- | The parallel combinators.
--
-- An operator `op` must be associative, with `ne` as its neutral element. An index that is
-- out of bounds in a scatter or a histogram is skipped.

-- | Applies `f` at each position of one or more arrays.
def map 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x =
  intrinsics.tabulate n (\i -> f (#[unsafe] as[i]))

def map1 'a [n] 'x (f: a -> x) (items: [n]a) : *[n]x = map f items

def map2 'a 'b [n] 'x (f: a -> b -> x) (as: [n]a) (bs: [n]b) : *[n]x =
  map (\(a, b) -> f a b) (intrinsics.zip2 (as, bs))

def map3 'a 'b 'c [n] 'x (f: a -> b -> c -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n]x =
  map (\(a, b, c) -> f a b c) (intrinsics.zip3 (as, bs, cs))

def map4 'a 'b 'c 'd [n] 'x (f: a -> b -> c -> d -> x)
         (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n]x =
  map (\(a, b, c, d) -> f a b c d) (intrinsics.zip4 (as, bs, cs, ds))

def map5 'a 'b 'c 'd 'e [n] 'x (f: a -> b -> c -> d -> e -> x)
         (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e) : *[n]x =
  map (\(a, b, c, d, e) -> f a b c d e) (intrinsics.zip5 (as, bs, cs, ds, es))

-- | Combines the elements in order.
def reduce [n] 'a (op: a -> a -> a) (ne: a) (items: [n]a) : a = intrinsics.reduce op ne items

-- | Combines the elements in any order, so `op` must also be commutative.
def reduce_comm [n] 'a (op: a -> a -> a) (ne: a) (items: [n]a) : a =
  intrinsics.reduce_comm op ne items

-- | Whether `f` holds for every element, or for at least one.
def all [n] 'a (f: a -> bool) (items: [n]a) : bool = reduce_comm (&&) true (map f items)
def any [n] 'a (f: a -> bool) (items: [n]a) : bool = reduce_comm (||) false (map f items)

-- | At each position, the combination of the elements up to and including it.
def scan [n] 'a (op: a -> a -> a) (ne: a) (items: [n]a) : *[n]a =
  intrinsics.scan op ne items

-- | At each position, the combination of the elements before it.
def exscan [n] 'a (op: a -> a -> a) (ne: a) (items: [n]a) : *[n]a =
  scan op ne (intrinsics.tabulate n (\i -> if i == 0 then ne else #[unsafe] items[i - 1]))

-- | Writes each `items[j]` at `places[j]`, in place. Of several writes to one place, any may win.
def scatter 't [k] [n] (target: *[k]t) (places: [n]i64) (items: [n]t) : *[k]t =
  intrinsics.scatter target places items

def scatter_2d 't [k] [n] [l] (target: *[k][n]t)
               (places: [l](i64, i64)) (items: [l]t) : *[k][n]t =
  intrinsics.scatter_2d target places items

def scatter_3d 't [k] [n] [o] [l] (target: *[k][n][o]t)
               (places: [l](i64, i64, i64)) (items: [l]t) : *[k][n][o]t =
  intrinsics.scatter_3d target places items

-- | Scatters into `k` copies of `x`.
def spread 't [n] (k: i64) (x: t) (is: [n]i64) (vs: [n]t) : *[k]t =
  scatter (intrinsics.tabulate k (\_ -> x)) is vs

-- | Combines each `as[j]` into `dest[is[j]]`, in place. `f` must also be commutative.
def reduce_by_index 'a [k] [n] (dest: *[k]a) (f: a -> a -> a) (ne: a)
                    (is: [n]i64) (as: [n]a) : *[k]a =
  intrinsics.hist dest f ne is as

def reduce_by_index_2d 'a [k] [n] [m] (dest: *[k][m]a) (f: a -> a -> a) (ne: a)
                       (is: [n](i64, i64)) (as: [n]a) : *[k][m]a =
  intrinsics.hist_2d dest f ne is as

def reduce_by_index_3d 'a [k] [n] [m] [l] (dest: *[k][m][l]a) (f: a -> a -> a) (ne: a)
                       (is: [n](i64, i64, i64)) (as: [n]a) : *[k][m][l]a =
  intrinsics.hist_3d dest f ne is as

-- | Reduces by index into `k` bins that start as `ne`.
def hist 'a [n] (op: a -> a -> a) (ne: a) (k: i64) (is: [n]i64) (as: [n]a) : *[k]a =
  intrinsics.hist (intrinsics.tabulate k (\_ -> ne)) op ne is as

-- | The elements that satisfy `p`, in order.
def filter [n] 'a (p: a -> bool) (as: [n]a) : *[]a = intrinsics.filter p as

-- | The elements that satisfy `p`, and the others, both in order.
def partition [n] 'a (p: a -> bool) (as: [n]a) : ?[k].([k]a, [n - k]a) =
  intrinsics.partition p as

-- | The elements that satisfy `p1`, those of the rest that satisfy `p2`, and the others.
def partition2 [n] 'a (p1: a -> bool) (p2: a -> bool)
               (as: [n]a) : ?[k][l].([k]a, [l]a, [n - k - l]a) =
  intrinsics.partition2 p1 p2 as

local def outer_size [n] 'a (_: [n]a) : i64 = n

-- Measures every segment, then applies `f` again to put each in its place.
local def join_in_parallel [n] 'a 'b 'c (f: a -> ?[k].([k]b, c))
                           (as: [n]a) : ?[m].([n]i64, [m]b, [n]c) =
  let (sizes, cs) = intrinsics.unzip2 (map (\a -> let (bs, c) = f a in (outer_size bs, c)) as)
  let m = reduce_comm (+) 0 sizes
  let place (acc: *intrinsics.acc ([m]b)) (a: a, offset: i64) : intrinsics.acc ([m]b) =
    let (bs, _) = f a
    in loop acc for j < outer_size bs do intrinsics.acc_write acc (offset + j) (#[unsafe] bs[j])
  let places = intrinsics.zip2 (as, exscan (+) 0 sizes)
  in (sizes, intrinsics.scatter_stream (intrinsics.blank m) place places, cs)

-- Applies `f` once to each element, and appends to a buffer that doubles when it is full.
local def join_in_order [n] 'a 'b 'c (f: a -> ?[k].([k]b, c))
                        (as: [n]a) : ?[m].([n]i64, [m]b, [n]c) =
  let (sizes, buffer, cs, m) =
    loop (sizes: *[n]i64, buffer: *[]b, cs: *[n]c, m) =
           (intrinsics.blank n, intrinsics.blank 0, intrinsics.blank n, 0)
    for i < n do
      let (bs, c) = f as[i]
      let k = outer_size bs
      let buffer =
        if m + k <= outer_size buffer
        then buffer
        else intrinsics.concat buffer (intrinsics.blank (m + k))
      in ( sizes with [i] = k
         , buffer with [m:m + k] = (bs :> [k]b)
         , cs with [i] = c
         , m + k
         )
  in (sizes, buffer[:m], cs)

-- | Joins the segments that `f` makes. Gives their sizes, a flag at the first element of each,
-- their offsets, their elements, and the second results of `f`.
def flatmap [n] 'a 'b 'c (f: a -> ?[k].([k]b, c))
            (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b, [n]c) =
  -- Applying `f` twice at every level of a recursion would take exponential time.
  let [m] (sizes, bs: [m]b, cs) =
    if intrinsics.in_recursion then join_in_order f as else join_in_parallel f as
  let offsets = exscan (+) 0 sizes
  let starts = map2 (\size offset -> if size == 0 then -1 else offset) sizes offsets
  in (sizes, spread m false starts (map (\_ -> true) as), offsets, bs, cs)

-- | `flatmap` for a function that gives only a segment.
def flatmap' [n] 'a 'b (f: a -> ?[k].[k]b) (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b) =
  let (sizes, flags, offsets, bs, _) = flatmap (\a -> (f a, ())) as
  in (sizes, flags, offsets, bs)
