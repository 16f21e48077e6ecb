//! Runs the test blocks of every program in `tests/programs` and `examples`.
//!
//! A pattern after `error:` or `warning:` is text that the message must contain, such as its code.
//! A line `-- othala: --strict` checks a program strictly. `PROGRAMS=text cargo test` runs only the
//! files whose path contains that text.

use std::env;

use othala::test_block::{Depth, Runner};
use othala::{Engine, Lowering, Options, Target};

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
fn native_on_avx2_where_that_is_not_the_default() {
    if Target::best() > Target::Avx2 {
        run_all(&Options { target: Some(Target::Avx2), ..Options::default() });
    }
}

#[test]
fn compiled_for_avx512_on_any_processor() {
    run_all(&Options { target: Some(Target::Avx512), compile_only: true, ..Options::default() });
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
    let mut paths = [files("tests/programs", "fut"), files("examples", "fut")].concat();
    paths.retain(|path| path.to_string_lossy().contains(&wanted));
    assert!(!paths.is_empty(), "there are no programs to run");
    let depth = if options.compile_only { Depth::Compile } else { Depth::Run };
    let runner =
        Runner { options: options.clone(), depth, matches_messages: true, ..Runner::default() };
    let failures = paths.iter().flat_map(|path| {
        runner.run(path).failures.into_iter().map(|it| format!("{}: {it}", path.display()))
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
