//! Module types, ascription and parametric modules.

use expect_test::expect;

use super::{accepted, check_types, rejects};

#[test]
fn the_numeric_modules_match_their_module_types() {
    for ty in crate::primitive::PrimType::ALL {
        let signature = match ty {
            _ if ty.is_float() => format!("float with int_t = {}", ty.unsigned()),
            _ if ty.is_int() => "integral".into(),
            _ => "from_prim".into(),
        };
        let (program, _) = accepted(&format!("module m : {signature} with t = {ty} = {ty}"));
        assert!(program.order.len() >= 12, "each `val` has a forward");
    }
}

#[test]
fn ascription_hides_types_and_application_shows_them() {
    check_types(
        "\
module type cell = {type t val zero : t}
module hidden : cell = {type t = i32 def zero = 0i32}
module pairs (C: cell) = {def zero = (C.zero, C.zero)}
module a = pairs hidden
module b = pairs {type t = bool def zero = false}
def both = (a.zero, b.zero)",
        expect![[r#"
            zero : i32
            zero : (C.t, C.t)
            zero : bool
            both : ((hidden.t, hidden.t), (bool, bool))
        "#]],
    );
}

#[test]
fn sizes_follow_values_through_modules() {
    check_types(
        "\
module row (N: {val n : i64}) : {val make : i8 -> [N.n]i8} = {def make = replicate N.n}
module three = {def n = 3i64}
module r = row three
def pair : [2][three.n]i8 = map r.make [1, 2]",
        expect![[r#"
            make 't1 : t1 -> [n]t1
            n : i64
            pair : [2][n]i8
        "#]],
    );
}

#[test]
fn each_ascription_and_application_makes_its_own_types() {
    rejects(
        "module type s = {type t val x : t} module a : s = {type t = i8 def x = 1i8} module b : s = a def f = [a.x, b.x]",
        &["mismatch"],
    );
    rejects(
        "module f (P: {}) : {type t val x : t} = {type t = i8 def x = 1i8} module a = f {} module b = f {} def g = [a.x, b.x]",
        &["mismatch"],
    );
}

#[test]
fn a_definition_is_at_least_as_general_as_its_specification() {
    rejects("module m : {val f : i8 -> i8} = {def f x = x}", &[]);
    rejects("module m : {val f 't : t -> t} = {def f (x: i8) = x}", &["module-mismatch"]);
    rejects("module m : {val f [n] : [n]i8 -> []i8} = {def f = reverse}", &[]);
    rejects(
        "module m : {val f [n] : [n]bool -> [n]bool} = {def f = filter id}",
        &["module-mismatch"],
    );
    rejects("module m : {val f : (n: i64) -> [n]i8} = {def f _ = rep 0i8}", &["module-mismatch"]);
}

#[test]
fn a_parametric_module_may_ask_less_and_give_more() {
    rejects(r"module f : {val x : i8} -> {} = \(P: {}) -> {def y = true}", &[]);
    rejects(r"module f : {} -> {} = \(P: {val x : i8}) -> {}", &["module-mismatch"]);
    rejects(r"module f : {} -> {val y : i8} = \(P: {}) -> {}", &["module-mismatch"]);
}

#[test]
fn a_broken_module_is_reported_once() {
    rejects("module m = nope def f = m.x module n = m m open n def g = y", &["unknown-name"]);
    rejects("module m : {type t val x : t} = {def x = 1i8} def f = [m.x]", &["module-mismatch"]);
}
