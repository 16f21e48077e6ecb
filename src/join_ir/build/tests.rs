//! The shape of what the builder makes.

use expect_test::{Expect, expect};

use super::build;
use crate::driver::mir_of;
use crate::join_ir::captures::recompute_captures;
use crate::join_ir::inputs::LoweringInputs;
use crate::join_ir::legacy;
use crate::join_ir::verify::verify;
use crate::mir;

fn check(text: &str, expected: Expect) {
    check_by(legacy::lowering_inputs, text, expected);
}

fn check_by(path: fn(&mir::Function) -> LoweringInputs, text: &str, expected: Expect) {
    let mut program = build(&mir_of(text), path);
    verify(&program).unwrap_or_else(|error| panic!("{error}"));
    let main = program.entries[0].function;
    expected.assert_eq(&program.print_function(main));
    recompute_captures(&mut program[main]);
    verify(&program).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn branches_meet_at_a_join_parameter() {
    check(
        "def main (c: bool) (x: i32) = (if c then x else 0) + x",
        expect![[r#"
        noinline fn main@0(c: bool, x: i32) -> (i32)
          %0: i32 = if c
            yield x
          else
            yield 0i32
          %1: i32 = add.i32 %0, x
          yield %1
    "#]],
    );
}

#[test]
fn a_while_loop_breaks_when_its_condition_fails() {
    check(
        "def main (n: i32) = (loop (x, fuel) = (1, n) while fuel > 0 do (x * n, fuel - 1)).0",
        expect![[r#"
            noinline fn main@0(n: i32) -> (i32)
              x: i32 = loop (x%1: i32 = 1i32, inner fuel: i32 = n) captures n
                %0: bool = gt.i32 fuel, 0i32
                if %0
                  yield
                else
                  break x%1, undef
                x%2: i32 = mul.i32 x%1, n
                fuel%1: i32 = sub.i32 fuel, 1i32
                continue x%2, fuel%1
              yield x
        "#]],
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
        expect![[r#"
            noinline fn main@0(n: i32) -> (i32)
              sum: i32 = loop (sum%1: i32 = 0i32) for i < n
                square: i32 = mul.i32 i, i
                sum%2: i32 = add.i32 sum%1, square
                continue sum%2
              yield sum
        "#]],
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
        expect![[r#"
            noinline fn main@0(n: i32) -> (i32)
              x: i32 = loop (x%1: i32 = 0i32) for i < n
                %0: bool = gt.i32 i, 3i32
                if %0
                  break x%1
                else
                  yield
                continue i
              yield x
        "#]],
    );
}

#[cfg(feature = "ownership")]
#[test]
fn a_consumed_carrier_is_passed_as_undef() {
    check_by(
        crate::ownership::lowering_inputs,
        "def main (n: i64) (xs: *[2]i64) = do {
           var ys = xs;
           var last = 0;
           for i < n do {
             if i > 3 then { last := (ys with [0] = i)[1]; break; }
             ys[1] := ys[0];
           }
           last
         }",
        expect![[r#"
            noinline fn main@0(n: i64, *xs: []i64) -> (i64)
              %0: i64 = size xs, 0
              %1: bool = eq.i64 %0, 2
              check %1 else Shape [%0, 2]
              ys: []i64, last: i64 = loop (ys%1: []i64 = xs, last%1: i64 = 0) for i < n
                %2: bool = gt.i64 i, 3
                if %2
                  %3: []i64 = update ys%1[0] = i
                  last%2: i64 = %3[1]
                  break undef, last%2
                else
                  yield
                %4: i64 = ys%1[0]
                ys%2: []i64 = update ys%1[1] = %4
                continue ys%2, last%1
              yield last
        "#]],
    );
}

#[test]
fn a_return_passes_its_flag_and_slot_and_no_variable() {
    check(
        "def main (n: i32) = do {
           var sum = 0;
           for i < n do { sum := sum + i; if sum > n then return i; }
           sum
         }",
        expect![[r#"
            noinline fn main@0(n: i32) -> (i32)
              returned: bool, sum: i32, result: i32 = loop (returned%1: bool = false, sum%1: i32 = 0i32, result%1: i32 = undef) for i < n captures n
                sum%2: i32 = add.i32 sum%1, i
                %0: bool = gt.i32 sum%2, n
                if %0
                  break true, undef, i
                else
                  yield
                continue returned%1, sum%2, undef
              result%2: i32 = if returned
                yield result
              else
                yield sum
              yield result%2
        "#]],
    );
}
