//! Wrong passes, each of which must be named.

use std::path::Path;

use expect_test::{Expect, expect};

use super::{Differential, Verdict};
use crate::ast::Root;
use crate::driver::Options;
use crate::driver::passes::{Need, Pass};
use crate::join_ir::{Atom, Operation, Program, Stmt, StmtKind};
use crate::primitive::Op;
use crate::value::Value;

const SUM: &str = "def main (n: i64) = loop sum = 0 for i < n do sum + ([0, 1, 2, 3, 4])[i]";

/// Runs `wrong` between two harmless passes.
fn check(text: &str, argument: i64, wrong: fn(&mut Program), expected: Expect) {
    let pass = |name, run| Pass { name, need: Need::Optional, run };
    let passes = [pass("harmless", |_| {}), pass("wrong", wrong), pass("harmless", |_| {})];
    let root = Root::Source { path: Path::new("test.fut"), text };
    let program = Differential::with_passes(root, &Options::default(), &passes).unwrap();
    let text = match program.compare("main", &[Value::from(argument)], Some(10_000)).unwrap() {
        Verdict::Disagreed(disagreement) => disagreement.to_string(),
        verdict => format!("{verdict:?}"),
    };
    expected.assert_eq(text.lines().next().unwrap());
}

fn statements(program: &mut Program) -> impl Iterator<Item = &mut Vec<Stmt>> {
    let blocks = program.functions.iter_mut().flat_map(|function| function.blocks.values_mut());
    blocks.map(|block| &mut block.stmts)
}

fn operations(program: &mut Program) -> impl Iterator<Item = &mut Operation> {
    statements(program).flatten().filter_map(|stmt| match &mut stmt.kind {
        StmtKind::Operation(operation) => Some(operation),
        _ => None,
    })
}

fn subtract_instead(program: &mut Program) {
    for operation in operations(program) {
        if let Operation::Scalar { op: op @ Op::Add, .. } = operation {
            *op = Op::Sub;
        }
    }
}

#[test]
fn right_passes_agree_on_results_and_on_errors() {
    check(SUM, 4, |_| {}, expect!["Agreed"]);
    check(SUM, 9, |_| {}, expect!["Agreed"]);
}

#[test]
fn a_pass_that_changes_a_result_is_named() {
    check(
        SUM,
        4,
        subtract_instead,
        expect!["the pass `wrong` (number 2): element 0 of result 0 is -6i32, not 6i32"],
    );
}

#[test]
fn a_pass_that_adds_an_error_or_drops_a_needed_check_is_named() {
    let fail_every_check = |program: &mut Program| {
        for operation in operations(program) {
            if let Operation::Check(check) = operation {
                check.condition = Atom::Const(crate::Scalar::bool(false));
            }
        }
    };
    check(
        SUM,
        4,
        fail_every_check,
        expect![[
            r#"the pass `wrong` (number 2): it gives the error "the index [0] is out of bounds for an array of shape [5]", not results"#
        ]],
    );
    let drop_checks = |program: &mut Program| {
        let is_check = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Operation(Operation::Check(_)));
        statements(program).for_each(|stmts| stmts.retain(|stmt| !is_check(stmt)));
    };
    check(
        SUM,
        9,
        drop_checks,
        expect![[
            r#"the pass `wrong` (number 2): it gives a trap (an access that no check guards is out of bounds), not the error "the index [5] is out of bounds for an array of shape [5]""#
        ]],
    );
}

#[test]
fn a_pass_that_never_ends_a_loop_or_panics_is_named() {
    check(
        "def main (n: i64) = loop i = 0 while i < n do i + 1",
        4,
        subtract_instead,
        expect!["the pass `wrong` (number 2): it gives no end, not results"],
    );
    check(
        SUM,
        4,
        |_| panic!("a broken invariant"),
        expect!["the pass `wrong` (number 2): it panics: a broken invariant"],
    );
}

#[test]
fn only_a_float_reduction_earns_a_tolerance() {
    let near = "1000 + f32.i64 n / 100";
    check(
        &format!("def main (n: i64) = {near}"),
        1,
        subtract_instead,
        expect!["the pass `wrong` (number 2): element 0 of result 0 is 999.99f32, not 1000.01f32"],
    );
    let reduced = format!("def main (n: i64) = f32.maximum [{near}]");
    check(&reduced, 1, subtract_instead, expect!["Agreed"]);
}

#[test]
fn a_call_past_the_budget_is_passed_over() {
    check("def main (n: i64) = i64.sum (iota n)", 1 << 20, |_| {}, expect!["TooLarge"]);
}

#[cfg(feature = "ownership")]
#[test]
fn a_plan_must_cover_what_liveness_needs() {
    use crate::join_ir::inputs::{CarrierRole, ScopeInputs};

    let mir = crate::driver::mir_of("def main (n: i64) = loop sum = 0 for i < n do sum + n");
    let function = &mir[mir.entries[0].function];
    let lack = |damage: fn(&mut ScopeInputs)| {
        let mut planned = crate::ownership::lowering_inputs(function);
        planned.values_mut().for_each(damage);
        super::stages::uncovered(function, &planned).unwrap_or("nothing".into())
    };
    expect!["nothing"].assert_eq(&lack(|_| {}));
    expect!["in `main`, liveness carries `sum` and the plan does not"]
        .assert_eq(&lack(|inputs| inputs.carriers.clear()));
    expect!["in `main`, liveness captures `n` and the plan does not"]
        .assert_eq(&lack(|inputs| inputs.captures.clear()));
    expect!["in `main`, liveness exits with `sum` and the plan does not"]
        .assert_eq(&lack(|inputs| inputs.carriers[0].role = CarrierRole::ConditionOnly));
}
