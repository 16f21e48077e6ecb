//! Growing storage for the elements of an array that is being read.

use std::sync::Arc;

use crate::primitive::PrimType;
use crate::value::{Array, Problem, Storage};

/// A cache line, so that no vector load of the widest target straddles two.
const ALIGNMENT: usize = 64;

/// Bytes after some padding that aligns them.
#[derive(Default)]
pub(super) struct Buffer {
    pub bytes: Vec<u8>,
    padding: usize,
}

impl Buffer {
    /// Room for `length` bytes, which is not touched until they arrive.
    pub(super) fn with_capacity(length: usize) -> Option<Self> {
        let mut buffer = Self::default();
        buffer.bytes.try_reserve_exact(length.checked_add(2 * ALIGNMENT)?).ok()?;
        buffer.align();
        Some(buffer)
    }

    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        let room = self.bytes.try_reserve(bytes.len() + ALIGNMENT);
        room.map_err(|_| Problem::TooLarge("the array".into()))?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    pub(super) fn finish(mut self, elem: PrimType, shape: Vec<usize>) -> Array {
        self.align();
        Array::new(elem, shape, Arc::new(self))
    }

    /// Mends the padding, which growth may have made wrong.
    fn align(&mut self) {
        self.bytes.reserve_exact(ALIGNMENT);
        let padding = self.bytes.as_ptr().align_offset(ALIGNMENT);
        if padding != self.padding {
            self.bytes.splice(..self.padding, std::iter::repeat_n(0, padding));
            self.padding = padding;
        }
    }
}

impl Storage for Buffer {
    fn bytes(&self) -> &[u8] {
        &self.bytes[self.padding..]
    }

    fn exclusive(&mut self) -> Option<*mut [u8]> {
        Some(&raw mut self.bytes[self.padding..])
    }
}
