//! What generated code and the runtime agree on.
//!
//! Every function takes first a pointer to the *context* of the thread that runs it.
//!
//! An array's memory is a *buffer*: a header of [`BUFFER_HEADER`] bytes, then the data.
//! A pointer to the header is an *owner*, and a null owner means that the array is
//! borrowed. Only the thread that allocated a buffer counts references to it; tasks
//! borrow what they capture. After an error generated code releases nothing, and the
//! runtime frees all that the call allocated.

use strum::IntoStaticStr;

use super::FuncId;
use crate::mir::Type;

/// The distance from an owner to its data, which is aligned to the same number.
pub(crate) const BUFFER_HEADER: i64 = 64;

/// The offset in the context of the lowest stack address at which a function may still
/// call itself. There is room below it for any chain of calls without recursion.
pub(crate) const CONTEXT_STACK_LIMIT: i32 = 0;
/// The offset in the context of a pointer to a table that has, for each constant, a
/// pointer to the words of its results.
pub(crate) const CONTEXT_GLOBALS: i32 = 8;
/// The offset in the context of a count that generated code adds copied bytes to.
pub(crate) const CONTEXT_BYTES_COPIED: i32 = 16;
/// The offset in the context of a pointer to a `bool`, which another thread or a signal handler
/// sets to stop the call. No back end may merge or hoist the loads of it.
pub(crate) const CONTEXT_INTERRUPT: i32 = 24;

/// A function that the host calls, as `function(context, arguments, results)`.
///
/// Arguments and results are 64-bit words. A scalar is one word, with its bits at the low
/// end and anything above them. An array is dense and row-major, and is its owner, its
/// data pointer and its sizes. Arguments are borrowed, though the function writes to
/// those that it consumes. Each result holds one reference to its owner, and results may
/// share a buffer with each other or with an argument. A result with a null owner lies
/// in a borrowed argument, a constant or the module's data.
#[derive(Clone, Debug)]
pub(crate) struct Export {
    pub(crate) function: FuncId,
    pub(crate) params: Vec<Type>,
    pub(crate) consumes: Vec<bool>,
    pub(crate) results: Vec<Type>,
    /// The positions of all constants to compute before it runs, in ascending order.
    pub(crate) globals: Vec<usize>,
}

/// The number of words that a value of this type takes in an [`Export`]'s interface.
pub(crate) fn words(ty: Type) -> usize {
    if ty.is_array() { 2 + ty.rank() } else { 1 }
}

/// A function of the runtime. Each takes the context and the arguments listed here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum RuntimeCall {
    /// `(bytes)`, which is unsigned. Gives an owner with one reference, or records an
    /// error and gives null.
    Allocate,
    /// `(owner)`. Adds a reference, unless the owner is null.
    Retain,
    /// `(owner)`. Drops a reference, unless the owner is null.
    Release,
    /// `(to, from, bytes)`. The two ranges may overlap. Counts nothing.
    Move,
    /// `(report, facts)`. Records the error of a [`Report::Failure`](super::Report), whose
    /// facts are the words at the given address.
    Fail,
    /// `(report)`. Adds a [`Report::Call`](super::Report) to the trace of the recorded error.
    Unwind,
    /// `(report, words)`. Prints the value of a [`Report::Trace`](super::Report), laid out
    /// as in an [`Export`]'s interface.
    Trace,
    /// `(task, environment, chunks)`. Calls `task(context, environment, chunk)` for every
    /// chunk below `chunks`, on any threads and in any order, and gives a status. Generated
    /// code calls it only for work that is worth sharing. It may be called from a task.
    Parallel,
    /// The same for two or more chunks of work whose size is unknown, and may be tiny.
    ParallelUnlessBrief,
}
