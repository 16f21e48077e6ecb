//! A compiled program, and calls to it on either engine.

use std::fmt;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Checked, Error, Options, Report, compile, find_entry, tuning};
use crate::ast::Root;
use crate::codegen::Executable;
use crate::join_ir::{self, vm};
use crate::runtime::{Call, Statistics};
use crate::value::{Argument, Interface, RunError, Stats, Value};

/// A program that is ready to run. It can be called from many threads, and survives every
/// run-time error. Dropping it frees its code and its memory; results that it gave stay valid.
pub struct Program {
    /// Absent if it was only to be compiled.
    code: Option<Code>,
    interfaces: Vec<Interface>,
    tuning_parameters: Vec<String>,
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

    pub(super) fn new(code: Option<Code>, interfaces: Vec<Interface>, checked: Checked) -> Self {
        let tuning_parameters = tuning::parameters(&checked.hir);
        Self { code, interfaces, tuning_parameters, warnings: checked.warnings }
    }

    /// The entry points that were compiled, as they are declared.
    pub fn entry_points(&self) -> &[Interface] {
        &self.interfaces
    }

    /// The parameters and the result of one entry point.
    pub fn entry_point(&self, name: &str) -> Result<&Interface, Error> {
        Ok(&self.interfaces[self.position(name)?])
    }

    /// The names in the attributes `#[param(name)]`, to which [`Options::tuning`] gives values.
    pub fn tuning_parameters(&self) -> &[String] {
        &self.tuning_parameters
    }

    /// What the compiler found doubtful.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// Calls an entry point with the leaves of its arguments, and gives the leaves of its result.
    /// The arguments are never changed, even those that it consumes.
    pub fn call(&self, entry: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
        Ok(self.measure(entry, args)?.results)
    }

    /// Like [`Self::call`], with arguments that are each lent or given away.
    ///
    /// ```
    /// let program = othala::Program::from_source(
    ///     "entry put (xs: *[]i32) (is: []i64) (vs: []i32) = scatter xs is vs",
    /// )?;
    /// let (xs, is, vs) = (vec![0, 0, 0], vec![2i64], vec![7]);
    /// let address = xs.as_ptr();
    /// let results = program.apply("put", [xs.into(), (&is).into(), (&vs).into()])?;
    /// let updated = results[0].as_slice::<i32>().unwrap();
    /// assert_eq!((updated, updated.as_ptr()), (&[0, 0, 7][..], address));
    /// # Ok::<(), othala::Error>(())
    /// ```
    pub fn apply<'a>(
        &self,
        entry: &str,
        args: impl IntoIterator<Item = Argument<'a>>,
    ) -> Result<Vec<Value>, Error> {
        Ok(self.run(entry, Call::new(args.into_iter().collect()))?.results)
    }

    /// Like [`Self::apply`], but fails with [`Fault::Interrupted`](crate::Fault::Interrupted)
    /// soon after another thread or a signal handler sets `interrupt`. Native code looks at it
    /// between the chunks of parallel work, and in loops if [`Options::interruptible`] is set.
    pub fn apply_until<'a>(
        &self,
        entry: &str,
        args: impl IntoIterator<Item = Argument<'a>>,
        interrupt: &AtomicBool,
    ) -> Result<Vec<Value>, Error> {
        Ok(self.run(entry, Call { arguments: args.into_iter().collect(), interrupt })?.results)
    }

    /// Like [`Self::call`], and also tells what the call cost.
    pub fn measure(&self, entry: &str, args: &[Value]) -> Result<Measurement, Error> {
        self.run(entry, Call::of(args))
    }

    /// Returns the memory that calls have freed to the system. It is otherwise kept, about as much
    /// as was ever in use at once, because that makes the next call faster.
    pub fn release_memory(&self) {
        if let Some(Code::Native(executable)) = &self.code {
            executable.release_memory();
        }
    }

    pub(crate) fn run(&self, entry: &str, call: Call<'_>) -> Result<Measurement, Error> {
        let position = self.position(entry)?;
        self.interfaces[position].check_arguments(&call.arguments)?;
        let code = self.code.as_ref().ok_or_else(|| {
            Error::bad_option("the program was only compiled", "turn `compile_only` off to call it")
        })?;
        let outcome = code.run(position, call);
        outcome.map_err(|error| Error::Run(error, self.warnings.sources.clone()))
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
        self.run(entry, Call::of(args))
    }

    fn run(&self, entry: usize, call: Call<'_>) -> Result<Measurement, RunError> {
        match self {
            Self::Native(executable) => {
                let (results, statistics) = executable.call(entry, call)?;
                let Statistics { elapsed, allocations, bytes_allocated, bytes_copied } = statistics;
                let stats = Stats { allocations, bytes_allocated, bytes_copied };
                Ok(Measurement { results, time: elapsed, stats })
            }
            Self::Interpreted { program, machine } => {
                let args: Vec<_> = call.arguments.into_iter().map(Argument::into_value).collect();
                let mut machine = machine.lock().unwrap_or_else(PoisonError::into_inner);
                let start = Instant::now();
                match machine.call_until(program.entries[entry].function, &args, call.interrupt) {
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
