//! Snapshots of what each pass makes of small programs, and random programs for all of them.
//!
//! Every program here is verified after each pass, and must give the same answer on the VM as
//! it did before any.

mod arrays;
mod fusion;
mod generate;
mod scalars;

use std::sync::Arc;

use expect_test::Expect;

use crate::driver::mir_of;
use crate::driver::passes::{Need, PASSES};
use crate::join_ir::vm::{Mode, Options, Stop, Vm};
use crate::join_ir::{Program, build, legacy, verify};
use crate::mir::Type;
use crate::primitive::Scalar;
use crate::value::{Array, Value};

/// The programs of the usual run. `ARRAY_SEEDS=100..20000` picks others.
const SEEDS: &str = "0..60";

#[test]
fn random_programs_keep_their_answers() {
    let seeds = std::env::var("ARRAY_SEEDS").unwrap_or(SEEDS.into());
    let (start, end) = seeds.split_once("..").expect("the seeds are START..END");
    let (seeds, mut answered) = (start.parse::<u64>().unwrap()..end.parse().unwrap(), 0);
    for seed in seeds.clone() {
        let sizes = [[3, 4], [5, 1], [2, 0], [0, 2]];
        let inputs = sizes.map(|sizes| sizes.map(|size| Value::Scalar(Scalar::i64(size))).to_vec());
        answered += optimise(&generate::program(seed), |_| inputs.to_vec()).answers.min(1);
    }
    assert!(answered * 10 >= seeds.count() * 7, "only {answered} programs give an answer");
}

/// Shows a program after the last appearance of a pass, which must have changed it.
fn check(pass: &str, source: &str, expect: Expect) {
    let stages = optimise_sample(source).stages;
    let mut steps = stages.windows(2).filter(|step| step[1].0 == pass);
    assert!(steps.any(|step| listing(&step[0].1) != listing(&step[1].1)), "{pass} does nothing");
    expect.assert_eq(&listing(&stages.iter().rfind(|stage| stage.0 == pass).unwrap().1));
}

/// How many lines of the optimised program have each of these words.
fn count<const N: usize>(source: &str, words: [&str; N]) -> [usize; N] {
    let listing = listing(&optimise_sample(source).stages.last().unwrap().1);
    let has = |line: &str, word| line.split([' ', '.']).any(|part| part == word);
    words.map(|word| listing.lines().filter(|line| has(line, word)).count())
}

fn listing(program: &Program) -> String {
    let text = program.to_string();
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("entry"));
    lines.map(|line| line.split(" captures").next().unwrap().to_owned() + "\n").collect()
}

struct Optimised {
    /// The program as it was built, then after each pass.
    stages: Vec<(&'static str, Program)>,
    /// How many of the inputs gave an answer, not an error.
    answers: usize,
}

/// Tries the program with each scalar two, and each array four by four.
fn optimise_sample(source: &str) -> Optimised {
    let sample = |ty: Type| match ty {
        Type::Scalar(ty) => Value::Scalar(Scalar::int(ty, 2)),
        _ => {
            let elements =
                (0..4i128.pow(ty.rank() as u32)).map(|at| Scalar::int(ty.elem(), at * 7 % 4));
            Value::Array(Array::from_scalars(ty.elem(), vec![4; ty.rank()], elements))
        }
    };
    optimise(source, |params| vec![params.iter().copied().map(sample).collect()])
}

fn optimise(source: &str, inputs: impl Fn(&[Type]) -> Vec<Vec<Value>>) -> Optimised {
    let mut program = build::build(&mir_of(source), legacy::lowering_inputs);
    let main = &program[program.entries[0].function];
    let params: Vec<_> = main.body.params.iter().map(|&param| main.values[param].ty).collect();
    let mut stages = vec![("build", program.clone())];
    for pass in PASSES.iter().filter(|pass| pass.need != Need::Experimental) {
        (pass.run)(&mut program);
        if let Err(error) = verify::verify(&program) {
            panic!("`{}` breaks\n{source}\n{error}", pass.name);
        }
        stages.push((pass.name, program.clone()));
    }

    let mut answers = 0;
    for args in inputs(&params) {
        let expected = run(&stages[0].1, &args);
        answers += usize::from(expected.is_ok());
        let agrees = |program: &Program| match (&expected, run(program, &args)) {
            // An unused computation may lose its error, and so uncover another.
            (Err(Stop::Error(_)), Ok(_) | Err(Stop::Error(_))) => true,
            (_, answer) => answer == expected,
        };
        if !agrees(&program) {
            let (pass, program) = stages.iter().find(|stage| !agrees(&stage.1)).unwrap();
            let answer = run(program, &args);
            panic!("`{pass}` turns {expected:?} into {answer:?} on {args:?}\n{source}\n{program}");
        }
    }
    Optimised { stages, answers }
}

fn run(program: &Program, args: &[Value]) -> Result<Vec<Value>, Stop> {
    let options = Options { mode: Mode::Sharing, is_quiet: true, ..Options::default() };
    Vm::new(Arc::new(program.clone()), options).call(program.entries[0].function, args)
}
