//! `othala diff`, `othala plan`, and the choice of a path to JoinIR.

use std::fs;

use crate::support::{Project, files};

const COUNT: &str = "-- ==
-- input { 3i64 } output { 3i64 }
-- input { -1i64 } error: negative
-- input { 100000i64 }
-- random input { 4i64 }
-- input @ missing
def main (n: i64) = i64.sum (iota n)";

/// A syntax tree in `tests/loop_patterns`, its input and its output.
const FIXTURES: [(&str, &str, &str); 4] = [
    ("p2_break", "[4, 2, -1, 7]", "6i32\n"),
    ("p3_if_else", "[5, -2, 8, -7]", "13i32\n9i32\n"),
    ("p4_continue", "[5, -2, 8, -7]", "13i32\n"),
    ("relay", "4", "10i32\n"),
];

fn fixture(name: &str) -> Project {
    let trees = files("tests/loop_patterns", "json");
    let tree = trees.iter().find(|path| path.file_stem().is_some_and(|stem| stem == name));
    Project::new("").file("main.json", fs::read(tree.unwrap()).unwrap())
}

#[test]
fn each_pattern_gives_its_answer_at_every_stage() {
    for (name, input, output) in FIXTURES {
        let project = fixture(name);
        assert_eq!(project.othala("run main.json --lowering legacy", input).success(), output);
        assert_eq!(project.othala("diff main.json", input).success(), "all stages agree\n");
    }
}

#[test]
fn diff_counts_the_cases_of_test_blocks() {
    let rejected = "-- ==\n-- error: type\ndef main = 1 + true";
    let project = Project::new(COUNT).file("more/rejected.fut", rejected);
    assert_eq!(
        project.othala("diff --tests --steps 1000 .", "").success(),
        "3 agree, 0 disagree\n\
         passed over: 1 too large for the VM, 1 without input values, 0 that do not compile\n"
    );
    let broken = project.file("more/broken.fut", "-- ==\n-- input { 1 }\ndef main = x");
    assert_eq!(broken.othala("diff --tests more", "").status, Some(1));
}

#[test]
fn diff_refuses_bad_usage() {
    let project = Project::new(COUNT);
    project.othala("diff main.fut main.fut", "1").failure(2, "input/bad-option");
    project.othala("diff main.fut -e other", "1").failure(2, "input/unknown-entry");
    project.othala("diff --tests missing", "").failure(2, "input/unreadable-file");
    assert_eq!(project.othala("diff main.fut", "true").status, Some(2));
}

#[cfg(feature = "ownership")]
#[test]
fn each_pattern_has_its_plan() {
    let plans = FIXTURES.map(|(name, ..)| fixture(name).othala("plan main.json", ""));
    let plans = plans.each_ref().map(|plan| plan.success());
    expect_test::expect![[r#"
        loop at main.json:3:3 in main: P2
          carrier sum: LoopState, FromHost
          relay sum: loop 3:3 -> function main
          captures: xs

        loop at main.json:4:3 in main: P1 P3
          carrier gains: LoopState, FromHost
          carrier losses: LoopState, FromHost
          relay gains: loop 4:3 -> function main
          relay losses: loop 4:3 -> function main
          captures: xs

        loop at main.json:3:3 in main: P4
          carrier sum: LoopState, FromHost
          relay sum: loop 3:3 -> function main
          captures: xs

        loop at main.json:3:3 in main: P1
          carrier total: LoopState, FromHost
          relay total: loop 3:3 -> function main

        loop at main.json:4:5 in main: P1
          carrier total: LoopState, FromHost
          relay total: loop 4:5 -> loop 3:3 -> function main

        loop at main.json:6:5 in main: P1
          carrier total: LoopState, FromHost
          carrier going: ConditionOnly, FromHost
          relay total: loop 6:5 -> loop 3:3 -> function main
          relay going: loop 6:5 -> loop 3:3
    "#]]
    .assert_eq(&plans.join("\n"));
}

#[cfg(feature = "ownership")]
#[test]
fn a_plan_can_be_json() {
    let outcome = fixture("relay").othala("plan main.json --format json", "");
    let plan: serde_json::Value = serde_json::from_str(outcome.success()).unwrap();
    expect_test::expect![[r#"{"captures":[],"carriers":[{"init":"FromHost","name":"total","role":"LoopState"}],"column":5,"condition_captures":[],"file":"main.json","function":"main","line":4,"patterns":["P1"],"relays":[{"name":"total","owner":"function main","path":["loop 4:5","loop 3:3"]}]}"#]].assert_eq(&plan["loops"][1].to_string());
}

#[cfg(not(feature = "ownership"))]
#[test]
fn asking_for_ownership_without_the_feature_says_so() {
    for command in ["plan main.fut", "run main.fut --lowering ownership"] {
        let outcome = Project::new(COUNT).othala(command, "1");
        assert!(outcome.failure(2, "input/bad-option").contains("Cargo feature `ownership`"));
    }
}

#[test]
fn a_payload_that_is_not_chosen_is_not_compared() {
    let source = "def main (n: i64) : [](#some ([n]i64) | #none) =
                    let used = opaque (tabulate_2d 9 n (+))
                    in tabulate (1 + used[8, 0]) (\\i -> if i == n then #some (iota n) else #none)";
    assert_eq!(Project::new(source).othala("diff main.fut", "5").success(), "all stages agree\n");
}
