//! Othala compiles Futhark programs to native code in milliseconds.
//!
//! ```
//! let program = othala::Program::from_source(
//!     "entry dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)",
//! )?;
//! let results = program.call("dot", &[vec![1f32, 2.0].into(), vec![3f32, 4.0].into()])?;
//! assert_eq!(results[0].as_scalar(), Some(11f32));
//! # Ok::<(), othala::Error>(())
//! ```
//!
//! [`compile`] takes [`Options`], and [`check`] stops before making code. An [`Interface`]
//! describes an entry point, and reads and writes its values in Futhark's formats.

#![deny(unsafe_code)]

mod ast;
#[doc(hidden)]
pub mod cli;
mod codegen;
mod diagnostics;
mod driver;
mod hir;
mod join_ir;
mod lir;
mod mir;
#[cfg(feature = "ownership")]
mod ownership;
mod primitive;
mod runtime;
mod value;

pub use ast::{Bundle, Root};
pub use diagnostics::{Diagnostic, FileId, Help, Label, Severity, SourceFile, SourceMap, Span};
pub use driver::{Culprit, Differential, Disagreement, Verdict};
pub use driver::{Engine, Error, Lowering, Measurement, Options, Program, Report};
pub use driver::{aliases, bundle, check, compile, syntax_tree, test_block};
pub use lir::Target;
pub use primitive::{PrimType, Scalar};
pub use value::{
    Argument, Array, Element, Fault, Format, InputError, Kind, Place, Problem, RunError, Stats, Value,
};
pub use value::{Extent, Form, Interface, Layout, LeafType, Parameter};
