//! What the fuzzers of the value formats share.

use std::sync::LazyLock;

use othala::{Format, Program};

/// Entry points that return their arguments, of every kind of type.
static IDENTITIES: LazyLock<Program> = LazyLock::new(|| {
    let source = "
        entry scalars (a: i8) (b: u64) (c: f32) (d: bool) = (a, b, c, d)
        entry vectors [n] (a: [n]f64) (b: [n]u8) = (a, b)
        entry matrix (a: [][]i32) = a
        entry cube (a: [][2][]f16) = a";
    Program::from_source(source).expect("it is valid")
});

/// Input is either refused with a diagnostic, or reads the same after being written.
pub fn round_trip(input: &[u8], format: Format) {
    for entry in IDENTITIES.entry_points() {
        let written = |input: &[u8]| {
            let mut output = Vec::new();
            let values = entry.read_arguments(input).map_err(|error| error.diagnostic())?;
            entry.write_results(&values, format, &mut output).expect("memory takes any write");
            Ok::<_, othala::Diagnostic>(output)
        };
        if let Ok(output) = written(input) {
            assert_eq!(written(&output).as_ref(), Ok(&output));
        }
    }
}
