//! Othala compiles Futhark programs to native code in milliseconds.

#![deny(unsafe_code)]

mod ast;
mod codegen;
mod diagnostics;
mod hir;
mod join_ir;
mod lir;
mod mir;
#[cfg(feature = "ownership")]
mod ownership;
mod primitive;
mod runtime;
mod value;
