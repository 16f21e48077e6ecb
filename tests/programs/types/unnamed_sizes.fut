-- Sizes that a definition leaves unnamed are as general as it needs them to be.
-- ==
-- entry: sorted
-- input { [3, 1, 2, 1] } output { [1, 1, 2, 3] 7 }

-- ==
-- entry: padded
-- input { [1, 2, 3] } output { [1, 2, 3, 0] }
-- input { [1, 2] } output { [1, 2] }

-- ==
-- entry: paired
-- input { [1, 2] [10, 20] } output { [21, 42] }

def sort (xs: []i32) : []i32 =
  if length xs <= 1
  then xs
  else let (below, above) = partition (< head xs) (tail xs)
       in sort below ++ [head xs] ++ sort above

def total xs = if null xs then 0i32 else head xs + total (tail xs)

entry sorted (xs: []i32) = (sort xs, total xs)

-- Looking into a parameter does not let a branch that returns it decide its size.
def to_even xs =
  let half = (length xs + 1) / 2
  in if 2 * half == length xs then xs else take (2 * half) (xs ++ [0i32])

entry padded (xs: []i32) = to_even xs

-- A recursive function may still need two unnamed sizes to be equal.
def add (n: i32) (xs: []i32) (ys: []i32) : []i32 =
  if n == 0 then xs else add (n - 1) (map2 (+) xs ys) ys

entry paired (xs: []i32) (ys: []i32) = add 2 xs ys
