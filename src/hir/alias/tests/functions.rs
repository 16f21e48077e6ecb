//! Calls, closures, recursion and polymorphism.

use super::{accepts, rejects};

#[test]
fn a_nonfresh_call_may_return_one_allocation_twice() {
    rejects(
        "use-after-consume",
        "def twins (n: i64) = let a = iota n in (a, a)
         def f = let (a, b) = twins 2 in (a with [0] = 1, b)",
    );
}

#[test]
fn freshness_is_inferred_for_each_leaf() {
    let start = "def g (a: []i32) = (map (+ 1) a, a) def f (a: []i32) =";
    accepts(&format!("{start} (g a).0 with [0] = 1"));
    rejects("not-consumable", &format!("{start} (g a).1 with [0] = 1"));
}

#[test]
fn a_closure_holds_only_the_fields_that_it_mentions() {
    let start = "def f (r: *([2]i32, [2]i32)) = let g (i: i64) = r.1[i]";
    accepts(&format!("{start} let a = r.0 with [0] = 1 in (a, g 0)"));
    rejects("use-after-consume", &format!("{start} let a = r.1 with [0] = 1 in (a, g 0)"));
}

#[test]
fn the_clean_result_of_an_update_does_not_alias_the_closure() {
    let program = |body| {
        format!(
            "def f [n] (ws: [n]i64) =
               let step (i: i64) (xs: *[n]i64) : [n]i64 = {body}
               in loop xs = iota n for i < n do step i xs"
        )
    };
    accepts(&program("xs with [i] = ws[i]"));
    rejects("not-consumable", &program("if i == 0 then ws else xs with [i] = 0"));
}

#[test]
fn a_function_without_captures_aliases_nothing() {
    accepts(
        "def f (m: [][]i32) =
           let back (a: []i32) = reverse a
           in map (\\row -> back (copy row) with [0] = 1) m",
    );
}

#[test]
fn a_function_in_a_consumed_tuple_is_only_observed() {
    let start = "def g (h: i64 -> []i32, a: *[]i32) =";
    accepts(&format!("{start} a with [0] = (h 0)[0] def f (b: []i32) = g (\\_ -> b, copy b)"));
    rejects("not-consumable", &format!("{start} h 0 with [0] = a[0]"));
}

#[test]
fn a_lambda_may_not_return_a_constant() {
    rejects("returns-constant", "def t = [[1i32]] def f (is: []i64) = map (\\i -> t[i]) is");
}

#[test]
fn a_constant_with_a_size_parameter_is_a_function() {
    accepts("def ones [n] : *[n]i32 = replicate n 1 def f = (ones : [2]i32) with [0] = 2");
}

#[test]
fn a_function_constant_is_pinned_only_where_it_gives_its_storage() {
    let start = "def g = let t = iota 3 in \\(i: i64) -> (t, map (+ i) t)";
    accepts(&format!("{start} def f = (g 0).1 with [0] = 1"));
    rejects("not-consumable", &format!("{start} def f = (g 0).0 with [0] = 1"));
    rejects("returns-constant", &format!("{start} -- strict"));
}

#[test]
fn pins_follow_a_function_that_is_passed() {
    rejects(
        "not-consumable",
        "def g : i64 -> [3]i64 = const (iota 3)
         def call (h: i64 -> [3]i64) = h 0
         def f = call g with [0] = 1",
    );
}

#[test]
fn a_consuming_call_may_be_finished_by_a_let() {
    let start = "def set (a: *[]i64) (i: i64) = a with [i] = 1";
    accepts(&format!("{start} def f = let g = set (iota 2) in g 0"));
    rejects("partial-application", &format!("{start} def f = let g = set (iota 2) in g (g 0)[0]"));
    rejects("partial-application", &format!("{start} def f (a: *[]i64) = let g = set a in g 0"));
}

#[test]
fn a_pipe_into_a_consuming_call_is_checked_as_that_call() {
    accepts("def f (a: *[2]i32) = scatter a [0, 1] <| map (+ 1) [1, 2]");
    rejects("overlap", "def f (a: *[2]i32) = reverse a |> scatter a [0, 1]");
}

#[test]
fn a_declared_function_type_is_matched_in_both_directions() {
    let start = "def fresh (g: i64 -> *[2]i64) = g 1 with [0] = 1";
    accepts(&format!("{start} def f = fresh (replicate 2 >-> reverse >-> copy)"));
    rejects("mode-mismatch", &format!("{start} def f (a: [2]i64) = fresh (\\_ -> a)"));
    rejects("mode-mismatch", &format!("{start} def f (a: [2]i64) = id fresh (\\_ -> a)"));
    rejects("mode-mismatch", "def f = let g: [1]i32 -> [1]i32 = \\(a: *[1]i32) -> a in g [1]");
}

#[test]
fn recursion_finds_freshness_that_holds_by_induction() {
    let start = "def f (a: []i32) = g 3 a with [0] = 1";
    let recursive = |base| {
        format!(
            "def g (k: i32) (a: []i32) : []i32 = if k == 0 then {base} else g (k - 1) a {start}"
        )
    };
    rejects("not-consumable", &recursive("a"));
    accepts(&recursive("copy a").replace(": []i32 =", ": *[]i32 ="));
}

#[test]
fn recursion_finds_pins_that_arrive_late() {
    rejects(
        "not-consumable",
        "def t : i64 -> [3]i64 = const (iota 3)
         def g (k: i32) : ([3]i64, [3]i64) =
           if k == 0 then (iota 3, t 0) else let (a, b) = g (k - 1) in (b, copy a)
         def f = (g 1).0 with [0] = 1",
    );
}

#[test]
fn flow_reaches_a_fixed_point_through_a_function_argument() {
    let start = "def f (a: *[2]i32) (b: [2]i32) = (iterate 1";
    accepts(&format!("{start} (\\(x, y) -> (map (+ 1) x, copy y)) (a, b)).0 with [0] = 1"));
    rejects("not-consumable", &format!("{start} (\\(x, y) -> (y, x)) (a, b)).0 with [0] = 1"));
}

#[test]
fn a_partial_application_may_have_kept_a_value() {
    rejects(
        "use-after-consume",
        "def memo 'a 'b (g: a -> b) (x: a) = let y = g x in \\(_: i32) -> y
         def f = let h = memo (replicate 2) 0i32 let a = h 0 let b = h 1 in (a with [0] = 1, b)",
    );
}

#[test]
fn a_function_keeps_its_modes_through_a_type_variable() {
    accepts("def f (a: []i32) = id (map (+ 1)) a with [0] = 1");
    rejects(
        "not-consumable",
        "def second '^a (_: a) (y: a) = y
         def f (a: [2]i32) = second (\\(x: [2]i32) -> copy x) (\\x -> x) a with [0] = 1",
    );
}

#[test]
fn flow_does_not_trust_an_abstract_type_that_may_be_a_function() {
    rejects(
        "not-consumable",
        "module m : { type^ t 'a 'b  val same 'a : () -> *t a a  val run 'a 'b : t a b -> a -> b } = {
           type^ t 'a 'b = a -> b
           def same 'a () = \\(x: a) -> x
           def run 'a 'b (g: t a b) (x: a) = g x
         }
         def f (a: []i32) = m.run (m.same ()) a with [0] = 1",
    );
}

#[test]
fn fresh_results_by_default_reach_function_parameters() {
    let start = "#![results(fresh)]\ndef call (g: i64 -> []i64) : []i64 = g 2 with [0] = 1";
    accepts(&format!("{start} def table : []i64 = call iota"));
    rejects("mode-mismatch", &format!("{start} def f (a: []i64) = call (\\_ -> a)"));
}
