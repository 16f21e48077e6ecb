//! Any text either parses, to a tree that reads back from JSON, or gets a diagnostic.

#![no_main]

use othala::{Options, Root, syntax_tree};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let tree = |path: &str, text: &str| {
        syntax_tree(Root::Source { path: path.as_ref(), text }, &Options::default())
    };
    match tree("fuzz.fut", text) {
        Ok(json) => assert_eq!(tree("fuzz.json", &json).ok(), Some(json)),
        Err(error) => drop(error.to_string()),
    }
});
