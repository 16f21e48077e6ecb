//! `othala dataset`, and `.npy` files as the arguments and results of `othala run`.

use std::fs;

use othala::Value;

use crate::support::Project;

fn dataset(flags: &str, input: impl AsRef<[u8]>) -> String {
    Project::new("").othala(&format!("dataset {flags}"), input).success().into()
}

/// A file as NumPy writes it.
fn npy(dtype: &str, is_fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let fields =
        format!("{{'descr': '{dtype}', 'fortran_order': {is_fortran}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{fields:117}\n").as_bytes(), data].concat()
}

#[test]
fn each_flag_affects_the_values_after_it() {
    assert_eq!(
        dataset("--i8-bounds -3:-3 -g [2]i8 --i8-bounds=4:4 -g i8 -g 7i64 -t -g [2][0]f16", ""),
        "[-3i8, -3i8]\n4i8\n7i64\n[2][0]f16\n"
    );
    assert_eq!(dataset("-g [9]u64", ""), dataset("-s 1 -g [9]u64", ""));
    assert_ne!(dataset("-g [9]u64", ""), dataset("-s 2 -g [9]u64", ""));
}

#[test]
fn random_values_fill_their_bounds() {
    let text = dataset("--i32-bounds=-1:1 -g [99]i32 -g [99]f64", "");
    let values = Value::read_all(text.as_bytes()).unwrap();
    let integers = values[0].as_slice::<i32>().unwrap();
    assert_eq!((integers.iter().min(), integers.iter().max()), (Some(&-1), Some(&1)));
    assert!(values[1].as_slice::<f64>().unwrap().iter().all(|x| (0.0..=1.0).contains(x)));
}

#[test]
fn values_are_converted_at_their_own_types() {
    let text = "1 2.5 [[1u8, 2], [3, 4]] empty([0][2]f32) -f32.inf [true] \"a\"";
    let binary = Project::new("").othala("dataset -b", text).stdout;
    assert_eq!(dataset("-t", &binary), "i32\nf64\n[2][2]u8\n[0][2]f32\nf32\n[1]bool\n[1]u8\n");
    assert_eq!(dataset("", &binary), dataset("", text));
}

#[test]
fn dataset_refuses_what_it_cannot_make() {
    let project = Project::new("");
    project.othala("dataset -g []i32", "").failure(2, "input/bad-option");
    project.othala("dataset -g [9999999999][9999999999]i32", "").failure(2, "input/too-large");
    project.othala("dataset", "[[1], [2, 3]]").failure(2, "input/ragged-array");
    assert_eq!(project.othala("dataset --u8-bounds=9:1 -g u8", "").status, Some(2));
}

#[test]
fn npy_files_go_in_and_come_out() {
    let project = Project::new("def main (m: [][]i16) (k: i16) = (map (map (* k)) m, k < 0)")
        .file("c.npy", npy("<i2", "False", "(2, 3)", &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]))
        .file("f.npy", npy(">i2", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6]))
        .file("k.npy", npy("<i2", "False", "()", &[1, 0]));
    let rows = "[[1i16, 2i16, 3i16], [4i16, 5i16, 6i16]]\n";
    assert_eq!(project.run("f.npy k.npy", "").success(), format!("{rows}false\n"));
    assert_eq!(project.run("c.npy -1 -o negated.npy -o sign.npy", "").success(), "");
    assert_eq!(project.run("negated.npy -1", "").success(), format!("{rows}true\n"));
    let sign = Value::read_npy(&fs::read(project.path("sign.npy")).unwrap()[..]);
    assert_eq!(sign.unwrap(), true.into());
}

#[test]
fn npy_files_that_do_not_fit_are_refused() {
    let project = Project::new("def main (xs: []i16) = xs")
        .file("bytes.npy", npy("|u1", "False", "(1,)", &[1]))
        .file("complex.npy", npy("<c8", "False", "(1,)", &[0; 8]))
        .file("short.npy", npy("<i2", "False", "(99999999999,)", &[0; 4]));
    project.run("bytes.npy", "").failure(2, "input/wrong-type");
    project.run("complex.npy", "").failure(2, "input/unreadable-file");
    project.run("short.npy", "").failure(2, "input/unreadable-file");
    project.run("[1] [2]", "").failure(2, "input/extra-argument");
    project.run("[1] -o a.npy -o b.npy", "").failure(2, "input/bad-option");
}
