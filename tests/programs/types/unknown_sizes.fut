-- Unknown sizes are bound where they arise, and keep their value when their arrays change.
-- ==
-- entry: after_update
-- input { [2i64, 7i64] } output { empty([0][2]i64) empty([0][2]i64) [5i64, 7i64] }

-- ==
-- entry: escaping
-- input { 3i64 } output { empty([0][4]i64) }

-- ==
-- entry: constant
-- input { } output { [4, 8] empty([0][2]i32) }

-- ==
-- entry: composed
-- input { [1, -2, 3] } output { 2i64 [2, 4] 4 }

-- ==
-- entry: passed_on
-- input { 2i64 } output { [0i64, 1i64] [0i64, 0i64, 0i64] }

-- ==
-- entry: dependent
-- input { [1, 2, 3] } output { 6 }

-- ==
-- entry: agreeing
-- input { [1, 2] true } output { [0, 0] }
-- input { [1, 2] false } output { [4, 8] }

def first_many (xs: []i64) = iota xs[0]

entry after_update (xs: *[]i64) =
  let (direct, called) = (iota xs[0], first_many xs)
  let xs[0] = 5
  in (map (\_ -> direct) (iota 0), map (\_ -> called) (iota 0), xs)

entry escaping (n: i64) =
  let row = (let (k, _) = (n + 1, true) in \x -> replicate k x)
  in map row (iota 0)

def evens = filter (\x -> x % 2 == 0) [1, 2, 3, 4i32]

entry constant = (map2 (+) evens evens, map (\_ -> copy evens) (iota 0))

entry composed (xs: []i32) =
  ((filter (> 0) >-> length) xs, (filter (> 0) >-> map (+ 1)) xs, (filter (> 0) >-> i32.sum) xs)

entry passed_on (n: i64) =
  let call f = f n
  in (call iota, call (\k -> replicate (k + 1) 0i64))

def total (_: i64) (xs: []i32) = i32.sum xs

def with_length (f: (k: i64) -> [k]i32 -> i32) (xs: []i32) = f (length xs) (sized (length xs) xs)

entry dependent (xs: []i32) = with_length total xs

entry agreeing [n] (xs: [n]i32) (clear: bool) : [n]i32 =
  loop xs for _i < 2 do if clear then replicate n 0 else map (* 2) xs
