//! Conversions between values and the arrays of the `ndarray` crate.

use ndarray::{ArrayView, Dimension};

use super::{Argument, Array, Element, Value};

/// Lends a view in the standard layout, and copies any other.
impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Argument<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        let lent = view.to_slice().and_then(|elements| Self::from_slice(view.shape(), elements));
        lent.unwrap_or_else(|| dense(view.shape(), view.iter().copied().collect()).into())
    }
}

/// Takes over an array in the standard layout, and copies any other.
impl<T: Element, D: Dimension> From<ndarray::Array<T, D>> for Value {
    fn from(array: ndarray::Array<T, D>) -> Self {
        let (shape, len) = (array.shape().to_vec(), array.len());
        if !array.is_standard_layout() {
            return dense(&shape, array.iter().copied().collect());
        }
        // An array that was sliced in place still holds the elements around it.
        let (mut elements, start) = array.into_raw_vec_and_offset();
        elements.drain(..start.unwrap_or(0));
        elements.truncate(len);
        dense(&shape, elements)
    }
}

impl Value {
    /// A view of the elements, if it is an array of `T`s with as many dimensions as `D`.
    pub fn as_view<T: Element, D: Dimension>(&self) -> Option<ArrayView<'_, T, D>> {
        ArrayView::from_shape(self.shape(), self.as_slice()?).ok()?.into_dimensionality().ok()
    }
}

fn dense<T: Element>(shape: &[usize], elements: Vec<T>) -> Value {
    if shape.is_empty() {
        return elements[0].into();
    }
    Array::from_vec(shape, elements).expect("an `ndarray` has the elements of its shape").into()
}
