//! Checks the checker: no program that it accepts may observe an update.
//!
//! A generated program is mended with the checker's own suggestions until it is accepted, so it
//! has a `copy` only where the checker asks for one, and a hole in a rule leaves one out. It then
//! runs in the VM with arrays as values, in the VM with as much sharing as possible and a trap on
//! every stale read, after each pass, and as native code. JoinIR's verifier must agree too.
//!
//! ```sh
//! ALIAS_SEEDS=0..100000 cargo test --release --lib alias::tests::soundness -- --nocapture
//! ```

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{generator, mend};
use crate::driver::{Checked, Compiler, passes, with_compiler};
use crate::join_ir::vm::{self, Mode, Vm};
use crate::{Lowering, Options, Target, Value, join_ir};

#[test]
fn accepted_programs_cannot_observe_an_update() {
    let seeds = seeds();
    let (total, mut accepted, mut unchanged, mut failures) =
        (seeds.clone().count(), 0, 0, Vec::new());
    let options = Options { threads: Some(std::num::NonZeroUsize::MIN), ..Options::default() };
    let run = with_compiler(&options, |compiler| {
        for seed in seeds {
            let original = generator::program(seed);
            let mut text = original.clone();
            let verdict = catch_unwind(AssertUnwindSafe(|| {
                let Ok(checked) = mend(compiler, &mut text) else { return Ok(()) };
                accepted += 1;
                unchanged += usize::from(text == original);
                compare(compiler, &checked, &options, seed)
            }));
            if let Err(problem) = verdict.unwrap_or_else(|_| Err("the compiler panicked".into())) {
                println!("-- seed {seed}: {problem}\n{text}");
                failures.push(seed);
            }
        }
        Ok(())
    });
    run.unwrap();
    println!(
        "of {total} programs, {unchanged} were accepted as generated, and {accepted} once mended"
    );
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
    assert!(accepted * 10 >= total * 8, "the suggestions mend too few programs");
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("ALIAS_SEEDS") else { return 0..60 };
    let (start, end) = range.split_once("..").expect("ALIAS_SEEDS is a range such as 0..1000");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Runs a program in every way, for both parities of `k`.
fn compare(
    compiler: &mut Compiler,
    checked: &Checked,
    options: &Options,
    seed: u64,
) -> Result<(), String> {
    let inputs = [0i32, 1].map(|k| [k.into(), vec![1i32, 2, 4].into(), vec![8i32, 17, 32].into()]);
    let interpret = |program: &join_ir::Program, mode| -> Result<Vec<Vec<Value>>, String> {
        let options = vm::Options { mode, step_budget: None, is_quiet: true };
        let (mut vm, main) =
            (Vm::new(Arc::new(program.clone()), options), program.entries[0].function);
        inputs
            .iter()
            .map(|args| vm.call(main, args).map_err(|stop| format!("{mode:?}: {stop:?}")))
            .collect()
    };
    let (mir, _) = compiler.specialise(checked).map_err(|error| error.to_string())?;
    let lowering = if seed.is_multiple_of(2) { Lowering::default() } else { Lowering::Legacy };
    let mut program = join_ir::build::build(&mir, lowering.path().unwrap());
    let expected = interpret(&program, Mode::Values)?;
    let agree = |stage: &str, found: Result<Vec<Vec<Value>>, String>| match found {
        Ok(found) if found == expected => Ok(()),
        other => Err(format!("{stage} gives {other:?}, not {expected:?}")),
    };
    agree("sharing", interpret(&program, Mode::Sharing))?;

    let verify = |stage: &str, program: &_| {
        join_ir::verify::verify(program).map_err(|complaint| format!("after {stage}: {complaint}"))
    };
    let mut verdict = verify("build", &program);
    verdict.clone()?;
    let observed = passes::run(passes::PASSES, &mut program, options, |pass, program| {
        verdict = verdict.clone().and_then(|()| verify(pass, program));
        Ok(())
    });
    observed.map_err(|error| error.to_string()).and(verdict)?;
    agree("optimised sharing", interpret(&program, Mode::Sharing))?;

    let code = compiler.generate(&program, Target::best()).map_err(|error| error.to_string())?;
    let calls = inputs
        .iter()
        .map(|args| Ok(code.call(0, args).map_err(|error| format!("{error:?}"))?.results));
    agree("native code", calls.collect())
}
