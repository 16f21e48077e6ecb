//! One thread's buffers.
//!
//! A small buffer that is freed goes on a list for its size class, and is the next to be used
//! while it is still in the cache. The heap owns every block, in use or not, so dropping it
//! frees whatever a failed call left behind, and the fast paths keep no records.

use std::mem;
use std::ptr::null_mut;

use super::Statistics;
use super::block::{Allocator, Block, LARGEST_SMALL_BLOCK};
use crate::lir::abi::BUFFER_HEADER;

const HEADER_BYTES: usize = BUFFER_HEADER as usize;
const CLASSES: usize = size_class(LARGEST_SMALL_BLOCK).0 + 1;
/// The most that the free lists hold.
const MAX_FREE_BYTES: usize = 4 << 20;

/// What an owner points to.
pub(super) struct Header {
    pub(super) references: usize,
    /// Absent for a block that is not kept on a free list.
    class: Option<usize>,
    block_bytes: usize,
    /// Where the heap keeps the block.
    position: usize,
    next_free: *mut Header,
}

const _: () = assert!(size_of::<Header>() <= HEADER_BYTES);

pub(super) struct Heap {
    free_lists: [*mut Header; CLASSES],
    free_bytes: usize,
    /// The data of a buffer that goes on a free list is smaller than this.
    class_limit: usize,
    allocations: u64,
    bytes_allocated: u64,
    blocks: Vec<Block>,
    allocator: Allocator,
}

impl Heap {
    pub(super) fn new(allocator: Allocator) -> Self {
        let class_limit =
            if allocator.arena.is_some() { LARGEST_SMALL_BLOCK - HEADER_BYTES } else { 0 };
        Self {
            free_lists: [null_mut(); CLASSES],
            free_bytes: 0,
            class_limit,
            allocations: 0,
            bytes_allocated: 0,
            blocks: Vec::new(),
            allocator,
        }
    }

    /// A buffer with one reference, unless memory has run out.
    #[inline]
    pub(super) fn allocate(&mut self, bytes: usize) -> Option<*mut Header> {
        self.allocations += 1;
        self.bytes_allocated = self.bytes_allocated.wrapping_add(bytes as u64);
        if bytes >= self.class_limit {
            return self.add_block(bytes.checked_add(HEADER_BYTES)?, None);
        }
        let (class, block_bytes) = size_class(bytes + HEADER_BYTES);
        let owner = self.free_lists[class];
        // SAFETY: A free list links the headers of blocks that the heap owns and nothing uses.
        let Some(header) = (unsafe { owner.as_mut() }) else {
            return self.add_block(block_bytes, Some(class));
        };
        self.free_lists[class] = header.next_free;
        self.free_bytes -= block_bytes;
        header.references = 1;
        Some(owner)
    }

    /// # Safety
    ///
    /// `owner` came from this heap, and the caller holds a reference to it.
    #[inline]
    pub(super) unsafe fn release(&mut self, owner: *mut Header) {
        // SAFETY: The header is alive, and only this thread touches it.
        let header = unsafe { &mut *owner };
        debug_assert!(header.references > 0, "a buffer is released after it is freed");
        debug_assert!(self.owns(owner, header.position), "a buffer is released by another thread");
        header.references -= 1;
        match header.class {
            _ if header.references > 0 => {}
            Some(class) if self.free_bytes < MAX_FREE_BYTES => {
                header.next_free = mem::replace(&mut self.free_lists[class], owner);
                self.free_bytes += header.block_bytes;
            }
            // SAFETY: The caller vouches for the owner, and nothing refers to it any more.
            _ => drop(unsafe { self.detach(owner) }),
        }
    }

    /// Hands over the block of a buffer that is in use.
    ///
    /// # Safety
    ///
    /// `owner` came from this heap, and is not passed to it again.
    #[inline(never)]
    pub(super) unsafe fn detach(&mut self, owner: *mut Header) -> Block {
        // SAFETY: The header is alive.
        let position = unsafe { (*owner).position };
        let block = self.blocks.swap_remove(position);
        if let Some(moved) = self.blocks.get(position) {
            // SAFETY: Every block of the heap starts with a header.
            unsafe { (*moved.start().cast::<Header>()).position = position };
        }
        block
    }

    /// Ends a successful call, whose results have been detached.
    pub(super) fn finish(&mut self, statistics: &mut Statistics) {
        // SAFETY: Every block of the heap starts with a header.
        let is_free = |block: &Block| unsafe { (*block.start().cast::<Header>()).references == 0 };
        debug_assert!(self.blocks.iter().all(is_free), "a successful call leaks a buffer");
        statistics.allocations += mem::take(&mut self.allocations);
        statistics.bytes_allocated += mem::take(&mut self.bytes_allocated);
    }

    #[inline(never)]
    fn add_block(&mut self, block_bytes: usize, class: Option<usize>) -> Option<*mut Header> {
        self.blocks.try_reserve(1).ok()?;
        let block = self.allocator.allocate(block_bytes)?;
        let owner = block.start().cast::<Header>();
        let position = self.blocks.len();
        let header = Header { references: 1, class, block_bytes, position, next_free: null_mut() };
        // SAFETY: The block is aligned and large enough for a header.
        unsafe { owner.write(header) };
        self.blocks.push(block);
        Some(owner)
    }

    fn owns(&self, owner: *mut Header, position: usize) -> bool {
        self.blocks.get(position).is_some_and(|block| block.start() == owner.cast())
    }
}

/// The class of a block of at least a header's size, and the size of that class's blocks.
/// There are four classes to each doubling.
const fn size_class(bytes: usize) -> (usize, usize) {
    let last = bytes - 1;
    let shift = last.ilog2() as usize - 2;
    let quarters = last >> shift;
    (4 * shift + quarters, (quarters + 1) << shift)
}
