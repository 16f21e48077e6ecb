//! Leaves, views, updates and branches.

use super::{accepts, rejects};

#[test]
fn a_record_with_consumed_fields_can_be_projected_and_refilled() {
    let start = "def f (r: *{a: [2]i32, b: [2]i32, n: i32}) =
        let a = r.a with [0] = 1
        let b = r.b with [0] = r.n";
    accepts(&format!("{start} in (r with a = a) with b = b"));
    rejects("use-after-consume", &format!("{start} in r with a = a"));
}

#[test]
fn the_components_of_an_element_alias_each_other() {
    rejects(
        "use-after-consume",
        "def f (xs: *[]([2]i32, [2]i32)) = let (a, b) = xs[0] let a[0] = 1 in (a, b)",
    );
}

#[test]
fn payloads_of_different_constructors_do_not_overlap() {
    let start = "type t = #a ([2]i32) | #b ([2]i32) ([2]i32)\ndef eat (_: *t) = 0i32";
    accepts(&format!("{start} def f c (x: *[2]i32) = eat (if c then #a x else #b x [1, 2])"));
    rejects("overlap", &format!("{start} def f c (x: *[2]i32) = eat (if c then #a x else #b x x)"));
}

#[test]
fn arguments_run_from_right_to_left() {
    let start = "def g (_: i32) (_: []i32) = 0i32\ndef h (_: []i32) (_: i32) = 0i32";
    accepts(&format!("{start} def f (a: *[]i32) = h (a with [0] = 1) a[0]"));
    rejects("use-after-consume", &format!("{start} def f (a: *[]i32) = g a[0] (a with [0] = 1)"));
}

#[test]
fn operands_of_an_operator_run_from_left_to_right() {
    accepts("def f (a: *[]i32) = a[0] + i32.sum (a with [0] = 1)");
    rejects("use-after-consume", "def f (a: *[]i32) = a ++ (a with [0] = 1)");
}

#[test]
fn an_array_is_held_while_its_index_runs() {
    rejects("use-after-consume", "def f (a: *[]i64) = a[i64.sum (a with [0] = 1)]");
}

#[test]
fn a_branch_keeps_apart_what_one_arm_consumes() {
    accepts(
        "def f c (a: *[2]i32) (b: *[2]i32) =
           let (x, y) = if c then (a with [0] = 1, b with [0] = 1) else (b, a)
           in (x with [1] = 2, y)",
    );
}

#[test]
fn a_branch_keeps_together_what_one_arm_shares() {
    rejects(
        "use-after-consume",
        "def f c (a: *[2]i32) =
           let (x, y) = if c then (a with [0] = 1, [1, 2]) else (a, a)
           in (x with [1] = 2, y)",
    );
}

#[test]
fn what_one_arm_consumes_is_dead_after_the_branch() {
    rejects(
        "use-after-consume",
        "def f c (a: *[2]i32) = let x = if c then a with [0] = 1 else [1, 2] in (x, a)",
    );
}

#[test]
fn a_size_consumes_only_its_own_arrays() {
    let start = "def eat (a: *[]i64) = a[0]";
    accepts(&format!("{start} def f (b: [eat (iota 2)]i32) = b"));
    rejects("not-consumable", &format!("{start} def f (a: *[]i64) (b: [eat a]i32) = b[0]"));
}

#[test]
fn a_size_may_not_read_a_consumed_array() {
    rejects("use-after-consume", "def f (a: *[]i64) = scatter a [0] [1] :> [a[0]]i64");
}
