//! What generated code runs on: buffers, stacks and the scheduler.
//!
//! A call is made by a [`Team`]: the calling thread, and helpers that join it for parallel
//! work. Each member has a [`Context`](context::Context) with a heap and a stack of its own, so
//! nothing is shared on the common path. A team outlives its call and keeps its free memory for
//! the next one. Host threads that call at the same time each get a team.

#![allow(unsafe_code)]

mod arena;
mod block;
mod brief;
mod calls;
mod context;
mod heap;
mod job;
mod team;
#[cfg(test)]
mod tests;
mod words;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub(crate) use calls::address;

use crate::lir::Report;
use crate::lir::abi::Export;
use crate::value::{Argument, Array, Fault, RunError, Value};
use block::Allocator;
use context::Context;
use team::Team;

/// A function of generated code that follows [`Export`]'s interface.
pub(crate) type ExportedFunction = unsafe extern "C" fn(*mut Context, *const u64, *mut u64) -> u64;

/// The state that the calls of one program share.
pub(crate) struct Runtime {
    shared: Arc<Shared>,
    idle_teams: Mutex<Vec<Arc<Team>>>,
    constants: Box<[OnceLock<Constant>]>,
    /// The arrays that the program's code refers to.
    data: Vec<Array>,
}

/// The values of a constant that has been computed, and the words that describe them.
type Constant = (Vec<Value>, Vec<u64>);

/// How a program runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// The number of threads that work on one call. By default, one for each processor.
    pub(crate) threads: Option<NonZeroUsize>,
    /// Whether freed buffers are kept for reuse. If not, each is one exact allocation of the
    /// system's, which a memory checker can follow.
    pub(crate) pools_memory: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { threads: None, pools_memory: true }
    }
}

/// What the runtime needs to know about a program.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) reports: Vec<Report>,
    pub(crate) data: Vec<Array>,
    pub(crate) constants: usize,
    /// A bound on the stack that any chain of calls without recursion takes.
    pub(crate) frame_bytes: usize,
    pub(crate) is_recursive: bool,
}

/// What the host brings to one call.
pub(crate) struct Call<'a> {
    pub(crate) arguments: Vec<Argument<'a>>,
    /// The call fails soon after this is set.
    pub(crate) interrupt: &'a AtomicBool,
}

impl<'a> Call<'a> {
    /// A call that runs to its end.
    pub(crate) fn new(arguments: Vec<Argument<'a>>) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self { arguments, interrupt: &NEVER }
    }

    /// A call that runs to its end, and leaves `values` as they are.
    pub(crate) fn of(values: &[Value]) -> Self {
        Self::new(values.iter().map(Argument::from).collect())
    }
}

/// What one call cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// The time that the call took, without the copying of arguments that it consumes.
    pub elapsed: Duration,
    pub allocations: u64,
    pub bytes_allocated: u64,
    pub bytes_copied: u64,
}

/// What every team reads.
struct Shared {
    threads: Option<NonZeroUsize>,
    pool: OnceLock<Option<ThreadPool>>,
    allocator: Allocator,
    reports: Vec<Report>,
    /// For each constant that has been computed, the address of its words.
    globals: Box<[AtomicPtr<u64>]>,
    frame_bytes: usize,
    is_recursive: bool,
}

impl Runtime {
    pub(crate) fn new(program: Program, settings: Settings) -> Self {
        let shared = Shared {
            threads: settings.threads,
            pool: OnceLock::new(),
            allocator: Allocator::new(settings.pools_memory),
            reports: program.reports,
            globals: (0..program.constants).map(|_| AtomicPtr::default()).collect(),
            frame_bytes: program.frame_bytes,
            is_recursive: program.is_recursive,
        };
        Self {
            shared: Arc::new(shared),
            idle_teams: Mutex::default(),
            constants: (0..program.constants).map(|_| OnceLock::new()).collect(),
            data: program.data,
        }
    }

    /// Calls a function. It works on a copy of each argument that it consumes, unless that
    /// was given away.
    ///
    /// # Safety
    ///
    /// `function` is this program's code for `export`, the arguments have its parameters'
    /// types, and the constants that it reads are defined.
    pub(crate) unsafe fn call(
        &self,
        function: ExportedFunction,
        export: &Export,
        Call { mut arguments, interrupt }: Call<'_>,
    ) -> Result<(Vec<Value>, Statistics), RunError> {
        let argument_words =
            words::encode_arguments(&mut arguments, &export.consumes, &self.shared.allocator)?;
        let mut result_words = vec![0; words::count(&export.results)];
        let idle_team = lock(&self.idle_teams).pop();
        let team = idle_team.unwrap_or_else(|| Team::new(self.shared.clone()));

        let start = Instant::now();
        // SAFETY: The team is ours until it is put back, and the caller vouches for the rest.
        let status = unsafe {
            team.lead(interrupt, |context| {
                function(context, argument_words.as_ptr(), result_words.as_mut_ptr())
            })
        };
        let elapsed = start.elapsed();

        let constants = self.constants.iter().filter_map(OnceLock::get);
        let borrowed = arguments
            .iter()
            .filter_map(Argument::as_value)
            .chain(constants.flat_map(|(values, _)| values));
        let lenders = borrowed.filter_map(words::as_array).chain(&self.data);
        // SAFETY: The call is over, so no other thread uses a context.
        let mut contexts = unsafe { team.contexts() };
        let outcome = match status {
            Ok(()) => {
                // SAFETY: A successful call has written its results, whose buffers are the leader's.
                let results = unsafe {
                    words::decode_results(
                        &export.results,
                        &result_words,
                        &mut contexts[0].heap,
                        lenders,
                    )
                };
                let mut statistics = Statistics { elapsed, ..Statistics::default() };
                contexts.iter_mut().for_each(|context| context.finish(&mut statistics));
                Ok((results, statistics))
            }
            Err(error) => {
                contexts.iter_mut().for_each(|context| **context = Context::new(&self.shared));
                Err(error)
            }
        };
        drop(contexts);
        lock(&self.idle_teams).push(team);
        outcome
    }

    /// Returns the free memory that earlier calls have left for later ones.
    pub(crate) fn release_memory(&self) {
        lock(&self.idle_teams).clear();
        self.shared.allocator.arena.iter().for_each(|arena| arena.trim());
    }

    pub(crate) fn is_defined(&self, constant: usize) -> bool {
        self.constants[constant].get().is_some()
    }

    /// Gives a constant its value, unless it has one.
    pub(crate) fn define(&self, constant: usize, values: Vec<Value>) {
        self.constants[constant].get_or_init(|| {
            let mut words = words::encode_borrowed(&values);
            self.shared.globals[constant].store(words.as_mut_ptr(), Ordering::Release);
            (values, words)
        });
    }
}

impl Shared {
    /// The threads that help a caller, which start on first use. If there are none to be had,
    /// the caller does all the work.
    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
            // Far more threads than cores would spend their time looking for each other's work.
            let threads = self.threads.map_or(cores, |asked| asked.get().min(8 * cores));
            let helpers = NonZeroUsize::new(threads - 1)?;
            let builder = ThreadPoolBuilder::new().num_threads(helpers.get());
            builder.thread_name(|number| format!("othala-{number}")).build().ok()
        };
        self.pool.get_or_init(start).as_ref()
    }
}

fn out_of_memory(bytes: usize) -> RunError {
    // Generated code asks for a size that overflowed by saturating it.
    let bytes = i64::try_from(bytes).ok().filter(|&bytes| bytes < i64::MAX);
    RunError { fault: Fault::OutOfMemory, facts: vec![bytes.unwrap_or(-1)], trace: Vec::new() }
}

/// No update under these locks can be left half done, so poisoning means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
