//! Any text is either accepted and compiled, or gets a diagnostic.

#![no_main]

use othala::{Options, Root, compile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let root = Root::Source { path: "fuzz.fut".as_ref(), text };
    if let Err(error) = compile(root, &Options::default()) {
        drop(error.to_string());
    }
});
