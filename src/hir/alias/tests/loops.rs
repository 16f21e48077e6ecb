//! Loops and `do` blocks.

use super::{accepts, rejects};

#[test]
fn consumption_spreads_to_a_leaf_that_takes_its_place() {
    rejects(
        "not-consumable",
        "def f (a: *[2]i32) (b: [2]i32) = loop (x, y) = (a, b) for _i < 3 do (y, x with [0] = 1)",
    );
}

#[test]
fn a_consumed_leaf_must_be_owned_in_the_next_round() {
    rejects(
        "not-consumable",
        "def f (a: *[2]i32) (b: *[2]i32) = loop a for i < 3 do if i == 1 then b else a with [0] = 1",
    );
}

#[test]
fn a_star_consumes_only_a_leaf_that_goes_round() {
    accepts("def f (a: [2]i32) = loop (a: *[2]i32) for _i < 3 do map (+ 1) a");
    rejects("not-consumable", "def f (a: [2]i32) = loop (a: *[2]i32) for _i < 3 do a");
    rejects("not-consumable", "def f (a: *[2]i32) = loop (a: [2]i32) for _i < 3 do a with [0] = 1");
}

#[test]
fn a_loop_may_not_consume_what_it_iterates_over() {
    rejects("use-after-consume", "def f (a: *[]i32) = loop b = a for x in a do b with [0] = x");
    rejects(
        "not-consumable",
        "def f (m: *[][]i32) = loop s = 0 for r in m do s + (r with [0] = 1)[0]",
    );
}

#[test]
fn a_condition_may_not_consume_the_state() {
    rejects(
        "not-consumable",
        "def f (a: *[]i32) = loop a while (a with [0] = 1)[1] > 0 do map (+ 1) a",
    );
}

#[test]
fn outer_storage_may_be_consumed_on_the_way_out() {
    let block = |jump| {
        format!(
            "def f (a: *[2]i32) = do {{
               var s = 0;
               for i < 2 do if a[i] > 0 then {{ s := (a with [i] = 0)[0]; {jump}; }}
               s
             }}"
        )
    };
    accepts(&block("break"));
    accepts(&block("return s"));
    rejects("not-consumable", &block("continue"));
}

#[test]
fn a_way_out_knows_what_the_variables_alias_in_later_rounds() {
    let block = |next, exit| {
        format!(
            "def f (a: *[2]i32) : i32 = do {{
               var b = [1, 2];
               for i < 2 do {{
                 if i == 1 then {{ let c = a with [0] = 0; {exit}; }}
                 b := {next};
               }}
               b[0]
             }}"
        )
    };
    for exit in ["return b[0] + c[0]", "break"] {
        accepts(&block("copy a", exit));
        rejects("use-after-consume", &block("reverse a", exit));
    }
}

#[test]
fn a_variable_may_start_a_round_dead_if_it_is_assigned_first() {
    let block = |first| {
        format!(
            "def f (a: [2]i32) = do {{
               var s = 0;
               var t = copy a;
               for _i < 2 do {{ {first} s := s + (t with [0] = 1)[1]; if s > 9 then t := copy a; }}
               s
             }}"
        )
    };
    accepts(&block("t := copy a;"));
    rejects("use-after-consume", &block(""));
}

#[test]
fn a_return_from_a_loop_consumes_what_the_loop_does() {
    rejects(
        "use-after-consume",
        "def f c (a: *[2]i32) =
           let b = do {
             if c then { var x = a; for i < 2 do { x[i] := 1; if i == 0 then return x; } return x; }
             [1, 2]
           }
           in (b, a)",
    );
}

#[test]
fn a_returned_variable_aliases_its_values_from_earlier_rounds() {
    rejects(
        "not-consumable",
        "def f (a: [2]i32) =
           let b = do { var x = [1, 2]; for i < 2 do { if i == 1 then return x; x := a; } [3, 4] }
           in b with [0] = 1",
    );
}

#[test]
fn a_variable_updated_in_one_arm_stays_consumable() {
    accepts("def f c (a: *[2]i32) : *[2]i32 = do { var x = a; if c then x[0] := 1; x[1] := 2; x }");
}

#[test]
fn an_inner_loop_may_not_consume_a_variable_that_starts_a_round_dead() {
    rejects(
        "use-after-consume",
        "def f (a: *[2]i32) = do {
           var s = 0;
           var x = a;
           for _i < 2 do { for j < 2 do x[j] := s; s := (x with [0] = 1)[1]; }
           s
         }",
    );
}

#[test]
fn a_variable_that_ends_its_rounds_dead_still_starts_apart_from_the_others() {
    rejects(
        "overlap",
        "def f (a: *[2]i32) = do {
           var x = a;
           var y = a;
           for i < 2 do { x := y; y[i] := 1; }
           y
         }",
    );
}
