//! Every diagnostic code has an entry, whose wrong example gives it and whose mended one does not.
//!
//! The examples are an entry's two `futhark` blocks. If it has `sh` blocks, those are the
//! examples, and they find the `futhark` block before them in `main.fut`.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Outcome, Project, code_blocks, files};

const PHASES: [&str; 5] = ["syntax", "type", "alias", "input", "run"];

fn listed_codes() -> Vec<String> {
    Project::new("").othala("explain", "").success().lines().map(String::from).collect()
}

#[test]
fn the_index_lists_exactly_the_codes_in_the_source() {
    let mut used = BTreeSet::new();
    for path in files("src", "rs") {
        let source = fs::read_to_string(path).unwrap();
        used.extend(source.split('"').filter(|text| is_code(text)).map(String::from));
    }
    let listed = listed_codes();
    let distinct = BTreeSet::from_iter(listed.clone());
    let unmatched: Vec<_> = used.symmetric_difference(&distinct).collect();
    assert!(unmatched.is_empty(), "only in the source, or only in the index: {unmatched:?}");
    assert_eq!(listed.len(), distinct.len(), "a code has two entries");
}

fn is_code(text: &str) -> bool {
    text.split_once('/').is_some_and(|(phase, name)| {
        let is_name = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        PHASES.contains(&phase) && is_name && !name.is_empty()
    })
}

#[test]
fn each_wrong_example_gives_its_code_and_each_mended_one_passes() {
    let mut failures = Vec::new();
    for code in listed_codes() {
        let entry = Project::new("").othala(&format!("explain {code}"), "");
        let gives_code = |outcome: &Outcome| outcome.stderr.contains(&format!("[{code}]"));
        match &examples(&code, entry.success())[..] {
            [wrong, _] if !gives_code(wrong) => {
                failures.push(format!("{code}, wrong: {}", wrong.stderr))
            }
            [_, mended] if gives_code(mended) || mended.status != Some(0) => {
                failures.push(format!("{code}, mended: {}", mended.stderr));
            }
            [_, _] => {}
            others => failures.push(format!("{code} has {} examples", others.len())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn examples(code: &str, entry: &str) -> Vec<Outcome> {
    let blocks = code_blocks(entry);
    let has_scripts = blocks.iter().any(|&(language, _)| language == "sh");
    let (mut program, mut outcomes) = ("", Vec::new());
    for (language, text) in blocks {
        match language {
            "sh" => outcomes.push(Project::new(program).shell(text)),
            "futhark" if has_scripts => program = text,
            "futhark" => {
                let flags = text.lines().find_map(|line| line.strip_prefix("-- othala: "));
                let only = if code.starts_with("run/") { "" } else { "--compile-only" };
                outcomes
                    .push(Project::new(text).run(&format!("{only} {}", flags.unwrap_or("")), ""));
            }
            _ => {}
        }
    }
    outcomes
}

#[test]
fn an_unknown_code_is_bad_usage() {
    for spelling in ["use-after-consume", "error[alias/use-after-consume]:"] {
        let entry = Project::new("").othala(&format!("explain {spelling}"), "");
        assert!(entry.success().starts_with("# alias/use-after-consume\n"));
    }
    Project::new("").othala("explain nonsense", "").failure(2, "input/bad-option");
}
