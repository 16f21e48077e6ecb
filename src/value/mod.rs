//! Values as they enter and leave a program, their formats, and run-time errors.

mod array;
mod error;

pub use array::{Array, Storage};
pub use error::{Fault, RunError};

use crate::primitive::Scalar;

/// One leaf of an argument or a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Scalar(Scalar),
    Array(Array),
}
