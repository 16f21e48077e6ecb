//! Snapshots of MIR, and the bounds on its size. What programs compute is tested by running those
//! in `tests/programs/specialise`.

use std::path::Path;

use expect_test::{Expect, expect};
use itertools::Itertools;

use super::specialise;
use crate::ast::{self, Root};
use crate::diagnostics::{Diagnostic, SourceMap};
use crate::hir;
use crate::mir::{Function, Operation, Program, Rvalue, Stmt, verify};
use crate::value::Interface;

fn try_specialise(text: &str) -> Result<(Program<Function>, Vec<Interface>), Vec<Diagnostic>> {
    let mut sources = SourceMap::default();
    let ast = ast::load(Root::Source { path: Path::new("test.fut"), text }, &mut sources).unwrap();
    let (hir, _) = hir::check(&ast).unwrap();
    specialise(
        &hir,
        &sources,
        &hir.entries.iter().collect_vec(),
        &Default::default(),
        super::SizeTiming::Late,
    )
}

/// The verified MIR of every entry point of a program.
pub(crate) fn specialised(text: &str) -> Program<Function> {
    let (program, _) = try_specialise(text).unwrap();
    verify(&program).unwrap_or_else(|complaint| panic!("{complaint}"));
    program
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&specialised(text).to_string());
}

/// The size of a program with the definitions `f1` to `f24`, each made from the one before.
fn size_of_chain(first: &str, next: impl Fn(usize) -> String, last: &str) -> usize {
    let text = format!("{first}\n{}\n{last}", (1..=24).map(next).join("\n"));
    let program =
        std::thread::Builder::new().stack_size(64 << 20).spawn(move || specialised(&text));
    program.unwrap().join().unwrap().to_string().lines().count()
}

#[test]
fn the_prelude_unfolds_into_sweeps_of_one_width() {
    check(
        "def main [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)",
        expect![[r#"
        noinline fn main@0(xs: []f32, ys: []f32) -> (f32)
          n: i64 = size xs, 0
          %0: i64 = size ys, 0
          %1: bool = eq.i64 %0, n
          check %1 else Shape [%0, n]
          %2: []f32 = sweep n
            each (%3: i64)
              %4: f32 = xs[%3]
              %5: f32 = ys[%3]
              %6: f32 = mul.f32 %4, %5
              yield %6
            collect []
          %7: f32 = sweep n
            each (%8: i64)
              %9: f32 = %2[%8]
              yield %9
            reduce from 0.0f32 with commutative (%10: f32, %11: f32)
              %12: f32 = add.f32 %10, %11
              yield %12
          yield %7

        entry main = @0
    "#]],
    );
}

#[test]
fn ranges_are_not_indexed() {
    check(
        "def main (n: i64) = loop sum = 0 for x in 1..<n do sum + x",
        expect![[r#"
            noinline fn main@0(n: i64) -> (i64)
              %0: bool = le.i64 1, n
              %1: i64 = sub.i64 n, 1
              check %0 else Range { is_signed: true } [1, 2, n]
              %2: bool = le.i64 0, %1
              check %2 else OutOfMemory [-1]
              %3: i64 = loop sum = 0 for %4 < %1
                x: i64 = add.i64 1, %4
                %5: i64 = add.i64 sum, x
                sum = %5
              yield %3

            entry main = @0
        "#]],
    );
}

#[test]
fn a_row_has_the_size_of_its_type() {
    check(
        "def main (n: i64) (m: i64) = tabulate n (\\i -> replicate (m + 1) i)",
        expect![[r#"
            noinline fn main@0(n: i64, m: i64) -> ([][]i64)
              %0: bool = le.i64 0, n
              check %0 else NegativeSize [n]
              %1: i64 = add.i64 m, 1
              %2: bool = le.i64 0, %1
              check %2 else NegativeSize [%1]
              %3: [][]i64 = sweep n
                each (i: i64)
                  %4: []i64 = sweep %1
                    each (%5: i64)
                      yield i
                    collect []
                  yield %4
                collect [%1]
              yield %3

            entry main = @0
        "#]],
    );
}

#[test]
fn an_index_has_one_check_and_unsafe_has_none() {
    check(
        "def main (a: [][]i32) (i: i64) (j: i64) = a[i, j] + #[unsafe] a[j, i]",
        expect![[r#"
        noinline fn main@0(a: [][]i32, i: i64, j: i64) -> (i32)
          %0: i64 = size a, 0
          %1: i64 = size a, 1
          %2: bool = in_bounds.i64 i, %0
          %3: bool = in_bounds.i64 j, %1
          %4: bool = and.bool %2, %3
          check %4 else Index { indices: 2 } [i, j, %0, %1]
          %5: i32 = a[i, j]
          %6: i32 = a[j, i]
          %7: i32 = add.i32 %5, %6
          yield %7

        entry main = @0
    "#]],
    );
}

#[test]
fn slices_are_views_and_updates_copy_nothing() {
    check(
        "def main [n] (a: *[][n]i32) (row: [n]i32) = transpose (a with [0] = reverse row)",
        expect![[r#"
        noinline fn main@0(*a: [][]i32, row: []i32) -> ([][]i32)
          %0: i64 = size a, 0
          n: i64 = size a, 1
          %1: i64 = size row, 0
          %2: bool = eq.i64 %1, n
          check %2 else Shape [%1, n]
          %3: i64 = sub.i64 n, 1
          %4: []i32 = view row[%3; n along 0 by -1]
          %5: bool = in_bounds.i64 0, %0
          check %5 else Index { indices: 1 } [0, %0]
          %6: [][]i32 = update a[0, 0; n along 1 by 1] = %4
          %7: [][]i32 = view %6[0, 0; n along 1 by 1, %0 along 0 by 1]
          yield %7

        entry main = @0
    "#]],
    );
}

#[test]
fn scalar_payloads_share_slots() {
    check(
        "type t = #a f32 i32 | #b f32 f32 | #c ([2]i32)
         def main (c: bool) (x: f32) : t = if c then #a x 1 else #b 2 x",
        expect![[r#"
            noinline fn main@0(c: bool, x: f32) -> (u8, f32, i32, f32, []i32)
              if c
                %0: []i32 = blank [2]i32
                %1: u8, %2: f32, %3: i32, %4: f32, %5: []i32 = 0u8, x, 1i32, 0.0f32, %0
              else
                %6: []i32 = blank [2]i32
                %1, %2, %3, %4, %5 = 1u8, 2.0f32, 0i32, x, %6
              yield %1, %2, %3, %4, %5

            entry main = @0
        "#]],
    );
}

#[test]
fn scalar_constants_fold_and_others_are_globals() {
    check(
        "def n : i64 = 2 * 3
         def lookup = let table = iota n in \\i -> #[unsafe] table[i + n / 2]
         def unused = iota 100
         def main (i: i64) = lookup i",
        expect![[r#"
            noinline fn lookup@0() -> ([]i64)
              table: []i64 = iota 6 from 0 by 1
              yield table

            noinline fn main@1(i: i64) -> (i64)
              %0: []i64 = global lookup#0
              %1: i64 = add.i64 i, 3
              %2: i64 = %0[%1]
              yield %2

            global lookup#0 = @0
            entry main = @1
        "#]],
    );
}

#[test]
fn an_instance_serves_every_size_and_takes_what_closures_capture() {
    check(
        "def go 'a (f: a -> a) (n: i32) (x: a) : a = if n == 0 then x else go f (n - 1) (f x)
         def main (k: f32) = let f = (* k) in go f 2 1 + go f 3 k",
        expect![[r#"
            noinline fn go@0(%0: f32, n: i32, x: f32) -> (f32)
              %1: bool = eq.i32 n, 0i32
              if %1
                %2: f32 = x
              else
                %3: f32 = mul.f32 x, %0
                %4: i32 = sub.i32 n, 1i32
                %5: f32 = call go@0(%0, %4, %3)
                %2 = %5
              yield %2

            noinline fn main@1(k: f32) -> (f32)
              %0: f32 = call go@0(k, 2i32, 1.0f32)
              %1: f32 = call go@0(k, 3i32, k)
              %2: f32 = add.f32 %0, %1
              yield %2

            entry main = @1
        "#]],
    );
}

#[test]
fn return_leaves_nested_loops_by_a_flag() {
    check(
        "def main (n: i32) = do {
           var sum = 0;
           for i < n do for j < i do { sum := sum + j; if sum > 9 then return i; }
           -1
         }",
        expect![[r#"
            noinline fn main@0(n: i32) -> (i32)
              flag returned: bool = false
              sum: i32 = 0i32
              loop for i < n
                loop for j < i
                  %0: i32 = add.i32 sum, j
                  sum = %0
                  %1: bool = gt.i32 sum, 9i32
                  if %1
                    slot result: i32 = i
                    returned = true
                    break
                if returned
                  break
              if returned
              else
                result = -1i32
              yield result

            entry main = @0
        "#]],
    );
}

#[test]
fn return_outside_loops_needs_no_flag() {
    check(
        "def main (x: i32) = do { if x < 0 then return 0; x + 1 }",
        expect![[r#"
        noinline fn main@0(x: i32) -> (i32)
          %0: bool = lt.i32 x, 0i32
          if %0
            slot result: i32 = 0i32
          else
            %1: i32 = add.i32 x, 1i32
            result = %1
          yield result

        entry main = @0
    "#]],
    );
}

#[test]
fn attributes_reach_sweeps_and_calls() {
    check(
        "def inc (x: i32) = x + 1
         def main (xs: []i32) = #[sequential] map (\\x -> #[unknown] #[trace(x)] #[noinline] inc x) xs",
        expect![[r#"
            noinline fn inc@0(x: i32) -> (i32)
              %0: i32 = add.i32 x, 1i32
              yield %0

            noinline fn main@1(xs: []i32) -> ([]i32)
              %0: i64 = size xs, 0
              %1: []i32 = sweep %0 sequential
                each (%2: i64)
                  x: i32 = xs[%2]
                  %3: i32 = call inc@0(x)
                  trace "x" %3
                  yield %3
                collect []
              yield %1

            entry main = @1
        "#]],
    );
}

#[test]
fn a_check_knows_the_calls_around_it_but_not_the_prelude() {
    let text = "def first (xs: []i32) = head xs\ndef main xs = 1 + first xs";
    let program = specialised(text);
    let stmts = program.functions[0].scopes.values().flat_map(|scope| &scope.stmts);
    let sites = stmts.filter_map(|stmt| match stmt {
        Stmt::Assign { value: Rvalue::Operation(Operation::Check(check)), .. } => Some(check.site),
        _ => None,
    });
    let trace = sites.flat_map(|site| program.trace(site)).map(|span| &text[span.range()]);
    assert_eq!(trace.collect_vec(), ["head xs", "first xs"]);
}

#[test]
fn functions_that_call_the_one_before_twice_stay_small() {
    let last = "def main (x: i32) = f24 x";
    let first_order = |k| format!("def f{k} x = f{0} (f{0} x)", k - 1);
    assert!(size_of_chain("def f0 (x: i32) = x * x", first_order, last) < 500);

    let composed = |k| format!("def f{k} = f{0} >-> f{0}", k - 1);
    assert!(size_of_chain("def f0 (x: i32) = x * x", composed, last) < 5000);

    let higher_order = |k| format!("def f{k} g (x: i32) : i32 = f{0} g (f{0} g x)", k - 1);
    let (first, last) = ("def f0 g (x: i32) : i32 = g x", "def main (x: i32) = f24 (* x) x");
    assert!(size_of_chain(first, higher_order, last) < 5000);

    let local = |k| format!("let f{k} x = f{0} (f{0} x)", k - 1);
    assert!(size_of_chain("def main (y: i32) = let f0 x = x * y", local, "in f24 y") < 5000);
}

#[test]
fn a_type_that_doubles_behind_abstractions_is_refused() {
    let mut text = "module type T = { type t val x : t }
        module Twice (M: T) : T = { type t = (M.t, M.t) def x = (M.x, M.x) }
        module M0 : T = { type t = i32 def x = 0i32 }\n"
        .to_owned();
    text.extend((1..=60).map(|k| format!("module M{k} = Twice M{}\n", k - 1)));
    let refusal = try_specialise(&(text + "def main = M60.x")).unwrap_err();
    assert_eq!(refusal[0].code, "type/cannot-specialise");
}

#[test]
fn an_interface_describes_leaves_and_sizes() {
    let text = "def main [n] (xs: *[n](i32, [2]f32)) (s: #a i32 | #b i32) = (xs with [0] = copy xs[1], s, ())";
    let (_, interfaces) = try_specialise(text).unwrap();
    let Interface { params, result, .. } = &interfaces[0];
    assert_eq!(params.iter().map(|param| param.consumed).collect_vec(), [true, false]);
    let layouts = params.iter().map(|param| &param.layout).chain([result]);
    let lines = layouts.map(|it| {
        let ranks = it.leaves.iter().map(|leaf| format!("{}/{}", leaf.elem, leaf.shape.len()));
        format!("{}\n  {:?}\n  {}\n", it.text, it.form, ranks.format(" "))
    });
    expect![[r#"
        [n](i32, [2]f32)
          Array(Tuple([Scalar(0), Array(Scalar(1))]))
          i32/1 f32/2
        #a i32 | #b i32
          Sum { tag: 0, constructors: [("a", [Scalar(1)]), ("b", [Scalar(1)])] }
          u8/0 i32/0
        ([n](i32, [2]f32), #a i32 | #b i32, ())
          Tuple([Array(Tuple([Scalar(0), Array(Scalar(1))])), Sum { tag: 2, constructors: [("a", [Scalar(3)]), ("b", [Scalar(3)])] }, Unit(4)])
          i32/1 f32/2 u8/0 i32/0 bool/0
    "#]].assert_eq(&lines.collect::<String>());
    let [first, second] = [0, 1].map(|leaf| &params[0].layout.leaves[leaf].shape);
    assert_eq!(second, &[first[0].clone(), crate::value::Extent::Fixed(2)]);
}
