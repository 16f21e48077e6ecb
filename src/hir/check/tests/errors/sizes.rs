//! What is reported about sizes.

use expect_test::expect;

use super::super::check_report;

#[test]
fn unused_size() {
    check_report(
        "def f [n] (x: i32) = x",
        expect![[r#"
        error[type/unused-size]: the size `n` is not the size of anything
         --> test.fut:1:8
          |
        1 | def f [n] (x: i32) = x
          |        ^ nothing can give it a value
          |
          = help: use it in a type, or make it an ordinary parameter
    "#]],
    );
}

#[test]
fn unreadable_size() {
    check_report(
        "\
type~ a = ?[n].[n + 1]i8
type^ b = []i8 -> i8",
        expect![[r#"
            error[type/unreadable-size]: the size `n` cannot be read from a value
             --> test.fut:1:13
              |
            1 | type~ a = ?[n].[n + 1]i8
              |             ^ no array has exactly this size
              |
              = help: add an array that shows it, such as a `[n]()`
            error[type/unreadable-size]: the size of a function's parameter needs a name here
             --> test.fut:2:11
              |
            2 | type^ b = []i8 -> i8
              |           ^^ anonymous size
              |
              = help: declare a size parameter such as `[n]` and use it here
        "#]],
    );
}

#[test]
fn invalid_size() {
    check_report(
        "def f (xs: [let n = 1 in n]i8) = xs",
        expect![[r#"
        error[type/invalid-size]: this expression cannot be a size
         --> test.fut:1:13
          |
        1 | def f (xs: [let n = 1 in n]i8) = xs
          |             ^^^^^^^^^^^^^^ in this type
          |
          = note: a size cannot hold a `let`, a lambda, a `match` or a loop
          = help: bind it with `let` first
    "#]],
    );
}

#[test]
fn size_mentions_var() {
    check_report(
        "def f = do { var n = 1; iota n : [n]i64 }",
        expect![[r#"
        error[type/invalid-size]: a size cannot mention `n`, which may change
         --> test.fut:1:35
          |
        1 | def f = do { var n = 1; iota n : [n]i64 }
          |                  -                ^ in this size
          |                  |
          |                  declared with `var` here
          |
          = help: bind its present value with `let` first
    "#]],
    );
}

#[test]
fn size_mismatch() {
    check_report(
        "\
def f [n] (xs: [n]i32) =
  let kept = filter (> 0) xs
  in zip xs[1:] kept",
        expect![[r#"
            error[type/size-mismatch]: expected the size `n - 1`, found `d₁`
             --> test.fut:3:17
              |
            1 | def f [n] (xs: [n]i32) =
              |        - `n` is bound here
            2 |   let kept = filter (> 0) xs
              |              --------------- `d₁` is an unknown size of this result
            3 |   in zip xs[1:] kept
              |      ---        ^^^^ expected `[n - 1]i32`, found `[d₁]i32`
              |      |
              |      for this function
              |
              = help: if the sizes are equal at run time, say so with `:>`
        "#]],
    );
}

#[test]
fn size_of_branches_and_loops() {
    check_report(
        "\
def f (c: bool) =
  let a = if c then [1i8] else []
  let b = loop a while c do a ++ a
  in zip a b",
        expect![[r#"
            error[type/size-mismatch]: expected the size `d₁`, found `d₂`
             --> test.fut:4:12
              |
            2 |   let a = if c then [1i8] else []
              |           ----------------------- `d₁` is unknown, because these branches differ
            3 |   let b = loop a while c do a ++ a
              |           ------------------------ `d₂` changes as this loop runs
            4 |   in zip a b
              |      ---   ^ expected `[d₁]i8`, found `[d₂]i8`
              |      |
              |      for this function
              |
              = help: if the sizes are equal at run time, say so with `:>`
        "#]],
    );
}

#[test]
fn varying_size() {
    check_report(
        "def f (ns: []i64) = map iota ns",
        expect![[r#"
        error[type/varying-size]: a size may differ from one call of this function to the next
         --> test.fut:1:25
          |
        1 | def f (ns: []i64) = map iota ns
          |                     --- ^^^^ expected `i64 -> [d₁]i64`, found `(n: i64) -> [n]i64`
          |                     |
          |                     for this function
          |
          = help: compute the size outside the function, and coerce to it with `:>`
    "#]],
    );
}

#[test]
fn ambiguous_size() {
    check_report(
        "def f = i8.sum (rep 1)",
        expect![[r#"
        error[type/ambiguous-size]: a size here is ambiguous
         --> test.fut:1:17
          |
        1 | def f = i8.sum (rep 1)
          |                 ^^^ nothing decides one of its sizes
          |
          = help: write the type with its sizes
    "#]],
    );
}

#[test]
fn causality() {
    check_report(
        "def f (xs: []bool) = zip (filter id xs) (rep 1i8)",
        expect![[r#"
        error[type/causality]: the size `d₁` is needed where it is not known
         --> test.fut:1:42
          |
        1 | def f (xs: []bool) = zip (filter id xs) (rep 1i8)
          |                           ------------   ^^^ needed here
          |                           |
          |                           `d₁` is an unknown size of this result
          |
          = help: compute the size earlier with `let`, or coerce to it with `:>`
    "#]],
    );
}

#[test]
fn inaccessible_size() {
    check_report(
        "def f (n: i64, _: bool) (xs: [n]i8) = xs",
        expect![[r#"
        error[type/inaccessible-size]: the size `n` is part of a function's type, but callers cannot name it
         --> test.fut:1:26
          |
        1 | def f (n: i64, _: bool) (xs: [n]i8) = xs
          |        -                 ^^^^^^^^^ this type depends on it
          |        |
          |        `n` is bound here
          |
          = help: make it a parameter of its own, or write `[]` and coerce with `:>`
    "#]],
    );
}

#[test]
fn polymorphic_constant() {
    check_report(
        "def c [n] = (iota n, filter (> 1) (iota n))",
        expect![[r#"
        error[type/polymorphic-constant]: the constant `c` has both size parameters and unknown sizes
         --> test.fut:1:5
          |
        1 | def c [n] = (iota n, filter (> 1) (iota n))
          |     ^ defined here
          |
          = help: make it a function, with the parameter `()` if need be
    "#]],
    );
}

#[test]
fn sizes_that_differ_in_a_type_show_it() {
    check_report(
        "def cols [a][b] (_: [a][b]i8) = b\ndef f n m = zip (iota (cols ([] : [0][n]i8))) (iota (cols ([] : [0][m]i8)))",
        expect![[r#"
            error[type/size-mismatch]: expected the size `cols ([] : [0][n]i8)`, found `cols ([] : [0][m]i8)`
             --> test.fut:2:48
              |
            2 | def f n m = zip (iota (cols ([] : [0][n]i8))) (iota (cols ([] : [0][m]i8)))
              |             --- for this function              ^^^^^^^^^^^^^^^^^^^^^^^^^^^ expected `[cols ([] : [0][n]i8)]i64`, found `[cols ([] : [0][m]i8)]i64`
              |
              = help: if the sizes are equal at run time, say so with `:>`
        "#]],
    );
}
