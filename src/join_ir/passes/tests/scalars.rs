//! Inlining, simplification, range analysis and dead code.

use expect_test::expect;

use super::{check, count};

#[test]
fn constants_and_callees_dissolve() {
    check(
        "inline",
        "def scale = 2 * 3i32
         def f (x: i32) = loop x while x > 100 do x / scale
         def main (x: i32) = f (x + 0)",
        expect![[r#"
            noinline fn main@0(x: i32) -> (i32)
              x%1: i32 = loop (x%2: i32 = x)
                %0: bool = lt.i32 100i32, x%2
                if %0
                  yield
                else
                  break x%2
                x%3: i32 = div.i32 x%2, 6i32
                continue x%3
              yield x%1
        "#]],
    );
}

#[test]
fn a_chain_of_doubling_calls_is_not_inlined_all_the_way() {
    let links = (1..=24).map(|at| format!("def f{at} (x: i32) = f{0} (f{0} x) ^ {at}\n", at - 1));
    let source = format!(
        "def f0 (x: i32) = x * x + 1\n{} def main (x: i32) = if x == 2 then 0 else f24 x",
        links.collect::<String>()
    );
    let [multiplications, calls] = count(&source, ["mul", "call"]);
    assert!(multiplications < 2000 && calls > 0, "{multiplications} and {calls}");
}

#[test]
fn attributes_and_recursion_keep_calls() {
    assert_eq!(
        count(
            "#[noinline] def f (x: i32) = x + 1
         def main (x: i32) = f x",
            ["call"]
        ),
        [1]
    );
    assert_eq!(
        count(
            "def f (x: i32) : i32 = if x < 1 then 1 else x * f (x - 1)
         def main (x: i32) = f x",
            ["call"]
        ),
        [2]
    );
}

#[test]
fn identities_fold() {
    check(
        "inline",
        "def main (x: u32) (y: u32) (a: bool) =
           ((x << 5) | (x >> 27), (x + 3) - (x + 1), if x < y then x else y, !(x < y) && a)",
        expect![[r#"
            noinline fn main@0(x: u32, y: u32, a: bool) -> (u32, u32, u32, bool)
              %0: u32 = rotate_left.u32 x, 5u32
              %1: u32 = min.u32 x, y
              %2: bool = le.u32 y, x
              %3: bool = and.bool a, %2
              yield %0, 2u32, %1, %3
        "#]],
    );
}

#[test]
fn floats_round_as_written() {
    assert_eq!(count("def main (x: f32) = (x + 1) + 2 + 0", ["add"]), [3]);
    assert_eq!(count("def main (x: f32) = (x * 0, x / 3, x / 4)", ["mul", "div"]), [2, 1]);
}

#[test]
fn an_unchanging_carrier_and_a_dead_one_go() {
    check(
        "simplify",
        "def main (n: i32) (k: i32) =
           let (a, b, _) = loop (a, b, c) = (0, k, 1) for i < n do (b - a, b, c * i) in a + b",
        expect![[r#"
            noinline fn main@0(n: i32, k: i32) -> (i32)
              a: i32 = loop (a%1: i32 = 0i32) for i < n
                a%2: i32 = sub.i32 k, a%1
                continue a%2
              %0: i32 = add.i32 k, a
              yield %0
        "#]],
    );
}

#[test]
fn ranges_prove_checks() {
    assert_eq!(
        count(
            r"def main [n] (xs: [n]i32) = tabulate n (\i -> xs[i64.max 0 (i - 1)] + xs[(i + 1) % n])",
            ["check"]
        ),
        [0]
    );
    assert_eq!(
        count(
            r"def main [n] (xs: [n]i32) = tabulate (n / 2) (\i -> xs[2 * i + 1] + xs[i + n / 2])",
            ["check"]
        ),
        [0]
    );
    assert_eq!(
        count(
            "def main [n] (xs: [n]i32) (i: i64) = if 0 <= i && i < n then xs[i] else 0",
            ["check"]
        ),
        [0]
    );
    assert_eq!(count("def main (xs: [4]i32) (i: i64) = xs[i & 3]", ["in_bounds"]), [0]);
    assert_eq!(count("def main (xs: []i32) (i: i64) = xs[i] + xs[i / 2]", ["check"]), [1]);
}

#[test]
fn a_check_that_can_fail_stays() {
    assert_eq!(count(r"def main [n] (xs: [n]i32) = tabulate n (\i -> xs[i + 1])", ["check"]), [1]);
    assert_eq!(
        count(
            "def main (xs: [4]i32) (i: i64) = if i + 1 > 0 && i < 3 then xs[i] + xs[i - 1] else 0",
            ["in_bounds"]
        ),
        [1]
    );
    assert_eq!(
        count("def main (n: i32) (x: i32) = loop x for i < n do assert (i < 9) x", ["check"]),
        [1]
    );
}

#[test]
fn a_sum_that_may_wrap_is_not_larger() {
    assert_eq!(count("def main (x: i8) = x + 1 > x", ["lt"]), [1]);
    assert_eq!(count("def main (x: i8) = (x & 63) + 1 > (x & 63)", ["add"]), [0]);
}

#[test]
fn a_branch_with_a_safe_read_becomes_a_selection() {
    check(
        "simplify",
        r"def main [n] (xs: [n]i32) (c: [n]bool) = tabulate n (\i -> if c[i] then xs[i] else 0)",
        expect![[r#"
            noinline fn main@0(xs: []i32, c: []bool) -> ([]i32)
              n: i64 = size xs, 0
              %0: i64 = size c, 0
              %1: bool = eq.i64 n, %0
              check %1 else Shape [%0, n]
              %2: []i32 = sweep n
                each (i: i64)
                  %3: bool = c[i]
                  %4: i32 = xs[i]
                  %5: i32 = select.i32 %3, %4, 0i32
                  yield %5
                collect []
              yield %2
        "#]],
    );
}

#[test]
fn divisions_of_naturals_get_cheaper() {
    check(
        "cheapen_divisions",
        r"def main (n: i64) = tabulate n (\i -> (i / 3, (i - 1) % n))",
        expect![[r#"
            noinline fn main@0(n: i64) -> ([]i64, []i64)
              %0: bool = le.i64 0, n
              check %0 else NegativeSize [n]
              %1: i64 = add.i64 n, -1
              %2: []i64, %3: []i64 = sweep n
                each (i: i64)
                  %4: u64 = to_u64.i64 i
                  %5: u64 = div.u64 %4, 3u64
                  %6: i64 = to_i64.u64 %5
                  %7: i64 = add.i64 i, -1
                  %8: bool = lt.i64 %7, 0
                  %9: i64 = select.i64 %8, %1, %7
                  yield %6, %9
                collect []
                collect []
              yield %2, %3
        "#]],
    );
}

#[test]
fn traces_and_opaque_stay() {
    assert_eq!(
        count(
            r"def main (xs: []i32) = let _ = map (\x -> trace x) xs in opaque 1 + 1i32",
            ["trace", "opaque", "add"]
        ),
        [1, 1, 1]
    );
}

#[test]
fn a_repeated_call_is_made_once() {
    let callee = "def f (x: i32) = loop x while x > 9 do x / 2";
    assert_eq!(count(&format!("{callee} def main x = f x + f x"), ["loop"]), [1]);
    assert_eq!(count(&format!("{callee} def main x = f x + f (x + 1)"), ["loop"]), [2]);
}

#[test]
fn a_loop_that_only_accumulates_becomes_a_reduction() {
    let loops = |body: &str| {
        let source = format!(
            "def main [n] (a: [n]i32) (k: i32) = loop (s, t) = (k, 1i32) for i < n do {body}"
        );
        count(&source, ["loop", "reduce"])
    };
    assert_eq!(loops("(s - a[i], i32.max t a[i])"), [0, 2]);
    assert_eq!(loops("if a[i] > k then (s + a[a[i]] + 1, t) else (s, t * 3)"), [0, 2]);
    assert_eq!(loops("(loop s for j < k do s ^ a[i] + j, t & a[i])"), [0, 3]);
    for steered in ["(s * 3 + a[i], t)", "(a[i] - s, t)", "(s + t, t + a[i])", "(s + a[s & 1], t)"]
    {
        assert_eq!(loops(steered), [1, 0], "{steered}");
    }
    assert_eq!(loops("(if a[i] > k then 0 else s + 1, t)"), [1, 0]);
    assert_eq!(count("def main (a: []f32) = foldl (+) 0 a", ["loop", "reduce"]), [1, 0]);
}
