//! The one table of scalar types and operations.
//!
//! The checker, the constant folder, the VM and both code generators read it, so a
//! scalar operation has one name, one type and one meaning.
//!
//! Every operation is total: division by zero gives zero, and a shift takes its amount
//! modulo the width. The checks that the language promises are separate statements, so
//! a pass may evaluate any operation early, twice or on an inactive lane. The
//! `Machine` operations are the exception; they appear only in expansions, behind a guard.
//!
//! A few operations are *basic*. Each of the others has one definition in terms of those,
//! which is both interpreted and compiled, so all engines give the same bits, up to the sign
//! and payload of a NaN.

mod derivative;
mod evaluate;
mod expand;
mod library;
mod maths;
mod members;
mod numeral;
mod op;
mod scalar;
mod term;
#[cfg(test)]
pub(crate) mod tests;
mod types;

pub(crate) use derivative::{Applied, chain};
pub(crate) use evaluate::evaluate;
pub(crate) use expand::{Arithmetic, expand};
pub(crate) use library::{library, library_function};
pub(crate) use members::{Member, members};
pub(crate) use numeral::Numeral;
pub(crate) use op::Op;
pub use scalar::Scalar;
pub use types::PrimType;
