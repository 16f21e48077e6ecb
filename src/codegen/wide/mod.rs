//! The back end for x86-64 with AVX2 or AVX-512.
//!
//! It takes whole functions of legal LIR, their scalar code included, through four steps:
//! [`select`] picks instructions over virtual registers, [`allocate`] assigns real ones,
//! [`encode`] turns each block into bytes, and [`assemble`] lays the blocks out.
//! Functions follow the System V calling convention.

mod allocate;
mod assemble;
mod encode;
mod evex;
mod frame;
mod machine;
mod register;
mod select;
#[cfg(test)]
mod tests;

use super::machine_code::MachineCode;
use crate::lir::{Function, Target};

/// Compiles a function that is legal for `avx2` or `avx512`.
pub(super) fn compile(function: &Function, target: Target) -> MachineCode {
    let program = select::select(function, target);
    let allocation = allocate::allocate(&program);
    let frame = frame::Frame::new(function, &program, &allocation);
    let blocks = encode::encode(&program, &allocation, &frame);
    assemble::assemble(&program, &blocks)
}
