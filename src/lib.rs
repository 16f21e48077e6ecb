//! Othala compiles Futhark programs to native code in milliseconds.

#![deny(unsafe_code)]

mod codegen;
mod ast;
mod diagnostics;
mod join_ir;
mod lir;
mod mir;
mod primitive;
mod value;
