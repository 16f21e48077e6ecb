//! Differential runs: the same call at each stage of compilation, to find the stage at fault.
//!
//! The reference is unoptimised JoinIR on the VM, from both paths out of MIR. The optimised
//! program is compared with it, and native code for each target with the optimised program.
//! The passes in between are run only once the optimised answer is known to differ.

mod answer;
mod stages;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use itertools::Itertools;
use thiserror::Error;

use answer::{Answer, Precision};
use stages::Stages;

use super::passes::{PASSES, Pass};
use super::{Error, Lowering, Options, find_entry, with_compiler};
use crate::ast::Root;
use crate::join_ir;
use crate::join_ir::vm::{self, Mode, Stop, Vm};
use crate::lir::Target;
use crate::value::{Interface, Layout, Value};

/// How many times the reference's budget a later stage may use before it counts as endless.
const BUDGET_SLACK: u64 = 16;

/// A program, compiled in every way that a differential run compares.
pub struct Differential {
    interfaces: Vec<Interface>,
    stages: Result<Stages, Disagreement>,
}

/// The outcome of one differential run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agreed,
    /// A stage ran out of steps, memory or stack, so there is nothing to compare.
    TooLarge,
    Disagreed(Disagreement),
}

/// The first stage that goes wrong, and how.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{culprit}: {evidence}")]
pub struct Disagreement {
    pub culprit: Culprit,
    pub evidence: String,
}

/// A part of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Culprit {
    /// It let through, or made, MIR that is unsound.
    #[error("the front end")]
    FrontEnd,
    #[error("the {0} path")]
    Path(Lowering),
    /// `position` counts the passes that ran, from one, since a pass may run twice.
    #[error("the pass `{name}` (number {position})")]
    Pass { name: &'static str, position: usize },
    #[error("the back end for {0}")]
    BackEnd(Target),
}

impl Differential {
    /// Compiles for the target that `options` names, or else for all that this processor runs.
    pub fn compile(root: Root<'_>, options: &Options) -> Result<Self, Error> {
        Self::with_passes(root, options, PASSES)
    }

    fn with_passes(root: Root<'_>, options: &Options, passes: &[Pass]) -> Result<Self, Error> {
        with_compiler(options, |compiler| {
            let checked = compiler.check(root)?;
            let (mir, interfaces) = compiler.specialise(&checked)?;
            Ok(Self { interfaces, stages: Stages::compile(compiler, &mir, passes)? })
        })
    }

    /// What went wrong with no need of a call: carriers that the plan lacks, IR that the
    /// verifier refuses, or a panic.
    pub fn flaw(&self) -> Option<&Disagreement> {
        self.stages.as_ref().err()
    }

    pub fn entry_point(&self, name: &str) -> Result<&Interface, Error> {
        Ok(&self.interfaces[self.position(name)?])
    }

    /// Makes one call at each stage. A step is a statement run or an element stored by the VM.
    pub fn compare(
        &self,
        entry: &str,
        args: &[Value],
        step_budget: Option<u64>,
    ) -> Result<Verdict, Error> {
        let entry = self.position(entry)?;
        self.interfaces[entry].check_arguments(&args.iter().map(Into::into).collect::<Vec<_>>())?;
        let compared = match &self.stages {
            Ok(stages) => Call { entry, args, result: &self.interfaces[entry].result, step_budget }
                .compare(stages),
            Err(flaw) => Err(Verdict::Disagreed(flaw.clone())),
        };
        Ok(compared.err().unwrap_or(Verdict::Agreed))
    }

    fn position(&self, entry: &str) -> Result<usize, Error> {
        find_entry(self.interfaces.iter().map(|interface| &*interface.name), entry)
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    entry: usize,
    args: &'a [Value],
    result: &'a Layout,
    step_budget: Option<u64>,
}

impl Call<'_> {
    /// Stops at the first verdict other than agreement.
    fn compare(self, stages: &Stages) -> Result<(), Verdict> {
        let reference = self.reference(&stages.paths)?;
        let precision = Precision::of(&stages.paths[0].1);

        // Sharing buffers, as native code does, also exposes a stage that breaks consumption.
        let step_budget = self.step_budget.map(|steps| steps.saturating_mul(BUDGET_SLACK));
        let agreeing = |(culprit, program): &(Culprit, Arc<join_ir::Program>)| {
            let answer = Self { step_budget, ..self }.interpret(program, Mode::Sharing);
            // An unused computation may lose its error.
            if !matches!((&reference, &answer), (Err(Stop::Error(_)), Ok(_))) {
                answer::agree(&answer, &reference, self.result, precision, *culprit)?;
            }
            Ok(answer)
        };
        let (last, earlier) = stages.passes.split_last().expect("the builder's output is a stage");
        let optimised = agreeing(last).map_err(|verdict| {
            let first = earlier.iter().map(agreeing).find_map(Result::err);
            first.unwrap_or(verdict)
        })?;

        stages.native.iter().try_for_each(|(target, code)| {
            let answer = code.call(self.entry, self.args).map(|call| call.results);
            answer::agree(
                &answer.map_err(Stop::Error),
                &optimised,
                self.result,
                precision,
                Culprit::BackEnd(*target),
            )
        })
    }

    /// The answer that all paths give, bit for bit and error for error.
    fn reference(self, paths: &[(Lowering, Arc<join_ir::Program>)]) -> Result<Answer, Verdict> {
        let answers =
            stages::side_by_side(paths, |(_, program)| self.interpret(program, Mode::Values));
        if answers
            .iter()
            .any(|answer| *answer == Err(Stop::OutOfSteps) || answer::is_exhausted(answer))
        {
            return Err(Verdict::TooLarge);
        }
        let blame = |culprit, evidence| Verdict::Disagreed(Disagreement { culprit, evidence });
        let mut answers = paths.iter().map(|path| path.0).zip(answers).collect_vec();
        let (_, legacy) = answers.remove(0);
        if let Some((path, other)) = answers.iter().find(|(_, other)| *other != legacy) {
            return Err(blame(Culprit::Path(*path), answer::contrast(other, &legacy)));
        }
        match legacy {
            Err(Stop::Trap(trap)) => Err(blame(Culprit::FrontEnd, trap.to_string())),
            answer => Ok(answer),
        }
    }

    fn interpret(self, program: &Arc<join_ir::Program>, mode: Mode) -> Answer {
        let options = vm::Options { mode, step_budget: self.step_budget, is_quiet: true };
        Vm::new(program.clone(), options).call(program.entries[self.entry].function, self.args)
    }
}
