//! Makes random functions from a number and an array to the same, which are smooth almost
//! everywhere and whose values stay small.
//!
//! In a template, `$s` is a number, `$a` an array of size `n`, `$i` an index and `$c` a
//! condition. Each may use the variables around it: `x` and `y` are numbers, `u` and `v` arrays,
//! and `i` and `j` indices, and a template binds them by shadowing.

const NUMBERS: &[&str] = &[
    "$s + $s",
    "$s - 0.5 * $s",
    "f64.sin $s * $s",
    "$s / (2 + f64.cos $s)",
    "f64.tanh $s",
    "f64.max $s (0.9 * $s + 0.01)",
    "$a[$i]",
    "if $c then $s else $s",
    "let x = $s in if x > 0.05 then f64.sqrt x * $s else $s",
    "let y = $s let v = $a in $s",
    "f64.sum $a / f64.i64 n",
    "f64.maximum $a",
    "f64.product (map f64.cos $a)",
    "reduce (\\x y -> x + y - x * y) 0 (map (\\x -> 0.5 + 0.4 * f64.sin x) $a)",
    "f64.sum (map f64.sin (filter (\\x -> x > 0.123) $a))",
    "f64.sum (map2 (\\x y -> $s) $a[1:] $a[1:]) / 4",
    "loop x = $s for i < n do f64.sin $s",
    "(loop (x, i) = ($s, 0) while i < n && x < 0.87 do (f64.sin $s, i + 1)).0",
    "(loop u = $a[:1] for i < n do map f64.sin (u ++ [f64.sum u * x]))[n]",
    "do { var x = $s; for i < n do { if $c then continue; x := f64.sin $s; if $c then break; } x }",
    "do { var y = $s; for i < n do for j < i do { if $c then { if $c then return $s; y := f64.cos $s; } } y }",
    "apart $s $a",
    "power $s $s (n % 4)",
    "with_vjp f64.exp (*) (f64.sin $s)",
    "jvp (\\y -> $s) $s 1",
];

const ARRAYS: &[&str] = &[
    "map (\\x -> $s) $a",
    "map (\\y -> f64.tanh $s) $a",
    "map2 (\\x y -> $s) $a $a",
    "tabulate n (\\j -> $s)",
    "replicate n $s",
    "reverse $a",
    "rotate $i $a",
    "let k = $i in sized n ($a[k:] ++ $a[:k])",
    "if $c then $a else $a",
    "let u = $a let x = $s in $a",
    "copy $a with [$i] = $s",
    "let u = copy $a let x = $s let u[$i] = x * x in map (+ x) u",
    "map f64.sin (scan (+) 0 $a)",
    "scan (*) 1 (map f64.cos $a)",
    "scan f64.min f64.inf $a",
    "scatter (copy $a) (tabulate n (\\j -> 2 * j - 1)) $a",
    "reduce_by_index (copy $a) (+) 0 (tabulate n (\\j -> $i - 1)) $a",
    "reduce_by_index (copy $a) f64.max f64.lowest (tabulate n (\\j -> $i)) $a",
    "let m = [$a, $a] in map (\\r -> r[0] * f64.sin r[1]) (transpose m)",
    "let m = tabulate n (\\i -> $a) in map (\\v -> f64.sin (f64.sum (map2 (*) v u))) m",
    "reduce (map2 (+)) (replicate n 0) [$a, $a]",
    "take n (drop 1 (flatten (transpose [$a, $a])))",
    "take n (flatmap' (\\x -> replicate (n % 3 + 1) $s) $a).3",
    "loop u = $a for i < n % 4 do map f64.sin $a",
    "(loop (u, v) = ($a, $a) for j < 3 do (v, map f64.sin $a)).0",
    "loop u = copy $a for i < n do u with [$i] = f64.sin $s",
    "loop v = copy $a for i < n do loop v for j < i do if $c then v with [j] = f64.sin (v[i] * $s) else v",
    "(loop m = [$a, $a, $a] for k < 2 do m with [k + 1] = (let u = m[k] in map f64.sin $a))[2]",
    "do { var u = copy $a; for i < n do { if $c then continue; u[$i] := f64.sin $s; if $c then break; } u }",
    "do { var v = copy $a; for i < n do { if $c then { if $c then return v; v[i] := f64.cos $s; } } v }",
    "poke (copy $a) $s",
    "vjp (\\v -> $s) $a 1",
];

const HELPERS: &str = "
#[noinline] def apart (x: f64) (xs: []f64) = f64.sin (x * f64.sum xs)
#[noinline] def poke [n] (xs: *[n]f64) (x: f64) : *[n]f64 = xs with [0] = f64.sin (x * xs[n - 1])
def power (x: f64) (y: f64) (k: i64) : f64 = if k == 0 then x else f64.sin (y * power y 0.7 (k - 1)) + x
";

pub fn function(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let body = fill("let v = $a let y = $s in ($s, $a)", 2, &mut random);
    format!(
        "{HELPERS}def f [n] (x: f64, u: [n]f64) : (f64, [n]f64) =
  let (y, v, i, j) = (0.4, tabulate n (\\k -> f64.cos (f64.i64 k)), 0, n - 1)
  {body}\n"
    )
}

fn fill(template: &str, depth: u32, random: &mut fastrand::Rng) -> String {
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (kind, rest) = part.split_at(1);
        let choices: &[&str] = match kind {
            "i" => &["i", "j", "(i + j) % n", "n - 1 - i"],
            "c" => &["x < 0.317", "y * x > 0.0713", "(i + j) % 2 == 0", "u[i] > v[j] + 0.0131"],
            "s" if depth == 0 => &["x", "y", "u[i]", "v[j]", "x * y", "u[j] * v[i]"],
            "s" => NUMBERS,
            _ if depth == 0 => &["u", "v"],
            _ => ARRAYS,
        };
        let chosen = choices[random.usize(..choices.len())];
        text += &format!("({}){rest}", fill(chosen, depth.saturating_sub(1), random));
    }
    text
}
