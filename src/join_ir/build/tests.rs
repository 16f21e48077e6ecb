//! The shape of what the builder makes, and that its captures are the exact ones.

use expect_test::{Expect, expect};

use super::build;
use crate::driver::mir_of;
use crate::join_ir::captures::recompute_captures;
use crate::join_ir::legacy;
use crate::join_ir::verify::verify;

fn check(text: &str, expected: Expect) {
    let mut program = build(&mir_of(text), legacy::lowering_inputs);
    verify(&program).unwrap_or_else(|error| panic!("{error}"));
    let main = program.entries[0].function;
    expected.assert_eq(&program.print_function(main));
    recompute_captures(&mut program[main]);
    verify(&program).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn branches_meet_at_a_join_parameter() {
    check("def main (c: bool) (x: i32) = (if c then x else 0) + x", expect![[""]]);
}

#[test]
fn a_while_loop_breaks_when_its_condition_fails() {
    check(
        "def main (n: i32) = (loop (x, fuel) = (1, n) while fuel > 0 do (x * n, fuel - 1)).0",
        expect![[""]],
    );
}

#[test]
fn a_variable_that_is_dead_at_every_join_is_not_carried() {
    check(
        "def main (n: i32) = do {
           var sum = 0;
           var square = 0;
           for i < n do { square := i * i; sum := sum + square; }
           sum
         }",
        expect![[""]],
    );
}

#[test]
fn an_if_whose_arms_both_jump_has_no_join() {
    check(
        "def main (n: i32) = do {
           var x = 0;
           for i < n do { if i > 3 then break; else { x := i; continue; } x := 9; }
           x
         }",
        expect![[""]],
    );
}

#[test]
fn a_consumed_carrier_is_passed_as_undef() {
    check(
        "def main (n: i64) (xs: *[2]i64) = do {
           var ys = xs;
           for i < n do {
             if i > 3 then return (ys with [0] = i);
             ys[1] := i;
           }
           ys
         }",
        expect![[""]],
    );
}
