//! The reference interpreter, which runs verified JoinIR as it stands after any pass.
//!
//! It knows nothing of memory plans, threads or vectors. A sweep runs in index order, a
//! reduction is a left fold from its neutral element, and `blank` and `undef` are zeros.
//! What compiled code takes on trust, such as an index having been checked, is a [`Trap`].

mod array;
mod machine;
mod operations;
mod releases;
mod sweep;
#[cfg(test)]
mod tests;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use la_arena::ArenaMap;
use thiserror::Error;

use machine::Machine;
use releases::Releases;

use super::Program;
use crate::mir::{FuncId, GlobalId};
use crate::value::{RunError, Stats, Value};

/// The stack that a call runs on. Only the part that it reaches takes memory.
const STACK_BYTES: usize = 1 << 30;

/// A program, with the constants that have been computed so far.
pub(crate) struct Vm {
    program: Arc<Program>,
    options: Options,
    releases: Vec<OnceLock<Releases>>,
    constants: ArenaMap<GlobalId, Vec<Value>>,
    /// Those of the latest call.
    pub(crate) stats: Stats,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub(crate) mode: Mode,
    /// The statements that a call may run plus the elements that it may store.
    pub(crate) step_budget: Option<u64>,
    /// Whether `trace` prints nothing.
    pub(crate) is_quiet: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Arrays are plain values: an update copies unless nothing else holds the buffer.
    #[default]
    Values,
    /// Every update is in place, and each consumption outdates the other handles on its
    /// buffer. A trap in this mode means that the alias checker or a pass is unsound.
    Sharing,
}

/// Why a call gave no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Error(RunError),
    Trap(Trap),
    OutOfSteps,
}

/// Something that no correct compilation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub(crate) enum Trap {
    #[error("an access that no check guards is out of bounds")]
    OutOfBounds,
    #[error("a size that no check guards is negative or differs from another")]
    BadShape,
    #[error("an array is used after its storage was consumed")]
    StaleRead,
    #[error("a constant or an observed argument is consumed")]
    ConsumedObserved,
}

/// The error is boxed so that the common case stays small.
type Outcome<T = ()> = Result<T, Box<Stop>>;

impl Vm {
    pub(crate) fn new(program: Arc<Program>, options: Options) -> Self {
        let releases = program.functions.iter().map(|_| OnceLock::new()).collect();
        Self { program, options, releases, constants: ArenaMap::default(), stats: Stats::default() }
    }

    /// Calls a function, after computing each constant that it reaches and that is not known.
    pub(crate) fn call(&mut self, function: FuncId, args: &[Value]) -> Result<Vec<Value>, Stop> {
        self.call_until(function, args, &AtomicBool::new(false))
    }

    /// Like [`Self::call`], but fails soon after `interrupt` is set.
    pub(crate) fn call_until(
        &mut self,
        function: FuncId,
        args: &[Value],
        interrupt: &AtomicBool,
    ) -> Result<Vec<Value>, Stop> {
        let outcome = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let running = thread.spawn_scoped(scope, || self.call_here(function, args, interrupt));
            running.expect("a thread can be started").join()
        });
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(|stop| *stop)
    }

    fn call_here(
        &mut self,
        function: FuncId,
        args: &[Value],
        interrupt: &AtomicBool,
    ) -> Outcome<Vec<Value>> {
        for global in self.program.reachable_globals(function) {
            if !self.constants.contains_idx(global) {
                let leaves = Machine::new(self, interrupt)
                    .run(self.program.globals[global].definition, &[])?;
                self.constants.insert(global, leaves);
            }
        }
        let mut machine = Machine::new(self, interrupt);
        let results = machine.run(function, args);
        self.stats = machine.stats;
        results
    }
}

impl Trap {
    fn unless(self, holds: bool) -> Outcome {
        if holds { Ok(()) } else { Err(self.into()) }
    }
}

impl From<Trap> for Box<Stop> {
    fn from(trap: Trap) -> Self {
        Box::new(Stop::Trap(trap))
    }
}
