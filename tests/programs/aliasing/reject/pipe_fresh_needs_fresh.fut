-- Pipe: |>* refuses a function whose result is not fresh.
-- ==
-- error: alias/mode-mismatch

def mirrored [n] (xs: [n]i32) : [n]i32 = reverse xs

def main (xs: []i32) =
  let ys = xs |>* mirrored
  let ys[2] = 50
  in (ys[2], xs[0])
