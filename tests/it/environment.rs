//! The environment variables, and each dump.

use std::fs;

use crate::support::Project;

fn project() -> Project {
    Project::new(
        "def triple (x: f32) = loop y = x for _i < 2 do y + x
         def main (xs: []f32) = map (+ 1) (map triple xs)",
    )
}

fn headings(project: &Project, flags: &str) -> Vec<String> {
    let outcome = project.run(flags, "[1]");
    assert_eq!(outcome.success(), "[4.0f32]\n");
    let names =
        outcome.stderr.lines().filter_map(|line| line.strip_prefix("=== ")?.strip_suffix(" ==="));
    names.map(String::from).collect()
}

#[test]
fn each_phase_can_be_dumped() {
    let plan = cfg!(feature = "ownership").then_some("plan");
    for name in ["ast", "hir", "mir", "join_ir", "lir", "legalize", "clif", "asm", "symbols"]
        .into_iter()
        .chain(plan)
    {
        let outcome = project().env("OTHALA_DUMP", name).run("", "[1]");
        assert_eq!(outcome.success(), "[4.0f32]\n");
        let dump = outcome.stderr.strip_prefix(&format!("=== {name} ===\n")).expect(name);
        assert!(dump.contains("triple") || dump.contains("main"), "{name}: {dump}");
    }
}

#[test]
fn every_dump_works_on_code_that_only_wide_vectors_can_run() {
    let project = Project::new("def main (xs: []i32) = map (% 7) xs").env("OTHALA_DUMP", "all");
    assert_eq!(project.run("", "[9]").success(), "[2i32]\n");
}

#[test]
fn dumps_come_in_the_order_of_the_pipeline() {
    assert_eq!(headings(&project().env("OTHALA_DUMP", "lir, ast"), ""), ["ast", "lir"]);
    let all = headings(&project().env("OTHALA_DUMP", "all"), "");
    assert_eq!([&all[0], &all[all.len() - 1]], ["ast", "symbols"]);
}

#[test]
fn dumps_can_go_to_numbered_files() {
    let project = project().env("OTHALA_DUMP", "ast,mir").env("OTHALA_DUMP_DIR", "dumps");
    assert!(headings(&project, "").is_empty());
    for name in ["dumps/01-ast.txt", "dumps/02-mir.txt"] {
        assert!(fs::read_to_string(project.path(name)).unwrap().contains("triple"));
    }
}

#[test]
fn an_optional_pass_can_be_dumped_and_turned_off() {
    let project = project().env("OTHALA_DUMP", "fuse_producers");
    assert!(headings(&project, "").contains(&"fuse_producers".into()));
    assert!(headings(&project, "-O0").is_empty());
    assert!(headings(&project.env("OTHALA_DISABLE", "fuse_producers"), "").is_empty());
}

#[test]
fn a_pass_that_is_off_by_default_can_be_turned_on() {
    let project = Project::new("def main (x: i32) = assert (x > 0) x");
    project.run("", "0").failure(3, "run/assertion-failed");
    assert_eq!(project.env("OTHALA_ENABLE", "remove_checks").run("", "0").success(), "0i32\n");
}

#[test]
fn remarks_say_what_became_of_each_array_operation() {
    let source = "def main (xs: []f32) = let sums = scan (+) 0 (map (+ 1) xs)
                  in (map f32.sqrt sums, tabulate 3 (\\i -> f32.i64 i * xs[0]))";
    let remarks = Project::new(source).run("--remarks --target base", "[1]").stderr;
    let fates = ["fused into its readers", "fused into the loop at main.fut:2:", "unrolled"];
    for said in fates.into_iter().chain(["it is a result", "threaded when", "vectorised on"]) {
        assert!(remarks.contains(said), "{remarks}");
    }
}

#[test]
fn vectorisation_can_be_turned_off() {
    let lir = |project: Project| project.env("OTHALA_DUMP", "lir").run("", "[1]").stderr;
    assert!(lir(project()).len() > lir(project().env("OTHALA_DISABLE", "vectorise")).len());
}

#[test]
fn the_flag_overrides_the_default_lowering() {
    let project = project().env("OTHALA_LOWERING", "ownership");
    let status = if cfg!(feature = "ownership") { 0 } else { 2 };
    assert_eq!(project.run("", "[1]").status, Some(status));
    assert_eq!(project.run("--lowering legacy", "[1]").success(), "[4.0f32]\n");
}

#[test]
fn a_misspelt_value_is_bad_usage() {
    for variable in ["OTHALA_DUMP", "OTHALA_DISABLE", "OTHALA_ENABLE", "OTHALA_LOWERING"] {
        let outcome = project().env(variable, "nonsense").run("", "[1]");
        assert!(outcome.failure(2, "input/bad-option").contains("`nonsense`"));
    }
}
