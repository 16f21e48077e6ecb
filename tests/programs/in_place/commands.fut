-- A match on a command decides which update runs.
-- ==
-- input { 1000i64 50i64 }
-- output { 142046i64 }

type command = #add i64 | #swap i64 i64 | #skip

def decode (s: i64) : command =
  match s % 3
  case 0 -> #add (s % 11)
  case 1 -> #swap (s % 5) (s % 7)
  case _ -> #skip

def main (n: i64) (steps: i64) : i64 =
  let xs =
    loop xs = iota n for s < steps do
      match decode s
      case #add i -> xs with [i] = xs[i] + s
      case #swap i j -> let x = xs[i] let xs[i] = xs[j] in xs with [j] = x
      case #skip -> xs
  in xs[0] * 1000 + xs[4]
