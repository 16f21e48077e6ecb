//! Fuzzes the reader of binary values, starting inside a header.

#![no_main]

libfuzzer_sys::fuzz_target!(|rest: &[u8]| {
    othala_fuzz::round_trip(&[b"b\x02", rest].concat(), othala::Format::Binary);
});
