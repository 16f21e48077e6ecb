//! What is fused, and what must not be.

use expect_test::expect;

use super::{check, count};

#[test]
fn a_nest_fuses_level_by_level() {
    check(
        "fuse_producers",
        "def main (a: [][]i32) = map i32.sum (map (map i32.popc) a)",
        expect![[r#"
            noinline fn main@0(a: [][]i32) -> ([]i32)
              %0: i64 = size a, 0
              %1: i64 = size a, 1
              %2: []i32 = sweep %0
                each (%3: i64)
                  %4: i32 = sweep %1
                    each (%5: i64)
                      %6: i32 = a[%3, %5]
                      %7: i32 = popc.i32 %6
                      yield %7
                    reduce from 0i32 with commutative (%8: i32, %9: i32)
                      %10: i32 = add.i32 %8, %9
                      yield %10
                  yield %4
                collect []
              yield %2
        "#]],
    );
}

#[test]
fn a_producer_that_is_still_needed_fuses_too() {
    check(
        "fuse_producers",
        "def main (xs: []i32) = let ys = map i32.popc xs in (ys, scan (+) 0 ys)",
        expect![[r#"
            noinline fn main@0(xs: []i32) -> ([]i32, []i32)
              %0: i64 = size xs, 0
              ys: []i32, %1: []i32 = sweep %0
                each (%2: i64)
                  %3: i32 = xs[%2]
                  %4: i32 = popc.i32 %3
                  %5: i32 = scan %4 from 0i32 with commutative (%6: i32, %7: i32)
                    %8: i32 = add.i32 %6, %7
                    yield %8
                  yield %4, %5
                collect []
                collect []
              yield ys, %1
        "#]],
    );
}

#[test]
fn siblings_share_a_loop() {
    check(
        "fuse_siblings",
        "def main (xs: []i32) = (i32.sum xs, i32.maximum xs)",
        expect![[r#"
        noinline fn main@0(xs: []i32) -> (i32, i32)
          %0: i64 = size xs, 0
          %1: i32, %2: i32 = sweep %0
            each (%3: i64)
              %4: i32 = xs[%3]
              yield %4, %4
            reduce from 0i32 with commutative (%5: i32, %6: i32)
              %7: i32 = add.i32 %5, %6
              yield %7
            reduce from -2147483648i32 with commutative (%8: i32, %9: i32)
              %10: i32 = max.i32 %8, %9
              yield %10
          yield %1, %2
    "#]],
    );
}

#[test]
fn a_cheap_producer_goes_into_every_reader() {
    check(
        "delay_cheap",
        "def main (xs: []i32) = let ys = map i64.i32 xs in #[unsafe] ys[0] + ys[1]",
        expect![[r#"
            noinline fn main@0(xs: []i32) -> (i64)
              %0: i32 = xs[0]
              %1: i64 = to_i64.i32 %0
              %2: i32 = xs[1]
              %3: i64 = to_i64.i32 %2
              %4: i64 = add.i64 %1, %3
              yield %4
        "#]],
    );
}

#[test]
fn a_producer_fuses_through_a_transposition() {
    check(
        "delay_once",
        "def main (a: [][]i32) = map i32.sum (transpose (map (map i32.popc) a))",
        expect![[r#"
            noinline fn main@0(a: [][]i32) -> ([]i32)
              %0: i64 = size a, 0
              %1: i64 = size a, 1
              %2: []i32 = sweep %1
                each (%3: i64)
                  %4: i32 = sweep %0
                    each (%5: i64)
                      %6: i32 = a[%5, %3]
                      %7: i32 = popc.i32 %6
                      yield %7
                    reduce from 0i32 with commutative (%8: i32, %9: i32)
                      %10: i32 = add.i32 %8, %9
                      yield %10
                  yield %4
                collect []
              yield %2
        "#]],
    );
}

#[test]
fn a_producer_fuses_into_a_sequential_loop() {
    assert_eq!(
        count("def main (xs: []i32) = foldl (\\s x -> x - s) 0 (map i32.popc xs)", ["sweep"]),
        [0]
    );
}

#[test]
fn work_is_not_repeated() {
    assert_eq!(
        count(
            r"def main (xs: []f32) = let ys = map f32.exp xs in map (\x -> f32.sum (map (* x) ys)) xs",
            ["exp", "collect"]
        ),
        [1, 2]
    );
    assert_eq!(
        count(
            r"def main [n] (xs: [n]f32) = let ys = map f32.exp xs in tabulate n (\i -> ys[i] + ys[i / 2])",
            ["exp", "sweep"]
        ),
        [1, 2]
    );
    assert_eq!(
        count("def main (xs: []f32) = scan (+) 0 (map (f32.sin >-> f32.exp) xs)", ["sweep"]),
        [2]
    );
}

#[test]
fn a_read_does_not_pass_a_write() {
    assert_eq!(
        count(
            r"def main [n] (xs: *[n]i64) = scatter xs (iota n) (tabulate n (\i -> xs[n - 1 - i]))",
            ["sweep"]
        ),
        [2]
    );
}

#[test]
fn a_scan_does_not_feed_another() {
    assert_eq!(count("def main (xs: []i32) = scan (+) 0 (scan (+) 0 xs)", ["sweep"]), [2]);
}

#[test]
fn the_last_element_of_a_scan_is_a_reduction() {
    check(
        "reduce_totals",
        "def main (xs: []i32) = let sums = scan (+) 0 xs in map (+ last sums) sums",
        expect![[r#"
            noinline fn main@0(xs: []i32) -> ([]i32)
              %0: i64 = size xs, 0
              %1: i32 = sweep %0
                each (%2: i64)
                  %3: i32 = xs[%2]
                  yield %3
                reduce from 0i32 with commutative (%4: i32, %5: i32)
                  %6: i32 = add.i32 %4, %5
                  yield %6
              sums: []i32 = sweep %0
                each (%7: i64)
                  %8: i32 = xs[%7]
                  %9: i32 = scan %8 from 0i32 with commutative (%10: i32, %11: i32)
                    %12: i32 = add.i32 %10, %11
                    yield %12
                  yield %9
                collect []
              %13: i64 = add.i64 %0, -1
              %14: bool = in_bounds.i64 %13, %0
              check %14 else Index { indices: 1 } [%13, %0]
              %15: []i32 = sweep %0
                each (%16: i64)
                  %17: i32 = sums[%16]
                  %18: i32 = add.i32 %1, %17
                  yield %18
                collect []
              yield %15
        "#]],
    );
}

#[test]
fn a_filter_fuses_into_a_reduction() {
    check(
        "fuse_filters",
        "def main (xs: []i32) = i32.product (filter (> 0) xs)",
        expect![[r#"
        noinline fn main@0(xs: []i32) -> (i32)
          %0: i64 = size xs, 0
          %1: i32 = sweep %0
            each (%2: i64)
              %3: i32 = xs[%2]
              %4: bool = lt.i32 0i32, %3
              %5: i32 = select.i32 %4, %3, 1i32
              yield %5
            reduce from 1i32 with commutative (%6: i32, %7: i32)
              %8: i32 = mul.i32 %6, %7
              yield %8
          yield %1
    "#]],
    );
}

#[test]
fn filters_fuse_with_maps_and_each_other() {
    assert_eq!(
        count("def main (xs: []i32) = filter (< 9) (map i32.popc (filter (> 0) xs))", ["sweep"]),
        [1]
    );
}

#[test]
fn a_scatter_of_two_halves_is_one_sweep() {
    check(
        "split_concats",
        "def main [n] (to: *[]i32) (is: [n]i64) (xs: [n]i32) = scatter to (is ++ is) (xs ++ xs)",
        expect![[r#"
            noinline fn main@0(*to: []i32, is: []i64, xs: []i32) -> ([]i32)
              n: i64 = size is, 0
              %0: i64 = size xs, 0
              %1: bool = eq.i64 n, %0
              check %1 else Shape [%0, n]
              %2: i64 = add.i64 n, n
              %3: bool = le.i64 0, %2
              check %3 else OutOfMemory [-1]
              %4: []i32 = sweep n
                each (%5: i64, %6: sink)
                  %7: i32 = xs[%5]
                  %8: i64 = is[%5]
                  emit %6[%8] = %7
                  emit %6[%8] = %7
                  yield
                sink to of rank 1
              yield %4
        "#]],
    );
}

#[test]
fn a_flat_index_becomes_two() {
    check(
        "nest_flat_sweeps",
        r"def main [n] [m] (a: [n][m]i32) = tabulate (n * m) (\k -> a[k / m, k % m] + 1)",
        expect![[r#"
            noinline fn main@0(a: [][]i32) -> ([]i32)
              n: i64 = size a, 0
              m: i64 = size a, 1
              %0: i64 = mul.i64 n, m
              %1: bool = le.i64 0, %0
              check %1 else NegativeSize [%0]
              %2: [][]i32 = sweep n
                each (%3: i64)
                  %4: []i32 = sweep m
                    each (%5: i64)
                      %6: i32 = a[%3, %5]
                      %7: i32 = add.i32 %6, 1i32
                      yield %7
                    collect []
                  yield %4
                collect [m]
              %8: []i32 = flatten %2
              yield %8
        "#]],
    );
}

#[test]
fn a_flattened_producer_is_not_stored() {
    assert_eq!(
        count("def main (a: [][]i32) = i32.sum (flatten (map (map i32.popc) a))", ["collect"]),
        [0]
    );
}

#[test]
fn rows_are_added_element_by_element() {
    check(
        "split_operators",
        "def main [d] (a: [][d]i32) = reduce (map2 (+)) (replicate d 0) a",
        expect![[r#"
            noinline fn main@0(a: [][]i32) -> ([]i32)
              %0: i64 = size a, 0
              d: i64 = size a, 1
              %1: []i32 = sweep d
                each (%2: i64)
                  yield 0i32
                collect []
              %3: []i32 = copy %1
              %4: []i32 = sweep %0
                each (%5: i64, %6: sink)
                  sweep d
                    each (%7: i64)
                      %8: i32 = a[%5, %7]
                      emit %6[%7] = %8
                      yield
                  yield
                sink %3 of rank 1 from 0i32 with commutative (%9: i32, %10: i32)
                  %11: i32 = add.i32 %9, %10
                  yield %11
              yield %4
        "#]],
    );
}

#[test]
fn a_scan_of_rows_runs_down_the_columns() {
    check(
        "scan_columns",
        "def main [d] (a: [][d]i32) = scan (map2 (+)) (replicate d 0) a",
        expect![[r#"
            noinline fn main@0(a: [][]i32) -> ([][]i32)
              %0: i64 = size a, 0
              d: i64 = size a, 1
              %1: [][]i32 = sweep d
                each (%2: i64)
                  %3: []i32 = sweep %0
                    each (%4: i64)
                      %5: i32 = a[%4, %2]
                      %6: i32 = scan %5 from 0i32 with commutative (%7: i32, %8: i32)
                        %9: i32 = add.i32 %7, %8
                        yield %9
                      yield %6
                    collect []
                  yield %3
                collect [%0]
              %10: [][]i32 = view %1[0, 0; %0 along 1 by 1, d along 0 by 1]
              yield %10
        "#]],
    );
}

#[test]
fn a_chain_of_concatenations_is_one() {
    assert_eq!(count("def main (a: []i32) (b: []i32) = a ++ b ++ a ++ b", ["concat"]), [1]);
    assert_eq!(count("def main (x: i32) = [x] ++ [1] ++ [x]", ["concat", "stack"]), [0, 1]);
    let overwritten = "def main (a: *[]i32) = let b = a ++ a let a[0] = 1 in b ++ a";
    assert_eq!(count(overwritten, ["concat"]), [2]);
}

#[test]
fn rotated_rows_are_not_stored() {
    let source = "def main (a: [][]i32) = let b = rotate 1 a in (b[0, 1], map i32.sum b)";
    assert_eq!(count(source, ["collect"]), [1]);
}

#[test]
fn a_neutral_element_is_not_trusted_on_the_right() {
    let last = r"def main (xs: []i32) = reduce (\_ b -> b) 0 (filter (> 1) xs)";
    assert_eq!(count(last, ["filter"]), [1]);
}

#[test]
fn an_array_is_not_made_for_a_few_reads() {
    let gaps = "def main (xs: []i64) (last: i64) = tabulate (length xs) (\\i ->
        if xs[i] == 0 then 0 else let ends = xs ++ [last] in ends[i + 1] - ends[i])";
    assert_eq!(count(gaps, ["concat", "sweep"]), [0, 1]);
    let ends = "def main (xs: []i64) = let ys = map (\\x -> x * x % 7) xs in head ys - last ys";
    assert_eq!(count(ends, ["sweep"]), [0]);
}

#[test]
fn a_view_with_gaps_is_not_flattened() {
    let window = "def main (a: [][]i32) (k: i64) =
        tabulate_2d 2 2 (\\i j -> i32.maximum (flatten a[i:i + k, j:j + k]))";
    assert_eq!(count(window, ["flatten"]), [0]);
    let sample = "def main (a: [][]i32) (k: i64) = (flatten (transpose a))[k * 3]";
    assert_eq!(count(sample, ["flatten"]), [0]);
    let repeated = "def main (xs: []i32) (k: i64) = (flatten (replicate k xs))[k * 3]";
    assert_eq!(count(repeated, ["flatten", "sweep"]), [0, 0]);
}

#[test]
fn rows_cut_from_a_flat_array_are_scanned_by_column() {
    let source = "def main (xs: []i32) (k: i64) =
        scan (map2 (+)) (replicate k 0) (unflatten (take (k * k) xs))";
    assert_eq!(count(source, ["scan", "sweep"]), [1, 2]);
}
