//! The flags and exit statuses of `othala check` and `othala run`.

use std::fs;

use expect_test::expect;
use serde_json::{Value, json};

use othala::Target;

use crate::support::Project;

fn squares() -> Project {
    Project::new(
        "def main (n: i64) = map (\\i -> i * i) (iota n)
         entry halves (x: i32) = (x / 2, x % 2 == 0)",
    )
}

#[test]
fn check_is_silent_on_a_good_program() {
    let outcome = squares().check();
    assert_eq!((outcome.success(), &*outcome.stderr), ("", ""));
}

#[test]
fn a_rejected_program_exits_with_one() {
    let project = Project::new("def main (x: i32) =\n  if x > 0 then x");
    expect![[r#"
        error[syntax/unexpected-token]: expected `else`, found the end of the file
         --> main.fut:2:18
          |
        2 |   if x > 0 then x
          |   --             ^ expected `else`
          |   |
          |   for this `if`"#]]
    .assert_eq(project.check().failure(1, "syntax/unexpected-token"));
    project.run("", "1").failure(1, "syntax/unexpected-token");
}

#[test]
fn diagnostics_come_as_json() {
    let outcome = Project::new("def é = )").othala("check main.fut --format json", "");
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    assert_eq!((outcome.status, &*outcome.stderr), (Some(1), ""));
    assert_eq!(report[0]["code"], "syntax/unexpected-token");
    assert_eq!(
        report[0]["labels"][0]["span"]["start"],
        json!({"offset": 9, "line": 1, "column": 9})
    );
    assert_eq!(squares().othala("check main.fut --format json", "").success(), "[]\n");
}

#[test]
fn warnings_can_be_silenced() {
    let project = Project::new("def main (x: i32) = let unused = x in x");
    for command in ["check main.fut", "run main.fut"] {
        assert!(project.othala(command, "1").stderr.starts_with("warning[type/"));
        assert_eq!(project.othala(&format!("{command} -w"), "1").stderr, "");
    }
}

#[test]
fn strict_rejects_more() {
    let project = Project::new(
        "module M : { type t  val one : t  val plus : t -> t -> t } =
           { type t = i32  def one = 1i32  def plus (x: t) (y: t) = x + y }
         def add_one (x: M.t) : M.t = M.plus x M.one",
    );
    project.check().success();
    for command in ["check main.fut --strict", "run main.fut --compile-only --strict"] {
        let outcome = project.othala(command, "");
        assert!(
            outcome.status == Some(1) && outcome.stderr.starts_with("error[alias/"),
            "{outcome:?}"
        );
    }
}

#[test]
fn bad_usage_exits_with_two() {
    for args in [
        "",
        "compile",
        "run",
        "run main.fut --fast",
        "run main.fut -r 0",
        "run main.fut --engine gpu",
    ] {
        assert_eq!(squares().othala(args, "1").status, Some(2), "{args}");
    }
    squares().othala("check other.fut", "").failure(2, "input/unreadable-file");
    squares().run("-t no/such/folder", "1").failure(2, "input/unwritable-file");
    expect![[r#"
        error[input/unknown-entry]: the program has no entry point `third`
         |
         = help: the entry points are `main`, `halves`"#]]
    .assert_eq(squares().run("-e third", "").failure(2, "input/unknown-entry"));
}

#[test]
fn a_run_time_error_exits_with_three_and_shows_the_calls() {
    let project = Project::new(
        "def at (xs: []i32) (i: i64) = xs[i]\ndef main (xs: []i32) (is: []i64) = map (\\i -> at xs i) is",
    );
    let outcomes = ["", "-O0", "--engine vm"].map(|flags| project.run(flags, "[1, 2] [0, 5]"));
    let messages = outcomes.each_ref().map(|it| it.failure(3, "run/index-out-of-bounds"));
    assert_eq!(messages, [messages[0]; 3]);
    expect![[r#"
        error[run/index-out-of-bounds]: the index [5] is out of bounds for an array of shape [2]
         --> main.fut:1:31
          |
        1 | def at (xs: []i32) (i: i64) = xs[i]
          |                               ^^^^^ fails here
        2 | def main (xs: []i32) (is: []i64) = map (\i -> at xs i) is
          |                                    ----------------------
          |                                    |          |
          |                                    |          called from here
          |                                    called from here
          |
          = note: at main.fut:1:31
                  called from main.fut:2:47
                  called from main.fut:2:36"#]]
    .assert_eq(messages[0]);
}

#[test]
fn a_tuple_is_printed_one_component_to_a_line() {
    assert_eq!(squares().run("-e halves", "7").success(), "3i32\nfalse\n");
}

#[test]
fn binary_output_can_be_read_back() {
    let project = squares().file("sum.fut", "def main (xs: []i64) = i64.sum xs");
    let binary = project.run("-b", "4").stdout;
    assert!(binary.starts_with(b"b\x02\x01 i64\x04\0\0\0\0\0\0\0"));
    assert_eq!(project.othala("run sum.fut", binary).success(), "14i64\n");
}

#[test]
fn what_the_formats_cannot_express_is_printed_as_text() {
    let project = Project::new(
        "type shape = #dot | #box i32 i32
         def main (x: i32) : (i32, (), {a: i32, b: []bool}, []shape, [](i32, i32)) =
           (x, (), {a = x, b = [true]}, [#box x (-x), #dot], [(x, 2)])",
    );
    let rest = "()\n{a = 1i32, b = [true]}\n[#box 1i32 (-1i32), #dot]\n[(1i32, 2i32)]\n";
    assert_eq!(project.run("", "1").success(), format!("1i32\n{rest}"));
    assert_eq!(project.run("-b", "1").success(), format!("b\x02\0 i32\x01\0\0\0{rest}"));
}

#[test]
fn each_timed_call_writes_its_microseconds() {
    let project = squares();
    for (flags, calls) in [("-t times", 1), ("-r 3 -t times", 3)] {
        assert_eq!(project.run(flags, "2").success(), "[0i64, 1i64]\n");
        let times = fs::read_to_string(project.path("times")).unwrap();
        let is_number: Vec<_> = times.lines().map(|line| line.parse::<u64>().is_ok()).collect();
        assert_eq!(is_number, vec![true; calls]);
    }
}

#[test]
fn every_run_gets_a_consumed_argument_afresh() {
    let project = Project::new("def main (xs: *[]i32) = let x = xs[0] in xs with [0] = x + 1");
    assert_eq!(project.run("-r 5", "[1]").success(), "[2i32]\n");
}

#[test]
fn results_need_not_be_printed() {
    assert_eq!(squares().run("-n", "3").success(), "");
}

#[test]
fn compile_only_reads_nothing_and_needs_no_entry_point() {
    assert_eq!(squares().run("--compile-only", "nonsense").success(), "");
    assert_eq!(Project::new("def f (x: i32) = x").run("--compile-only", "").success(), "");
    squares().run("--compile-only -e third", "").failure(2, "input/unknown-entry");
}

#[test]
fn any_target_is_compiled_for_but_only_a_supported_one_runs() {
    for target in [Target::Base, Target::Avx2, Target::Avx512] {
        assert_eq!(squares().run(&format!("--compile-only --target {target}"), "").success(), "");
        let outcome = squares().run(&format!("--target {target}"), "2");
        if target.is_supported() {
            assert_eq!(outcome.success(), "[0i64, 1i64]\n");
        } else {
            outcome.failure(2, "input/bad-option");
        }
    }
}

#[test]
fn every_way_to_run_gives_the_same_result() {
    let flags = ["-O0", "--engine vm", "--engine native", "--lowering legacy", "--target base"];
    for flags in flags.into_iter().chain(["--num-threads 1", "--num-threads 3", "--no-pooling"]) {
        assert_eq!(squares().run(flags, "4").success(), "[0i64, 1i64, 4i64, 9i64]\n", "{flags}");
    }
}

#[test]
fn the_ownership_path_needs_its_feature() {
    let outcome = squares().run("--lowering ownership", "1");
    if cfg!(feature = "ownership") {
        assert_eq!(outcome.success(), "[0i64]\n");
    } else {
        assert!(outcome.failure(2, "input/bad-option").contains("feature `ownership`"));
    }
}

#[test]
fn stats_count_one_call() {
    let outcome = squares().run("--stats -n -r 2", "1000");
    assert_eq!(outcome.stderr, "allocations: 1\nbytes_allocated: 8000\nbytes_copied: 0\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let outcome = squares().shell("(echo 200000 | othala run main.fut; echo $? >&2) | head -c 5");
    assert_eq!((outcome.success(), &*outcome.stderr), ("[0i64", "0\n"));
}
