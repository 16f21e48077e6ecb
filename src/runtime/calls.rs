//! The functions that generated code calls.
//!
//! Each is sound when it is called as [`RuntimeCall`] describes, with the context that the
//! calling thread has entered. Each gives a word, which is zero where it has nothing to say.

use std::io::Write;
use std::sync::atomic::Ordering;
use std::{io, ptr, slice};

use super::brief::share_unless_brief;
use super::context::Context;
use super::heap::Header;
use super::team::Team;
use super::{out_of_memory, words};
use crate::lir::Report;
use crate::lir::abi::{self, RuntimeCall};
use crate::value::{Fault, RunError};

/// The piece of a large copy that one thread takes at a time.
const COPY_CHUNK_BYTES: usize = 256 << 10;
/// The least copy that is worth sharing.
const PARALLEL_COPY_BYTES: usize = 4 * COPY_CHUNK_BYTES;

pub(super) type TaskFunction = unsafe extern "C" fn(*mut Context, usize, usize) -> u64;

pub(crate) fn address(call: RuntimeCall) -> *const () {
    match call {
        RuntimeCall::Allocate => allocate as *const (),
        RuntimeCall::Retain => retain as *const (),
        RuntimeCall::Release => release as *const (),
        RuntimeCall::Move => move_bytes as *const (),
        RuntimeCall::Fail => fail as *const (),
        RuntimeCall::Unwind => unwind as *const (),
        RuntimeCall::Trace => trace as *const (),
        RuntimeCall::Parallel => parallel as *const (),
        RuntimeCall::ParallelUnlessBrief => parallel_unless_brief as *const (),
    }
}

pub(super) extern "C" fn allocate(context: &mut Context, bytes: usize) -> *mut Header {
    context.heap.allocate(bytes).unwrap_or_else(|| {
        context.error = Some(out_of_memory(bytes));
        ptr::null_mut()
    })
}

pub(super) extern "C" fn retain(_: &mut Context, owner: Option<&mut Header>) -> u64 {
    if let Some(header) = owner {
        header.references += 1;
    }
    0
}

pub(super) unsafe extern "C" fn release(context: &mut Context, owner: *mut Header) -> u64 {
    if !owner.is_null() {
        // SAFETY: Only the thread that allocated a buffer counts references to it.
        unsafe { context.heap.release(owner) };
    }
    0
}

pub(super) unsafe extern "C" fn move_bytes(
    context: *mut Context,
    to: usize,
    from: usize,
    bytes: usize,
) -> u64 {
    let copy = |offset: usize, length| {
        // SAFETY: Both ranges are valid, and pieces run at once only if they do not overlap.
        unsafe { ptr::copy((from + offset) as *const u8, (to + offset) as *mut u8, length) };
        0
    };
    if bytes < PARALLEL_COPY_BYTES || to.abs_diff(from) < bytes {
        return copy(0, bytes);
    }
    let piece = |_, chunk| {
        let offset = chunk * COPY_CHUNK_BYTES;
        copy(offset, COPY_CHUNK_BYTES.min(bytes - offset))
    };
    // SAFETY: This thread has entered the context.
    unsafe { team(&*context).share(context, &piece, bytes.div_ceil(COPY_CHUNK_BYTES)) }
}

pub(super) unsafe extern "C" fn parallel(
    context: *mut Context,
    task: TaskFunction,
    environment: usize,
    chunks: usize,
) -> u64 {
    // SAFETY: This thread has entered the context.
    unsafe { team(&*context).share(context, &chunk_runner(task, environment), chunks) }
}

pub(super) unsafe extern "C" fn parallel_unless_brief(
    context: *mut Context,
    task: TaskFunction,
    environment: usize,
    chunks: usize,
) -> u64 {
    let run = chunk_runner(task, environment);
    // SAFETY: This thread has entered the context.
    unsafe { share_unless_brief(team(&*context), context, task as usize, &run, chunks) }
}

fn chunk_runner(task: TaskFunction, environment: usize) -> impl Fn(*mut Context, usize) -> u64 {
    // SAFETY: Each thread passes the context that it has entered. The chunks of a task are
    // independent, and its environment outlives the job.
    move |context, chunk| unsafe {
        if (*(*context).interrupt).load(Ordering::Relaxed) {
            let fault = Fault::Interrupted;
            (*context).error = Some(RunError { fault, facts: Vec::new(), trace: Vec::new() });
            return 1;
        }
        task(context, environment, chunk)
    }
}

pub(super) unsafe extern "C" fn fail(
    context: &mut Context,
    report: usize,
    facts: *const i64,
) -> u64 {
    // SAFETY: This thread has entered the context.
    let report = &unsafe { team(context) }.shared.reports[report];
    let Report::Failure { fault, facts: count, trace } = report else {
        panic!("a failure is reported with {report:?}");
    };
    // SAFETY: The report says how many facts there are.
    let facts = (0..*count).map(|position| unsafe { facts.add(position).read() }).collect();
    context.error = Some(RunError { fault: fault.clone(), facts, trace: trace.clone() });
    0
}

pub(super) unsafe extern "C" fn unwind(context: &mut Context, report: usize) -> u64 {
    // SAFETY: This thread has entered the context.
    let report = &unsafe { team(context) }.shared.reports[report];
    let (Report::Call { trace }, Some(error)) = (report, &mut context.error) else {
        panic!("{report:?} is added to no error, or is not a call");
    };
    error.trace.extend(trace);
    0
}

unsafe extern "C" fn trace(context: &mut Context, report: usize, value: *const u64) -> u64 {
    // SAFETY: This thread has entered the context.
    let report = &unsafe { team(context) }.shared.reports[report];
    let Report::Trace { label, ty } = report else { panic!("a value is traced with {report:?}") };
    // SAFETY: The words describe a value of the report's type.
    let value = unsafe { words::copy_value(*ty, slice::from_raw_parts(value, abi::words(*ty))) };
    // A closed standard error is no reason to stop the program.
    let _ = writeln!(io::stderr().lock(), "{label}: {value}");
    0
}

/// # Safety
///
/// The calling thread has entered the context, and uses the team no longer than that.
unsafe fn team<'a>(context: &Context) -> &'a Team {
    // SAFETY: Entering a context sets its team, which outlives the call.
    unsafe { &*context.team }
}
