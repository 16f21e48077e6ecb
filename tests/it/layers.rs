//! A folder of `src` imports only those above it in the table of `docs/hacking.md`.

use std::fs;

use regex_lite::Regex;

use crate::support::files;

#[test]
fn dependencies_point_one_way() {
    let rows = include_str!("../../docs/hacking.md").lines();
    let layers: Vec<_> =
        rows.filter_map(|row| row.strip_prefix("| `src/")?.split('`').next()).collect();
    let folders = fs::read_dir("src").unwrap().filter(|it| it.as_ref().unwrap().path().is_dir());
    assert_eq!(layers.len(), folders.count());

    let path_from_root = Regex::new(r"\bcrate::(\{[^}]*\}|\w+)").unwrap();
    // The last layer is built on all the others, and on what the root exports.
    for (position, layer) in layers.iter().enumerate().rev().skip(1) {
        for file in files(format!("src/{layer}"), "rs") {
            // A unit test may have the driver make its input.
            if file.ends_with("tests.rs")
                || file
                    .strip_prefix(env!("CARGO_MANIFEST_DIR"))
                    .unwrap()
                    .iter()
                    .any(|it| it == "tests")
            {
                continue;
            }
            let text = fs::read_to_string(&file).unwrap();
            let code: String = text
                .split_inclusive('\n')
                .filter(|line| !line.trim_start().starts_with("//"))
                .collect();
            for found in path_from_root.captures_iter(&code) {
                let paths = found[1].trim_matches(['{', '}']).split_terminator(',');
                for first in paths.filter_map(|path| path.trim().split("::").next()) {
                    assert!(
                        layers[..=position].contains(&first),
                        "{} uses {first}",
                        file.display()
                    );
                }
            }
        }
    }
}
