//! Removes every run-time check, to measure what checks cost.
//!
//! A program that would have failed one may then read or write any memory.

use crate::join_ir::{Operation, Program};

pub(crate) fn remove_checks(program: &mut Program) {
    for block in program.functions.iter_mut().flat_map(|function| function.blocks.values_mut()) {
        block.stmts.retain(|stmt| !matches!(stmt.kind.as_operation(), Some(Operation::Check(_))));
    }
}
