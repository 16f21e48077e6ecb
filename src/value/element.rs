//! Conversions between values and Rust's own scalars and vectors.

use std::sync::Arc;

use super::{Array, Value};
use crate::primitive::{PrimType, Scalar};

/// A Rust type that is also a scalar type of the language.
pub trait Element:
    bytemuck::NoUninit + bytemuck::CheckedBitPattern + Send + Sync + sealed::Sealed
{
    const TYPE: PrimType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($rust:ty: $ty:ident),*) => {$(
        impl sealed::Sealed for $rust {}

        impl Element for $rust {
            const TYPE: PrimType = PrimType::$ty;
        }
    )*};
}

elements!(bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64, f32: F32, f64: F64);

impl Array {
    /// Takes over `elements`, in row-major order. Gives `None` unless `shape` has at least one
    /// dimension and exactly that many elements.
    pub fn from_vec<T: Element>(shape: &[usize], elements: Vec<T>) -> Option<Self> {
        let fits = Self::fits(T::TYPE, shape, bytemuck::cast_slice(&elements));
        fits.then(|| Self::new(T::TYPE, shape.into(), Arc::new(elements)))
    }

    /// The elements in row-major order, if they are `T`s.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        let elements =
            || if self.is_empty() { &[] } else { bytemuck::checked::cast_slice(self.bytes()) };
        (self.elem() == T::TYPE).then(elements)
    }
}

impl Value {
    /// The value, if it is a scalar and a `T`.
    pub fn as_scalar<T: Element>(&self) -> Option<T> {
        let Self::Scalar(scalar) = self else { return None };
        let bytes = &scalar.bits().to_le_bytes()[..size_of::<T>()];
        (scalar.ty() == T::TYPE).then(|| bytemuck::checked::pod_read_unaligned(bytes))
    }

    /// The elements in row-major order, if it is an array of `T`s.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        let Self::Array(array) = self else { return None };
        array.as_slice()
    }
}

impl<T: Element> From<T> for Value {
    fn from(scalar: T) -> Self {
        let mut word = [0; 8];
        word[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&scalar));
        Self::Scalar(Scalar::from_bits(T::TYPE, u64::from_le_bytes(word)))
    }
}

impl<T: Element> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Self {
        Self::Array(Array::new(T::TYPE, vec![elements.len()], Arc::new(elements)))
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}
