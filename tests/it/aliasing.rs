//! The alias checker from the command line.

use serde_json::{Value, json};

use crate::support::{Project, code_blocks};

#[test]
fn the_guide_shows_a_real_listing() {
    let blocks = code_blocks(include_str!("../../docs/aliasing.md"));
    let [(_, program), (_, listing)] = *blocks.last_chunk().unwrap();
    assert_eq!(Project::new(program).othala("aliases main.fut", "").success(), listing);
}

#[test]
fn aliases_reports_the_errors_of_a_refused_program() {
    let project = Project::new("def main (xs: []i32) = xs with [0] = 1");
    project.othala("aliases main.fut", "").failure(1, "alias/not-consumable");
}

#[test]
fn json_has_the_chain_and_the_edit() {
    let project = Project::new("def main (m: *[][]i32) = let r = m[0] in (m with [0, 0] = 1, r)");
    let outcome = project.othala("check main.fut --format json", "");
    assert_eq!(outcome.status, Some(1));
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let error = &report[0];
    assert_eq!(error["code"], "alias/use-after-consume");
    let labels = error["labels"].as_array().unwrap().iter().map(|label| label["message"].clone());
    assert_eq!(
        Value::from_iter(labels),
        json!([
            "`r` is used here",
            "`m` is consumed here",
            "`r` aliases `m` through an index or slice"
        ])
    );
    assert_eq!(error["help"]["edits"][0]["replacement"], "copy ");
}
