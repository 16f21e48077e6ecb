//! The shape of derivative code. Its meaning is tested end to end, on generated programs.

use expect_test::{Expect, expect};

use super::differentiate;
use crate::driver::mir_of;
use crate::join_ir::{build, legacy, passes, verify};

fn listing(source: &str) -> String {
    let mut program = build::build(&mir_of(source), legacy::lowering_inputs);
    assert!(differentiate(&mut program));
    verify::verify(&program).unwrap_or_else(|error| panic!("{error}"));
    passes::simplify(&mut program);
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
    check("def main (c: f64) (x: f64) = jvp (\\x -> f64.exp c * f64.sin x) x 1", expect![]);
}

#[test]
fn a_sweep_collects_sums_or_emits_its_adjoints() {
    check(
        "def main [n] (a: f64) (xs: [n]f64) (ys: []f64) (adjoint: [n]f64) =
           vjp (\\(a, xs, ys) -> map (\\x -> a * x + #[unsafe] ys[0]) xs) (a, xs, ys) adjoint",
        expect![],
    );
}

#[test]
fn a_loop_that_updates_in_place_saves_what_it_reads() {
    check(
        "def main [n] (xs: [n]f64) (adjoint: [n]f64) =
           vjp (\\xs -> loop ys = copy xs for i < n do ys with [i] = f64.sin ys[i]) xs adjoint",
        expect![],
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
