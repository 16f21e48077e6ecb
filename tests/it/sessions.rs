//! `othala repl`, `othala eval` and `othala server`. The server is also tested with its Python
//! client, in `python/tests`.

use expect_test::expect;

use crate::support::Project;

#[test]
fn the_repl_keeps_declarations_and_survives_errors() {
    let project = Project::new("local def double (x: i32) = 2 * x\ndef at (xs: []i32) i = xs[i]");
    let outcome = project.othala(
        "repl",
        "let x = 20
         :load main.fut
         x
         def x = 21

         -- a comment
         let y = 1 in (double x, {y})
         :t at
         double
         at [1] 5
         def broken = x + true
         filter (> 1) [1, 2]
         :nonsense
         :q
         1",
    );
    expect![[r#"
        (42i32, {y = 1i32})
        []i32 -> i32 -> i32
        <function> : i32 -> i32
        [2i32]
    "#]]
    .assert_eq(outcome.success());
    expect![[r#"
        error[type/unknown-name]: there is no name `x` in scope
         --> <input>:1:1
          |
        1 | x
          | ^ not found

        error[run/index-out-of-bounds]: the index [5] is out of bounds for an array of shape [1]
         --> main.fut:2:24
          |
        2 | def at (xs: []i32) i = xs[i]
          |                        ^^^^^ fails here
          |
         ::: <input>:1:1
          |
        1 | at [1] 5
          | -------- called from here
          |
          = note: at main.fut:2:24
                  called from <input>:1:1

        error[type/mismatch]: an operand has the wrong type
         --> <input>:1:18
          |
        1 | def broken = x + true
          |              -   ^^^^ expected `i32`, found `bool`
          |              |
          |              to match this operand

        error[input/bad-option]: `:nonsense` is not a command
         |
         = help: `:help` lists them

    "#]]
    .assert_eq(&outcome.stderr);
}

#[test]
fn eval_prints_each_value() {
    let project = Project::new("import \"lib/two\"").file("lib/two.fut", "def two = 2i64");
    let outcome = project.shell("othala eval -f main.fut -1 'def n = two + 1' 'iota n'");
    assert_eq!(outcome.success(), "-1i32\n[0i64, 1i64, 2i64]\n");
    project.othala("eval 1/0", "").failure(3, "run/division-by-zero");
    project.othala("eval 1+", "").failure(1, "syntax/unexpected-token");
}

#[test]
fn the_server_answers_each_line() {
    let project = Project::new("def main (xs: *[]i32) (i: i64) = xs with [i] = 0")
        .file("some values", "[1, 2] 1 9");
    let outcome = project.othala(
        "server main.fut",
        "inputs main
         restore \"some values\" xs []i32 i i64 far i64
         call main ys i xs
         shape xs
         index x xs 2
         free xs gone
         type xs
         call main ys xs far
         shape xs
         free xs
         frobnicate",
    );
    expect![[r#"
        %%% OK
        *[]i32
        i64
        %%% OK
        %%% OK
        %%% FAILURE
        `i` has the type i64, not []i32
        %%% OK
        2
        %%% OK
        %%% FAILURE
        the index [2] is out of bounds for the shape [2]
        %%% OK
        %%% FAILURE
        there is no variable `gone`
        %%% OK
        []i32
        %%% OK
        %%% FAILURE
        error[run/index-out-of-bounds]: the index [9] is out of bounds for an array of shape [2]
         --> main.fut:1:34
          |
        1 | def main (xs: *[]i32) (i: i64) = xs with [i] = 0
          |                                  ^^^^^^^^^^^^^^^ fails here
        %%% OK
        %%% FAILURE
        a call has consumed `xs`, so it can only be freed
        %%% OK
        %%% OK
        %%% FAILURE
        there is no command `frobnicate` for 0 arguments
        %%% OK
    "#]]
    .assert_eq(outcome.success());
}
