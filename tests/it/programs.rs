//! Runs the test blocks of every program in `tests/programs` and `examples`.
//!
//! A pattern after `error:` or `warning:` is text that the message must contain, such as its code.
//! A line `-- othala: --strict` checks a program strictly. `PROGRAMS=text cargo test` runs only the
//! files whose path contains that text.

use std::path::Path;
use std::{env, fs};

use othala::test_block::{Case, Expected, Input, Tests, mismatch};
use othala::{Engine, Error, Lowering, Options, Program, Root};

use crate::support::files;

#[test]
fn native() {
    run_all(&Options::default());
}

#[test]
fn native_without_optimisation() {
    run_all(&Options { optimise: false, ..Options::default() });
}

#[test]
fn vm() {
    run_all(&Options { engine: Engine::Vm, ..Options::default() });
}

#[test]
fn vm_on_the_legacy_path_without_optimisation() {
    run_all(&Options {
        engine: Engine::Vm,
        lowering: Lowering::Legacy,
        optimise: false,
        ..Options::default()
    });
}

fn run_all(options: &Options) {
    let wanted = env::var("PROGRAMS").unwrap_or_default();
    let paths = [files("tests/programs", "fut"), files("examples", "fut")].concat();
    let paths: Vec<_> =
        paths.iter().filter(|path| path.to_string_lossy().contains(&wanted)).collect();
    assert!(!paths.is_empty(), "there are no programs to run");
    let failures = paths.iter().filter_map(|path| {
        // The message of a panic has been printed, but not the file that caused it.
        let outcome = std::panic::catch_unwind(|| run_file(path, options));
        let problem = outcome.unwrap_or_else(|_| Err("the compiler panicked".into())).err()?;
        Some(format!("{}: {problem}", path.display()))
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

type Verdict = Result<(), Box<dyn std::error::Error>>;

fn run_file(path: &Path, options: &Options) -> Verdict {
    let source = fs::read_to_string(path)?;
    let tests = Tests::parse(&source)?;
    let strict = source.lines().any(|line| line == "-- othala: --strict");
    let program = match (
        othala::compile(Root::Path(path), &Options { strict, ..options.clone() }),
        tests.rejection,
    ) {
        (Err(Error::Rejected(errors)), Some(pattern)) => return mentions(&errors, &pattern),
        (Ok(_), Some(_)) => return Err("it is accepted, but must be rejected".into()),
        (compiled, _) => compiled?,
    };
    tests.warnings.iter().try_for_each(|pattern| mentions(program.warnings(), pattern))?;
    tests.cases.iter().enumerate().try_for_each(|(number, case)| {
        let verdict = run_case(&program, path, case);
        verdict.map_err(|problem| format!("case {} ({}): {problem}", number + 1, case.entry).into())
    })
}

fn run_case(program: &Program, path: &Path, case: &Case) -> Verdict {
    let entry = program.entry_point(&case.entry)?;
    let Input::Values(input) = &case.input else {
        return Err("the input must be written out".into());
    };
    let args = entry.read_arguments(input.open(path)?).map_err(Error::from);
    match (args.and_then(|args| program.call(&case.entry, &args)), &case.expected) {
        (Err(error), Expected::Error(pattern)) => mentions(&error, pattern),
        (Err(error), _) => Err(error.into()),
        (Ok(results), Expected::Values(expected)) => {
            let expected = entry.read_results(expected.open(path)?)?;
            mismatch(&results, &expected).map_or(Ok(()), |difference| Err(difference.into()))
        }
        (Ok(_), Expected::Error(_)) => Err("it succeeds, but must fail".into()),
        (Ok(_), Expected::Success | Expected::Auto) => Err("the output must be written out".into()),
    }
}

fn mentions(message: &impl ToString, pattern: &str) -> Verdict {
    let message = message.to_string();
    // The source that a message quotes could hold the pattern itself.
    let is_found = message.lines().any(|line| !line.contains("| --") && line.contains(pattern));
    if is_found { Ok(()) } else { Err(format!("expected `{pattern}` in: {message}").into()) }
}
