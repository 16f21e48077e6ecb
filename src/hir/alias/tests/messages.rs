//! What the user reads: errors, their edits, and the listing of `othala aliases`.

use expect_test::{Expect, expect};

use super::{mended, options, source};

#[track_caller]
fn check(text: &str, expected: Expect) {
    let error = crate::check(source(text), &options(text)).expect_err("the program is accepted");
    expected.assert_eq(&format!("{}\n", error.to_string().trim_end()));
}

#[test]
fn a_chain_names_each_step() {
    check(
        "def first (m: [][]i32) = m[0]
def main (c: bool) (grid: *[2][2]i32) =
  let rest = grid[1:]
  let row = first rest
  let chosen = if c then row else [0, 0]
  let peek (i: i64) = chosen[i]
  let grid[1, 0] = 7
  in (grid, peek 0)",
        expect![[r#"
            error[alias/use-after-consume]: `peek` is used after `grid` is consumed
             --> test.fut:8:13
              |
            3 |   let rest = grid[1:]
              |       ---- `rest` aliases `grid` through an index or slice
            4 |   let row = first rest
              |       --- `row` aliases `rest` through the nonfresh result of `first`
            5 |   let chosen = if c then row else [0, 0]
              |       ------ `chosen` aliases `row` through a branch
            6 |   let peek (i: i64) = chosen[i]
              |       ---- `peek` aliases `chosen` through a closure
            7 |   let grid[1, 0] = 7
              |       ---- `grid` is consumed here
            8 |   in (grid, peek 0)
              |             ^^^^ `peek` is used here
              |
            help: copy `if c then row else [0, 0]`, at the cost of a whole `[2]i32` each time it runs
                  or move the use before the consumption, which costs nothing
              |
            5 |   let chosen = copy (if c then row else [0, 0])
              |                ++++++                         +
        "#]],
    );
}

#[test]
fn a_long_chain_is_shown_by_its_ends() {
    let steps: String = (0..12).map(|i| format!("  let a{} = a{i}\n", i + 1)).collect();
    check(
        &format!("def main (a0: *[]i32) =\n{steps}  in (a0 with [0] = 1, a12)"),
        expect![[r#"
        error[alias/use-after-consume]: `a12` is used after `a0` is consumed
          --> test.fut:14:24
           |
         2 |   let a1 = a0
           |       -- `a1` is another name for `a0`
         3 |   let a2 = a1
           |       -- `a2` is another name for `a1`
         4 |   let a3 = a2
           |       -- `a3` is another name for `a2`
         5 |   let a4 = a3
           |       -- `a4` is another name for `a3`, and 4 more names follow
        ...
        10 |   let a9 = a8
           |       -- `a9` is another name for `a8`
        11 |   let a10 = a9
           |       --- `a10` is another name for `a9`
        12 |   let a11 = a10
           |       --- `a11` is another name for `a10`
        13 |   let a12 = a11
           |       --- `a12` is another name for `a11`
        14 |   in (a0 with [0] = 1, a12)
           |       --               ^^^ `a12` is used here
           |       |
           |       `a0` is consumed here
           |
        help: copy `a11`, at the cost of a whole `[d₁]i32` each time it runs
              or move the use before the consumption, which costs nothing
           |
        13 |   let a12 = copy a11
           |             ++++
    "#]],
    );
}

#[test]
fn independent_errors_come_together_and_their_consequences_do_not() {
    check(
        "def f (a: []i32) = a with [0] = 1
def g (a: *[]i32) (b: *[]i32) =
  let x = a with [0] = 1
  let y = b with [0:1] = b[1:2]
  in (x, y, a[0], a[1])",
        expect![[r#"
            error[alias/not-consumable]: `a` cannot be consumed
             --> test.fut:1:20
              |
            1 | def f (a: []i32) = a with [0] = 1
              |        -           ^ consumed here
              |        |
              |        `a` is a parameter that is only observed
              |
            help: copy `a`, at the cost of a whole `[d₁]i32` at every update
                  or declare `a` with `*`, which costs nothing if callers can give it up
              |
            1 | def f (a: []i32) = copy a with [0] = 1
              |                    ++++

            error[alias/overlap]: an update writes a value that overlaps the array itself
             --> test.fut:4:26
              |
            4 |   let y = b with [0:1] = b[1:2]
              |           -              ^^^^^^
              |           |              |
              |           |              this is written
              |           |              this aliases `b` through an index or slice
              |           `b` is updated here
              |
            help: copy `b[1:2]`, at the cost of a whole `[2 - 1]i32` each time it runs
              |
            4 |   let y = b with [0:1] = copy b[1:2]
              |                          ++++

            error[alias/use-after-consume]: `a` is used after it is consumed
             --> test.fut:5:13
              |
            3 |   let x = a with [0] = 1
              |           - `a` is consumed here
            4 |   let y = b with [0:1] = b[1:2]
            5 |   in (x, y, a[0], a[1])
              |             ^ `a` is used here
              |
            help: copy `a`, at the cost of a whole `[d₁]i32` at every update
                  or move the use before the consumption, which costs nothing
              |
            3 |   let x = copy a with [0] = 1
              |           ++++
        "#]],
    );
}

#[test]
fn results() {
    check(
        "def table = [1, 2i32]
def shared : *[]i32 = [1]
def f (i: i64) = table[i:]
def g (a: []i32) : *[]i32 = let b = reverse a in b
def h (a: *[]i32) : *([]i32, []i32) = (a, a)",
        expect![[r#"
            error[alias/fresh-constant]: the constant `shared` is declared fresh
             --> test.fut:2:14
              |
            2 | def shared : *[]i32 = [1]
              |              ^^^^^^ all its users share one value, so none can own it
              |
              = help: remove the `*`, or give it a parameter such as `()`

            error[alias/returns-constant]: a function's result aliases the constant `table`
             --> test.fut:3:18
              |
            1 | def table = [1, 2i32]
              |     ----- the constant
            2 | def shared : *[]i32 = [1]
            3 | def f (i: i64) = table[i:]
              |                  ^^^^^^^^^
              |                  |
              |                  this is returned
              |                  this aliases `table` through an index or slice
              |
              = note: a caller could take the result for its own, and update the constant
            help: copy `table[i:]`, at the cost of a whole `[2 - i]i32` each time it runs
              |
            3 | def f (i: i64) = copy table[i:]
              |                  ++++

            error[alias/not-fresh]: this result is declared fresh, but may have other names
             --> test.fut:4:50
              |
            4 | def g (a: []i32) : *[]i32 = let b = reverse a in b
              |        -                        -                ^ returned here
              |        |                        |
              |        |                        `b` aliases `a` through the nonfresh result of `reverse`
              |        `a` is a parameter that is only observed
              |
            help: copy `b`, at the cost of a whole `[d₁]i32` each time it runs
                  or declare the result nonfresh: without `*`, or with `@` under `#![results(fresh)]`
              |
            4 | def g (a: []i32) : *[]i32 = let b = reverse a in copy b
              |                                                  ++++

            error[alias/not-fresh]: the parts of a result that is declared fresh overlap
             --> test.fut:5:43
              |
            5 | def h (a: *[]i32) : *([]i32, []i32) = (a, a)
              |                                        -  ^ `a` is returned here
              |                                        |
              |                                        `a` is returned too
              |
            help: copy `a`, at the cost of a whole `[d₁]i32` each time it runs
                  or remove the `*` from the result
              |
            5 | def h (a: *[]i32) : *([]i32, []i32) = (a, copy a)
              |                                           ++++
        "#]],
    );
}

#[test]
fn functions() {
    check(
        "def set (a: *[]i32) (i: i64) = a with [i] = 1
def f (a: *[]i32) = map (set a) [0, 1]
def g (m: [][]i32) = map2 set m [0]
def h (a: *[]i32) = loop s = 0 for i < 2 do s + (set a i)[0]",
        expect![[r#"
            error[alias/partial-application]: a call that consumes an argument gives a function
             --> test.fut:2:26
              |
            2 | def f (a: *[]i32) = map (set a) [0, 1]
              |                          ^^^^^ this consumes, and its result may hold a function
              |
              = note: calling that function twice could update the same array twice
              = help: pass all the arguments in one call

            error[alias/mode-mismatch]: this function consumes an argument
             --> test.fut:3:27
              |
            3 | def g (m: [][]i32) = map2 set m [0]
              |                           ^^^ a function that only observes is expected
              |
              = help: call it directly, or wrap it in a function that passes it a `copy`

            error[alias/not-consumable]: `a` cannot be consumed
             --> test.fut:4:54
              |
            4 | def h (a: *[]i32) = loop s = 0 for i < 2 do s + (set a i)[0]
              |        -                                             ^ consumed here
              |        |
              |        `a` comes from outside the loop, which may run many rounds
              |
            help: copy `a`, at the cost of a whole `[d₁]i32` each time it runs
                  or carry it in the loop's state
              |
            4 | def h (a: *[]i32) = loop s = 0 for i < 2 do s + (set (copy a) i)[0]
              |                                                      +++++  +
        "#]],
    );
}

#[test]
fn a_type_that_is_presumed_scalar() {
    check(
        "module f (X: {type t}) : {val same : X.t -> *X.t} = { def same x = x }
module m = f { type t = [3]i64 }",
        expect![[r#"
            error[alias/unfit-argument]: the functor is safe only if `X.t` holds no array
             --> test.fut:2:14
              |
            1 | module f (X: {type t}) : {val same : X.t -> *X.t} = { def same x = x }
              |        - the functor takes a value of that type for fresh here
            2 | module m = f { type t = [3]i64 }
              |              ^^^^^^^^^^^^^^^^^^^ with this argument, `X.t` may hold one
              |
              = help: put a `copy` where the functor needs a fresh value
        "#]],
    );
}

#[test]
fn functors() {
    check(
        "module f (X: {val get : i64 -> [3]i64}) = { def g = X.get 0 with [0] = 1 }
module m = f { def get : i64 -> [3]i64 = const (iota 3) }
module n (X: {type t val make : i32 -> t val eat : *t -> i32}) = {
  def g = X.eat (X.make 0)
}
module twins = n { type t = ([1]i32, [1]i32) def make (k: i32) = let a = [k] in (a, a) def eat _ = 0i32 }
module sealed : {type t val make : i32 -> t val eat : *t -> i32} = {
  type t = ([1]i32, [1]i32) def make (k: i32) = let a = [k] in (a, a) def eat _ = 0i32
}
def h = sealed.eat (sealed.make 0)",
        expect![[r#"
            error[alias/pinned-argument]: this module lets the functor consume the constant `get`
             --> test.fut:2:14
              |
            1 | module f (X: {val get : i64 -> [3]i64}) = { def g = X.get 0 with [0] = 1 }
              |                                                     ------- the functor needs to own it here
            2 | module m = f { def get : i64 -> [3]i64 = const (iota 3) }
              |              ^^^^^^---^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
              |              |     |
              |              |     the constant
              |              with this argument, what comes from `get` may alias a constant
              |
              = help: put a `copy` where the functor needs to own the value

            error[alias/unfit-argument]: the functor is safe only if `make` could be declared fresh
             --> test.fut:6:18
              |
            4 |   def g = X.eat (X.make 0)
              |                  -------- the functor needs to own it here
            5 | }
            6 | module twins = n { type t = ([1]i32, [1]i32) def make (k: i32) = let a = [k] in (a, a) def eat _ = 0i32 }
              |                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ with this argument, a result of `make` may hold one array twice
              |
              = help: put a `copy` where the functor needs to own the value

            error[alias/not-consumable]: this value cannot be consumed
              --> test.fut:10:21
               |
            10 | def h = sealed.eat (sealed.make 0)
               |                     ^^^^^^^^^^^^^
               |                     |
               |                     consumed here
               |                     this abstract value is not declared fresh, so it may hold one array twice
               |
            help: copy `sealed.make 0`, at the cost of a whole `sealed.t` each time it runs
                  or declare that result with `*` in the module type
               |
            10 | def h = sealed.eat (copy (sealed.make 0))
               |                     ++++++             +
        "#]],
    );
}

#[test]
fn strict_suggests_a_copy_or_a_fresh_interface() {
    check(
        "module f (M: {type t val one : t val plus : t -> t -> t}) = { -- strict
  def add_one (x: M.t) : M.t = M.plus x M.one
}",
        expect![[r#"
            error[alias/returns-constant]: a function's result aliases the constant `one`
             --> test.fut:2:32
              |
            1 | module f (M: {type t val one : t val plus : t -> t -> t}) = { -- strict
              |                          --- the constant
            2 |   def add_one (x: M.t) : M.t = M.plus x M.one
              |                                ^^^^^^^^^^^^^^
              |                                |
              |                                this is returned
              |                                this aliases `one` through the nonfresh result of `plus`
              |
              = note: a caller could take the result for its own, and update the constant
            help: copy `M.plus x M.one`, at the cost of a whole `M.t` each time it runs
                  or declare a fresh result, with `*`, in the interface of the function that gives it
              |
            2 |   def add_one (x: M.t) : M.t = copy (M.plus x M.one)
              |                                ++++++              +
        "#]],
    );
}

#[test]
fn edits_fit_every_notation() {
    let programs = [
        "def f (a: []i32) = let a[0] = 1 in a",
        "def f (r: {a: []i32}) = let r.a[0] = 1 in r",
        "def f (a: []i32) = do { var b = a; b[0] := 1; b }",
        "def f c (a: []i32) = do { var b = a; if c then for i < 1 do b[i] := 1; b }",
        "def f (a: []i32) (n: i32) = loop (a, n) for i < 1 do (a with [i] = n, n)",
        "def f (a: []i32) : *{a: []i32} = {a}",
        "def f (a: []i32) = scatter a[1:] [0] [1]",
        "def f c (a: [1]i32) : *[1]i32 = if c then a else [1]",
    ];
    expect![[r#"
        def f (a: []i32) = let a = copy a with [0] = 1 in a
        def f (r: {a: []i32}) = let r = copy r with a[0] = 1 in r
        def f (a: []i32) = do { var b = a; b := copy b with [0] = 1; b }
        def f c (a: []i32) = do { var b = a; if c then { b := copy b; for i < 1 do b[i] := 1; } b }
        def f (a: []i32) (n: i32) = loop (a, n) = (copy a, n) for i < 1 do (a with [i] = n, n)
        def f (a: []i32) : *{a: []i32} = {a = copy a}
        def f (a: []i32) = scatter (copy a[1:]) [0] [1]
        def f c (a: [1]i32) : *[1]i32 = copy (if c then a else [1])
    "#]]
    .assert_eq(&programs.map(|text| mended(text) + "\n").concat());
}

#[test]
fn the_listing_shows_modes_and_sets() {
    let text = "module m : {type t  val one : t  val blank : i32 -> t  val plus : t -> t -> t} = {
  type t = [1]i32
  def one = [1i32]
  def blank (k: i32) = [k]
  def plus (a: t) (_: t) = a
}
def table = [1, 2i32]
def step (x: m.t) = let y = m.plus x m.one in y
def f [n] (g: i32 -> *[n]i32) (r: *{a: [n]i32, k: i32}) (b: [n]i32) =
  let (t, c) = (table, if r.k > 0 then r.a else b)
  let c = reverse c
  in (g t[0], c)";
    expect![[r#"
        def one : [1]i32

        def blank : i32 -> *[1]i32

        def plus : [1]i32 -> [1]i32 -> [1]i32
          a  {observed a}

        val one : m.t <pin one>

        val blank : i32 -> m.t <clean>

        val plus : m.t -> m.t -> m.t

        def table : [2]i32

        def step : m.t -> m.t <pin one>
          x  {observed x}
          y  {observed x, pin one, y, self}

        def f [n] : (i32 -> *[n]i32) -> {a: *[n]i32, k: i32} -> [n]i32 -> (*[n]i32, [n]i32)
          g    {observed g}
          r.a  {r.a}
          b    {observed b}
          t    {global table}
          c    {r.a, observed b}
          c#2  {r.a, observed b, c#2}
    "#]]
    .assert_eq(&crate::aliases(source(text), &options(text)).unwrap());
}

#[test]
fn a_chain_follows_a_back_edge_to_an_exit() {
    let text = "def main [n] (xs: *[n]i32) = do {
  var b = copy xs;
  for i < 3 do {
    if i == 2 then { let z = xs with [0] = 9; return (z[0], b[0]); }
    b := xs;
  }
  (0, 0)
}";
    let error = crate::check(source(text), &options(text)).expect_err("the program is accepted");
    assert!(error.to_string().contains("`b` is another name for `xs`"), "{error}");
}
