//! Builds values from elements and rows, and takes rows out of them.

use super::{Array, Value};
use crate::primitive::{PrimType, Scalar};

impl Value {
    /// The array with these elements, or the one scalar if `shape` is empty.
    pub(crate) fn from_scalars(
        elem: PrimType,
        shape: &[usize],
        elements: impl IntoIterator<Item = Scalar>,
    ) -> Self {
        Array::from_scalars(elem, shape.into(), elements).into_value()
    }

    /// The value whose element at each position in row-major order is `element(position)`.
    pub(crate) fn tabulate(
        elem: PrimType,
        shape: &[usize],
        element: impl FnMut(usize) -> Scalar,
    ) -> Self {
        Self::from_scalars(elem, shape, (0..element_count(shape)).map(element))
    }

    /// The row or element at `indices`, unless they are out of bounds.
    pub(crate) fn row(&self, indices: &[usize]) -> Option<Self> {
        let start = self.row_start(indices)?;
        let shape = &self.shape()[indices.len()..];
        Some(Self::tabulate(self.kind().elem, shape, |position| self.get(start + position)))
    }

    /// Writes `row`, which has the right shape, at `indices`, which are in bounds.
    pub(crate) fn set_row(&mut self, indices: &[usize], row: &Self) {
        let start = self.row_start(indices).expect("the indices are in bounds");
        let Self::Array(array) = self else { panic!("only an array has rows") };
        array.write(start, row.scalars());
    }

    fn row_start(&self, indices: &[usize]) -> Option<usize> {
        let (outer, inner) = self.shape().split_at_checked(indices.len())?;
        let row = indices.iter().zip(outer).try_fold(0usize, |row, (&index, &size)| {
            // Only an array without elements can have more rows than a `usize` counts.
            (index < size).then(|| row.saturating_mul(size).saturating_add(index))
        })?;
        Some(row * element_count(inner))
    }
}

impl Array {
    /// An array of no dimensions becomes its scalar.
    pub(super) fn into_value(self) -> Value {
        if self.shape().is_empty() { Value::Scalar(self.get(0)) } else { Value::Array(self) }
    }
}

/// The product of the sizes, or `usize::MAX` if that overflows.
pub(crate) fn element_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &size| count.saturating_mul(size))
}
