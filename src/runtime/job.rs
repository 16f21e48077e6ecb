//! One parallel call: its chunks, and how threads claim them.
//!
//! Each seat has a run of neighbouring chunks, which it takes from the front. So from one call
//! to the next a thread tends to get the same part of an array, which is still in its cache. A
//! thread that has finished its run takes from the back of the others.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::context::Context;
use crate::value::RunError;

/// Runs one chunk in a context and gives its status.
pub(super) type Task<'a> = &'a (dyn Fn(*mut Context, usize) -> u64 + Sync);

/// Chunks are claimed in batches if a run would otherwise take more claims than this.
const MAX_CLAIMS_PER_RUN: usize = 256;

pub(super) struct Job<'a> {
    task: Task<'a>,
    chunks: usize,
    batch: usize,
    runs: SmallVec<[Run; 16]>,
    error: OnceLock<RunError>,
}

/// The batches that are still unclaimed: the first in the low half, the end in the high half.
#[repr(align(128))]
struct Run(AtomicU64);

impl<'a> Job<'a> {
    pub(super) fn new(task: Task<'a>, chunks: usize, seats: usize) -> Self {
        let batch = chunks.div_ceil(seats * MAX_CLAIMS_PER_RUN);
        let boundary = |seat: usize| (chunks.div_ceil(batch) * seat).div_ceil(seats) as u64;
        let run = |seat| Run(AtomicU64::new(boundary(seat) | boundary(seat + 1) << 32));
        Self { task, chunks, batch, runs: (0..seats).map(run).collect(), error: OnceLock::new() }
    }

    /// Runs chunks until none is left to claim, or one has failed on any thread.
    ///
    /// # Safety
    ///
    /// The calling thread has entered the context.
    pub(super) unsafe fn work(&self, context: *mut Context, seat: usize) {
        let (before, after) = self.runs.split_at(seat);
        for (distance, run) in after.iter().chain(before).enumerate() {
            while let Some(batch) = run.claim(distance == 0) {
                for chunk in self.chunks_of(batch) {
                    if self.error.get().is_some() {
                        return;
                    }
                    if (self.task)(context, chunk) != 0 {
                        // SAFETY: The context is this thread's.
                        let error = unsafe { (*context).take_error() };
                        self.error.get_or_init(|| error);
                    }
                }
            }
        }
    }

    fn chunks_of(&self, batch: usize) -> Range<usize> {
        batch * self.batch..self.chunks.min((batch + 1) * self.batch)
    }

    /// The first error of any chunk.
    pub(super) fn take_error(&mut self) -> Option<RunError> {
        self.error.take()
    }
}

impl Run {
    fn claim(&self, from_front: bool) -> Option<usize> {
        let ends = |word: u64| (word as u32 as usize, (word >> 32) as usize);
        let shorten = |word| {
            let (first, end) = ends(word);
            (first < end).then(|| if from_front { word + 1 } else { word - (1 << 32) })
        };
        let (first, end) = ends(self.0.try_update(Relaxed, Relaxed, shorten).ok()?);
        Some(if from_front { first } else { end - 1 })
    }
}
