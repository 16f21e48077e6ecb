-- Payloads share scalar slots, and an unchosen payload may have a size that makes no sense.
-- ==
-- entry: areas
-- input { [0, 1, 2] } output { [0f32, 3f32, 6f32] }

-- ==
-- entry: equal
-- input { 1 1 } output { true true }
-- input { 1 2 } output { false false }

-- ==
-- entry: rest
-- input { empty([0]i32) } output { -1 }
-- input { [1, 2, 3] } output { 5 }

-- ==
-- entry: rests
-- input { empty([2][0]i32) } output { [-1, -1] }
-- input { [[1, 2], [3, 4]] } output { [2, 4] }

-- ==
-- entry: chosen_function
-- input { 4 } output { 5 }

type shape = #point | #circle f32 | #box f32 f32

def make (k: i32) : shape =
  match k
  case 0 -> #point
  case 1 -> #circle 1
  case _ -> #box 2 3

def area (s: shape) : f32 =
  match s
  case #point -> 0
  case #circle r -> 3 * r * r
  case #box w h -> w * h

entry areas (ks: []i32) = map make ks |> map area

entry equal (a: i32) (b: i32) = (make a == make b, [make a, #point] == [make b, #point])

type option 't = #none | #some t

def try_tail [n] (xs: [n]i32) : option ([n - 1]i32) = if n == 0 then #none else #some (tail xs)

def total [n] (xs: option ([n]i32)) : i32 =
  match xs
  case #none -> -1
  case #some xs -> i32.sum xs

entry rest (xs: []i32) = total (try_tail xs)

entry rests (xss: [][]i32) = map try_tail xss |> map total

type^ action = #apply (i32 -> i32) | #constant i32

entry chosen_function (x: i32) =
  match #apply (+ 1) : action
  case #constant c -> c
  case #apply f -> f x
