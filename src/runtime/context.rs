//! The state of one thread in one call, and the stack that it runs generated code on.

use std::io;
use std::mem::offset_of;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use corosensei::stack::{DefaultStack, Stack};

use super::heap::Heap;
use super::team::Team;
use super::{Shared, Statistics, out_of_memory};
use crate::lir::abi;
use crate::value::RunError;

/// The stack that the runtime's own functions and the scheduler may take.
const RUNTIME_STACK_BYTES: usize = 1 << 20;
/// The stack that recursion may take. Only the part that it reaches is ever backed by memory.
const RECURSION_STACK_BYTES: usize = 256 << 20;

#[repr(C)]
pub(crate) struct Context {
    stack_limit: usize,
    globals: *const AtomicPtr<u64>,
    pub(super) bytes_copied: u64,
    /// Valid whenever generated code runs.
    pub(super) interrupt: *const AtomicBool,
    pub(super) heap: Heap,
    pub(super) error: Option<RunError>,
    /// The team and the seat in it. They are set whenever generated code runs.
    pub(super) team: *const Team,
    pub(super) seat: usize,
    /// How many jobs this thread has posted and not yet seen finished.
    pub(super) open_jobs: usize,
    /// The tasks that, earlier in this call, were over too soon to gain from other threads.
    pub(super) brief_tasks: Vec<usize>,
    stack: Option<DefaultStack>,
}

const _: () = {
    assert!(offset_of!(Context, stack_limit) == abi::CONTEXT_STACK_LIMIT as usize);
    assert!(offset_of!(Context, globals) == abi::CONTEXT_GLOBALS as usize);
    assert!(offset_of!(Context, bytes_copied) == abi::CONTEXT_BYTES_COPIED as usize);
    assert!(offset_of!(Context, interrupt) == abi::CONTEXT_INTERRUPT as usize);
};

impl Context {
    pub(super) fn new(shared: &Shared) -> Self {
        Self {
            stack_limit: 0,
            globals: shared.globals.as_ptr(),
            bytes_copied: 0,
            interrupt: ptr::null(),
            heap: Heap::new(shared.allocator.clone()),
            error: None,
            team: ptr::null(),
            seat: 0,
            open_jobs: 0,
            brief_tasks: Vec::new(),
            stack: None,
        }
    }

    /// Runs `body` on the context's own stack, so that how deep a program may go does not
    /// depend on the thread that happens to run it.
    ///
    /// # Safety
    ///
    /// No other thread uses the context, and this one has not entered it already.
    pub(super) unsafe fn enter<T>(
        this: *mut Self,
        team: &Team,
        seat: usize,
        body: impl FnOnce() -> T,
    ) -> Result<T, RunError> {
        // SAFETY: The context is ours, and the reference ends before `body` runs.
        let context = unsafe { &mut *this };
        // Each job that a thread posts lets it start one more chain of calls while it waits.
        let reserve = RUNTIME_STACK_BYTES + team.shared.frame_bytes * (1 + Team::MAX_OPEN_JOBS);
        let bytes = reserve + if team.shared.is_recursive { RECURSION_STACK_BYTES } else { 0 };
        let mut stack = match context.stack.take() {
            Some(stack) => stack,
            None => new_stack(bytes, seat != 0).map_err(|_| out_of_memory(bytes))?,
        };
        context.stack_limit = stack.limit().get() + reserve - team.shared.frame_bytes;
        (context.team, context.seat) = (team, seat);
        context.interrupt = team.interrupt.load(Ordering::Relaxed);
        let result = corosensei::on_stack(&mut stack, body);
        // SAFETY: The context is still ours.
        unsafe { (*this).stack = Some(stack) };
        Ok(result)
    }

    /// The error behind a status that is not zero.
    pub(super) fn take_error(&mut self) -> RunError {
        self.error.take().expect("code that fails records an error")
    }

    /// Adds this thread's share of a successful call to the statistics, and resets it.
    pub(super) fn finish(&mut self, statistics: &mut Statistics) {
        statistics.bytes_copied += std::mem::take(&mut self.bytes_copied);
        self.brief_tasks.clear();
        self.heap.finish(statistics);
    }
}

/// A helper is not needed, so under a cap on memory it takes a stack only if that leaves room for
/// several more. Otherwise the stacks of many helpers would leave nothing to allocate from.
fn new_stack(bytes: usize, is_for_helper: bool) -> io::Result<DefaultStack> {
    static TURN: Mutex<()> = Mutex::new(());
    if !is_for_helper || bytes < RECURSION_STACK_BYTES {
        return DefaultStack::new(bytes);
    }
    let _turn = TURN.lock();
    drop(DefaultStack::new(4 * bytes)?);
    DefaultStack::new(bytes)
}
