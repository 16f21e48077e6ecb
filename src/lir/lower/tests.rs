//! Runs kernels natively and on the VM, at sizes around every vector width and chunk size.

use std::num::NonZeroUsize;

use expect_test::{Expect, expect};
use strum::VariantArray;

use crate::driver::{passes, with_compiler};
use crate::lir::{self, Target};
use crate::{Engine, Error, Options, Program, Root, Value, compile};

const HELPERS: &str = "
def hash (i: i64) : i32 = i32.u32 ((u32.i64 i * 2654435761) >> 20)
def ints (n: i64) : [n]i32 = opaque (tabulate n hash)
def grid (n: i64) (m: i64) : [n][m]i32 = opaque (tabulate_2d n m (\\i j -> hash (i * m + j)))
";
const AROUND_VECTORS: &[i64] = &[0, 1, 3, 8, 17, 33, 70, 115];
const MANY_CHUNKS: i64 = 30_001;

fn source(body: &str) -> String {
    format!("{HELPERS}entry main (n: i64) = {body}")
}

fn program(body: &str, options: &Options) -> Program {
    let text = source(body);
    compile(Root::Source { path: "test.fut".as_ref(), text: &text }, options)
        .unwrap_or_else(|error| panic!("{error}"))
}

fn targets() -> Vec<Target> {
    Target::VARIANTS.iter().copied().filter(|target| target.is_supported()).collect()
}

fn lir_of(text: &str) -> String {
    let options = Options::default();
    let lowered = with_compiler(&options, |compiler| {
        let checked = compiler.check(Root::Source { path: "test.fut".as_ref(), text })?;
        let (mir, _) = compiler.specialise(&checked)?;
        let mut program = compiler.build(&mir, options.lowering)?;
        passes::run(passes::PASSES, &mut program, &options, |_, _| Ok(()))?;
        Ok(lir::lower(&program, Target::Avx2, true, false).to_string())
    });
    lowered.unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn agrees_at(body: &str, sizes: &[i64]) {
    let reference =
        program(body, &Options { engine: Engine::Vm, optimise: false, ..Options::default() });
    let expected: Vec<_> =
        sizes.iter().map(|&n| reference.call("main", &[n.into()]).ok()).collect();
    let optimised = targets().into_iter().map(|target| (target, true));
    for (target, optimise) in optimised.chain([(Target::best(), false)]) {
        let threads = NonZeroUsize::new(3);
        let native = program(
            body,
            &Options { target: Some(target), optimise, threads, ..Options::default() },
        );
        for (&n, expected) in sizes.iter().zip(&expected) {
            let found = native.call("main", &[n.into()]).ok();
            assert!(found == *expected, "n = {n} on {target}, optimised: {optimise}\n{body}");
        }
    }
}

#[track_caller]
fn agrees(body: &str) {
    agrees_at(body, AROUND_VECTORS);
}

#[track_caller]
fn agrees_on_threads(body: &str) {
    agrees_at(body, &[0, 5, 70, MANY_CHUNKS]);
}

fn check_lir(text: &str, expected: &Expect) {
    expected.assert_eq(&lir_of(text));
}

#[test]
fn a_loop_that_updates_in_place_carries_no_array() {
    check_lir(
        "entry main [n] (xs: *[n]i32) = loop xs for i < n do xs with [i] = xs[0] + 1",
        &expect![[r#"
            f0 = fn main
            b0(v0: i64, v1: i64, v2: i64)
              v4: i64 = 0i64
              v5: i64 = 1i64
              v6: i64 = load [v1]
              v9: i64 = load [v1 + 8]
              v12: i64 = load [v1 + 16]
              v14: bool = lt.i64 v4, v12
              v17: i32 = 1i32
              if v14 then b3(v4) else b5()
            b3(v15: i64)
              v16: i32 = load [v9]
              v18: i32 = add.i32 v16, v17
              store v18, [v9 + v15*4]
              v22: i64 = add.i64 v15, v5
              v23: bool = lt.i64 v22, v12
              if v23 then b3(v22) else b5()
            b5()
              store v6, [v2]
              store v9, [v2 + 8]
              store v12, [v2 + 16]
              v26: i64 = call retain(v0, v6)
              return v4
        "#]],
    );
}

#[test]
fn stencils_have_no_test_in_their_interior() {
    let lir = lir_of(
        "entry main [n] (xs: [n]f32) = tabulate n (\\i -> xs[i64.max 0 (i - 1)] + xs[(i + 1) % n])",
    );
    assert!(lir.contains("f32x") && !lir.contains("i64x") && !lir.contains("boolx"), "{lir}");
}

#[test]
fn stencils() {
    agrees(
        "let a = ints n in tabulate n (\\i -> a[i64.max 0 (i - 2)] + a[i64.min (n - 1) (i + 3)])",
    );
    agrees(
        "let a = ints n in tabulate n (\\i -> a[(i - 1) % n] - a[(i + 1) % n] + a[(i + n / 2) % n])",
    );
    agrees(
        "let a = ints n in tabulate n (\\i -> if i == 0 || i >= n - 2 then 7 else a[i - 1] * a[i + 2])",
    );
    agrees(
        "let (a, m) = (ints n, i32.i64 n)
         in map (\\i -> if 1 < i && i <= m - 2 then a[i + 1] else i) (map i32.i64 (iota n))",
    );
    agrees(
        "let g = grid 5 n in tabulate_2d 5 n (\\y x -> g[(y + 1) % 5, i64.max 0 (x - 1)] + g[y, x])",
    );
    agrees("tabulate n (\\i -> f32.i64 (i + 2147483640) + f32.i32 (i32.i64 i + 2147483640))");
    agrees("tabulate n (\\i -> i64.i32 (i32.i64 i + 2147483640))");
}

#[test]
fn indices_that_are_nearly_always_regular() {
    for index in [
        "i64.max 0 (i64.min (n - 1) (i + k - 2))",
        "(i + k * 7 - 9) % n",
        "(n - i + k) %% n",
        "i / (k * 9 + 1) + i % (k * 11 + 1) / 40",
        "(i - k) // (k * 20 + 3) % n",
        "(2 * i + k) >> (k + 2) % n % 1 + 5 + k",
        "if i + k < n then i + k else 0",
        "if i == k then 0 else i",
        "i64.i32 (i32.max 0 (i32.i64 i - i32.i64 k))",
        "i64.u32 ((u32.i64 i - u32.i64 k) % u32.i64 n)",
        "i64.max 0 (i + i64.highest - 20 - k) % n",
        "i + k - 1 + 1 - i64.bool (i + k >= n) * k",
        "i + k",
        "(i ^ (8 << k)) & (if n > 63 then 63 else 31)",
        "(i - k) & ((4 << k) - 1 - k / 3)",
    ] {
        agrees(&format!(
            "let a = ints n in loop b = ints n for k < n % 4 + 2 do tabulate n (\\i -> b[i] * 3 + a[{index}])"
        ));
    }
    agrees(
        "let a = ints n in map (\\k -> map2 (-) (rotate (k * 5 - 8) a) (rotate (-2) a)) (iota (n % 5))",
    );
    agrees(
        "loop a = ints n for k < n / 3 do
           tabulate n (\\i -> if i >= 3 * k then a[i - 3 * k] + 1 else if i != k then a[i] else 0)",
    );
}

#[test]
fn lanes_combine_with_each_other_in_order() {
    let segmented = "(\\(f, x) (g, y) -> (f || g, if g then y else x + y)) (false, 0)";
    for ty in ["i8", "u16", "i32", "i64", "f32", "f64"] {
        let a = format!("(map (\\x -> (x % 5 == 0, {ty}.i32 (x % 100))) (ints n))");
        agrees(&format!(
            "let (a, b) = ({a}, map {ty}.i32 (ints (n + 1)))
             in (scan {segmented} a, reduce {segmented} (reverse a), scan {ty}.max 0 b,
                 unzip (filter (\\p -> !p.0) a))"
        ));
    }
    agrees("map (\\r -> (i32.sum r, scan (+) 0 r, i32.sum (filter (> 2000) r))) (grid 3 n)");
    agrees("scan (\\a b -> if b == 0 then a else b) 0 (map (& 1) (ints n))");
}

/// Loops over `g`, a grid of `n + 2` by `n + 2`, and whether each needs no other array.
const SLICE_UPDATES: &[(&str, bool)] = &[
    ("g with [k] = map (+ 1) g[k]", true),
    ("g with [k + 1] = map3 (\\a b c -> a - b * c) g[k + 1] g[k] (rotate 1 g[k])", true),
    ("g with [:, k] = map (\\r -> i32.sum r) g", true),
    ("g with [k, ::-1] = scan (+) 0 g[k, ::-1]", true),
    ("g with [k + 1:, k:] = map (\\r -> let f = r[k] ^ 1 in map (^ f) r[k:]) g[k + 1:]", true),
    ("g with [k] = map (+ 1) (rotate 1 g[k])", false),
    ("g with [k] = map (+ 1) g[:, k]", false),
    ("g with [k, 1:] = map (+ 1) g[k, :n + 1]", false),
    ("g with [k] = map (\\x -> x + g[k, 0]) g[k]", false),
    ("g with [1:] = map (\\r -> map (\\x -> x + r[k]) (reverse r)) g[1:]", false),
    (
        "g with [1:] = map (\\r -> loop s = map (+ 1) r for j < n do s with [j] = r[j + 1]) g[1:]",
        false,
    ),
];

fn updating(update: &str) -> String {
    format!("loop g = copy (grid (n + 2) (n + 2)) for k < i64.min n 5 do {update}")
}

#[test]
fn a_slice_is_overwritten_only_where_that_cannot_be_seen() {
    SLICE_UPDATES.iter().for_each(|(update, _)| agrees_at(&updating(update), &[1, 8, 33]));
}

#[test]
fn a_map_writes_into_the_slice_that_it_replaces() {
    for (update, _) in SLICE_UPDATES.iter().filter(|case| case.1) {
        let program = program(&updating(update), &Options::default());
        let stats = program.measure("main", &[100_i64.into()]).expect("it succeeds").stats;
        assert!(stats.allocations <= 2, "{update}: {stats:?}");
    }
}

#[test]
fn rounds_of_a_loop_run_on_lanes_unless_they_meet() {
    for round in [
        "g with [k, j] = i32.min g[k, j] (g[1, j] + 3)",
        "g with [k, j + k] = g[k, j + k] + g[k, j]",
        "g with [k, j] = g[k, j + k * 5] * 3",
        "g with [1, j + 40] = g[k, j + 40 - 8 * k] + 1",
        "g with [1, n - j] = g[k, n - j + 9 * (k - 1) * (k - 1)] + 1",
        "let x = g[k, j] let g[k, j + 1] = 5 in g with [2, j] = x + g[2, j + 2]",
        "let g[k, j] = 1 in g with [1, j + k] = g[k, j + 3 * k]",
        "if g[k, j] & 1 == 0 then g with [k, 2 * j] = g[k + 1, j] else g",
        "g with [k, j] = g[k, 3] + 1",
        "(loop (g, i) = (g, j) while i > 0 && g[k, i] > 9 do (g with [k, i] = 1, i - 1)).0",
        "g with [k, j / 2] = g[k, j / 2] + 1",
        "g with [k, j] = i32.sum g[k, j:j + k + 20]",
    ] {
        let start = "loop g = copy (grid 7 (2 * n + 99)) for k < 6 do";
        agrees_at(&format!("{start} loop g for j < n do {round}"), &[0, 7, 70]);
    }
    agrees(
        "loop a = ints (n + 30) for k < 30i32 do loop a for j < i32.i64 n do a with [j + k] = a[j] + j",
    );
    let text = "entry main [n] (a: *[n]f32) (k: i64) = loop a for j in k..<n do a with [j] = a[j] + a[j - k]";
    assert!(lir_of(text).contains("f32x"));
}

#[test]
fn branches_on_lanes() {
    agrees("let a = ints n in map (\\x -> if x % 3 == 0 then a[x % i32.i64 n] else x / (x % 3)) a");
    agrees(
        "let a = ints n in tabulate n (\\i -> if a[i] & 1 == 0 && i + 40 < n then a[i + 40] else 0)",
    );
}

#[test]
fn loops_on_lanes() {
    agrees("map (\\x -> (loop (x, k) = (x + 1, 0i32) while x > 1 do (x / 3, k + 1)).1) (ints n)");
    agrees("map (\\x -> loop s = 0 for i < x % 9 do loop s for j < i do s + j * x) (ints n)");
    agrees(
        "map (\\x -> do {
           var s = 0i32;
           for i < 12i32 do {
             if (x + i) % 3 == 0 then continue;
             if i % 5 == 4 then { s := s + 1; if s > x then return -s; }
             else if s & 7 == 7 then break;
             s := s + i * x;
           }
           s
         }) (ints n)",
    );
}

#[test]
fn private_arrays() {
    agrees(
        "map (\\r -> loop r = copy r for i < 9 do if r[i] > r[i + 1] then r with [i + 1] = r[i] else r) (grid n 10)",
    );
    agrees(
        "map (\\r -> loop h = replicate 4 0i32 for x in r do h with [x % 4] = h[x % 4] + x) (grid n 10)",
    );
    agrees("map (\\r -> loop r for _ < 3i32 do scan (+) 0 (reverse r)) (grid n (n % 7 + 20))");
    agrees("map (\\r -> hist (+) 0 5 (map (\\x -> i64.i32 x % 7) r) r) (grid n 20)");
    agrees("map (\\r -> flatten (transpose (unflatten (map (+ 1) r :> [4 * 5]i32)))) (grid n 20)");
    agrees(
        "let c = grid 20 (n + 1) in map (\\p -> i32.minimum (map (\\q -> i32.sum (map2 (^) p q)) c)) (grid n (n + 1))",
    );
}

#[test]
fn arrays_through_joins() {
    agrees("map (\\k -> i32.sum (loop a = [1] while length a < k do a ++ a)) (iota n)");
    agrees(
        "let (a, b) = (ints n, map (+ 1) (ints n)) in loop (a, b) for i < n do (b with [i] = a[0], a)",
    );
    agrees("loop a = [1] for i < n % 9 do if i % 2 == 0 then a ++ ints i else a[1:]");
    agrees("loop g = grid n n for i < 3i32 do if i == 1 then map (map (+ 1)) g else transpose g");
    agrees("let g = grid n 3 in (flatten (transpose g), flatten g[::2], transpose g, g[::-1])");
}

#[test]
fn outputs_on_threads() {
    agrees_on_threads("let a = ints n in (i32.sum a, i32.maximum a, map (* 3) a)");
    agrees_on_threads(
        "reduce (\\(a, b) (c, d) -> (a * c, b * c + d)) (1, 0) (map (\\x -> (x | 1, x)) (ints n))",
    );
    agrees_on_threads("map2 (-) (scan (+) 0 (ints n)) (ints n)");
    agrees_on_threads("filter (\\x -> x % 3 == 0) (ints n)");
    agrees_on_threads("let a = ints n in hist (+) 0 100 (map (\\x -> i64.i32 x % 110 - 5) a) a");
    agrees_on_threads("scatter (replicate n 0) (tabulate n (\\i -> n - i)) (ints n)");
    agrees_at("reduce (map2 i32.max) (replicate 5 0) (grid n 5)", &[0, 9, 9_001]);
    agrees_at("reduce (\\a b -> [a[0] + b[0], a[1] ^ b[1]]) [0, 0] (grid n 2)", &[0, 9, 9_001]);
    agrees_at("filter (\\r -> r[0] > r[1]) (grid n 2)", &[0, 9, 9_001]);
    agrees_at("scan (map2 (+)) [0, 0] (grid n 2)", &[0, 9, 70]);
}

#[test]
fn float_results_have_the_same_bits_on_any_number_of_threads() {
    let body = "let a = map (\\x -> f32.sqrt (f32.i32 x)) (ints n)
                in (f32.sum a, scan (+) 0 a, hist (+) 0 9 (map (% 9) (iota n)) a)";
    let run = |threads| {
        let options = Options { threads: NonZeroUsize::new(threads), ..Options::default() };
        program(body, &options).call("main", &[1_000_003_i64.into()]).expect("it succeeds")
    };
    let alone: Vec<Value> = run(1);
    assert!([2, 7].into_iter().all(|threads| run(threads) == alone));
}

#[test]
fn the_failing_lane_is_reported() {
    for target in targets() {
        let options = Options { target: Some(target), ..Options::default() };
        for (index, facts) in
            [("if a[i] == a[37] then 1000 + i else i", [1037, 100]), ("i + 1", [100, 100])]
        {
            let program =
                program(&format!("let a = ints n in tabulate n (\\i -> a[{index}])"), &options);
            let Err(Error::Run(error, _)) = program.call("main", &[100_i64.into()]) else {
                panic!("it must fail")
            };
            assert_eq!(error.facts, facts);
        }
    }
}

#[test]
fn tiled_products() {
    agrees(
        "let b = grid 11 (n + 2) in map (\\r -> map (\\c -> i32.sum (map2 (*) r c)) (transpose b)) (grid n 11)",
    );
    agrees(
        "let (a, b) = (grid (n % 7) n, grid n n)
         in unzip (map (\\r -> unzip (map (\\c -> let d = i32.minimum (map2 (+) r c) in (d, d > 99)) b)) a)",
    );
}

#[test]
fn recurrences() {
    agrees("loop a = ints n for i in 1..<n do a with [i] = a[i] + a[i - 1]");
    agrees("loop a = ints n for i < i32.i64 n - 1 do a with [i + 1] = a[i] * 3");
    agrees("loop a = ints n for i < n do a with [i] = if i == 0 then 5 else a[i - 1] + 1");
    agrees("loop a = ints n for i < n do a with [i] = a[i - 1]");
    agrees(
        "map (\\r -> loop r = copy r for i in 8..7...0 do r with [i] = r[i + 1] - r[i]) (grid n 10)",
    );
}

#[test]
fn emissions_of_rows_from_lanes() {
    agrees(
        "let g = grid n (n % 5 + 9)
         let bins = map (\\r -> i64.i32 (i32.sum (map (\\x -> i32.sum (map (^ x) r)) r)) % 6) g
         in hist (map2 (+)) (map (const 0) (iota (n % 5 + 9))) 5 bins g",
    );
}

#[test]
fn lengths_that_vary_by_lane() {
    agrees(
        "let a = ints (n + 9) in tabulate n (\\i -> i32.sum (map (\\x -> x * x / 3 ^ x / 7) a[i:i + i % 9]))",
    );
    agrees(
        "let a = ints (n + 9)
         in tabulate n (\\i -> let b = replicate 12 1 with [2:2 + i % 9] = a[i:i + i % 9]
                              in loop s = 0 for j < 200 do s * 3 + b[j % 12])",
    );
}

#[test]
fn short_circuits_become_jumps() {
    let test = "i >= n || (xs[i] > 9 && (xs[i] % 2 == 0 || xs[n - 1 - i] > 99))";
    let body = format!(
        "let xs = ints n in loop s = 0 for i < n + 2 do if {test} then s + 1 else s * 3 + xs[i]"
    );
    agrees(&body);
    let lir = lir_of(&source(&body));
    assert!(!lir.lines().any(|line| line.starts_with('b') && line.contains("bool")), "{lir}");
}

#[test]
fn a_few_indices_that_may_take_any_time_are_shared() {
    let steps = "(loop (x, k) = (i + n + 1, 0i64) while x > 1 do
        (if x % 2 == 0 then x / 2 else 3 * x + 1, k + 1)).1";
    let once = format!("tabulate (n % 5) (\\i -> {steps})");
    let often = format!("loop n for _r < 40 do i64.sum (tabulate (n % 23) (\\i -> {steps}))");
    for body in [once, often] {
        agrees(&body);
        assert!(lir_of(&source(&body)).contains("parallel_unless_brief"), "{body}");
    }
}

#[test]
fn temporaries_on_either_side_of_the_stack_limit() {
    agrees(
        "tabulate 9 (\\i -> let t = scan (+) 0 (ints (n + 7 * i)) in i32.sum (map2 (^) t (reverse t)))",
    );
}

#[test]
fn huge_private_arrays_are_not_made_for_every_lane() {
    let body = "let xs = ints n in tabulate 16 (\\i -> (copy xs with [i] = 3)[xs[i]])";
    let program = program(body, &Options::default());
    let stats = program.measure("main", &[2_200_000_i64.into()]).expect("it succeeds").stats;
    assert!(stats.bytes_allocated / stats.allocations < 10_000_000, "{stats:?}");
}

#[test]
fn scalar_code_takes_over_from_lanes_that_mostly_idle() {
    let least_factor = "loop d = 2 while d * d <= p && p % d != 0 do d + 1";
    let sizes = [0, 31, 70, 1000, 3001];
    agrees_at(&format!("tabulate n (\\i -> let p = i + 9000 in {least_factor})"), &sizes);
    agrees_at(&format!("filter (\\p -> ({least_factor}) ** 2 > p) (9000..<9000 + n)"), &sizes);
    agrees_at(&format!("i64.sum (map (\\p -> {least_factor}) (9000..<9000 + n))"), &sizes);
}

#[test]
fn a_nest_has_a_version_for_short_rows() {
    let body = "let m = n % 11 in map (\\r -> let s = i32.sum r in map (\\x -> x * x / 3 + s) r) (grid n m)";
    agrees_at(body, &[0, 1, 33, 34, 35, 40, 41, 43, 113]);
    let text = "entry main (xs: []f32) k = map (\\x -> tabulate k (\\j -> x / f32.i64 j)) xs";
    let lir = lir_of(text);
    assert!(lir.lines().any(|line| line.contains("store") && line.contains("stride")), "{lir}");
}

#[test]
fn sweeps_in_a_loop_on_either_side_of_being_short() {
    agrees(
        "loop (xs, total) = (ints 40, 0) for k < n % 20 do
           let kept = filter (\\x -> x % 3 != 0) (scan (+) total xs[:k])
           let xs = reduce_by_index xs (+) 0 (map (\\x -> i64.i32 x % 41) kept) kept
           in (xs, total + i32.maximum xs[k:2 * k])",
    );
}
