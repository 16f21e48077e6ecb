//! A compiled program, and calls to it on either engine.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Error, Options, Report, compile, find_entry};
use crate::ast::Root;
use crate::codegen::Executable;
use crate::join_ir::{self, vm};
use crate::runtime::Statistics;
use crate::value::{Interface, RunError, Stats, Value};

/// A program that is ready to run. It can be called from many threads, and survives every
/// run-time error.
pub struct Program {
    code: Code,
    interfaces: Vec<Interface>,
    warnings: Report,
}

/// The results of one call, and what it cost.
#[derive(Clone, Debug)]
pub struct Measurement {
    pub results: Vec<Value>,
    /// Includes the call's allocations, but not the copying of arguments that it consumes.
    pub time: Duration,
    pub stats: Stats,
}

pub(crate) enum Code {
    Native(Executable),
    Interpreted { program: Arc<join_ir::Program>, machine: Mutex<vm::Vm> },
}

impl Program {
    /// Compiles a `.fut` file, or a `.json` syntax tree, with the default options.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        compile(Root::Path(path.as_ref()), &Options::default())
    }

    /// Compiles source code with the default options. Imports are relative to the current folder.
    pub fn from_source(text: &str) -> Result<Self, Error> {
        compile(Root::Source { path: Path::new("<source>"), text }, &Options::default())
    }

    pub(super) fn new(code: Code, interfaces: Vec<Interface>, warnings: Report) -> Self {
        Self { code, interfaces, warnings }
    }

    /// The entry points that were compiled, as they are declared.
    pub fn entry_points(&self) -> &[Interface] {
        &self.interfaces
    }

    pub fn entry_point(&self, name: &str) -> Result<&Interface, Error> {
        Ok(&self.interfaces[self.position(name)?])
    }

    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// Calls an entry point with the leaves of its arguments, and gives the leaves of its result.
    /// The arguments are never changed, even those that it consumes.
    pub fn call(&self, entry: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
        Ok(self.measure(entry, args)?.results)
    }

    /// Like [`Self::call`], and also tells what the call cost.
    pub fn measure(&self, entry: &str, args: &[Value]) -> Result<Measurement, Error> {
        let position = self.position(entry)?;
        self.interfaces[position].check_arguments(args)?;
        self.code
            .call(position, args)
            .map_err(|error| Error::Run(error, self.warnings.sources.clone()))
    }

    fn position(&self, entry: &str) -> Result<usize, Error> {
        find_entry(self.interfaces.iter().map(|interface| &*interface.name), entry)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("entry_points", &self.interfaces).finish_non_exhaustive()
    }
}

impl Code {
    pub(super) fn interpreted(program: join_ir::Program) -> Self {
        let program = Arc::new(program);
        let machine = Mutex::new(vm::Vm::new(program.clone(), vm::Options::default()));
        Self::Interpreted { program, machine }
    }

    /// Calls the entry point at a position, with arguments that have been checked.
    pub(crate) fn call(&self, entry: usize, args: &[Value]) -> Result<Measurement, RunError> {
        match self {
            Self::Native(executable) => {
                let (results, statistics) = executable.call(entry, args)?;
                let Statistics { elapsed, allocations, bytes_allocated, bytes_copied } = statistics;
                let stats = Stats { allocations, bytes_allocated, bytes_copied };
                Ok(Measurement { results, time: elapsed, stats })
            }
            Self::Interpreted { program, machine } => {
                let mut machine = machine.lock().unwrap_or_else(PoisonError::into_inner);
                let start = Instant::now();
                match machine.call(program.entries[entry].function, args) {
                    Ok(results) => {
                        Ok(Measurement { results, time: start.elapsed(), stats: machine.stats })
                    }
                    Err(vm::Stop::Error(error)) => Err(error),
                    Err(vm::Stop::Trap(trap)) => panic!("the compiled program is unsound: {trap}"),
                    Err(vm::Stop::OutOfSteps) => unreachable!("the VM was given no budget"),
                }
            }
        }
    }
}
