//! Othala compiles Futhark programs to native code in milliseconds.
//!
#![doc = include_str!("../docs/rust.md")]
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
pub use driver::{Engine, Error, Lowering, Measurement, Options, Program, Report};
pub use driver::{bundle, check, compile};
pub use lir::Target;
pub use primitive::{PrimType, Scalar};
pub use value::{Argument, Array, Element, Format, Kind, Stats, Value};
pub use value::{Extent, Form, Interface, Layout, LeafType, Parameter};
pub use value::{Fault, InputError, Place, Problem, RunError};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

// These serve Othala's own command line and tests, and may change in any release.
#[doc(hidden)]
pub use driver::{Culprit, Differential, Disagreement, Verdict, aliases, syntax_tree, test_block};
