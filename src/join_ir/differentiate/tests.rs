//! The shape of derivative code. Its meaning is tested end to end, on generated programs.

use expect_test::{Expect, expect};

use super::differentiate;
use crate::driver::mir_of;
use crate::join_ir::{build, legacy, verify};

fn listing(source: &str) -> String {
    let mut program = build::build(&mir_of(source), legacy::lowering_inputs);
    assert!(differentiate(&mut program));
    verify::verify(&program).unwrap_or_else(|error| panic!("{error}"));
    let text = program.to_string();
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("entry"));
    lines.map(|line| line.split(" captures").next().unwrap().to_owned() + "\n").collect()
}

fn check(source: &str, expect: Expect) {
    expect.assert_eq(&listing(source));
}

#[test]
fn a_program_without_derivatives_is_left_alone() {
    let mut program = build::build(&mir_of("def main (x: f64) = x * x"), legacy::lowering_inputs);
    let before = program.to_string();
    assert!(!differentiate(&mut program));
    assert_eq!(program.to_string(), before);
}

#[test]
fn a_constant_has_no_tangent() {
    check(
        "def main (c: f64) (x: f64) = jvp (\\x -> f64.exp c * f64.sin x) x 1",
        expect![[r#"
            noinline fn main@0(c: f64, x: f64) -> (f64)
              %0: f64 = exp.f64 c
              %1: f64 = cos.f64 x
              %2: f64 = mul.f64 %0, %1
              yield %2
        "#]],
    );
}

#[test]
fn a_sweep_collects_sums_or_emits_its_adjoints() {
    check(
        "def main [n] (a: f64) (xs: [n]f64) (ys: []f64) (adjoint: [n]f64) =
           vjp (\\(a, xs, ys) -> map (\\x -> a * x + #[unsafe] ys[0]) xs) (a, xs, ys) adjoint",
        expect![[r#"
            noinline fn main@0(a: f64, xs: []f64, ys: []f64, adjoint: []f64) -> (f64, []f64, []f64)
              n: i64 = size xs, 0
              %0: i64 = size ys, 0
              %1: i64 = size adjoint, 0
              %2: bool = eq.i64 n, %1
              check %2 else Shape [%1, n]
              %3: []f64 = sweep %0
                each (%4: i64)
                  yield 0.0f64
                collect []
              %5: []f64, %6: f64, %7: []f64 = sweep n
                each (%8: i64, %9: sink)
                  x: f64 = xs[%8]
                  %10: f64 = adjoint[%8]
                  emit %9[0] = %10
                  %11: f64 = mul.f64 x, %10
                  %12: f64 = mul.f64 a, %10
                  yield %12, %11
                collect []
                reduce from 0.0f64 with commutative (%13: f64, %14: f64)
                  %15: f64 = add.f64 %13, %14
                  yield %15
                sink %3 of rank 1 from 0.0f64 with commutative (%16: f64, %17: f64)
                  %18: f64 = add.f64 %16, %17
                  yield %18
              yield %6, %5, %7
        "#]],
    );
}

#[test]
fn a_loop_that_updates_in_place_saves_what_it_reads() {
    check(
        "def main [n] (xs: [n]f64) (adjoint: [n]f64) =
           vjp (\\xs -> loop ys = copy xs for i < n do ys with [i] = f64.sin ys[i]) xs adjoint",
        expect![[r#"
            noinline fn main@0(xs: []f64, adjoint: []f64) -> ([]f64)
              n: i64 = size xs, 0
              %0: i64 = size adjoint, 0
              %1: bool = eq.i64 n, %0
              check %1 else Shape [%0, n]
              ys: []f64 = copy xs
              %2: i64 = max.i64 n, 0
              %3: []f64 = blank [%2]f64
              %4: []f64 = loop (inner ys%1: []f64 = ys, %5: []f64 = %3) for i < n
                %6: bool = in_bounds.i64 i, n
                check %6 else Index { indices: 1 } [i, n]
                %7: f64 = ys%1[i]
                %8: f64 = sin.f64 %7
                ys%2: []f64 = update ys%1[i] = %8
                %9: []f64 = update %5[i] = %7
                continue ys%2, %9
              %10: []f64 = copy adjoint
              %11: i64 = add.i64 %2, -1
              %12: []f64 = loop (%13: []f64 = %10) for %14 < %2
                i%1: i64 = sub.i64 %11, %14
                %15: f64 = %4[i%1]
                %16: bool = in_bounds.i64 i%1, n
                check %16 else Index { indices: 1 } [i%1, n]
                %17: f64 = %13[i%1]
                %18: []f64 = update %13[i%1] = 0.0f64
                %19: f64 = cos.f64 %15
                %20: f64 = mul.f64 %17, %19
                %21: []f64 = update %18[i%1] = %20
                continue %21
              yield %12
        "#]],
    );
}

#[test]
fn a_linear_loop_has_no_tape() {
    let source = "def main (n: i64) (x: f64) = vjp (\\x -> loop y = x for _i < n do 2 * y + x) x 1";
    assert!(!listing(source).contains("blank"));
}

#[test]
fn a_summed_loss_runs_once() {
    let source = "def main (rows: [][]f64) (w: f64) =
        vjp2 (\\w -> f64.sum (map (\\row -> f64.log (f64.sum (map (+ w) row))) rows) / 2) w 1";
    assert_eq!(listing(source).matches("log.f64").count(), 1);
}

#[test]
fn a_function_that_consumes_an_array_is_inlined_whatever_its_attribute() {
    let text = listing(
        "#[noinline] def step (a: *[]f64) (i: i64) = a with [i + 1] = a[i] * a[i + 1]
             def main (xs: []f64) = vjp (\\x -> (loop a = copy x for i < 9 do step a i)[9]) xs 1",
    );
    assert!(!text.contains("step@"), "{text}");
}
