-- The mean escape time of every row of a picture of the Mandelbrot set.
-- Each pixel returns from its loop in its own round, also on vector lanes.
-- ==
-- input { 3i64 4i64 10 0f64 0f64 4f64 }
-- output { [3.25f64, 5.25f64, 3.25f64] }

type complex = {re: f64, im: f64}

def escape_time (limit: i32) (c: complex) : i32 = do {
  var z = c;
  for i < limit do {
    if z.re * z.re + z.im * z.im >= 4 then return i;
    z := {re = z.re * z.re - z.im * z.im + c.re, im = 2 * z.re * z.im + c.im};
  }
  limit
}

entry main (height: i64) (width: i64) (limit: i32) (re: f64) (im: f64) (span: f64) : [height]f64 =
  let pixel = span / f64.i64 width
  let offset n i = f64.i64 (i - n / 2) * pixel
  in tabulate_2d height width (\y x ->
       escape_time limit {re = re + offset width x, im = im + offset height y})
     |> map (\row -> f64.i32 (i32.sum row) / f64.i64 width)
