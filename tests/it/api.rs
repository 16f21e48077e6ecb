//! The library, as a Rust program uses it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use othala::{
    Argument, Array, Engine, Error, Fault, Options, PrimType, Problem, Program, Root, Target, Value,
};

const SOURCE: &str = "
    entry row_sums [n] [m] (rows: [n][m]i32) : [n]i32 = map i32.sum rows
    entry pick (xs: []f64) (i: i64) = (xs[i], i > 0)
    entry clear [n] (xs: *[n]i32) = xs with [0] = 0
    entry rest (xs: []i32) = xs[1:]
    entry twice (n: i64) = let xs = iota n in (xs, xs)
";

fn program() -> Program {
    Program::from_source(SOURCE).unwrap()
}

#[test]
fn entry_points_are_listed_with_their_types() {
    let program = program();
    let names: Vec<_> = program.entry_points().iter().map(|entry| &entry.name).collect();
    assert_eq!(names, ["row_sums", "pick", "clear", "rest", "twice"]);
    let entry = program.entry_point("row_sums").unwrap();
    assert_eq!([&entry.params[0].layout.text, &entry.result.text], ["[n][m]i32", "[n]i32"]);
    assert_eq!(entry.to_string(), "row_sums (rows: [n][m]i32) : [n]i32");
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

fn address(value: &Value) -> *const i32 {
    value.as_slice().unwrap().as_ptr()
}

#[test]
fn lent_elements_are_never_changed_or_kept() {
    let (program, xs) = (program(), vec![7, 8]);
    assert_eq!(program.apply("clear", [(&xs).into()]).unwrap(), [vec![0, 8].into()]);
    let rest = program.apply("rest", [xs[..].into()]).unwrap();
    assert_eq!((&rest[0], &xs[..]), (&vec![8].into(), &[7, 8][..]));
    assert!(!xs.as_ptr_range().contains(&address(&rest[0])));
    let rows = Argument::from_slice(&[2, 1], &xs).unwrap();
    assert_eq!(program.apply("row_sums", [rows]).unwrap(), [vec![7, 8].into()]);
}

#[test]
fn elements_that_do_not_fit_their_type_are_refused() {
    let bytes = Array::from_vec(&[2], vec![2, 2]).unwrap();
    assert!(Argument::from_slice(&[3], &[1, 2]).is_none());
    assert!(Argument::from_bytes(PrimType::I32, &[1], &bytes.bytes()[..4]).is_some());
    assert!(Argument::from_bytes(PrimType::I32, &[1], &bytes.bytes()[1..5]).is_none());
    assert!(Argument::from_bytes(PrimType::Bool, &[8], bytes.bytes()).is_none());
}

#[test]
fn an_array_that_is_given_away_is_updated_in_place() {
    let (program, mut xs) = (program(), Value::from(vec![1; 50_001]));
    let start = address(&xs);
    for _ in 0..50_000 {
        xs = program.apply("rest", [xs.into()]).unwrap().remove(0);
        xs = program.apply("clear", [xs.into()]).unwrap().remove(0);
    }
    assert_eq!((address(&xs), xs), (start.wrapping_add(50_000), vec![0].into()));
}

#[test]
fn an_array_that_shares_its_memory_is_not() {
    let (program, xs) = (program(), Value::from(vec![7, 8]));
    let rest = program.call("rest", std::slice::from_ref(&xs)).unwrap().remove(0);
    program.apply("clear", [rest.into()]).unwrap();
    program.apply("clear", [xs.clone().into()]).unwrap();
    assert_eq!(xs, vec![7, 8].into());

    let twins = program.call("twice", &[3i64.into()]).unwrap();
    let Ok([Value::Array(mut first), Value::Array(second)]) = <[_; 2]>::try_from(twins) else {
        panic!()
    };
    assert!(first.bytes().as_ptr() != second.bytes().as_ptr() || first.as_mut_ptr().is_none());
    drop((second, program));
    assert!(first.as_mut_ptr().is_some());
    assert_eq!(first.as_slice(), Some(&[0i64, 1, 2][..]));
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarrays_go_in_and_views_come_out() {
    use ndarray::{Ix1, Ix2, array, s};

    let (program, rows) = (program(), array![[1, 2, 3], [4, 5, 6]]);
    let sums = |rows: Argument<'_>| program.apply("row_sums", [rows]).unwrap().remove(0);
    assert_eq!(sums(rows.view().into()).as_view::<i32, Ix1>().unwrap(), array![6, 15]);
    assert_eq!(sums(rows.t().into()), vec![5, 7, 9].into());
    assert_eq!(sums(rows.clone().reversed_axes().into()), vec![5, 7, 9].into());
    assert_eq!(sums(rows.clone().slice_move(s![1.., ..]).into()), vec![15].into());
    assert!(sums(rows.into()).as_view::<i32, Ix2>().is_none());
}

#[test]
fn every_kind_of_endless_call_can_be_interrupted() {
    let text = "
        def spin (x: i64) = loop x while x >= 0 do (x * 3 + 1) & 0xffff
        def tree (n: i64) : i64 = if n == 0 then 1 else tree (n - 1) ^ tree (n - 1 - n / 99)
        entry sequential (n: i64) = spin n
        entry counted (n: i64) = loop x = 1 for i < n << 56 do x * 3 + i
        entry lanes (n: i64) = map spin (iota (n * 1000))
        entry summed (n: i64) = loop s = 0 for i < n << 56 do s + i * i
        def often (f: i64 -> i64) (x: i64) = loop x for i < 200 do f x + i
        entry nested (n: i64) = often (often (often (often (often (often (* 3)))))) n
        entry recursive (n: i64) = tree n
        entry finite (n: i64) = n + 1
    ";
    for (engine, target) in
        [(Engine::Native, None), (Engine::Native, Some(Target::Base)), (Engine::Vm, None)]
    {
        let options = Options { interruptible: true, engine, target, ..Options::default() };
        let root = Root::Source { path: "endless.fut".as_ref(), text };
        let program = othala::compile(root, &options).unwrap();
        for entry in ["sequential", "counted", "lanes", "summed", "nested", "recursive"] {
            let flag = AtomicBool::new(false);
            let outcome = thread::scope(|scope| {
                let call = scope.spawn(|| program.apply_until(entry, [100i64.into()], &flag));
                thread::sleep(Duration::from_millis(20));
                flag.store(true, Ordering::Relaxed);
                call.join().unwrap()
            });
            let Err(Error::Run(error, _)) = outcome else { panic!("{entry}: {outcome:?}") };
            assert_eq!(error.fault, Fault::Interrupted);
            assert_eq!(program.call("finite", &[1i64.into()]).unwrap(), [2i64.into()]);
        }
    }
}

#[test]
fn eight_threads_share_a_program() {
    let program = &program();
    thread::scope(|scope| {
        for x in 0..8 {
            scope.spawn(move || {
                let rows = vec![x; 200_000];
                for _ in 0..20 {
                    let rows = Argument::from_slice(&[200, 1000], &rows).unwrap();
                    let sums = program.apply("row_sums", [rows]).unwrap();
                    assert_eq!(sums, [vec![1000 * x; 200].into()]);
                    assert!(program.call("pick", &[vec![0.5].into(), 1i64.into()]).is_err());
                }
            });
        }
    });
}
