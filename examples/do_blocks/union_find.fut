-- Connected components by union-find: the root of every vertex, the number of
-- components and the size of the biggest. Both arrays are updated in place.
-- ==
-- input { 5i64 [0, 3, 1, 0] [1, 4, 2, 2] }
-- output { [0, 0, 0, 3, 3] 2i64 3 }

def find [n] (parent: [n]i32) (start: i32) : i32 = do {
  var v = start;
  while parent[v] != v do v := parent[v];
  v
}

entry main [m] (n: i64) (us: [m]i32) (vs: [m]i32) : ([n]i32, i64, i32) = do {
  var parent = tabulate n i32.i64;
  var size = replicate n 1;
  for (u, v) in zip us vs do {
    let (a, b) = (find parent u, find parent v);
    -- Shorten the two paths for later searches.
    parent[u] := a;
    parent[v] := b;
    if a == b then continue;
    let (child, root) = if size[a] < size[b] then (a, b) else (b, a);
    parent[child] := root;
    size[root] := size[root] + size[child];
  }
  let roots = tabulate n (i32.i64 >-> find parent);
  let components = map2 (\v root -> i64.bool (v == i64.i32 root)) (iota n) roots |> i64.sum;
  (roots, components, i32.maximum size)
}
