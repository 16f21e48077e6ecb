//! Arguments as people type and save them, good and bad.

use expect_test::expect;

use crate::support::Project;

fn project() -> Project {
    Project::new(
        "entry floats (xs: []f32) = xs
         entry table [n] (rows: [n][3]u8) (weights: [n]f64) = (rows, weights)
         entry sized (n: i64) (xs: [n]i32) = xs
         entry pair ((x, y): (i32, bool)) = (y, x)",
    )
    .capped()
}

#[test]
fn the_type_guides_the_reading() {
    let floats =
        project().run("-e floats", "\u{FEFF}[1, .5, 2., +1, 1E1,\t-- more\r\n -f32.inf, ]");
    assert_eq!(floats.success(), "[1.0f32, 0.5f32, 2.0f32, 1.0f32, 10.0f32, -f32.inf]\n");
    assert_eq!(project().run("-e table", "[] []").success(), "empty([0][3]u8)\nempty([0]f64)\n");
}

#[test]
fn a_tuple_is_given_as_its_components_in_either_format() {
    assert_eq!(project().run("-e pair", b"b\x02\0 i32\x07\0\0\0 true").success(), "true\n7i32\n");
}

#[test]
fn a_bad_value_names_the_argument_the_place_and_the_cause() {
    let huge = [&b"b\x02\x01 f32"[..], &(1u64 << 60).to_le_bytes()].concat();
    let short = [&b"b\x02\x01 f32"[..], &1000u64.to_le_bytes(), b"1234"].concat();
    let cases: [(&str, &[u8], &str); 12] = [
        ("table", b"[[1, 2, 3],\n [4, 5]] [1, 2]", "ragged-array"),
        ("table", b"[[1, 2, 256]] [1]", "out-of-range"),
        ("table", b"[[1, 2, 3]]", "missing-argument"),
        ("table", b"[[1, 2, 3]] [1] 5", "extra-argument"),
        ("table", b"[[1, 2, 3]] [1, 2]", "size-mismatch"),
        ("table", b"[[1, 2]] [1]", "size-mismatch"),
        ("sized", b"3 [1, 2]", "size-mismatch"),
        ("floats", b"[1f64]", "wrong-type"),
        ("floats", b"[1 2]", "malformed-value"),
        ("floats", b"\xFF\xFE[\0", "not-utf8"),
        ("floats", &short, "bad-binary"),
        ("floats", &huge, "too-large"),
    ];
    let messages = cases.map(|(entry, input, code)| {
        let outcome = project().run(&format!("-w -e {entry}"), input);
        format!("{}\n", outcome.failure(2, &format!("input/{code}")))
    });
    expect![[r#"
        error[input/ragged-array]: argument 1 (rows: [n][3]u8), at line 2, column 7: the array is ragged: this row has length 2, and those before it 3
        error[input/out-of-range]: argument 1 (rows: [n][3]u8), at line 1, column 9: `256` is outside the range of u8, 0u8 to 255u8
        error[input/missing-argument]: argument 2 (weights: [n]f64), at line 1, column 12: the input ends before this argument
        error[input/extra-argument]: after the last argument, at line 1, column 17: there are more values than the entry point takes
        error[input/size-mismatch]: argument 2 (weights: [n]f64), at line 1, column 13: it has a dimension of size 2, but argument 1 sets `n` to 1
        error[input/size-mismatch]: argument 1 (rows: [n][3]u8), at line 1, column 1: it has a dimension of size 2, but its type says 3
        error[input/size-mismatch]: argument 2 (xs: [n]i32), at line 1, column 3: it has a dimension of size 2, but argument 1 sets `n` to 3
        error[input/wrong-type]: argument 1 (xs: []f32), at line 1, column 2: expected a value of type f32, found `1f64`
        error[input/malformed-value]: argument 1 (xs: []f32), at line 1, column 4: expected `,` or `]`, found `2`
        error[input/not-utf8]: argument 1 (xs: []f32), at line 1, column 1: the input is neither UTF-8 text nor a binary value
        error[input/bad-binary]: argument 1 (xs: []f32), at byte 0: the binary value is damaged: it is cut off after 4 of 4000 bytes
        error[input/too-large]: argument 1 (xs: []f32), at byte 0: [1152921504606846976]f32 is too large to hold in memory
    "#]].assert_eq(&messages.concat());
}

#[test]
fn a_compound_argument_that_is_refused_says_how_it_is_given() {
    let project =
        Project::new("def main (shape: #dot | #circle f32) (ps: [](i32, bool)) = (shape, ps)");
    assert_eq!(project.run("", "0 2 [1] [true]").success(), "#circle 2.0f32\n[(1i32, true)]\n");
    let cases = [
        ("#circle 2", "malformed-value"),
        ("1", "missing-argument"),
        ("2 0", "out-of-range"),
        ("0 2 [(1, true)]", "malformed-value"),
    ];
    let messages = cases.map(|(input, code)| {
        format!("{}\n", project.run("", input).failure(2, &format!("input/{code}")))
    });
    expect![[r#"
        error[input/malformed-value]: argument 1 (shape: #circle f32 | #dot), at line 1, column 1: expected a value, found `#circle`; this type is given as u8 (0 for #circle, 1 for #dot), then f32
        error[input/missing-argument]: argument 1 (shape: #circle f32 | #dot), at line 1, column 2: the input ends before this argument; this type is given as u8 (0 for #circle, 1 for #dot), then f32
        error[input/out-of-range]: argument 1 (shape: #circle f32 | #dot), at line 1, column 1: 2 is not the position of one of the 2 constructors
        error[input/malformed-value]: argument 2 (ps: [](i32, bool)), at line 1, column 6: expected each component as a value of its own, found `(`; this type is given as []i32, then []bool
    "#]].assert_eq(&messages.concat());
}

#[test]
fn a_size_that_follows_from_an_unnamed_one_is_shown_unnamed() {
    let project = Project::new("def main (xs: []i32) (ys: []i32) = map2 (+) (tail xs) ys");
    assert!(project.run("", "[1] [2]").failure(2, "input/size-mismatch").contains("(ys: []i32)"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_header_that_claims_more_than_a_memory_cap_is_refused() {
    let header = [&b"b\x02\x01 f32"[..], &(2u64 << 30).to_le_bytes()].concat();
    project().run("-e floats", header).failure(2, "input/too-large");
}

#[test]
fn the_rows_of_an_empty_argument_get_their_size_on_the_command_line_too() {
    let project = Project::new("def main [n] (rows: [][n]f32) (_: [n]f32) = rows");
    assert_eq!(project.run("[] [1,2]", "").success(), "empty([0][2]f32)\n");
}
