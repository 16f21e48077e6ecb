-- ==
-- error: type/no-derivative

def nth (n: i32) (x: f64) : f64 = if n == 0 then f64.sin x else vjp (nth (n - 1)) x 1

def main (x: f64) = nth 2 x
