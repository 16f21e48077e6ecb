//! Fuzzes the reader of textual values.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| othala_fuzz::round_trip(input, othala::Format::Text));
