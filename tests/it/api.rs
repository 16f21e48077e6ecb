//! The library, as a Rust program uses it.

use othala::{Array, Error, Fault, Problem, Program, Value};

const SOURCE: &str = "
    entry row_sums [n] [m] (rows: [n][m]i32) : [n]i32 = map i32.sum rows
    entry pick (xs: []f64) (i: i64) = (xs[i], i > 0)
    entry clear [n] (xs: *[n]i32) = xs with [0] = 0
";

fn program() -> Program {
    Program::from_source(SOURCE).unwrap()
}

#[test]
fn entry_points_are_listed_with_their_types() {
    let program = program();
    let names: Vec<_> = program.entry_points().iter().map(|entry| &entry.name).collect();
    assert_eq!(names, ["row_sums", "pick", "clear"]);
    let entry = program.entry_point("row_sums").unwrap();
    assert_eq!([&entry.params[0].layout.text, &entry.result.text], ["[n][m]i32", "[n]i32"]);
}

#[test]
fn arrays_and_scalars_go_in_and_out() {
    let rows = Array::from_vec(&[2, 3], vec![1, 2, 3, 4, 5, 6]).unwrap();
    assert_eq!(
        program().call("row_sums", &[rows.into()]).unwrap()[0].as_slice(),
        Some(&[6, 15][..])
    );
    let picked = program().call("pick", &[vec![0.5, 1.5].into(), 1i64.into()]).unwrap();
    assert_eq!(picked, [1.5.into(), true.into()]);
    assert_eq!((picked[0].as_scalar(), picked[0].as_scalar::<f32>()), (Some(1.5), None));
}

#[test]
fn a_consumed_argument_keeps_its_value() {
    let args = [Value::from(vec![7, 8])];
    assert_eq!(program().call("clear", &args).unwrap(), [vec![0, 8].into()]);
    assert_eq!(args, [vec![7, 8].into()]);
}

#[test]
fn errors_are_typed_and_the_program_survives_them() {
    assert!(matches!(Program::from_source("def main = ("), Err(Error::Rejected(_))));
    assert!(matches!(Program::from_file("no/such/file.fut"), Err(Error::Usage(_))));
    let (program, xs) = (program(), Value::from(vec![0.5]));
    assert!(matches!(program.call("other", &[]), Err(Error::Usage(_))));
    let problem = |args: &[Value]| match program.call("pick", args) {
        Err(Error::Input(error)) => error.problem,
        other => panic!("{other:?}"),
    };
    assert!(matches!(problem(&[xs.clone(), 0i32.into()]), Problem::WrongType { .. }));
    assert!(matches!(problem(std::slice::from_ref(&xs)), Problem::Missing));
    assert!(matches!(problem(&[xs.clone(), 0i64.into(), xs.clone()]), Problem::Extra));
    let Err(Error::Run(error, _)) = program.call("pick", &[xs.clone(), 4i64.into()]) else {
        panic!()
    };
    assert_eq!((error.fault, error.facts), (Fault::Index { indices: 1 }, vec![4, 1]));
    assert!(program.call("pick", &[xs, 0i64.into()]).is_ok());
}

#[test]
fn threads_share_a_program() {
    let program = std::sync::Arc::new(program());
    let callers = [1, 2, 3, 4].map(|x| {
        let (program, rows) =
            (program.clone(), Array::from_vec(&[1, 1000], vec![x; 1000]).unwrap());
        std::thread::spawn(move || program.call("row_sums", &[rows.into()]).unwrap())
    });
    let sums = callers.map(|caller| caller.join().unwrap()[0].as_slice::<i32>().unwrap()[0]);
    assert_eq!(sums, [1000, 2000, 3000, 4000]);
}
