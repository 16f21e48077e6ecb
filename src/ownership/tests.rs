//! What the analyzer finds, and that each broken invariant of a plan is refused.

use expect_test::{Expect, expect};

use super::OwnershipAnalyzer;
use super::plan::{OwnershipPlan, ScopeKind};
use super::plan_to_lowering::plans_to_inputs;
use crate::driver::{self, Options, mir_of};

const RELAY: &str = "def main (n: i32) = do {
  var total = 0;
  for i < n do
    for j < i do
      if j > 2 then total := total + n;
  total
}";

fn check(text: &str, expected: Expect) {
    let root = crate::Root::Source { path: "test.fut".as_ref(), text };
    expected.assert_eq(&driver::plan(root, &Options::default()).unwrap().to_string());
}

#[test]
fn a_write_is_relayed_through_loops_that_never_mention_it() {
    check(
        RELAY,
        expect![[r#"
        loop at test.fut:3:3 in main: P1
          carrier total: LoopState, FromHost
          relay total: loop 3:3 -> function main
          captures: n

        loop at test.fut:4:5 in main: P1 P3
          carrier total: LoopState, FromHost
          relay total: loop 4:5 -> loop 3:3 -> function main
          captures: n
    "#]],
    );
}

#[test]
fn a_loop_carries_its_parameters_and_pins_its_counter() {
    check(
        "def main (n: i32) (k: i32) =
           (loop (x, fuel) = (1, 0) while fuel < n do (loop x for i < k do x + i, fuel + 1)).0",
        expect![[r#"
            loop at test.fut:2:13 in main: P1
              carrier x: LoopState, FromHost
              carrier fuel: ConditionOnly, FromHost
              captures: n, k
              condition captures: n, k

            loop at test.fut:2:56 in main: P1
              carrier x: LoopState, FromHost
        "#]],
    );
}

#[test]
fn a_later_round_of_an_enclosing_loop_counts_as_a_read() {
    check(
        "def main (n: i32) = do {
           var kept = 0;
           var rounds = 0;
           for _ < n do {
             var fresh = 0;
             while kept < n && fresh < 2 do { kept := kept + 1; fresh := fresh + 1; rounds := rounds + 1; }
           }
           rounds
         }",
        expect![[r#"
            loop at test.fut:4:12 in main: P1
              carrier kept: ConditionOnly, FromHost
              carrier rounds: LoopState, FromHost
              relay kept: loop 4:12 -> function main
              relay rounds: loop 4:12 -> function main
              captures: n
              condition captures: n

            loop at test.fut:6:14 in main: P1
              carrier kept: LoopState, FromHost
              carrier rounds: LoopState, FromHost
              carrier fresh: ConditionOnly, FromHost
              relay kept: loop 6:14 -> loop 4:12 -> function main
              relay rounds: loop 6:14 -> loop 4:12 -> function main
              relay fresh: loop 6:14 -> loop 4:12
              captures: n
              condition captures: n
        "#]],
    );
}

#[test]
fn return_travels_in_a_flag_and_a_slot() {
    check(
        "def main (n: i32) = do {
           for i < n do
             for j < n do {
               if j < i then continue;
               if i * j > n then return j;
             }
           0
         }",
        expect![[r#"
            loop at test.fut:2:12 in main: P2
              carrier returned: LoopState, BoolConst
              carrier result: LoopState, LoopLocalZero
              relay returned: loop 2:12 -> function main
              relay result: loop 2:12 -> function main
              captures: n
              condition captures: n

            loop at test.fut:3:14 in main: P2 P4
              carrier returned: LoopState, BoolConst
              carrier result: LoopState, LoopLocalZero
              relay returned: loop 3:14 -> loop 2:12 -> function main
              relay result: loop 3:14 -> loop 2:12 -> function main
              captures: n, i
              condition captures: n, i
        "#]],
    );
}

/// Damages the plan of the inner loop of [`RELAY`], and gives the message of the panic.
fn refusal(damage: fn(&mut OwnershipPlan)) -> String {
    let mir = mir_of(RELAY);
    let function = &mir[mir.entries[0].function];
    let mut plans = OwnershipAnalyzer::analyze(function);
    let loops = plans.values_mut().filter(|plan| matches!(plan.kind, ScopeKind::Loop { .. }));
    damage(loops.max_by_key(|plan| plan.depth).unwrap());
    let convert = std::panic::AssertUnwindSafe(|| plans_to_inputs(function, &plans));
    *std::panic::catch_unwind(convert).unwrap_err().downcast().unwrap()
}

#[test]
fn a_malformed_plan_stops_the_compiler_and_names_the_local() {
    let capture_a_relay = |plan: &mut OwnershipPlan| {
        plan.captures.push(plan.relay_writes[0].local);
        plan.captures.sort_unstable();
    };
    expect!["malformed ownership plan in `main`: `total` is more than one of owned, relayed and captured"].assert_eq(&refusal(capture_a_relay));
    expect![
        "malformed ownership plan in `main`: `j` is more than one of owned, relayed and captured"
    ]
    .assert_eq(&refusal(|plan| plan.captures.push(plan.owned_vars[0].local)));
    expect!["malformed ownership plan in `main`: `j` is a condition capture, but not a capture"]
        .assert_eq(&refusal(|plan| plan.condition_captures.push(plan.owned_vars[0].local)));
    expect!["malformed ownership plan in `main`: `total` is relayed along a path that does not start at the scope"].assert_eq(&refusal(|plan| plan.relay_writes[0].path.start = plan.parent.unwrap()));
    expect!["malformed ownership plan in `main`: `total` is relayed along a path that does not lead up to a proper ancestor"].assert_eq(&refusal(|plan| plan.relay_writes[0].owner = plan.scope));
    let stop_short = |plan: &mut OwnershipPlan| {
        let relay = &mut plan.relay_writes[0];
        (relay.owner, relay.path.len) = (plan.parent.unwrap(), 1);
    };
    expect![
        "malformed ownership plan in `main`: `total` is relayed to a scope that does not own it"
    ]
    .assert_eq(&refusal(stop_short));
}
