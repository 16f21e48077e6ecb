//! Runs a pass over each function of a program, and gives it the analyses that it asks for.

use std::cell::OnceCell;

use super::analysis::{Outline, Profiles, Storage, observable_functions};
use super::dead_code::remove_dead_code;
use super::rewrite::{Rule, rewrite};
use crate::join_ir::aliases::{Aliases, Summary, summaries};
use crate::join_ir::{Function, Program};
use crate::mir::FuncId;

/// Replaces each function by what `step` makes of it, until `step` finds nothing to do or has
/// had its number of rounds.
pub(super) fn transform(
    program: &mut Program,
    rounds: usize,
    step: impl Fn(&Subject<'_>) -> Option<Function>,
) {
    let callees = Callees::default();
    for id in (0..program.functions.len()).map(FuncId) {
        for _ in 0..rounds {
            let Some(function) = step(&Subject::new(program, id, &callees)) else { break };
            program[id] = function;
        }
    }
}

/// What is known of all functions. No pass makes it untrue, and it is only worked out for a
/// program in which calls remain.
#[derive(Default)]
struct Callees {
    observable: OnceCell<Vec<bool>>,
    summaries: OnceCell<Vec<Summary>>,
}

/// A function that a pass is looking at.
pub(super) struct Subject<'a> {
    pub(super) function: &'a Function,
    id: FuncId,
    program: &'a Program,
    callees: &'a Callees,
    outline: Outline<'a>,
    profiles: OnceCell<Profiles>,
    storage: OnceCell<Storage>,
}

impl<'a> Subject<'a> {
    fn new(program: &'a Program, id: FuncId, callees: &'a Callees) -> Self {
        let (outline, (profiles, storage)) = (Outline::of(&program[id]), Default::default());
        Self { function: &program[id], id, program, callees, outline, profiles, storage }
    }

    /// The function as a rule rewrites it, without dead code.
    pub(super) fn rewrite<'r>(&'r self, rule: impl Rule<'r>) -> Function {
        let mut function = rewrite(self.function, rule);
        let profiles = self.profiles_of(&function);
        remove_dead_code(&mut function, &profiles);
        function
    }

    pub(super) fn outline(&self) -> &Outline<'a> {
        &self.outline
    }

    pub(super) fn profiles(&self) -> &Profiles {
        self.profiles.get_or_init(|| self.profiles_of(self.function))
    }

    pub(super) fn storage(&self) -> &Storage {
        self.storage.get_or_init(|| {
            let summaries = if self.outline().calls().next().is_some() {
                &self.callees.summaries.get_or_init(|| summaries(self.program))[..]
            } else {
                &[]
            };
            Storage::of(self.outline(), Aliases::of(self.id, self.function, summaries))
        })
    }

    fn profiles_of(&self, function: &Function) -> Profiles {
        let observable =
            || self.callees.observable.get_or_init(|| observable_functions(self.program));
        Profiles::of(function, &|callee| observable()[callee.0])
    }
}
