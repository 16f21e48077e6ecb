-- Recursion works with function arguments, inside `map`, and through `flatmap`.
-- ==
-- entry: powers
-- input { 3 [1, 2] } output { [8, 54] }

-- ==
-- entry: tree
-- input { 4 } output { 65 }

-- ==
-- entry: sorted
-- input { 3000i64 } output { true }

-- ==
-- entry: half_consumed
-- input { [1, 2] } output { [9, 2] 5 }

def repeat 'a (f: a -> a) (n: i32) (x: a) : a = if n == 0 then x else repeat f (n - 1) (f x)

entry powers (n: i32) (xs: []i32) = map (\x -> repeat (* (x + 1)) n x) xs

-- The closure mentions a record of which another field has been consumed.
entry half_consumed (xs: []i32) =
  let r = {items = copy xs, step = 2i32}
  let items = r.items with [0] = 9
  in (items, repeat (\x -> x + r.step) 2 1)

def count (n: i32) : i32 = 1 + i32.sum (map (\_ -> count (n - 1)) (0..<n))

entry tree = count

def sort [n] (xs: [n]i64) : [n]i64 =
  if n <= 1
  then xs
  else let (below, above) = partition (< xs[0]) (tail xs)
       let (_, _, _, joined) =
         flatmap' (\part -> if part == 0 then sort below else if part == 1 then [xs[0]] else sort above)
                  [0, 1, 2]
       in sized n joined

entry sorted (n: i64) = sort (tabulate n (\i -> i * 1237 % n)) == iota n
