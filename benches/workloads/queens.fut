-- Counts the solutions of the n queens problem by backtracking from every placing of three rows.
-- Load: searches of very uneven length, each with a stack of its own.

def complete (n: i32) (columns: i32) (left: i32) (right: i32) : i64 =
  let all = (1 << n) - 1
  let stack = replicate 16 (columns, left, right, all & !(columns | left | right))
  let (count, _, _) =
    loop (count, depth, stack) = (0, 0i32, stack) while depth >= 0 do
      let (c, l, r, free) = stack[depth]
      in if c == all
         then (count + 1, depth - 1, stack)
         else if free == 0
         then (count, depth - 1, stack)
         else let bit = free & -free
              let (c', l', r') = (c | bit, (l | bit) << 1, (r | bit) >> 1)
              let stack[depth] = (c, l, r, free ^ bit)
              let stack[depth + 1] = (c', l', r', all & !(c' | l' | r'))
              in (count, depth + 1, stack)
  in count

entry main (n: i32) : i64 =
  let start k =
    let (fits, c, l, r, _) =
      loop (fits, c, l, r, k) = (true, 0, 0, 0, i32.i64 k) for _row < 3 do
        let bit = 1 << (k % n)
        in (fits && (c | l | r) & bit == 0, c | bit, (l | bit) << 1, (r | bit) >> 1, k / n)
    in if fits then complete n c l r else 0
  in i64.sum (tabulate (i64.i32 n ** 3) start)

entry small (_seed: i64) = 8i32
entry large (_seed: i64) = 14i32
