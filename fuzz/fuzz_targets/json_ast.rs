//! Any JSON syntax tree is either accepted or gets a diagnostic.

#![no_main]

use othala::{Options, Root, check};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let root = Root::Source { path: "fuzz.json".as_ref(), text };
    if let Err(error) = check(root, &Options::default()) {
        drop(error.to_string());
    }
});
