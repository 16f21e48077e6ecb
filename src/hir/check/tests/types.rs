//! Inference of types.

use expect_test::expect;

use super::{check_types, rejects};

#[test]
fn top_level_definitions_are_generalised() {
    check_types(
        "\
def apply f x = f x
def choose c x y = if c then x else y
def twin x = [x, x]
def both = (apply not true, apply (+ 1) 2i8)",
        expect![[r#"
            apply '^t1 '^t2 : (t1 -> t2) -> t1 -> t2
            choose '~t1 : bool -> t1 -> t1 -> t1
            twin 't1 : t1 -> [2]t1
            both : (bool, i8)
        "#]],
    );
}

#[test]
fn numbers_default_only_when_nothing_decides() {
    check_types(
        "\
def whole = 1
def half = 0.5
def later (x: f32) = let y = 1 in x + y
def mixed : []f16 = [1, 2.5, 3]",
        expect![[r#"
            whole : i32
            half : f64
            later : f32 -> f32
            mixed : [3]f16
        "#]],
    );
}

#[test]
fn fields_and_constructors_wait_for_their_types() {
    check_types(
        r"
def get (x: i32) = map (\r -> r.inner.0) [{inner = (x, true)}]
def pick (c: bool) : #some i32 | #none = if c then #some 1 else #none",
        expect![[r#"
            get : i32 -> [1]i32
            pick : bool -> #none | #some i32
        "#]],
    );
}

#[test]
fn an_index_without_subscripts_is_the_whole_array() {
    check_types(
        "def f (xs: *[2]i8) = xs[] with [] = [1, 2]",
        expect![[r#"
        f : [2]i8 -> [2]i8
    "#]],
    );
}

#[test]
fn operators_can_be_shadowed_and_opened() {
    check_types(
        "\
def (+) (a: bool) (b: bool) = a || b
def shadowed a b = a + b
def opened a b = f32.(a + b)
def built_in (a: u8) = a intrinsics.+ a",
        expect![[r#"
            + : bool -> bool -> bool
            shadowed : bool -> bool -> bool
            opened : f32 -> f32 -> f32
            built_in : u8 -> u8
        "#]],
    );
}

#[test]
fn a_local_function_is_polymorphic_only_as_written() {
    check_types(
        "def f (x: i32) = let same 't (y: t) = y in (same x, same true)",
        expect![[r#"
        f : i32 -> (i32, bool)
    "#]],
    );
}

#[test]
fn a_recursive_function_keeps_its_type_arguments() {
    check_types(
        "\
def count n x = if n == 0i32 then (0i64, x) else count (n - 1) x
def total [n] (xs: [n]i32) : i32 = if n == 0 then 0 else xs[0] + total xs[1:]",
        expect![[r#"
            count '~t1 : i32 -> t1 -> (i64, t1)
            total [n] : [n]i32 -> i32
        "#]],
    );
}

#[test]
fn a_function_can_use_the_one_that_it_shadows() {
    check_types(
        "\
def length (a, b) = length a + length b
def max (x: i32) = x
module m = {def max (x: i32) = max x + 1}",
        expect![[r#"
            length [d₁] [d₂] 't1 't2 : ([d₁]t1, [d₂]t2) -> i64
            max : i32 -> i32
            max : i32 -> i32
        "#]],
    );
}

#[test]
fn functions_stay_out_of_arrays_branches_and_loops() {
    rejects("def f = [not]", &["lifted-type"]);
    rejects("def f c = if c then not else id", &["lifted-type"]);
    rejects("def f = loop g = not for _i < 2i32 do g", &["lifted-type"]);
    rejects("def f = do { var g = not; g true }", &["lifted-type"]);
    rejects("def f '~t (x: t) = [x]", &["lifted-type"]);
    rejects("def f = copy not", &["lifted-type"]);
}

#[test]
fn coverage_looks_inside_records_and_payloads() {
    rejects(
        "def f (p: (bool, bool)) = match p case (true, _) -> 1i8 case (_, true) -> 2",
        &["unmatched-cases"],
    );
    rejects("def f (p: (bool, bool)) = match p case (true, _) -> 1i8 case (false, _) -> 2", &[]);
    rejects(
        "def f (x: #a bool | #b) = match x case #a true -> 1i8 case #b -> 2",
        &["unmatched-cases"],
    );
    rejects("def f (x: u8) = match x case 0 -> 1i8", &["unmatched-cases"]);
    rejects("def f (#only x: #only i32) = x", &[]);
}

#[test]
fn independent_errors_are_all_reported_once() {
    rejects(
        "def a : i32 = true def b = a + 1 def c (x: i8) = (x + 1.5, nope x)",
        &["mismatch", "mismatch", "unknown-name"],
    );
    rejects(
        "def a = nope def b = a.x + a[0] + a 1 def c = zip [1] [1, 2i8]",
        &["unknown-name", "size-mismatch"],
    );
    rejects("type t = nope def f (x: t) : t = x.field def g = f 1", &["unknown-name"]);
    rejects("def f (x: i32) : i32 = nope def g = f true", &["unknown-name", "mismatch"]);
    rejects("open nope def f = inside", &["unknown-name"]);
}
