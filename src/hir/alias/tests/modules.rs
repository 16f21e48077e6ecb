//! Abstract types, pins and functors.

use super::{accepts, rejects};

const OPS: &str = "module type ops = { type t  val zero : t  val plus : t -> t -> t }
    module ints = { type t = i32  def zero = 0i32  def plus (a: t) (b: t) = a + b }
    module rows = { type t = [2]i32  def zero = [0, 0i32]  def plus (_: t) (b: t) = b }";

const TWINS: &str = "module m : {
      type t  val twins : i32 -> t  val apart : i32 -> t  val eat : *t -> i32
    } = {
      type t = ([2]i32, [2]i32)
      def twins (k: i32) : t = let a = [k, k] in (a, a)
      def apart (k: i32) : t = ([k, k], [k, k])
      def eat ((a, b): *t) = (a with [0] = 1)[0] + b[0]
    }";

#[test]
fn self_survives_branches_loops_and_polymorphism() {
    for wrap in [
        "id (X)",
        "if c then X else m.apart 1",
        "loop x = m.apart 1 for _i < 2 do if c then x else X",
        "let x = X in if c then (let _ = m.eat (copy x) in m.apart 1) else x",
        "1 |> (\\_ -> X)",
    ] {
        let program =
            |make| format!("{TWINS} def f (c: bool) = m.eat ({})", wrap.replace('X', make));
        accepts(&program("m.apart 0"));
        rejects("not-consumable", &program("m.twins 0"));
    }
}

#[test]
fn an_array_drops_self() {
    accepts(&format!("{TWINS} def f = m.eat [m.twins 0][0]"));
}

#[test]
fn a_clean_result_meets_a_fresh_specification() {
    let program = "module m : { val f : i64 -> *[]i64 } = { def f (n: i64) : []i64 = iota n }";
    accepts(program);
    rejects("mode-mismatch", &format!("{program} -- strict"));
}

#[test]
fn a_specification_may_not_hide_consumption() {
    rejects("mode-mismatch", "module m : { val f : [1]i32 -> i32 } = { def f (a: *[]i32) = a[0] }");
    accepts("module m : { val f : *[1]i32 -> i32 } = { def f (a: []i32) = a[0] }");
}

#[test]
fn a_pinned_result_does_not_meet_a_fresh_specification() {
    rejects(
        "mode-mismatch",
        "module m : { val f : i64 -> *[3]i64 } = { def f : i64 -> [3]i64 = const (iota 3) }",
    );
}

#[test]
fn a_requirement_passes_through_nested_functors() {
    let program = |argument| {
        format!(
            "{OPS}
             module inner (X: ops) = {{
               def second 'a (_: X.t) (a: []a) (_: []a) = a
               def f (a: *[]X.t) = second X.zero a (copy a) with [0] = X.zero
             }}
             module outer (Y: ops) = {{ module n = inner Y }}
             module m = outer {argument}"
        )
    };
    accepts(&program("ints"));
    rejects("pinned-argument", &program("rows"));
}

#[test]
fn a_pin_passes_through_a_curried_functor() {
    let program = |first| {
        format!(
            "{OPS}
             module pair (X: ops) (Y: ops) = {{
               def keep (_: X.t) (a: []i32) = a
               def f (a: []i32) : []i32 = keep X.zero a
             }}
             module m = pair {first} rows
             def g = m.f [1] with [0] = 2"
        )
    };
    accepts(&program("ints"));
    rejects("not-consumable", &program("rows"));
}

#[test]
fn a_functor_parameter_is_assumed_pinned_where_it_cannot_be_seen() {
    rejects(
        "not-consumable",
        "module type source = { val get : i64 -> [3]i64 }
         module through (F: (X: source) -> source) (X: source) = F X
         module same (X: source) = X
         module m = through same { def get : i64 -> [3]i64 = const (iota 3) }
         def f = m.get 0 with [0] = 1",
    );
}

#[test]
fn a_function_behind_an_abstract_constant_keeps_its_pin() {
    rejects(
        "not-consumable",
        "module lifted (X: { type^ t  val c : t }) = { def c = X.c }
         module m = lifted { type^ t = i64 -> [3]i64  def c : t = const (iota 3) }
         def f = m.c 0 with [0] = 1",
    );
}

#[test]
fn strict_refuses_to_return_an_abstract_constant() {
    let program =
        format!("{OPS} module f (M: ops) = {{ def add_zero (x: M.t) : M.t = M.plus x M.zero }}");
    accepts(&program);
    rejects("returns-constant", &format!("{program} -- strict"));
}

#[test]
fn a_functor_with_requirements_can_be_passed_on() {
    let program = |argument, through| {
        format!(
            "module type source = {{ val get : i64 -> [3]i64 }}
             module type maker = (X: source) -> {{ val make : i64 -> *[3]i64 }}
             module once (F: maker) (X: source) = F X
             module twice (F: (X: source) -> {{ val make : i64 -> *[3]i64 }}) (X: source) = once F X
             module cleared (X: source) = {{ def make i = X.get i with [0] = 0 }}
             module m = {through} cleared {{ def get : i64 -> [3]i64 = {argument} }}"
        )
    };
    for through in ["once", "twice"] {
        accepts(&program("\\i -> [i, i, i]", through));
        rejects("pinned-argument", &program("const (iota 3)", through));
    }
}

#[test]
fn a_requirement_binds_only_the_functor_that_has_it() {
    accepts(
        "module type source = { val get : i64 -> [3]i64 }
         module type reader = (X: source) -> { val read : i64 -> i64 }
         module writes : reader = \\(X: source) -> { def read i = (X.get i with [0] = 0)[1] }
         module reads : reader = \\(X: source) -> { def read i = (X.get i)[1] }
         module m = reads { def get : i64 -> [3]i64 = const (iota 3) }",
    );
}

/// `from_prim` modules whose type is a number, a hidden pair of numbers, and an array.
fn numbers() -> String {
    let module = |header: &str, ty: &str, zero: &str| {
        let sources = "i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 bool".split(' ');
        let members: String = sources.map(|ty| format!(" def {ty} _ : t = {zero}")).collect();
        format!("module {header} : from_prim = {{ type t = {ty} {members} }}\n")
    };
    module("pair (T: from_prim)", "(T.t, T.t)", "(T.i8 0, T.i8 0)")
        + &module("digits", "[2]i8", "[0, 0]")
}

#[test]
fn a_number_is_fresh_where_it_holds_no_array() {
    for body in [
        "def same (x: T.t) : *T.t = x",
        "def twins (x: T.t) : *(T.t, T.t) = (x, x)",
        "def shift (xs: *[]T.t) = xs with [0] = xs[1]",
        "module m : { val same : T.t -> *T.t } = { def same x = x }",
    ] {
        let program = |argument| {
            format!(
                "{} module inner (T: from_prim) = {{ {body} }}
                 module outer (T: from_prim) = inner (pair T)
                 module m = {argument}",
                numbers()
            )
        };
        accepts(&program("inner f32"));
        accepts(&program("outer (pair i8)"));
        rejects("unfit-argument", &program("inner digits"));
        rejects("unfit-argument", &program("outer digits"));
    }
}

#[test]
fn only_a_specification_presumes_that_another_type_is_scalar() {
    let functor = "module f (M: ops) : { val same : M.t -> *M.t } = { def same x = x }";
    accepts(&format!("{OPS} {functor} module m = f ints"));
    rejects("unfit-argument", &format!("{OPS} {functor} module m = f rows"));
    rejects("mode-mismatch", &format!("{OPS} {functor} -- strict"));
    rejects("not-fresh", &format!("{OPS} module f (M: ops) = {{ def same (x: M.t) : *M.t = x }}"));
}

#[test]
fn another_name_for_a_clean_function_is_clean() {
    let program = |function| {
        format!(
            "module m : {{ val fold [n] 'a : (a -> a -> a) -> a -> [n]a -> *a }} =
               {{ def fold = {function} }}"
        )
    };
    accepts(&program("reduce"));
    rejects("mode-mismatch", &program("foldl"));
}

const MAKERS: &str = "module type maker = { type t  val make : i32 -> t  val eat : *t -> i32 }
    module apart : maker = { type t = m.t  def make = m.apart  def eat = m.eat }
    module twins : maker = { type t = m.t  def make = m.twins  def eat = m.eat }
    module both (A: maker) (B: maker) : maker = {
      type t = (A.t, B.t)
      def make k = (A.make k, B.make k)
      def eat ((a, b): *t) = A.eat a + B.eat b
    }";

#[test]
fn a_functor_may_consume_what_a_clean_argument_gives() {
    for made in [
        "X.make 0",
        "let x = X.make 0 in if c then (let _ = X.eat (copy x) in X.make 1) else x",
        "let make k = X.make k in make 0",
        "loop x = X.make 0 for i < 2 do if c then x else X.make i",
    ] {
        let program = |argument| {
            format!(
                "{TWINS} {MAKERS}
                 module inner (X: maker) = {{ def f (c: bool) = X.eat ({made}) }}
                 module outer (Y: maker) = inner (both apart Y)
                 module n = outer {argument}"
            )
        };
        accepts(&program("apart"));
        rejects("unfit-argument", &program("twins"));
    }
}

#[test]
fn a_result_is_clean_in_the_applications_whose_arguments_are() {
    let program = |arguments| {
        format!("{TWINS} {MAKERS} module n = both {arguments} def f = n.eat (n.make 0)")
    };
    accepts(&program("apart (both apart apart)"));
    rejects("not-consumable", &program("apart (both twins apart)"));
    rejects(
        "not-consumable",
        &program("apart apart")
            .replace("(A.t, B.t)", "(A.t, A.t)")
            .replace("B.eat", "A.eat")
            .replace("(A.make k, B.make k)", "let a = A.make k in (a, a)"),
    );
}

#[test]
fn a_type_that_hides_one_array_cannot_overlap_itself() {
    let program = |module| {
        format!(
            "module type box = {{ type t  val same : t -> t }}
             module of (X: {{ type t }}) : box = {{ type t = (X.t, i32)  def same (x: t) = x }}
             module both (X: {{ type t }}) : box = {{ type t = (X.t, X.t)  def same (x: t) = x }}
             module row = {{ type t = [2]i32 }}
             module m = {module}
             def f (x: *m.t) : *m.t = m.same x"
        )
    };
    accepts(&program("of (of row)"));
    accepts(&program("both (both i32)"));
    rejects("not-fresh", &program("of (both row)"));
    rejects("not-fresh", &program("both (of row)"));
    rejects("not-fresh", &(program("of row") + " -- strict"));
}
