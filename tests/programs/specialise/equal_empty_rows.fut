-- Rows without elements are all alike, so comparing them takes no time.
-- ==
-- input { empty([1000000000000][0]i32) } output { true }
-- input { [[1, 2], [3, 4]] } output { false }

def main (rows: [][]i32) = rows == reverse rows
