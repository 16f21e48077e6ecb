//! Inference of sizes.

use expect_test::expect;

use super::{check_types, rejects};

#[test]
fn anonymous_sizes_are_inferred() {
    check_types(
        "\
def pairs xs ys = zip xs ys
def same (xs: []i32) : []i32 = xs
def square n = replicate n (iota n)
def joined (xs: []i32) (ys: []i32) = flatten [xs ++ ys]",
        expect![[r#"
            pairs [d₁] 't1 't2 : [d₁]t1 -> [d₁]t2 -> [d₁](t1, t2)
            same [d₁] : [d₁]i32 -> [d₁]i32
            square : (n: i64) -> [n][n]i64
            joined [d₁] [d₂] : [d₁]i32 -> [d₂]i32 -> [1 * (d₁ + d₂)]i32
        "#]],
    );
}

#[test]
fn slices_and_ranges_have_sizes() {
    check_types(
        "\
def slices [n] (xs: [n]i32) i j = (xs[i:j], xs[:j], xs[i:], xs[::-1], xs[::2])
def ranges (a: i64) b = (0..<b, a..<b, a...b, 1...b, b..>a, a..a + 2..<b)",
        expect![[r#"
            slices [n] : [n]i32 -> (i: i64) -> (j: i64) -> ?[d₁].([j - i]i32, [j]i32, [n - i]i32, [n]i32, [d₁]i32)
            ranges : (a: i64) -> (b: i64) -> ?[d₁].([b]i64, [b - a]i64, [b - a + 1]i64, [b]i64, [b - a]i64, [d₁]i64)
        "#]],
    );
}

#[test]
fn unknown_sizes_become_existential() {
    check_types(
        r"
def halves (xs: []bool) = partition id xs
def piped (xs: []bool) = xs |> filter id
def by_parts (n: i64, x: i32) = replicate n x
def curried = uncurry (\n m (x: i32) -> replicate n (replicate m x))",
        expect![[r#"
            halves [d₁] : [d₁]bool -> ?[d₂].([d₂]bool, [d₁ - d₂]bool)
            piped [d₁] : [d₁]bool -> ?[d₂].[d₂]bool
            by_parts : (i64, i32) -> ?[d₁].[d₁]i32
            curried : (i64, i64) -> i32 -> ?[d₁][d₂].[d₁][d₂]i32
        "#]],
    );
}

#[test]
fn a_let_gives_its_definition_to_the_type() {
    check_types(
        "\
def plain (n: i64) = let m = n + 1 let k = m * 2 in iota k
def taken_apart (n: i64) = let (m, _) = (n, 0i8) in iota m
def named [n] (xs: [n]i32) = let [k] (ys: [k]i32) = xs in zip (iota k) ys",
        expect![[r#"
            plain : (n: i64) -> [(n + 1) * 2]i64
            taken_apart : i64 -> ?[d₁].[d₁]i64
            named [n] : [n]i32 -> [n](i64, i32)
        "#]],
    );
}

#[test]
fn branches_keep_the_sizes_that_they_share() {
    check_types(
        "\
def rows c = if c then [[1i8, 2]] else [[1, 2], [3, 4]]
def twins c = if c then ([1i8], [2i8]) else ([], [])
def apart c (xs: []i32) (ys: []i32) = if c then xs else ys
def demanded [n] c (xs: []i32) (ys: [n]i32) : [n]i32 = if c then xs else ys
def later c (xs: []i32) (ys: []i32) = (if c then xs else ys, zip xs ys).0",
        expect![[r#"
            rows : bool -> ?[d₁].[d₁][2]i8
            twins : bool -> ?[d₁].([d₁]i8, [d₁]i8)
            apart [d₁] [d₂] : bool -> [d₁]i32 -> [d₂]i32 -> ?[d₃].[d₃]i32
            demanded [n] : bool -> [n]i32 -> [n]i32 -> [n]i32
            later [d₁] : bool -> [d₁]i32 -> [d₁]i32 -> [d₁]i32
        "#]],
    );
}

#[test]
fn loops_keep_the_sizes_that_do_not_change() {
    check_types(
        "\
def swap [n] (a: [n]i32) (b: [n]i32) = loop (a, b) for _i < 3i32 do (b, a)
def grow [n] (a: [n][n]i32) = loop a for _i < 3i32 do a ++ a
def queue (a: []i32) = loop a for i < 3 do tail a ++ [i]
def nested [n] (a: [n]i64) = loop a for _i < 3i32 do loop a for _j < 3i32 do iota n",
        expect![[r#"
            swap [n] : [n]i32 -> [n]i32 -> ([n]i32, [n]i32)
            grow [n] : [n][n]i32 -> ?[d₁].[d₁][n]i32
            queue [d₁] : [d₁]i32 -> [d₁]i32
            nested [n] : [n]i64 -> [n]i64
        "#]],
    );
}

#[test]
fn a_constant_has_one_unknown_size() {
    check_types(
        "\
def xs = filter id [true]
def twice = zip xs xs",
        expect![[r#"
            xs : [size of xs]bool
            twice : [size of xs](bool, bool)
        "#]],
    );
}

#[test]
fn a_do_block_joins_its_exits() {
    check_types(
        "\
def first [n] (xs: [n]i32) = do { if n > 9 then return (xs, [1i8]); (xs, []) }
def fixed (k: i64) = do { var n = k; n := n + 1; iota n }",
        expect![[r#"
            first [n] : [n]i32 -> ?[d₁].([n]i32, [d₁]i8)
            fixed : i64 -> ?[d₁].[d₁]i64
        "#]],
    );
}

#[test]
fn sizes_that_are_equal_as_polynomials_match() {
    rejects("def f n : [1 + n]i64 = iota (n + 1)", &[]);
    rejects("def f n m : [n * n - m * m]i64 = iota ((n + m) * (n - m))", &[]);
    rejects("def f n : [(n + 1) / 2]i64 = iota ((1 + n) / (4 / 2))", &[]);
    rejects("def f n : [n]i64 = iota (n / 2 + n / 2)", &["size-mismatch"]);
    rejects("def f n : [n]i64 = iota (n + 1)", &["size-mismatch"]);
}

#[test]
fn a_size_parameter_is_solved_only_if_it_cannot_be_negative() {
    rejects("def f [n] (_: [n + 1]i8) = n def g = f [1, 2]", &[]);
    rejects("def f [n] (_: [2 * n]i8) = n def g = f [1, 2, 3]", &["size-mismatch"]);
    rejects("def f [n] (_: [n + 1]i8) = n def g [k] (xs: [k]i8) = f xs", &["size-mismatch"]);
}

#[test]
fn sizes_stay_in_their_scope() {
    rejects("def f (xs: []i64) = let n = 2 + 3 in zip xs (iota n)", &["causality"]);
    rejects("def f xs n = zip xs (iota n)", &["causality"]);
    rejects("def f (xs: []i8) = length <| filter (> 0) xs", &["causality"]);
    rejects("def f (ns: []i64) = map iota ns", &["varying-size"]);
    rejects("def f (xs: []i8) = do { var ys = xs; ys := ys ++ ys; ys }", &["size-mismatch"]);
    rejects(
        "def f (xs: []i8) = do { var ys: []i8 = xs; let old = ys; ys := xs; zip old ys }",
        &["size-mismatch"],
    );
}

#[test]
fn a_recursive_call_obeys_sizes_that_are_found_later() {
    rejects(
        "def f n (xs: []i64) : i64 = if n == 0 then 0 else f (n - 1) xs + length (zip xs (iota n))",
        &["size-mismatch"],
    );
}
