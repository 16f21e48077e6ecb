-- Each size here is matched with an equal one, and then computed for `rep`.
-- ==
-- entry: field_update array_update constructor payload coercion empty selector logical
-- input { 2i64 [[1i64, 5], [2i64, 7]] } output { 3i64 }

type shape = #point | #line i64

def extent (s: shape) =
  match s
  case #point -> 1
  case #line n -> n

def width [k] (_: #none | #row ([k]i64)) = k

def count (flags: []bool) = i64.sum (map i64.bool flags)

def area (box: {w: i64, h: i64}) = box.w * box.h

entry field_update (n: i64) (_: [][]i64) =
  let box = {w = n, h = 1}
  in i64.sum (rep 1 : [area (box with w = n + 1)]i64)
     * length (zip (iota (area (box with w = 1))) (iota (area (box with w = 1))))

entry array_update (n: i64) (xss: [][]i64) =
  length (zip (iota (i64.sum (copy xss[0] with [1] = n))) (iota (i64.sum (copy xss[0] with [1] = n))))
  * i64.sum (rep 1 : [(copy xss[1] with [0] = 1)[0]]i64)

entry constructor (n: i64) (_: [][]i64) =
  i64.sum (rep 1 : [extent (#line n) + extent #point]i64)
  * length (zip (iota (extent #point)) (iota (extent #point)))

entry payload (n: i64) (_: [][]i64) =
  i64.sum (rep 1 : [width (#none : #none | #row ([n + 1]i64))]i64)

entry coercion (n: i64) (xss: [][]i64) =
  i64.sum (rep 1 : [i64.sum (xss[:, 0] :> [n]i64)]i64)
  * length (zip (iota ((n :> i64) - 1)) (iota ((n :> i64) - 1)))

entry empty (n: i64) (_: [][]i64) =
  i64.sum (rep 1 : [n + 1 + i64.sum []]i64)
  * length (zip (iota (1 + length "")) (iota (1 + length "")))

entry selector (n: i64) (xss: [][]i64) = i64.sum (rep 1 : [i64.sum (map (.[n - 2]) xss)]i64)

entry logical (n: i64) (_: [][]i64) =
  i64.sum (rep 1 : [count (map (&& n > 0) [true, false]) + count (map (|| n > 0) [true, false])]i64)
