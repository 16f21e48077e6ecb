-- A function's name means the function itself, unless only an outer one makes sense there.
-- ==
-- input { 3 } output { 4 [4, 5] 60 }

module boxed = {
  def map (f: i32 -> i32) ({items}: {items: []i32}) = {items = map f items}
  def (+) (a: i32) (b: i32) = a + b + 1
}

def iterate (n: i32) (x: i32) : i32 = if n == 0 then x else iterate (n - 1) (x * (n + 2))

def main (x: i32) = (x boxed.+ 0, (boxed.map (+ x) {items = [1, 2]}).items, iterate x 1)
