//! What is reported about names and types.

use expect_test::expect;

use super::super::check_report;

#[test]
fn unknown_name() {
    check_report(
        "def f (count: i32) = (cuont, f32.sqr, 1 : i23)",
        expect![[r#"
        error[type/unknown-name]: there is no name `cuont` in scope
         --> test.fut:1:23
          |
        1 | def f (count: i32) = (cuont, f32.sqr, 1 : i23)
          |                       ^^^^^ not found
          |
        help: did you mean `count`?
          |
        1 - def f (count: i32) = (cuont, f32.sqr, 1 : i23)
        1 + def f (count: i32) = (count, f32.sqr, 1 : i23)
          |
        error[type/unknown-name]: there is no name `sqr` in the module `f32`
         --> test.fut:1:34
          |
        1 | def f (count: i32) = (cuont, f32.sqr, 1 : i23)
          |                                  ^^^ not found
          |
        help: did you mean `sqrt`?
          |
        1 | def f (count: i32) = (cuont, f32.sqrt, 1 : i23)
          |                                     +
        error[type/unknown-name]: there is no type `i23` in scope
         --> test.fut:1:43
          |
        1 | def f (count: i32) = (cuont, f32.sqr, 1 : i23)
          |                                           ^^^ not found
          |
        help: did you mean `i32`?
          |
        1 - def f (count: i32) = (cuont, f32.sqr, 1 : i23)
        1 + def f (count: i32) = (cuont, f32.sqr, 1 : i32)
          |
    "#]],
    );
}

#[test]
fn underscore_used() {
    check_report(
        "def f (_x: i32) = _x",
        expect![[r#"
        error[type/underscore-used]: `_x` cannot be used, because it starts with an underscore
         --> test.fut:1:19
          |
        1 | def f (_x: i32) = _x
          |                   ^^ used here
          |
          = help: the underscore marks a name as unused; remove it
    "#]],
    );
}

#[test]
fn duplicate() {
    check_report(
        "def f (x: i32) (x: i32) = x",
        expect![[r#"
        error[type/duplicate-name]: `x` is defined twice
         --> test.fut:1:17
          |
        1 | def f (x: i32) (x: i32) = x
          |        -        ^ defined again here
          |        |
          |        first defined here
    "#]],
    );
}

#[test]
fn wrong_kind() {
    check_report(
        "\
module f (P: {}) = {}
def x = f.y",
        expect![[r#"
            error[type/wrong-kind]: expected a module, found a parametric module
             --> test.fut:2:9
              |
            2 | def x = f.y
              |         ^ this is a parametric module
              |
              = help: apply it to a module first
        "#]],
    );
}

#[test]
fn reserved_operator() {
    check_report(
        "def a && b = a",
        expect![[r#"
        error[type/reserved-operator]: `&&` cannot be defined
         --> test.fut:1:7
          |
        1 | def a && b = a
          |       ^^ defined here
          |
          = note: it skips its right operand, which no function can do
    "#]],
    );
}

#[test]
fn mismatch() {
    check_report(
        "def mean (xs: []f32) = f32.sum xs / length xs",
        expect![[r#"
        error[type/mismatch]: an operand has the wrong type
         --> test.fut:1:37
          |
        1 | def mean (xs: []f32) = f32.sum xs / length xs
          |                        ----------   ^^^^^^^^^ expected `f32`, found `i64`
          |                        |
          |                        to match this operand
    "#]],
    );
}

#[test]
fn mismatched_argument() {
    check_report(
        "def f (xs: []i32) = map f32.sqrt xs",
        expect![[r#"
        error[type/mismatch]: an argument has the wrong type
         --> test.fut:1:34
          |
        1 | def f (xs: []i32) = map f32.sqrt xs
          |                     ---          ^^ expected `[]f32`, found `[]i32`
          |                     |
          |                     for this function
    "#]],
    );
}

#[test]
fn infinite_type() {
    check_report(
        "def f x = x x",
        expect![[r#"
        error[type/infinite-type]: a type would have to contain itself
         --> test.fut:1:13
          |
        1 | def f x = x x
          |           - ^ expected `t₁`, found `t₁ -> t₂`
          |           |
          |           for this function
    "#]],
    );
}

#[test]
fn unknown_field() {
    check_report(
        "def f (r: {width: i32}) = r.widht",
        expect![[r#"
        error[type/unknown-field]: the record has no field `widht`
         --> test.fut:1:27
          |
        1 | def f (r: {width: i32}) = r.widht
          |                           ^^^^^^^ this has type `{width: i32}`
          |
          = help: did you mean `width`?
    "#]],
    );
}

#[test]
fn different_fields() {
    check_report(
        "def f : {width: i32} = {widht = 1}",
        expect![[r#"
        error[type/unknown-field]: only one of two records has the field `widht`
         --> test.fut:1:24
          |
        1 | def f : {width: i32} = {widht = 1}
          |         ------------   ^^^^^^^^^^^ expected `{width: i32}`, found `{widht: {number}}`
          |         |
          |         because of this type
          |
          = help: did you mean `width`?
    "#]],
    );
}

#[test]
fn unknown_constructor() {
    check_report(
        "def f : #some i32 | #none = #nome",
        expect![[r#"
        error[type/unknown-constructor]: only one of two sums has the constructor `#nome`
         --> test.fut:1:29
          |
        1 | def f : #some i32 | #none = #nome
          |         -----------------   ^^^^^ expected `#none | #some i32`, found `(#nome | ..)`
          |         |
          |         because of this type
          |
          = help: did you mean `#none`?
    "#]],
    );
}

#[test]
fn payload() {
    check_report(
        "def f : #some i32 = #some 1 2",
        expect![[r#"
        error[type/mismatch]: the payload of `#some` has the length 2 in one place and 1 in another
         --> test.fut:1:21
          |
        1 | def f : #some i32 = #some 1 2
          |         ---------   ^^^^^^^^^ expected `#some i32`, found `(#some _ _ | ..)`
          |         |
          |         because of this type
    "#]],
    );
}

#[test]
fn lifted_type() {
    check_report(
        "def f = [not]",
        expect![[r#"
        error[type/lifted-type]: `bool -> bool` may hold a function, so it cannot be the element of an array
         --> test.fut:1:10
          |
        1 | def f = [not]
          |          ^^^ this has type `bool -> bool`
    "#]],
    );
}

#[test]
fn no_equality() {
    check_report(
        "def f 't (x: t) = x == x",
        expect![[r#"
        error[type/no-equality]: values of type `t` cannot be compared
         --> test.fut:1:19
          |
        1 | def f 't (x: t) = x == x
          |                   ^ this has type `t`
    "#]],
    );
}

#[test]
fn scope_violation() {
    check_report(
        "def f x = let g 't (y: t) = [x, y] in g",
        expect![[r#"
        error[type/scope-violation]: the type parameter `t` would be needed outside its function
         --> test.fut:1:33
          |
        1 | def f x = let g 't (y: t) = [x, y] in g
          |                  -              ^ this has type `t`
          |                  |
          |                  declared here
    "#]],
    );
}

#[test]
fn not_a_function() {
    check_report(
        "def f (xs: []i32) = (xs [0], not true false)",
        expect![[r#"
        error[type/not-a-function]: a value of type `[]i32` is not a function
         --> test.fut:1:22
          |
        1 | def f (xs: []i32) = (xs [0], not true false)
          |                      ^^ --- but it is given this argument
          |                      |
          |                      this is not a function
        error[type/not-a-function]: too many arguments: the function takes 1
         --> test.fut:1:39
          |
        1 | def f (xs: []i32) = (xs [0], not true false)
          |                              ---      ^^^^^ one too many
          |                              |
          |                              this has type `bool -> bool`
    "#]],
    );
}

#[test]
fn ambiguous_type() {
    check_report(
        "def f r = r.x",
        expect![[r#"
        error[type/ambiguous-type]: the type here is ambiguous
         --> test.fut:1:7
          |
        1 | def f r = r.x
          |       ^ all that is known is `{x, ..}`
          |
          = help: write the full type on a parameter, a result or the expression
    "#]],
    );
}

#[test]
fn literal_out_of_range() {
    check_report(
        "def f : u8 = 256",
        expect![[r#"
        error[type/literal-out-of-range]: `256` does not fit in `u8`
         --> test.fut:1:14
          |
        1 | def f : u8 = 256
          |              ^^^ this has type `u8`
          |
          = note: `u8` holds 0 to 255
    "#]],
    );
}

#[test]
fn unmatched() {
    check_report(
        "def f (x: #a bool i8 | #b) = match x case #a true _ -> 1i8 case #b -> 2",
        expect![[r#"
            error[type/unmatched-cases]: this `match` does not cover every value
             --> test.fut:1:30
              |
            1 | def f (x: #a bool i8 | #b) = match x case #a true _ -> 1i8 case #b -> 2
              |                              ^^^^^^^ no case matches `#a false _`
              |
              = help: add a case for it, or a last `case _`
        "#]],
    );
}

#[test]
fn refutable() {
    check_report(
        "def f (x: i8, true) = x",
        expect![[r#"
        error[type/refutable-pattern]: this pattern can fail
         --> test.fut:1:7
          |
        1 | def f (x: i8, true) = x
          |       ^^^^^^^^^^^^^ it does not match `(_, false)`
          |
          = help: use `match`, which can have a case for the other values
    "#]],
    );
}

#[test]
fn no_initial_value() {
    check_report(
        "def f = loop _ while false do ()",
        expect![[r#"
        error[type/no-initial-value]: this part of the loop has no initial value
         --> test.fut:1:14
          |
        1 | def f = loop _ while false do ()
          |              ^ not the name of a variable
          |
          = help: give the loop its initial values with `= ...`
    "#]],
    );
}

#[test]
fn type_arguments() {
    check_report(
        "\
type v [n] 't = [n]t
def f (x: v i32) = x",
        expect![[r#"
            error[type/type-arguments]: the type `v` takes the arguments `[n] 't`
             --> test.fut:2:11
              |
            2 | def f (x: v i32) = x
              |           ^^^^^ the arguments here do not match
        "#]],
    );
}

#[test]
fn needs_lifting() {
    check_report(
        "type row = []i32",
        expect![[r#"
        error[type/lifted-type]: the definition of `row` may hide sizes
         --> test.fut:1:6
          |
        1 | type row = []i32
          |      ^^^ declared here
          |
          = help: declare it with `type~`
    "#]],
    );
}

#[test]
fn recursion() {
    check_report(
        r"
def a (n: i8) : i8 -> i8 = \x -> if n == 0 then x else a n x
def b (f: i8 -> i8) (n: i8) : i8 = if n == 0 then f n else n |> b f
def c (f: i8 -> i8) (n: i8) : i8 = if n == 0 then f n else c id n",
        expect![[r#"
            error[type/recursion]: `a` is recursive, so its result cannot hold a function
             --> test.fut:2:56
              |
            2 | def a (n: i8) : i8 -> i8 = \x -> if n == 0 then x else a n x
              |                                                        ^ recursive use
              |
              = help: give it more parameters instead
            error[type/recursion]: `b` takes a function, so a recursive call needs all its arguments
             --> test.fut:3:65
              |
            3 | def b (f: i8 -> i8) (n: i8) : i8 = if n == 0 then f n else n |> b f
              |                                                                 ^ not fully applied
            error[type/recursion]: a recursive call of `c` must pass its functions on unchanged
             --> test.fut:4:62
              |
            4 | def c (f: i8 -> i8) (n: i8) : i8 = if n == 0 then f n else c id n
              |        ----------- the parameter                             ^^ this is something else
        "#]],
    );
}

#[test]
fn not_assignable() {
    check_report(
        "def f (x: i8) = do { var y = x; x := 1; do { y := 2; y } }",
        expect![[r#"
        error[type/not-assignable]: `x` cannot be assigned here
         --> test.fut:1:33
          |
        1 | def f (x: i8) = do { var y = x; x := 1; do { y := 2; y } }
          |        -                        ^ assigned here
          |        |
          |        not declared with `var`
          |
          = help: declare it with `var`
        error[type/not-assignable]: `y` cannot be assigned here
         --> test.fut:1:46
          |
        1 | def f (x: i8) = do { var y = x; x := 1; do { y := 2; y } }
          |                          -                   ^ assigned here
          |                          |
          |                          declared outside this `do` block
          |
          = help: return the new value from the inner block, and assign it outside
    "#]],
    );
}

#[test]
fn entry_point() {
    check_report(
        "\
module m = {entry a = 1i8}
entry b x = x
entry c (f: i8 -> i8) = f 1
entry d [n] (_: [n + 1]i8) = n",
        expect![[r#"
            error[type/entry-point]: the entry point `a` is inside a module
             --> test.fut:1:19
              |
            1 | module m = {entry a = 1i8}
              |                   ^ only the top level of a file has entry points
            error[type/entry-point]: the entry point `b` is polymorphic
             --> test.fut:2:7
              |
            2 | entry b x = x
              |       ^ its type is `'^t1 : t1 -> t1`
            error[type/entry-point]: the entry point `c` takes or returns a function
             --> test.fut:3:7
              |
            3 | entry c (f: i8 -> i8) = f 1
              |       ^ `i8 -> i8` may hold one
            error[type/entry-point]: the entry point `d` cannot read the size `n` from its arguments
             --> test.fut:4:7
              |
            4 | entry d [n] (_: [n + 1]i8) = n
              |       ^ its type is `[n + 1]i8 -> i64`
        "#]],
    );
}

#[test]
fn type_too_large() {
    check_report(
        "\
def a x = (x, x, x, x, x, x, x, x, x, x)
def b x = a (a (a (a (a (a x)))))",
        expect![[r#"
            error[type/too-large]: a type here is too large
             --> test.fut:2:5
              |
            2 | def b x = a (a (a (a (a (a x)))))
              |     ^ in this declaration
              |
              = note: a type may have 100000 parts when it is written out in full
        "#]],
    );
}

#[test]
fn warnings() {
    check_report(
        "def f x (unused: bool) = x + ???",
        expect![[r#"
        warning[type/defaulted-type]: nothing decides a number's type, so it is `i32`
         --> test.fut:1:5
          |
        1 | def f x (unused: bool) = x + ???
          |     ^ in the type of this definition
        warning[type/unused-name]: `unused` is never used
         --> test.fut:1:10
          |
        1 | def f x (unused: bool) = x + ???
          |          ^^^^^^
          |
          = help: if that is intended, start its name with an underscore
        warning[type/hole]: this hole has type `i32`
         --> test.fut:1:30
          |
        1 | def f x (unused: bool) = x + ???
          |                              ^^^ fails if it runs
    "#]],
    );
}
