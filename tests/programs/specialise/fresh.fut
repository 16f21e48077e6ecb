-- Fresh results have storage of their own.
-- ==
-- entry: zipped
-- input { [1, 2] } output { [9, 2] [8, 2] [1, 2] }

-- ==
-- entry: mapped
-- input { [1, 2] } output { [9, 2] [1, 2] }

-- ==
-- entry: literal
-- input { 3 } output { 6 }

entry zipped (xs: []i32) =
  let (as, bs) = unzip (zip xs xs with [0] = (9, 8))
  in (as, bs, xs)

entry mapped (xs: []i32) = (map id xs with [0] = 9, xs)

entry literal (n: i32) =
  loop total = 0 for _i < n do
    let table = [[1, 2], [3, 4]]
    let table[0, 0] = table[0, 0] + 1
    in total + table[0, 0]
