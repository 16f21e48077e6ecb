//! Blocks of memory that free themselves, and where they come from.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use super::arena::Arena;
use crate::lir::abi::BUFFER_HEADER;

/// The size above which a block comes from the arena.
pub(super) const LARGEST_SMALL_BLOCK: usize = 128 << 10;

/// Uninitialised memory, aligned as a buffer's data is.
pub(super) struct Block {
    start: NonNull<u8>,
    source: Source,
}

enum Source {
    System(Layout),
    Arena(Arc<Arena>, Range<usize>),
}

// SAFETY: A block owns its memory, and gives access to it only through a raw pointer.
unsafe impl Send for Block {}
// SAFETY: As above.
unsafe impl Sync for Block {}

#[derive(Clone)]
pub(super) struct Allocator {
    /// Absent if memory is not pooled.
    pub(super) arena: Option<Arc<Arena>>,
}

impl Allocator {
    pub(super) fn new(pools_memory: bool) -> Self {
        Self { arena: pools_memory.then(Arc::default) }
    }

    pub(super) fn allocate(&self, bytes: usize) -> Option<Block> {
        let layout = Layout::from_size_align(bytes.max(1), BUFFER_HEADER as usize).ok()?;
        let (start, source) = match &self.arena {
            Some(arena) if bytes > LARGEST_SMALL_BLOCK => {
                let taken = arena.take(bytes)?;
                (taken.start as *mut u8, Source::Arena(arena.clone(), taken))
            }
            // SAFETY: The layout is not empty.
            _ => (unsafe { alloc::alloc(layout) }, Source::System(layout)),
        };
        Some(Block { start: NonNull::new(start)?, source })
    }
}

impl Block {
    pub(super) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match &self.source {
            // SAFETY: The block was allocated with this layout.
            Source::System(layout) => unsafe { alloc::dealloc(self.start.as_ptr(), *layout) },
            Source::Arena(arena, taken) => arena.give_back(taken.clone()),
        }
    }
}
