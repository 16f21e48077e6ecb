//! Memory for large buffers, kept for reuse because faulting pages in costs more than most of
//! what programs do with them.
//!
//! Buffers are cut from a few large mappings, and free neighbours merge, so pages that one buffer
//! has touched serve the next whatever its size. A call that repeats an earlier one finds the
//! same places and faults nothing in. What stays resident is about the most that was ever in use.

use std::ops::Range;
use std::sync::Mutex;

use memmap2::MmapMut;

use super::lock;

/// What a region has beyond its first buffer. Only the part that buffers reach takes memory.
const SPARE_BYTES: usize = 256 << 20;

/// The start of a region has ordinary pages, so that a small program does not clear a huge one.
#[cfg(target_os = "linux")]
const BYTES_BEFORE_HUGE_PAGES: usize = 4 << 20;

const PAGE_BYTES: usize = 4096;
/// The gap after each buffer, an odd number of cache lines. Without it, the same index of arrays
/// of one size would compete for one set of every cache.
const STAGGER_BYTES: usize = 17 * 64;

#[derive(Default)]
pub(super) struct Arena {
    regions: Mutex<Vec<Region>>,
}

struct Region {
    mapping: MmapMut,
    addresses: Range<usize>,
    /// The free addresses, in order. No two holes touch.
    holes: Vec<Range<usize>>,
}

impl Arena {
    /// The addresses of at least so many bytes, starting at a cache line.
    pub(super) fn take(&self, bytes: usize) -> Option<Range<usize>> {
        let bytes = bytes.checked_next_multiple_of(PAGE_BYTES)?.checked_add(STAGGER_BYTES)?;
        let mut regions = lock(&self.regions);
        if let Some(taken) = regions.iter_mut().find_map(|region| region.take(bytes)) {
            return Some(taken);
        }
        // Regions that are empty and yet too small would only add to the peak.
        regions.retain(Region::is_in_use);
        // Under a limit on address space there may be room for the buffer alone.
        let generous = bytes.saturating_add(SPARE_BYTES);
        let mut region = Region::map(generous).or_else(|| Region::map(bytes))?;
        let taken = region.take(bytes);
        regions.push(region);
        taken
    }

    pub(super) fn give_back(&self, taken: Range<usize>) {
        let mut regions = lock(&self.regions);
        let region = regions.iter_mut().find(|region| region.addresses.contains(&taken.start));
        region.expect("a region stays while part of it is taken").give_back(taken);
    }

    /// Returns the pages that no buffer is using to the system.
    pub(super) fn trim(&self) {
        let mut regions = lock(&self.regions);
        regions.retain(Region::is_in_use);
        #[cfg(unix)]
        regions.iter().for_each(Region::discard_holes);
    }

    #[cfg(test)]
    pub(super) fn bytes_mapped_and_free(&self) -> (usize, usize) {
        let regions = lock(&self.regions);
        let mapped = regions.iter().map(|region| region.addresses.len()).sum();
        (mapped, regions.iter().map(Region::free_bytes).sum())
    }
}

impl Region {
    fn map(bytes: usize) -> Option<Self> {
        let mut mapping = MmapMut::map_anon(bytes).ok()?;
        #[cfg(target_os = "linux")]
        if let Some(rest) = bytes.checked_sub(BYTES_BEFORE_HUGE_PAGES) {
            // This is only a hint, which a kernel without huge pages refuses.
            let _ = mapping.advise_range(memmap2::Advice::HugePage, BYTES_BEFORE_HUGE_PAGES, rest);
        }
        let start = mapping.as_mut_ptr() as usize;
        let addresses = start..start + bytes;
        Some(Self { mapping, holes: vec![addresses.clone()], addresses })
    }

    /// Takes from the smallest hole that is large enough, which leaves untouched pages for last.
    fn take(&mut self, bytes: usize) -> Option<Range<usize>> {
        let fitting = self.holes.iter_mut().filter(|hole| hole.len() >= bytes);
        let hole = fitting.min_by_key(|hole| hole.len())?;
        let taken = hole.start..hole.start + bytes;
        hole.start = taken.end;
        self.holes.retain(|hole| !hole.is_empty());
        Some(taken)
    }

    fn give_back(&mut self, taken: Range<usize>) {
        let position = self.holes.partition_point(|hole| hole.start < taken.start);
        self.holes.insert(position, taken);
        self.holes.dedup_by(|next, hole| {
            let touch = hole.end == next.start;
            if touch {
                hole.end = next.end;
            }
            touch
        });
    }

    #[cfg(unix)]
    fn discard_holes(&self) {
        /// A multiple of every system's page.
        const GRAIN: usize = 64 << 10;
        for hole in &self.holes {
            let start = hole.start.next_multiple_of(GRAIN);
            if let Some(bytes @ 1..) = (hole.end / GRAIN * GRAIN).checked_sub(start) {
                let (advice, offset) =
                    (memmap2::UncheckedAdvice::DontNeed, start - self.addresses.start);
                // SAFETY: These are whole pages of a hole, whose contents nothing relies on.
                let _ = unsafe { self.mapping.unchecked_advise_range(advice, offset, bytes) };
            }
        }
    }

    fn is_in_use(&self) -> bool {
        self.free_bytes() < self.addresses.len()
    }

    fn free_bytes(&self) -> usize {
        self.holes.iter().map(Range::len).sum()
    }
}
