//! Views, copies, tiny arrays and hoisting.

use expect_test::expect;

use super::{check, count};

#[test]
fn views_fold_into_reads() {
    check(
        "inline",
        "def main (a: [][]i32) (i: i64) = #[unsafe] (reverse (transpose a)[i])[1]",
        expect![[r#"
            noinline fn main@0(a: [][]i32, i: i64) -> (i32)
              %0: i64 = size a, 0
              %1: i64 = add.i64 %0, -2
              %2: i32 = a[%1, i]
              yield %2
        "#]],
    );
}

#[test]
fn a_copy_that_is_only_read_goes() {
    check(
        "remove_copies",
        "def main (xs: []i32) (n: i32) = (loop ys = copy xs for _i < n do reverse ys)[0]",
        expect![[r#"
            noinline fn main@0(xs: []i32, n: i32) -> (i32)
              %0: i64 = size xs, 0
              %1: i64 = add.i64 %0, -1
              ys: []i32 = loop (ys%1: []i32 = xs) for _i < n
                ys%2: []i32 = view ys%1[%1; %0 along 0 by -1]
                continue ys%2
              %2: bool = in_bounds.i64 0, %0
              check %2 else Index { indices: 1 } [0, %0]
              %3: i32 = ys[0]
              yield %3
        "#]],
    );
}

#[test]
fn a_copy_takes_over_a_source_that_is_dead() {
    assert_eq!(count("def main (xs: []i32) = copy (map (+ 1) xs) with [0] = 1", ["copy"]), [0]);
}

#[test]
fn a_copy_stays_if_either_side_is_overwritten() {
    assert_eq!(count("def main (xs: []i32) = copy xs with [0] = 1", ["copy"]), [1]);
    assert_eq!(count("def main (xs: []i32) : *[]i32 = copy xs", ["copy"]), [1]);
    assert_eq!(
        count(
            "def main (xs: *[]i32) = let old = copy xs let xs[0] = 9 in map2 (+) old xs",
            ["copy"]
        ),
        [1]
    );
    assert_eq!(
        count(
            "def main (xs: []i32) = let ys = map (+ 1) xs in (copy ys with [0] = 1, ys)",
            ["copy"]
        ),
        [1]
    );
}

#[test]
fn a_tiny_map_is_unrolled() {
    check(
        "unroll",
        "def main (x: i32) (y: i32) = i32.sum (map2 (*) [x, y] [y, 3])",
        expect![[r#"
        noinline fn main@0(x: i32, y: i32) -> (i32)
          %0: i32 = mul.i32 x, y
          %1: i32 = mul.i32 y, 3i32
          %2: i32 = add.i32 %0, %1
          yield %2
    "#]],
    );
}

#[test]
fn a_tiny_array_is_carried_as_scalars() {
    check(
        "spread_tiny_arrays",
        "def main (n: i32) = (loop v = [0, 1i32] for _i < n do [v[1], v[0] + v[1]])[0]",
        expect![[r#"
            noinline fn main@0(n: i32) -> (i32)
              %0: i32 = loop (%1: i32 = 0i32, inner %2: i32 = 1i32) for _i < n
                %3: i32 = add.i32 %1, %2
                continue %2, %3
              yield %0
        "#]],
    );
}

#[test]
fn an_invariant_sweep_runs_once_and_only_if_needed() {
    check(
        "hoist",
        r"def main (xs: []i32) (ys: []i32) = map (\x -> x + i32.sum ys) xs",
        expect![[r#"
            noinline fn main@0(xs: []i32, ys: []i32) -> ([]i32)
              %0: i64 = size xs, 0
              %1: i64 = size ys, 0
              %2: bool = lt.i64 0, %0
              %3: i32 = if %2
                %4: i32 = sweep %1
                  each (%5: i64)
                    %6: i32 = ys[%5]
                    yield %6
                  reduce from 0i32 with commutative (%7: i32, %8: i32)
                    %9: i32 = add.i32 %7, %8
                    yield %9
                yield %4
              else
                yield undef
              %10: []i32 = sweep %0
                each (%11: i64)
                  x: i32 = xs[%11]
                  %12: i32 = add.i32 %3, x
                  yield %12
                collect []
              yield %10
        "#]],
    );
}

#[test]
fn an_array_that_a_round_overwrites_is_not_hoisted() {
    assert_eq!(
        count(
            r"def main (xs: []i64) (m: i64) = map (\x -> i64.sum (iota m with [x % m] = 0)) xs",
            ["iota", "undef"]
        ),
        [1, 0]
    );
}

#[test]
fn ranges_are_not_stored_even_without_optimisation() {
    let source = "def main (n: i64) (i: i64) = let xs = iota n in (xs[1:][i], [4, 5, 6i32][i])";
    let mut program = super::optimise_sample(source).stages.swap_remove(0).1;
    assert!(program.to_string().contains("iota") && program.to_string().contains("copy"));
    crate::join_ir::passes::keep_ranges_lazy(&mut program);
    assert!(!program.to_string().contains("iota") && !program.to_string().contains("copy"));
}

#[test]
fn a_recurrence_is_carried() {
    check(
        "forward_stores",
        "entry main [n] (xs: *[n]i32) = loop xs for i < n - 1 do xs with [i + 1] = xs[i] * 3",
        expect![[r#"
            noinline fn main@0(*xs: []i32) -> ([]i32)
              n: i64 = size xs, 0
              %0: i64 = add.i64 n, -1
              %1: bool = in_bounds.i64 0, n
              %2: i32 = if %1
                %3: i32 = xs[0]
                yield %3
              else
                yield 0i32
              xs%1: []i32 = loop (xs%2: []i32 = xs, inner %4: i32 = %2) for i < %0
                %5: i64 = add.i64 i, 1
                %6: i32 = mul.i32 %4, 3i32
                xs%3: []i32 = update xs%2[%5] = %6
                continue xs%3, %6
              yield xs%1
        "#]],
    );
}

#[test]
fn four_rows_of_a_product_share_each_read() {
    let source = "entry main [n] (a: [n][n]i32) (b: [n][n]i32) =
        map (\\row -> map (\\column -> i32.sum (map2 (*) row column)) (transpose b)) a";
    assert_eq!(super::count(source, ["reduce", "sweep", "emit"]), [4, 3, 4]);
}

#[test]
fn invariant_work_leaves_a_while_loop() {
    let source = "def main (xs: []i32) =
                    loop ys = xs while length ys > 1 do map (+ i32.sum xs) (tail ys)";
    let listing = super::listing(&super::optimise_sample(source).stages.pop().unwrap().1);
    assert!(listing.find("reduce").unwrap() < listing.find("loop").unwrap(), "{listing}");
}

#[test]
fn a_read_stays_under_the_branch_that_makes_its_array_exist() {
    let source = "def main (k: i32) = do {
                    var a = [k, 1, 2];
                    if k > 0 then { if k > 1 then return 7; a := copy a with [0] = 5; }
                    a[0]
                  }";
    assert_eq!(super::optimise_sample(source).answers, 1);
}

/// How many loops and sweeps, its own included, lie around the last reduction that remains.
fn depth_of_reduction(source: &str) -> usize {
    let program = super::optimise_sample(source).stages.pop().unwrap().1.to_string();
    let lines: Vec<_> = program.lines().collect();
    let reduction = lines.iter().rposition(|line| line.trim_start().starts_with("reduce")).unwrap();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut depth = indent(lines[reduction]);
    let around = lines[..reduction].iter().rev().filter(|line| {
        let is_outer = indent(line) < depth;
        depth = depth.min(indent(line));
        is_outer
    });
    around.filter(|line| line.contains("loop ") || line.contains("sweep ")).count()
}

#[test]
fn work_is_hoisted_past_checks_and_tests_that_the_first_round_passes() {
    let after_check = r"def main (xs: []i32) = map (\i -> let y = xs[i] in y + i32.sum xs[1:]) xs";
    let after_test = "def main (xs: []i32) =
        loop i = 0 while i < 3 && xs[i] < 3 do i + 1 + i32.sum xs[1:] / 100";
    assert_eq!([after_check, after_test].map(depth_of_reduction), [1, 1]);
}

#[test]
fn work_that_the_first_round_skips_is_not_hoisted() {
    let source = "def main (xs: []i32) = do {
        var i = 0;
        while true do {
          i := i + 1;
          if i > 1 then {} else continue;
          if i > i32.sum xs then break;
        }
        i
    }";
    assert_eq!(depth_of_reduction(source), 2);
}
