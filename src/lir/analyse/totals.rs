//! Cuts out of a sweep the first pass of its scans, which only finds their totals.

use rustc_hash::FxHashSet;

use super::{Kernel, walk};
use crate::join_ir::{Function, Operation, Output, Stmt, StmtKind, ValueId};

/// A kernel that reduces what `kernel` scans, and does as little else as it can.
///
/// There is none if `kernel` has no scan, if it scans arrays, or if computing the scanned
/// values has an effect that must not happen twice.
pub(in crate::lir) fn totals_of_scans<'p>(
    function: &'p Function,
    kernel: &Kernel<'p>,
) -> Option<Kernel<'p>> {
    let results: Vec<_> =
        kernel.scans().flat_map(|(scan, _)| scan.values.iter().copied()).collect();
    if results.is_empty() || results.iter().any(|&result| function.type_of(result).is_array()) {
        return None;
    }
    // What depends on a scan has to wait for the second pass.
    let mut later = FxHashSet::default();
    let mut stmts = kernel.stmts.clone();
    stmts.retain(|&(_, stmt)| {
        let waits = matches!(stmt.kind, StmtKind::Scan(_))
            || mentions(function, stmt).iter().any(|value| later.contains(value));
        later.extend(stmt.results.iter().filter(|_| waits).copied());
        !waits
    });

    let mut needed: FxHashSet<_> = results.iter().filter_map(|result| result.value()).collect();
    let (mut is_guarded, mut repeats_effect) = (false, false);
    stmts.reverse();
    stmts.retain(|&(_, stmt)| {
        let has_effect = contains(function, stmt, |kind| {
            matches!(kind, StmtKind::Operation(Operation::Emit { .. } | Operation::Trace { .. }))
        });
        let is_read = stmt.results.iter().any(|result| needed.contains(result));
        // A check may be what makes a later statement safe.
        let may_fail = || {
            contains(function, stmt, |kind| {
                matches!(kind, StmtKind::Operation(Operation::Check(_)) | StmtKind::Call { .. })
            })
        };
        let is_kept = is_read || (is_guarded && !has_effect && may_fail());
        if is_kept {
            needed.extend(mentions(function, stmt));
            is_guarded = true;
            repeats_effect |= has_effect;
        }
        is_kept
    });
    stmts.reverse();
    let outputs = kernel.scans().map(|(scan, _)| Output::Reduce(scan.monoid.clone())).collect();
    (!repeats_effect).then(|| Kernel {
        params: &kernel.params[..1],
        stmts,
        results,
        outputs,
        ..*kernel
    })
}

fn mentions(function: &Function, stmt: &Stmt) -> Vec<ValueId> {
    let mut values = Vec::new();
    walk(function, stmt, &mut |stmt| {
        stmt.kind.for_each_operand(|operand| values.extend(operand.value()));
        let exits =
            stmt.kind.blocks().into_iter().flat_map(|block| &function.blocks[block].exit.args);
        values.extend(exits.filter_map(|arg| arg.value()));
    });
    values
}

fn contains(function: &Function, stmt: &Stmt, is_sought: impl Fn(&StmtKind) -> bool) -> bool {
    let mut found = false;
    walk(function, stmt, &mut |stmt| found |= is_sought(&stmt.kind));
    found
}
