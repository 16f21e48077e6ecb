//! Blocks of memory that free themselves, and where they come from.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::pages::{PageCache, Pages};
use crate::lir::abi::BUFFER_HEADER;

/// The size above which a block has pages of its own.
pub(super) const LARGEST_SMALL_BLOCK: usize = 128 << 10;

/// Uninitialised memory, aligned as a buffer's data is.
pub(super) struct Block {
    start: NonNull<u8>,
    source: Source,
}

enum Source {
    System(Layout),
    /// The pages are absent only while the block is dropped.
    Cache(Option<Pages>, Arc<PageCache>),
}

// SAFETY: A block owns its memory, and gives access to it only through a raw pointer.
unsafe impl Send for Block {}
// SAFETY: As above.
unsafe impl Sync for Block {}

#[derive(Clone)]
pub(super) struct Allocator {
    /// Absent if memory is not pooled.
    pub(super) cache: Option<Arc<PageCache>>,
}

impl Allocator {
    pub(super) fn new(pools_memory: bool) -> Self {
        Self { cache: pools_memory.then(Arc::default) }
    }

    pub(super) fn allocate(&self, bytes: usize) -> Option<Block> {
        let layout = Layout::from_size_align(bytes.max(1), BUFFER_HEADER as usize).ok()?;
        let (start, source) = match &self.cache {
            Some(cache) if bytes > LARGEST_SMALL_BLOCK => {
                let mut pages = cache.take(bytes)?;
                (pages.start(), Source::Cache(Some(pages), cache.clone()))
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
        match &mut self.source {
            // SAFETY: The block was allocated with this layout.
            Source::System(layout) => unsafe { alloc::dealloc(self.start.as_ptr(), *layout) },
            Source::Cache(pages, cache) => cache.give_back(pages.take().expect("dropped once")),
        }
    }
}
