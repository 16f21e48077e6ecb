//! What a caller passes for one leaf of a parameter: a value, or elements that it only lends.

use smallvec::SmallVec;

use super::{Array, Element, Kind, Value};
use crate::primitive::PrimType;

/// One leaf of an argument to [`Program::apply`](crate::Program::apply).
///
/// What is made from a reference is *lent*: it is read where it lies, and never changed. What is
/// made from a `Vec`, an [`Array`] or a [`Value`] is *given away*: an entry point that consumes
/// it updates it in place, unless another array shares its memory.
#[derive(Debug)]
pub struct Argument<'a>(pub(crate) Passed<'a>);

#[derive(Debug)]
pub(crate) enum Passed<'a> {
    Owned(Value),
    Lent { elem: PrimType, shape: SmallVec<[usize; 4]>, bytes: &'a [u8] },
}

impl<'a> Argument<'a> {
    /// Lends `elements`, in row-major order. Gives `None` unless `shape` has at least one
    /// dimension and exactly that many elements.
    pub fn from_slice<T: Element>(shape: &[usize], elements: &'a [T]) -> Option<Self> {
        let bytes = bytemuck::cast_slice(elements);
        Array::fits(T::TYPE, shape, bytes).then(|| Self::lent(T::TYPE, shape, bytes))
    }

    /// Like [`Self::from_slice`], for an element type that is only known at run time. The bytes
    /// must also be aligned for it, and each `bool` must be 0 or 1.
    pub fn from_bytes(elem: PrimType, shape: &[usize], bytes: &'a [u8]) -> Option<Self> {
        Array::is_valid(elem, shape, bytes).then(|| Self::lent(elem, shape, bytes))
    }

    fn lent(elem: PrimType, shape: &[usize], bytes: &'a [u8]) -> Self {
        Self(Passed::Lent { elem, shape: shape.into(), bytes })
    }

    pub(crate) fn kind(&self) -> Kind {
        match &self.0 {
            Passed::Owned(value) => value.kind(),
            Passed::Lent { elem, shape, .. } => Kind { elem: *elem, rank: shape.len() },
        }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        match &self.0 {
            Passed::Owned(value) => value.shape(),
            Passed::Lent { shape, .. } => shape,
        }
    }

    /// The elements, if it is an array.
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Passed::Owned(Value::Scalar(_)) => None,
            Passed::Owned(Value::Array(array)) => Some(array.bytes()),
            Passed::Lent { bytes, .. } => Some(bytes),
        }
    }

    pub(crate) fn as_value(&self) -> Option<&Value> {
        if let Passed::Owned(value) = &self.0 { Some(value) } else { None }
    }

    /// Copies elements that are lent.
    pub(crate) fn into_value(self) -> Value {
        match self.0 {
            Passed::Owned(value) => value,
            Passed::Lent { elem, shape, bytes } => {
                Array::copied(elem, shape.to_vec(), bytes).into()
            }
        }
    }
}

impl<T: Into<Value>> From<T> for Argument<'_> {
    fn from(value: T) -> Self {
        Self(Passed::Owned(value.into()))
    }
}

impl From<&Value> for Argument<'_> {
    fn from(value: &Value) -> Self {
        value.clone().into()
    }
}

impl<'a, T: Element> From<&'a [T]> for Argument<'a> {
    fn from(elements: &'a [T]) -> Self {
        Self::lent(T::TYPE, &[elements.len()], bytemuck::cast_slice(elements))
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for Argument<'a> {
    fn from(elements: &'a Vec<T>) -> Self {
        elements.as_slice().into()
    }
}
