-- Functions that capture data: as constants, in instances, and over `var`s.
-- ==
-- entry: table
-- input { [0i64, 3i64] } output { [0i64, 9i64] }

-- ==
-- entry: outlined
-- input { [1, 2] 10 } output { 23 }

-- ==
-- entry: moment
-- input { 1 } output { 12 }

-- ==
-- entry: rotated
-- input { -1i64 [1, 2, 3] } output { [3, 1, 2] }
-- input { 9223372036854775807i64 [1, 2, 3] } output { [2, 3, 1] }
-- input { 1i64 empty([0]i32) } output { empty([0]i32) }

def square_of =
  let squares = tabulate 10 (\i -> i * i)
  in \(i: i64) -> squares[i]

entry table (is: []i64) = map square_of is

#[noinline]
def total_by 'a [n] (f: a -> i32) (xs: [n]a) : i32 = i32.sum (map f xs)

entry outlined (xs: []i32) (k: i32) = total_by (+ k) xs

entry moment (x: i32) = do {
  var y = x;
  let before = y;
  let get = \() -> y;
  y := 10;
  get () + before + y
}

entry rotated (r: i64) (xs: []i32) = rotate r xs
