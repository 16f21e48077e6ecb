//! Compiles MIR in every way that a differential run compares, verifying each step.
//!
//! A panic is caught and blamed on its stage, so that a run over many programs goes on.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use itertools::Itertools;
use strum::VariantArray;

use super::{Culprit, Disagreement};
use crate::driver::passes::Pass;
use crate::driver::program::Code;
use crate::driver::{Compiler, Error, Lowering, STACK_BYTES};
use crate::join_ir::inputs::{CarrierRole, CarrierVar, LoweringInputs};
use crate::join_ir::verify::verify;
use crate::join_ir::{self, legacy};
use crate::lir::Target;
use crate::mir::{self, LocalId};

type Mir = mir::Program<mir::Function>;

pub(super) struct Stages {
    /// The legacy path first.
    pub(super) paths: Vec<(Lowering, Arc<join_ir::Program>)>,
    /// What the chosen path built, then what each pass left.
    pub(super) passes: Vec<(Culprit, Arc<join_ir::Program>)>,
    pub(super) native: Vec<(Target, Code)>,
}

/// Why compilation stopped.
enum Failure {
    Flaw(Disagreement),
    Usage(Error),
}

impl Stages {
    pub(super) fn compile(
        compiler: &mut Compiler<'_>,
        mir: &Mir,
        passes: &[Pass],
    ) -> Result<Result<Self, Disagreement>, Error> {
        match Self::try_compile(compiler, mir, passes) {
            Ok(stages) => Ok(Ok(stages)),
            Err(Failure::Flaw(flaw)) => Ok(Err(flaw)),
            Err(Failure::Usage(error)) => Err(error),
        }
    }

    fn try_compile(
        compiler: &mut Compiler<'_>,
        mir: &Mir,
        passes: &[Pass],
    ) -> Result<Self, Failure> {
        let options = compiler.options;
        options.lowering.path().map_err(Failure::Usage)?;
        let paths = [Lowering::Legacy, Lowering::Ownership].into_iter();
        let paths = paths.filter_map(|path| Some((path, path.path().ok()?))).collect_vec();
        let built =
            side_by_side(&paths, |&(path, inputs_of)| Ok((path, build(mir, path, inputs_of)?)));
        let paths: Vec<_> = built.into_iter().try_collect().map_err(Failure::Flaw)?;

        let chosen = paths.iter().find(|(path, _)| *path == options.lowering);
        let start = chosen.expect("the chosen path is available").1.clone();
        compiler.dumper.dump("join_ir", &start).map_err(Failure::Usage)?;
        let mut program = join_ir::Program::clone(&start);
        let mut stages = vec![(Culprit::FrontEnd, start)];
        for pass in passes.iter().filter(|pass| pass.is_selected(options)) {
            let culprit = Culprit::Pass { name: pass.name, position: stages.len() };
            blaming(culprit, || (pass.run)(&mut program)).map_err(Failure::Flaw)?;
            compiler.dumper.dump(pass.name, &program).map_err(Failure::Usage)?;
            verified(culprit, &program).map_err(Failure::Flaw)?;
            stages.push((culprit, Arc::new(program.clone())));
        }

        let available = Target::VARIANTS.iter().copied().filter(|target| target.is_supported());
        let targets = options.target.map_or_else(|| available.collect(), |target| vec![target]);
        let native = targets.into_iter().map(|target| {
            let code = blaming(Culprit::BackEnd(target), || compiler.generate(&program, target));
            Ok((target, code.map_err(Failure::Flaw)?.map_err(Failure::Usage)?))
        });
        Ok(Self { paths, passes: stages, native: native.try_collect()? })
    }
}

/// Runs `work` for each item on a thread of its own.
pub(super) fn side_by_side<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let start = |item| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, move || work(item)).expect("a thread can be started")
        };
        let running = items.iter().map(start).collect_vec();
        let ended = running.into_iter().map(|thread| thread.join());
        ended.map(|result| result.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

fn build(
    mir: &Mir,
    path: Lowering,
    inputs_of: fn(&mir::Function) -> LoweringInputs,
) -> Result<Arc<join_ir::Program>, Disagreement> {
    let culprit = Culprit::Path(path);
    let program = blaming(culprit, || {
        let mut functions = mir.functions.iter().filter(|_| path != Lowering::Legacy);
        match functions.find_map(|function| uncovered(function, &inputs_of(function))) {
            Some(evidence) => Err(Disagreement { culprit, evidence }),
            None => {
                let mut program = join_ir::build::build(mir, inputs_of);
                join_ir::differentiate::differentiate(&mut program);
                Ok(program)
            }
        }
    })??;
    verified(culprit, &program)?;
    Ok(Arc::new(program))
}

/// Something that liveness needs and that `planned` lacks, if there is any.
pub(super) fn uncovered(function: &mir::Function, planned: &LoweringInputs) -> Option<String> {
    let lack = |what: &str, local: LocalId| {
        let name = function.locals[local].name.as_deref().unwrap_or("a temporary");
        format!("in `{}`, liveness {what} `{name}` and the plan does not", function.signature.name)
    };
    legacy::lowering_inputs(function).iter().find_map(|(scope, needed)| {
        let planned = &planned[scope];
        let role = |local| {
            let found = planned.carriers.binary_search_by_key(&local, |carrier| carrier.local);
            found.ok().map(|position| planned.carriers[position].role)
        };
        let carrier =
            needed.carriers.iter().find_map(|&CarrierVar { local, role: wanted, .. }| {
                match (role(local), wanted) {
                    (None, _) => Some(lack("carries", local)),
                    (Some(CarrierRole::ConditionOnly), CarrierRole::LoopState) => {
                        Some(lack("exits with", local))
                    }
                    _ => None,
                }
            });
        let is_missing = |&local: &LocalId| {
            role(local).is_none() && planned.captures.binary_search(&local).is_err()
        };
        carrier
            .or_else(|| Some(lack("captures", needed.captures.iter().copied().find(is_missing)?)))
    })
}

fn verified(culprit: Culprit, program: &join_ir::Program) -> Result<(), Disagreement> {
    verify(program).map_err(|error| Disagreement { culprit, evidence: error.to_string() })
}

fn blaming<T>(culprit: Culprit, work: impl FnOnce() -> T) -> Result<T, Disagreement> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Disagreement { culprit, evidence: format!("it panics: {message}") }
    })
}
