-- The size of a payload that is not chosen neither fails nor reads a consumed array.
-- ==
-- entry: indexed returned
-- input { [1i64, 2, 3] 7i64 } output { -1i64 }
-- input { [1i64, 2, 3] 1i64 } output { 2i64 }

-- ==
-- entry: looped
-- input { [1i64, 2, 3] 7i64 } output { -1i64 }
-- input { [1i64, 2, 3] 2i64 } output { 6i64 }

-- ==
-- entry: divided
-- input { 0i64 } output { -1i64 }
-- input { 5i64 } output { 2i64 }

-- ==
-- entry: mapped
-- input { [1i64, 2, 3] 7i64 } output { [-1i64, -1, -1] }
-- input { [1i64, 2, 3] 1i64 } output { [-1i64, 2, 2] }

-- ==
-- entry: consumed
-- input { [1i64, 2, 3] } output { 3i64 }

type option 't = #none | #some t

def measure [n] (o: option ([n]i64)) =
  match o
  case #some xs -> length xs
  case #none -> -1

entry indexed (xs: []i64) (i: i64) = measure (if i < length xs then #some (iota xs[i]) else #none)

entry returned (xs: []i64) (i: i64) =
  measure (do { if i >= length xs then return #none; #some (iota xs[i]) })

def total (xs: []i64) (n: i64) =
  loop sum = 0 for i < n do loop sum for _ in 0..<2i64 do if i >= 0 then sum + xs[i] else sum

entry looped (xs: []i64) (n: i64) =
  measure (if n <= length xs then #some (iota (total xs n)) else #none)

entry divided (k: i64) = measure (if k > 0 then #some (iota (10 / k)) else #none)

entry mapped (xs: []i64) (i: i64) =
  map measure (map (\x -> if x > 1 && i < length xs then #some (iota xs[i]) else #none) xs)

entry consumed (xs: *[3]i64) =
  match (if xs[1] == 0 then #a (iota xs[0]) else #b (xs with [0] = 3)) : #a []i64 | #b [3]i64
  case #a ys -> ys[0]
  case #b ys -> ys[0]
