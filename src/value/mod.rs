//! Values as they enter and leave a program, their formats, and run-time errors.

mod argument;
mod arguments;
mod array;
mod element;
mod error;
mod escape;
mod input_error;
mod interface;
#[cfg(feature = "ndarray")]
mod ndarray;
mod npy;
mod random;
mod read;
mod rows;
#[cfg(test)]
mod tests;
mod write;

use std::fmt;

pub use argument::Argument;
pub(crate) use argument::Passed;
pub(crate) use arguments::Given;
pub use array::Array;
pub(crate) use array::Storage;
pub use element::Element;
pub use error::{Fault, RunError};
pub(crate) use escape::unescape;
pub use input_error::{InputError, Place, Problem};
pub use interface::{Extent, Form, Interface, Layout, LeafType, Parameter};
pub(crate) use random::Generator;
pub(crate) use rows::element_count;
pub use write::Format;

use crate::primitive::{PrimType, Scalar};

/// The version of the binary format.
const BINARY_VERSION: u8 = 2;

/// One leaf of an argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Scalar(Scalar),
    Array(Array),
}

/// What one call did with the memory of arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub allocations: u64,
    pub bytes_allocated: u64,
    pub bytes_copied: u64,
}

/// The type of a [`Value`], without its sizes. A scalar has rank zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub elem: PrimType,
    pub rank: usize,
}

impl LeafType {
    pub fn kind(&self) -> Kind {
        Kind { elem: self.elem, rank: self.shape.len() }
    }

    /// The shape that has the fixed sizes, and zero for the others.
    pub(crate) fn least_shape(&self) -> Vec<usize> {
        let size =
            |extent: &Extent| if let Extent::Fixed(size) = *extent { size.max(0) } else { 0 };
        self.shape.iter().map(|extent| size(extent) as usize).collect()
    }
}

/// One `name: number` a line.
impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "allocations: {}", self.allocations)?;
        writeln!(f, "bytes_allocated: {}", self.bytes_allocated)?;
        write!(f, "bytes_copied: {}", self.bytes_copied)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", "[]".repeat(self.rank), self.elem)
    }
}

impl Value {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Scalar(scalar) => Kind { elem: scalar.ty(), rank: 0 },
            Self::Array(array) => Kind { elem: array.elem(), rank: array.shape().len() },
        }
    }

    /// The sizes of an array. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        match self {
            Self::Scalar(_) => &[],
            Self::Array(array) => array.shape(),
        }
    }

    /// The type with its sizes: `[2][3]f32`.
    pub fn sized_type(&self) -> String {
        format!("{}{}", Array::show_shape(self.shape()), self.kind().elem)
    }

    /// The elements of an array in row-major order, or the one scalar.
    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        let length = if let Self::Array(array) = self { array.len() } else { 1 };
        (0..length).map(|position| self.get(position))
    }

    fn get(&self, position: usize) -> Scalar {
        match self {
            Self::Scalar(scalar) => *scalar,
            Self::Array(array) => array.get(position),
        }
    }
}
