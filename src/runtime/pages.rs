//! Pages for large buffers, kept for reuse because faulting them in costs more than most of
//! what programs do with them.
//!
//! Free mappings stay as long as they and those in use come to little more than the most that
//! has ever been in use. So a program that repeats itself maps nothing after its first round,
//! and one that does not peaks where it would without the cache.

use std::sync::Mutex;

use memmap2::MmapMut;

use super::lock;

const HUGE_PAGE: usize = 2 << 20;

/// Buffers start at different offsets below this, or else the same index of each would compete
/// for one set of every cache.
const STAGGER_RANGE: usize = 64 << 10;
/// An odd number of cache lines, a little over a page.
const STAGGER_STEP: usize = 69 * 64;

/// How much may always be mapped beyond the most that has been in use.
const SLACK_BYTES: usize = 4 << 20;

pub(super) struct Pages {
    map: MmapMut,
    offset: usize,
    /// The most that a buffer has asked of it, and so a bound on what is backed by memory.
    used: usize,
}

#[derive(Default)]
pub(super) struct PageCache(Mutex<State>);

#[derive(Default)]
struct State {
    /// Last freed last.
    free: Vec<Pages>,
    /// The sum of `used` over all mappings, and over the free ones.
    mapped_bytes: usize,
    free_bytes: usize,
    peak_bytes_in_use: usize,
    mappings_made: usize,
}

impl Pages {
    /// The start of the memory, aligned to a cache line.
    pub(super) fn start(&mut self) -> *mut u8 {
        self.map.as_mut_ptr().wrapping_add(self.offset)
    }

    fn capacity(&self) -> usize {
        self.map.len() - self.offset
    }

    fn map(bytes: usize, stagger: usize) -> Option<Self> {
        let alignment = if bytes < HUGE_PAGE { 1 } else { HUGE_PAGE };
        // Untouched pages cost nothing, and let a buffer that grows slowly stay where it is.
        let padded = bytes.checked_add(bytes / 8 + stagger + alignment)?;
        let map = MmapMut::map_anon(padded).ok()?;
        let aligned = map.as_ptr().addr().next_multiple_of(alignment) - map.as_ptr().addr();
        #[cfg(target_os = "linux")]
        if bytes >= HUGE_PAGE {
            // A last huge page that would be mostly unused is left out. This is only a hint.
            let length = ((bytes + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE).min(padded - aligned);
            let _ = map.advise_range(memmap2::Advice::HugePage, aligned, length);
        }
        Some(Self { map, offset: aligned + stagger, used: 0 })
    }
}

impl PageCache {
    pub(super) fn take(&self, bytes: usize) -> Option<Pages> {
        let mut state = lock(&self.0);
        let mut pages = state.reuse(bytes).or_else(|| state.map(bytes))?;
        state.mapped_bytes += bytes.saturating_sub(pages.used);
        pages.used = pages.used.max(bytes);
        state.peak_bytes_in_use =
            state.peak_bytes_in_use.max(state.mapped_bytes - state.free_bytes);
        let allowed = state.peak_bytes_in_use + state.peak_bytes_in_use / 8 + SLACK_BYTES;
        state.shrink_to(allowed);
        Some(pages)
    }

    pub(super) fn give_back(&self, pages: Pages) {
        let mut state = lock(&self.0);
        state.free_bytes += pages.used;
        state.free.push(pages);
    }

    #[cfg(test)]
    pub(super) fn bytes_mapped_and_free(&self) -> (usize, usize) {
        let state = lock(&self.0);
        (state.mapped_bytes, state.free_bytes)
    }
}

impl State {
    /// The closest fit that is not half empty, and of those the one freed last.
    fn reuse(&mut self, bytes: usize) -> Option<Pages> {
        let fits = |pages: &Pages| bytes <= pages.capacity() && pages.used / 2 <= bytes;
        let candidates = self.free.iter().enumerate().rev().filter(|(_, pages)| fits(pages));
        let (position, _) = candidates.min_by_key(|(_, pages)| pages.used.abs_diff(bytes))?;
        let pages = self.free.remove(position);
        self.free_bytes -= pages.used;
        Some(pages)
    }

    fn map(&mut self, bytes: usize) -> Option<Pages> {
        self.mappings_made += 1;
        let stagger = self.mappings_made * STAGGER_STEP % STAGGER_RANGE;
        Pages::map(bytes, stagger).or_else(|| {
            // The cache must not be what makes a program run out of memory.
            self.shrink_to(0);
            Pages::map(bytes, stagger)
        })
    }

    /// Unmaps free pages, longest unused first.
    fn shrink_to(&mut self, allowed: usize) {
        while self.mapped_bytes > allowed && !self.free.is_empty() {
            let pages = self.free.remove(0);
            self.mapped_bytes -= pages.used;
            self.free_bytes -= pages.used;
        }
    }
}
