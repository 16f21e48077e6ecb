-- Updates through a path of fields, and in an array of records.
-- ==
-- input { 1000i64 50i64 }
-- output { 172i64 }

type state [n] = {counts: {seen: [n]i64, kept: [n]i64}, cells: [n]{key: i64, is_set: bool}}

def step [n] (st: *state [n]) (s: i64) : *state [n] =
  let st = st with counts.seen[s % 5] = st.counts.kept[1] + s
  let st = st with counts.kept = (st.counts.kept with [s % 3] = s)
  in st with cells[s % 7] = {key = st.counts.seen[0], is_set = true}

def main (n: i64) (steps: i64) : i64 =
  let cells = replicate n {key = 0, is_set = false}
  let start = {counts = {seen = iota n, kept = iota n}, cells}
  let st = loop st = start for s < steps do step st s
  in st.cells[2].key + st.counts.seen[4]
