//! `othala test` and `othala bench`.

use std::fs;
use std::io::Write;

use expect_test::expect;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::Project;

/// What `othala test` prints when some test fails.
fn failures(project: &Project, flags: &str) -> String {
    let outcome = project.othala(&format!("test -j 1 {flags}"), "");
    assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
    String::from_utf8(outcome.stdout).unwrap()
}

#[test]
fn every_kind_of_input_and_output_passes() {
    let mut compressed = GzEncoder::new(Vec::new(), Compression::default());
    compressed.write_all(b"2 [1, 2, 3]").unwrap();
    let project = Project::new(
        r#"-- ==
-- input { 2 [4] } output { 8 }
-- input @ data/in.gz output @ data/out
-- random compiled input { 3 [1000] i32 } auto output
-- input { 0 [1] } error: Futhark's own words
-- input { 0 [1] } error: run/assertion-failed
-- script input { (2, ramp 4) } output { 12 }
-- script input { $loaddata "data/in.gz" } output { 12 }
-- script input { let (k, xs) = $loaddata "data/in.gz" in (xs[2], ramp 3) } output { 9 }
-- script input { let r = pair {a = 5, b = [1, 1]} in (r.k, r.xs) } output { 10 }
-- script input { (size ($loadbytes "data/out"), empty([0]i32)) } output { 0 }
def main (k: i32) (xs: []i32) = assert (k > 0) (k * i32.sum xs)
entry ramp (n: i64) = map i32.i64 (iota n)
entry pair (r: {a: i32, b: []i32}) = {k = r.a, xs = r.b}
entry size (bytes: []u8) = i32.i64 (length bytes)"#,
    )
    .file("data/in.gz", compressed.finish().unwrap())
    .file("data/out", "12")
    .file("lib/wraps.fut", "-- ==\n-- input { [-1u8] } output { [511u8] }\ndef main (x: []u8) = x")
    .file("lib/untested.fut", "def x = 1")
    .file("lib/rejected.fut", "-- ==\n-- error: type/\ndef x = 1 + true")
    .file("lib/off.fut", "-- ==\n-- tags { disable }\nnonsense");
    assert_eq!(
        project.othala("test .", "").success(),
        "4 passed, 0 failed, 1 skipped; cases run: 11\n"
    );
    assert!(failures(&project, "main.fut --match-messages").contains("Futhark's own words"));
}

#[test]
fn each_failure_is_named() {
    let project = Project::new(
        r#"-- ==
-- input { 1 } output { 3 }
-- "named" input { 1 } error: .
-- input @ gone error: .
-- script input { 1 + 1 }
-- slow input { 1 } output { 0 }
def main (x: i32) = x + 1"#,
    )
    .file("accepted.fut", "-- ==\n-- error: .\ndef x = 1")
    .file("malformed.fut", "-- ==\n-- input { 1");
    expect![[r#"
        ./accepted.fut: it is accepted, but must be rejected
        ./main.fut: entry main, case #0 ("1i32"): element 0 of result 0 is 2i32, not 3i32
        ./main.fut: entry main, case named: it succeeds, but must fail
        ./main.fut: entry main, case gone: error[input/unreadable-file]: cannot read ./gone: No such file or directory (os error 2)
        ./main.fut: entry main, case 1 + 1: error[input/malformed-value]: the script cannot be evaluated
         --> <script>:2:2
          |
        2 |  1 + 1 
          |  ^^^^^ a script cannot have this kind of expression
        ./malformed.fut: error[input/unreadable-file]: cannot read ./malformed.fut: in a test block: expected `}`, found the end of the block
        0 passed, 3 failed, 0 skipped; cases run: 4
    "#]].assert_eq(&failures(&project, "--exclude slow ."));
    project.othala("test -C main.fut", "").success();
    project.othala("test missing", "").failure(2, "input/unreadable-file");
}

#[test]
fn a_case_that_outlasts_the_timeout_fails() {
    let project = Project::new(
        "-- ==
-- input { 1 } error: .
-- script input { main 1 }
-- input { -1 } auto output
-- property: ends
def main (x: i32) = loop x while x >= 0 do (x * 3 + 1) & 0xffff
entry ends (_: bool) = main 1 < 0",
    );
    expect![[r#"
        main.fut: entry main, case #0 ("1i32"): it takes longer than 1s
        main.fut: entry main, case main 1: it takes longer than 1s
        main.fut: property ends: it takes longer than 1s
        0 passed, 1 failed, 0 skipped; cases run: 4
    "#]]
    .assert_eq(&failures(&project, "--timeout 1 main.fut"));
}

#[test]
fn counterexamples_are_shrunk() {
    let project = Project::new(
        "-- ==
-- property: holds short small same_size variant made hidden
#[prop] entry holds (xs: []i32) = and (map2 (==) (reverse (reverse xs)) xs)
#[prop] entry short (xs: [](i32, bool)) = length xs < 2
#[prop] entry small (x: u32) = x < 1000
#[prop] entry same_size [n] (a: [n]i8, b: [n][2]f32) = length (zip a b) == n
#[prop] entry variant (v: #a | #b i16) = match v case #a -> true case #b x -> x < 3

entry make (size: i64) (_: u64) = size
entry less (x: i64) (_: u64) = x - 1
#[prop(gen(make), shrink(less), size(20))] entry made (x: i64) = x < 7

module m : { type t } = { type t = i32 }
#[prop] entry hidden (_: m.t) = true",
    );
    expect![[r#"
        main.fut: property short: it is false for [(0i32, false), (0i32, false)] (seed 1)
        main.fut: property small: it is false for 1000u32 (seed 1)
        main.fut: property variant: it is false for #b 3i16 (seed 1)
        main.fut: property made: it is false for 7i64 (seed 1)
        main.fut: property hidden: an abstract type needs `#[prop(gen(f))]`
        0 passed, 1 failed, 0 skipped; cases run: 7
    "#]]
    .assert_eq(&failures(&project, "--seed 1 main.fut"));
}

#[test]
fn bench_writes_the_times_as_json() {
    let project = Project::new(
        r#"-- ==
-- entry: main other
-- input { [1, 2] } output { 3 }
-- "big" random input { [1000]i32 }
-- nobench input { [1] }
def main (xs: []i32) = i32.sum xs
entry other (xs: []i32) = i32.product xs"#,
    );
    let outcome = project.othala("bench . -r 3 --no-convergence-phase --json out.json", "");
    assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(project.path("out.json")).unwrap()).unwrap();
    let (main, other) = (&json["./main.fut"]["datasets"], &json["./main.fut:other"]["datasets"]);
    assert_eq!(main.as_object().unwrap().len(), 2);
    assert_eq!(main["big"]["runtimes"].as_array().unwrap().len(), 3);
    assert_eq!(other["#0 (\"[1i32, 2i32]\")"], "element 0 of result 0 is 2i32, not 3i32");
    let converged = project.othala("bench main.fut -e main --convergence-max-seconds 0", "");
    assert_eq!(converged.success().matches("runs: 10)").count(), 2);
    project.othala("bench main.fut -e none", "").failure(2, "input/bad-option");
}

#[test]
fn a_broken_link_matters_only_if_it_is_a_program() {
    let project = Project::new("-- ==\n-- input { 1 } output { 1 }\ndef main (x: i32) = x");
    project.shell("ln -s absent large.in && othala test .").success();
    project.shell("ln -s absent other.fut && othala test .").failure(2, "input/unreadable-file");
}
