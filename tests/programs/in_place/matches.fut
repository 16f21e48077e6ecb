-- The array is the payload of a sum, and is updated inside a match.
-- ==
-- input { 1000i64 50i64 }
-- output { 322i64 }

type log [n] = #open ([n]i64) i64 | #closed

def append [n] (l: *log [n]) (x: i64) : *log [n] =
  match l
  case #open xs used -> #open (xs with [used % 5] = xs[0] + x) (used + 1)
  case #closed -> #closed

def main (n: i64) (steps: i64) : i64 =
  match loop l = #open (iota n) 0 : log [n] for s < steps do append l s
  case #open xs used -> xs[2] + used
  case #closed -> 0
