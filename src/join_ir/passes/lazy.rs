//! The one pass that always runs: `iota` and ranges are stored only where an array is needed,
//! and a literal is not copied just to be read.
//!
//! The builder computes the elements and the slices of a range, so copying a function through
//! it leaves only the ranges that are consumed, returned or passed on.

use super::copies::share_literals;
use super::rewrite::Rule;
use super::subject::transform;
use crate::join_ir::{Operation, Program};

pub(crate) fn keep_ranges_lazy(program: &mut Program) {
    transform(program, 1, |subject| {
        let mut operations =
            subject.outline().stmts().filter_map(|(_, stmt)| stmt.kind.as_operation());
        let has_range = operations.any(|operation| matches!(operation, Operation::Iota { .. }));
        has_range.then(|| subject.rewrite(Unchanged))
    });
    share_literals(program);
}

struct Unchanged;

impl Rule<'_> for Unchanged {}
