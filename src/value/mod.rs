//! Values as they enter and leave a program, their formats, and run-time errors.

mod array;
mod error;
mod interface;

pub use array::{Array, Storage};
pub use error::{Fault, RunError};
pub use interface::{Extent, Form, Interface, Layout, LeafType, Parameter};

use crate::primitive::Scalar;

/// One leaf of an argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Scalar(Scalar),
    Array(Array),
}
