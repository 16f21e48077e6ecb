//! The one table of scalar types and operations.
//!
//! The checker, the constant folder, the VM and both code generators read it, so a
//! scalar operation has one name, one type and one meaning.
//!
//! Every operation is total: division by zero gives zero, and a shift takes its amount
//! modulo the width. The checks that the language promises are separate statements, so
//! a pass may evaluate any operation early, twice or on an inactive lane.

mod expand;
mod members;
mod op;
mod scalar;
mod types;

pub(crate) use expand::Arithmetic;
pub(crate) use members::{Member, members};
pub(crate) use op::Op;
pub use scalar::Scalar;
pub use types::PrimType;
