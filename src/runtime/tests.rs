//! The runtime, driven by Rust functions that stand in for generated code.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{slice, thread};

use super::arena::Arena;
use super::calls::{
    allocate, fail, move_bytes, parallel, parallel_unless_brief, release, retain, unwind,
};
use super::context::Context;
use super::{ExportedFunction, Program, Runtime, Settings, Statistics};
use crate::diagnostics::Span;
use crate::lir::abi::{BUFFER_HEADER, Export};
use crate::lir::{FuncId, Report};
use crate::mir::Type;
use crate::primitive::{PrimType, Scalar};
use crate::value::{Array, Fault, RunError, Value};

const MEGABYTE: usize = 1 << 20;
const VECTOR: Type = Type::Array(PrimType::I64, 1);

fn span(start: u32) -> Span {
    Span { start, ..Span::default() }
}

fn runtime(threads: usize, pools_memory: bool) -> Runtime {
    let reports = vec![
        Report::Failure { fault: Fault::NegativeSize, facts: 1, trace: vec![span(1)] },
        Report::Call { trace: vec![span(2)] },
    ];
    let settings = Settings { threads: NonZeroUsize::new(threads), pools_memory };
    Runtime::new(Program { reports, ..Program::default() }, settings)
}

fn call(
    runtime: &Runtime,
    function: ExportedFunction,
    arguments: &[Value],
    results: &[Type],
) -> Result<(Vec<Value>, Statistics), RunError> {
    let export = Export {
        function: FuncId::from_raw(0.into()),
        params: Vec::new(),
        consumes: vec![true; arguments.len()],
        results: results.into(),
        globals: Vec::new(),
    };
    // SAFETY: Each test's function follows the interface for what the test passes.
    unsafe { runtime.call(function, &export, super::Call::of(arguments)) }
}

fn word(value: usize) -> Value {
    Value::Scalar(Scalar::i64(value as i64))
}

fn vector(elements: impl IntoIterator<Item = i64>) -> Value {
    let elements: Vec<_> = elements.into_iter().map(Scalar::i64).collect();
    Value::Array(Array::from_scalars(PrimType::I64, vec![elements.len()], elements))
}

fn bytes_in_use(runtime: &Runtime) -> usize {
    let (mapped, free) = runtime.shared.allocator.arena.as_ref().unwrap().bytes_mapped_and_free();
    mapped - free
}

/// Defines a function of generated code.
macro_rules! generated {
    (task $name:ident($context:ident, $environment:ident, $chunk:ident) $body:block) => {
        unsafe extern "C" fn $name(
            $context: *mut Context,
            $environment: usize,
            $chunk: usize,
        ) -> u64 {
            // SAFETY: The body keeps to the runtime's interface.
            unsafe { $body }
        }
    };
    (export $name:ident($context:ident, $input:ident, $output:ident) $body:block) => {
        unsafe extern "C" fn $name(
            $context: *mut Context,
            $input: *const u64,
            $output: *mut u64,
        ) -> u64 {
            // SAFETY: The body keeps to the runtime's interface.
            unsafe { $body }
        }
    };
}

generated!(export iota_and_its_tail(context, input, output) {
    let n = *input;
    let owner = allocate(&mut *context, n.saturating_mul(8) as usize);
    if owner.is_null() {
        return 1;
    }
    let data = owner as u64 + BUFFER_HEADER as u64;
    (0..n).for_each(|i| (data as *mut u64).add(i as usize).write(i));
    retain(&mut *context, owner.as_mut());
    output.cast::<[u64; 6]>().write([owner as u64, data, n, owner as u64, data + 8, n - 1]);
    0
});

#[test]
fn results_share_a_buffer_and_outlive_the_runtime() {
    for (n, pools_memory) in [(1, true), (5, true), (5, false), (40_000, true)] {
        let runtime = runtime(1, pools_memory);
        let (results, statistics) =
            call(&runtime, iota_and_its_tail, &[word(n)], &[VECTOR; 2]).unwrap();
        drop(runtime);
        assert_eq!(results, [vector(0..n as i64), vector(1..n as i64)]);
        assert_eq!((statistics.allocations, statistics.bytes_allocated), (1, 8 * n as u64));
    }
}

#[test]
fn running_out_of_memory_is_an_error() {
    for pools_memory in [true, false] {
        for (n, fact) in [(1 << 57, 1 << 60), (1 << 62, -1)] {
            let error =
                call(&runtime(1, pools_memory), iota_and_its_tail, &[word(n)], &[VECTOR; 2]);
            let error = error.unwrap_err();
            assert_eq!((error.fault, error.facts), (Fault::OutOfMemory, vec![fact]));
        }
    }
}

#[test]
fn the_small_buffer_freed_last_is_reused_first() {
    generated!(export reuses(context, input, _output) {
        let buffers = [(); 2].map(|()| allocate(&mut *context, *input as usize));
        buffers.iter().for_each(|&owner| _ = release(&mut *context, owner));
        let again = allocate(&mut *context, *input as usize);
        assert_eq!((again, again.addr() % 64), (buffers[1], 0));
        release(&mut *context, again)
    });
    for bytes in [0, 1, 100, 131_007] {
        call(&runtime(1, true), reuses, &[word(bytes)], &[]).unwrap();
    }
}

#[test]
fn a_consumed_argument_is_copied_and_may_be_returned() {
    generated!(export overwrite_first(_context, input, output) {
        (*input.add(1) as *mut i64).write(9);
        output.copy_from(input, 3);
        0
    });
    let argument = [vector([1, 2])];
    let (results, _) = call(&runtime(1, true), overwrite_first, &argument, &[VECTOR]).unwrap();
    assert_eq!((&results[0], &argument[0]), (&vector([9, 2]), &vector([1, 2])));
}

#[test]
fn large_buffers_never_overlap_and_their_holes_merge() {
    let (arena, mut random) = (Arena::default(), fastrand::Rng::with_seed(5));
    let first = arena.take(MEGABYTE).unwrap();
    let mut live = vec![first.clone()];
    for _ in 0..500 {
        let bytes = random.usize(1..4 * MEGABYTE);
        let new = arena.take(bytes).unwrap();
        assert!(new.len() >= bytes && new.start.is_multiple_of(64));
        assert!(live.iter().all(|old| old.end <= new.start || new.end <= old.start));
        live.push(new);
        if live.len() > 20 {
            arena.give_back(live.swap_remove(random.usize(..live.len())));
        }
    }
    live.into_iter().for_each(|taken| arena.give_back(taken));
    assert_eq!(arena.take(200 * MEGABYTE).unwrap().start, first.start);
}

#[test]
fn an_empty_region_that_is_too_small_is_not_hoarded() {
    let arena = Arena::default();
    for megabytes in [1, 300] {
        arena.give_back(arena.take(megabytes * MEGABYTE).unwrap());
    }
    assert_eq!(arena.bytes_mapped_and_free().0 / MEGABYTE, 300 + 256);
}

generated!(task count(_context, counters, chunk) {
    (*(counters as *const AtomicU64).add(chunk)).fetch_add(1, Relaxed);
    0
});
generated!(task count_row(context, counters, row) {
    parallel(context, count, counters + row * 8 * 10, 10)
});
generated!(task count_plane(context, counters, plane) {
    parallel(context, count_row, counters + plane * 8 * 100, 10)
});

#[test]
fn every_chunk_runs_once_at_any_depth_from_any_host_thread() {
    generated!(export count_all(context, input, _output) {
        let counters = *input as usize;
        for _ in 0..20 {
            parallel(context, count, counters, 3000);
            parallel(context, count, counters, 0);
            parallel(context, count_plane, counters, 30);
        }
        0
    });
    for threads in [1, 2, 5] {
        let runtime = runtime(threads, true);
        let host = || {
            let counters: Vec<_> = (0..3000).map(|_| AtomicU64::new(0)).collect();
            call(&runtime, count_all, &[word(counters.as_ptr() as usize)], &[]).unwrap();
            assert!(counters.iter().all(|counter| counter.load(Relaxed) == 40));
        };
        thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(host)));
    }
}

#[test]
fn every_chunk_runs_once_when_a_brief_task_turns_slow() {
    generated!(task count_at_any_pace(context, counters, chunk) {
        let round = (*(counters as *const AtomicU64).add(chunk)).load(Relaxed);
        if round % 50 == 40 + chunk as u64 {
            thread::sleep(std::time::Duration::from_micros(100));
        }
        count(context, counters, chunk)
    });
    generated!(export count_often(context, input, _output) {
        (0..200).map(|_| parallel_unless_brief(context, count_at_any_pace, *input as usize, 5)).sum()
    });
    for threads in [1, 2] {
        let counters: [AtomicU64; 5] = Default::default();
        call(&runtime(threads, true), count_often, &[word(counters.as_ptr() as usize)], &[])
            .unwrap();
        assert_eq!(counters.map(AtomicU64::into_inner), [200; 5]);
    }
}

#[test]
fn a_helper_takes_a_chunk_while_the_caller_is_busy() {
    generated!(task meet(_context, arrived, _chunk) {
        let arrived = &*(arrived as *const AtomicU64);
        arrived.fetch_add(1, Relaxed);
        while arrived.load(Relaxed) < 2 {
            thread::yield_now();
        }
        0
    });
    generated!(export meet_twice(context, _input, _output) {
        for _ in 0..2 {
            let arrived = AtomicU64::new(0);
            parallel(context, meet, &raw const arrived as usize, 2);
            thread::sleep(std::time::Duration::from_millis(5));
        }
        0
    });
    assert_eq!(call(&runtime(2, true), meet_twice, &[], &[]).unwrap().0, []);
}

#[test]
fn an_error_in_a_task_stops_the_job_and_frees_everything() {
    generated!(task leak_and_fail(context, _environment, _chunk) {
        allocate(&mut *context, MEGABYTE);
        fail(&mut *context, 0, &-7);
        1
    });
    generated!(export endless(context, _input, _output) {
        allocate(&mut *context, MEGABYTE);
        let status = parallel(context, leak_and_fail, 0, 1 << 40);
        unwind(&mut *context, 1);
        status
    });
    let runtime = runtime(3, true);
    let expected =
        RunError { fault: Fault::NegativeSize, facts: vec![-7], trace: vec![span(1), span(2)] };
    assert_eq!(call(&runtime, endless, &[], &[]).unwrap_err(), expected);
    assert_eq!(bytes_in_use(&runtime), 0);
    let (_, statistics) = call(&runtime, iota_and_its_tail, &[word(2)], &[VECTOR; 2]).unwrap();
    assert_eq!(statistics.allocations, 1);
}

#[test]
fn large_moves_may_overlap() {
    generated!(export shift(context, input, _output) {
        let words = slice::from_raw_parts(input, 3);
        move_bytes(context, words[0] as usize, words[1] as usize, words[2] as usize)
    });
    let bytes = MEGABYTE + 77;
    let original: Vec<u8> = (0..2 * bytes).map(|position| (position % 251) as u8).collect();
    for distance in [1, bytes] {
        let (mut moved, mut expected) = (original.clone(), original.clone());
        let start = moved.as_mut_ptr() as usize;
        call(&runtime(2, true), shift, &[start + distance, start, bytes].map(word), &[]).unwrap();
        expected.copy_within(..bytes, distance);
        assert!(moved == expected);
    }
}
