//! Each test takes the MIR of a small program, breaks one rule, and reads the complaint.

use expect_test::{Expect, expect};

use super::verify;
use crate::mir::specialise::tests::specialised;
use crate::mir::{
    FuncId, Function, Lambda, LocalId, Loop, LoopForm, Operand, Operation, Output, Program, Rvalue,
    Stmt, Sweep,
};

const SCALARS: &str = "def main (x: i32) = let y = x + 1 let z = y * y in z";
const BRANCH: &str = "def main (c: bool) (x: i32) = if c then (let y = x + 1 in y) else x";
const LOOP: &str = "def main (n: i32) = loop sum = 0 for i < n do sum + i";
const MAP: &str = "def main (k: i32) (xs: []i32) = map (\\x -> let y = x + k in y) xs";
const SCAN: &str = "def main (xs: []i32) = scan (+) 0 xs";
const SCATTER: &str = "def main (xs: *[]i32) is vs = scatter xs is vs";
const CALL: &str = "#[noinline] def f (x: i32) = x + 1 def main x = f x";
const CONSTANT: &str = "def table = [1, 2] def main (i: i64) = table[i]";

fn check_program(source: &str, damage: impl FnOnce(&mut Program<Function>), expected: Expect) {
    let mut program = specialised(source);
    damage(&mut program);
    let complaint = verify(&program).expect_err("the program is malformed");
    expected.assert_eq(complaint.split(", in\n").next().unwrap());
}

fn check(source: &str, damage: impl FnOnce(&mut Function), expected: Expect) {
    check_program(source, |program| damage(program.functions.last_mut().unwrap()), expected);
}

fn local(function: &Function, name: &str) -> LocalId {
    function.locals.iter().find(|(_, local)| local.name.as_deref() == Some(name)).unwrap().0
}

fn stmts(function: &mut Function) -> &mut Vec<Stmt> {
    &mut function.scopes[function.body.scope].stmts
}

fn last_value(stmts: &mut [Stmt]) -> &mut Rvalue {
    let Some(Stmt::Assign { value, .. }) = stmts.last_mut() else {
        panic!("an assignment is last")
    };
    value
}

fn sweep(function: &mut Function) -> &mut Sweep<Operand, Lambda> {
    let Rvalue::Sweep(sweep) = last_value(stmts(function)) else { panic!("a sweep is last") };
    sweep
}

fn sweep_body(function: &mut Function) -> &mut Vec<Stmt> {
    let scope = sweep(function).body.scope;
    &mut function.scopes[scope].stmts
}

fn looped(function: &mut Function) -> &mut Loop {
    let Some(Stmt::Loop(looped)) = stmts(function).last_mut() else { panic!("a loop is last") };
    looped
}

fn copy(target: LocalId, source: LocalId) -> Stmt {
    Stmt::Assign { targets: vec![target], value: Rvalue::Use(vec![Operand::Local(source)]) }
}

#[test]
fn a_local_has_one_owner() {
    let damage = |f: &mut Function| f.scopes[f.body.scope].locals.push(f.body.params[0]);
    check(SCALARS, damage, expect!["the local x has two owners"]);
}

#[test]
fn a_local_stays_inside_its_owner() {
    check(
        BRANCH,
        |f| f.body.results = vec![Operand::Local(local(f, "y"))],
        expect!["the local y is mentioned outside its owner"],
    );
}

#[test]
fn a_scope_is_used_once() {
    let damage = |f: &mut Function| {
        let branch = stmts(f)[0].clone();
        stmts(f).push(branch);
    };
    check(BRANCH, damage, expect!["a scope is used twice"]);
}

#[test]
fn a_local_is_assigned_before_it_is_read() {
    check(SCALARS, |f| stmts(f).swap(0, 1), expect!["the local y is read before it is assigned"]);
}

#[test]
fn a_lambda_assigns_only_its_own_locals() {
    let damage = |f: &mut Function| {
        let stmt = copy(local(f, "k"), local(f, "y"));
        sweep_body(f).push(stmt);
    };
    check(MAP, damage, expect!["the local k is assigned in a lambda"]);
}

#[test]
fn a_counter_is_not_assigned() {
    let damage = |f: &mut Function| {
        let (stmt, body) = (copy(local(f, "i"), local(f, "n")), looped(f).body);
        f.scopes[body].stmts.push(stmt);
    };
    check(LOOP, damage, expect!["the local i cannot be assigned"]);
}

#[test]
fn a_jump_has_a_loop_and_ends_its_scope() {
    check(MAP, |f| sweep_body(f).push(Stmt::Break), expect!["a jump has no loop"]);
    let damage = |f: &mut Function| {
        let body = looped(f).body;
        f.scopes[body].stmts.insert(0, Stmt::Continue);
    };
    check(LOOP, damage, expect!["a statement follows a jump"]);
}

#[test]
fn control_is_well_typed() {
    let damage = |f: &mut Function| {
        let Stmt::If { condition, .. } = &mut stmts(f)[0] else { panic!("a branch is first") };
        *condition = Operand::i64(0);
    };
    check(BRANCH, damage, expect!["the condition: expected (bool), found (i64)"]);
    check(
        LOOP,
        |f| looped(f).params[0].init = Operand::i64(0),
        expect!["the initial values: expected (i32), found (i64)"],
    );
    let damage = |f: &mut Function| {
        let LoopForm::For { bound, .. } = &mut looped(f).form else { panic!("the loop counts") };
        *bound = Operand::bool(true);
    };
    check(LOOP, damage, expect!["a bound has type bool"]);
}

#[test]
fn operations_are_well_typed() {
    let replace = |operation: fn(Operand) -> Operation<Operand>| {
        move |f: &mut Function| {
            let x = Operand::Local(f.body.params[0]);
            *last_value(stmts(f)) = Rvalue::Operation(operation(x));
        }
    };
    check(
        SCALARS,
        replace(|array| Operation::Copy { array }),
        expect!["expected an array, found i32"],
    );
    check(
        SCALARS,
        replace(|x| Operation::Stack { rows: vec![x, Operand::i64(0)] }),
        expect!["the operands: expected (i32, i32), found (i32, i64)"],
    );
    check(
        SCALARS,
        replace(|x| Operation::Stack { rows: vec![x] }),
        expect!["the assigned values: expected (i32), found ([]i32)"],
    );
    let index = |array| Operation::Index { array, indices: Default::default() };
    check(SCAN, replace(index), expect!["the indices: expected (i64), found ()"]);
    check(
        SCAN,
        replace(|array| Operation::Size { array, dim: 1 }),
        expect!["rank 1 has no dimension 1"],
    );
    check(
        SCAN,
        replace(|array| Operation::Flatten { array }),
        expect!["flatten needs two dimensions"],
    );
}

#[test]
fn a_sweep_agrees_with_its_outputs() {
    check(
        MAP,
        |f| sweep(f).outputs.clear(),
        expect!["the body makes 1 values, but the outputs take 0"],
    );
    let rows = Output::Collect { row_shape: vec![Operand::i64(1)] };
    check(
        MAP,
        |f| sweep(f).outputs = vec![rows],
        expect!["the shape of a row: expected (), found (i64)"],
    );
    let damage = |f: &mut Function| {
        let Rvalue::Operation(Operation::Emit { values, .. }) = last_value(sweep_body(f)) else {
            panic!("an emission is last")
        };
        values.clear();
    };
    check(SCATTER, damage, expect!["the emitted values: expected (i32), found ()"]);
}

#[test]
fn a_function_agrees_with_its_signature() {
    check(
        SCALARS,
        |f| f.signature.results.clear(),
        expect!["the results: expected (), found (i32)"],
    );
    check(
        SCALARS,
        |f| f.signature.consumes.clear(),
        expect!["the signature has another number of parameters"],
    );
}

#[test]
fn a_scan_is_directly_in_a_sweep_and_its_monoid_is_not() {
    let damage = |f: &mut Function| {
        let scan = sweep_body(f).pop().unwrap();
        stmts(f).insert(0, scan);
    };
    check(SCAN, damage, expect!["a scan is not directly in the body of a sweep"]);
    let damage = |f: &mut Function| {
        let Rvalue::Scan(scan) = last_value(sweep_body(f)) else { panic!("a scan is last") };
        scan.monoid.neutral = scan.values.clone();
    };
    check(SCAN, damage, expect!["a local of type i32 varies, but a scan's monoid mentions it"]);
}

#[test]
fn calls_go_backwards_and_are_well_typed() {
    check_program(
        CALL,
        |program| {
            program.functions.swap(0, 1);
            let Rvalue::Call { callee, .. } = last_value(stmts(&mut program.functions[0])) else {
                panic!("a call is last")
            };
            *callee = FuncId(1);
        },
        expect!["a function is called before it is defined"],
    );
    let damage = |f: &mut Function| {
        let Rvalue::Call { args, .. } = last_value(stmts(f)) else { panic!("a call is last") };
        args.clear();
    };
    check(CALL, damage, expect!["the arguments: expected (i32), found ()"]);
}

#[test]
fn a_constant_is_defined_first_and_has_no_parameters() {
    let redefine = |program: &mut Program<Function>| {
        program.globals.values_mut().for_each(|global| global.definition = FuncId(1));
    };
    check_program(CONSTANT, redefine, expect!["a constant is read before its definition"]);
    let add = |program: &mut Program<Function>| {
        program.globals.alloc(crate::mir::Global { name: "c".into(), definition: FuncId(0) });
    };
    check_program(SCALARS, add, expect!["the constant c has parameters"]);
}
