//! Syntax trees as JSON, in place of source files.

use crate::support::{Project, code_blocks};

fn with_tree(project: Project) -> Project {
    let tree = project.othala("check --emit-ast main.fut", "");
    project.file("main.json", tree.success())
}

#[test]
fn a_tree_runs_with_its_imports_and_is_emitted_again_unchanged() {
    let project = Project::new("import \"lib\"\ndef main (x: i32) = double x");
    let project = with_tree(project.file("lib.fut", "def double (x: i32) = 2 * x"));
    assert_eq!(project.othala("run main.json", "21").success(), "42i32\n");
    let trees =
        ["fut", "json"].map(|kind| project.othala(&format!("check --emit-ast main.{kind}"), ""));
    assert_eq!(trees[0].success(), trees[1].success());
}

#[test]
fn a_constructor_may_be_spelt_like_a_keyword() {
    let project = with_tree(Project::new("def main : #open | #true = #open"));
    assert_eq!(project.othala("run main.json", "").success(), "#open\n");
}

#[test]
fn errors_show_the_source_that_a_tree_holds() {
    let outcome = with_tree(Project::new("def main (x: i32) = 1 / x")).othala("run main.json", "0");
    assert!(outcome.failure(3, "run/division-by-zero").contains("def main (x: i32) = 1 / x"));
}

#[test]
fn the_documented_tree_runs_without_source_or_spans() {
    let blocks = code_blocks(include_str!("../../docs/json-ast.md"));
    let (_, tree) = blocks.iter().find(|(language, _)| *language == "json").unwrap();
    let project = Project::new("").file("main.json", tree);
    assert_eq!(project.othala("run main.json", "4").success(), "25i32\n");
    project.othala("run main.json", "0").failure(3, "run/division-by-zero");
}

#[test]
fn a_malformed_tree_is_rejected() {
    let project = Project::new("").file("main.json", "{\"version\": 1, \"ast\": ");
    project.othala("check main.json", "").failure(1, "syntax/malformed-json");
}
