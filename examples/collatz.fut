-- Finds the start below a limit with the longest Collatz sequence, and its number of steps.
-- The `do` block runs on vector lanes, which retire one by one.
-- ==
-- input { 100 } output { 97 118 }
-- input { 10000 } output { 6171 261 }

def steps (start: i64) : i32 = do {
  var n = start;
  var count = 0;
  while n > 1 do {
    n := if n % 2 == 0 then n / 2 else 3 * n + 1;
    count := count + 1;
  }
  count
}

def longer (a: (i64, i32)) (b: (i64, i32)) = if b.1 > a.1 then b else a

def main (limit: i64) : (i64, i32) =
  reduce longer (0, 0) (tabulate limit (\start -> (start, steps start)))
