//! Finds the counted loops and sweeps that end soon enough not to look for interrupts.
//!
//! That is so if each round does little, and there are few or each goes on to another element of
//! an array, so that the whole takes no longer than a pass over memory.

use super::linear::Linear;
use super::{Kernel, Lifetimes, walk};
use crate::join_ir::{Atom, Function, Operation, Output, Stmt, StmtKind};
use crate::mir::Storage;
use crate::primitive::PrimType;

/// Up to this constant number of rounds, polling is left to the code around them.
const FEW_ROUNDS: i64 = 256;

pub(in crate::lir) fn ends_soon(
    function: &Function,
    lifetimes: &Lifetimes<'_>,
    kernel: &Kernel<'_>,
) -> bool {
    let is_short = kernel.width.is_some_and(|width| width <= FEW_ROUNDS);
    let moves = |&index: &Atom| {
        let sum = Linear::of(lifetimes, PrimType::I32, &[(index, 1)], |_| true);
        sum.terms.contains_key(&kernel.params[0])
    };
    let steps = |stmt: &Stmt| match stmt.kind.as_operation() {
        Some(Operation::Index { indices, .. }) => indices.iter().any(moves),
        Some(Operation::Update { view, .. }) => view.start.iter().any(moves),
        _ => false,
    };
    let collects = kernel.outputs.iter().any(|output| matches!(output, Output::Collect { .. }));
    // A loop without a counter polls for itself whenever it goes round.
    let mut is_light = true;
    let mut weigh = |stmt: &Stmt| {
        is_light &= match &stmt.kind {
            StmtKind::Loop(inner) => inner.counter.is_none(),
            StmtKind::Operation(Operation::Update { view, .. }) => view.axes.is_empty(),
            StmtKind::Operation(operation) => !matches!(operation.storage(), Storage::Allocates),
            kind => matches!(kind, StmtKind::If { .. } | StmtKind::Scan(_)),
        };
    };
    kernel.body().for_each(|stmt| walk(function, stmt, &mut weigh));
    is_light && (is_short || collects || kernel.body().any(steps))
}
