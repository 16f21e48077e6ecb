-- An empty array has the inner sizes that its type gives.
-- ==
-- entry: computed
-- input { 0i64 2i64 } output { empty([0][5]i64) }
-- input { 1i64 1i64 } output { [[0i64, 1i64, 2i64]] }

-- ==
-- entry: called
-- input { empty([0][3]i32) } output { empty([0][6]i32) }

-- ==
-- entry: literal
-- input { 4i64 } output { empty([4][0]f32) }

-- Rows without elements take no time, but their checks still count.
-- ==
-- entry: many
-- input { 10000000000000i64 0i64 } output { empty([10000000000000][0]i64) }
-- input { 2i64 1i64 } output { [[1i64], [1i64]] }

-- ==
-- entry: checked
-- input { 5i64 } error: run/assertion-failed

-- ==
-- entry: units
-- input { 3i64 5i64 } output { 5i64 3i64 }
-- input { -1i64 5i64 } error: run/negative-size

entry computed (n: i64) (m: i64) = tabulate n (\_ -> iota (2 * m + 1))

#[noinline]
def twice [m] (row: [m]i32) : [m + m]i32 = row ++ row

entry called (rows: [][]i32) = map twice rows

entry literal (n: i64) = transpose ([] : [0][n]f32)

entry many (n: i64) (m: i64) = replicate n (map (+ 1) (iota m))

entry checked (n: i64) = tabulate n (\i -> assert (i < 3) (iota 0))

def sizes [n] [m] 't (_: [n][m]t) = (n, m)

entry units (n: i64) (m: i64) = sizes (transpose (replicate n (replicate m ())))
