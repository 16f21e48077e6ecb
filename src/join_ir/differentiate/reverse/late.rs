//! Spares the way forth of a loss that is a sum over a batch.
//!
//! A value is *late* if no adjoint depends on it, because all that follows it is linear. The
//! adjoint of a sweep repeats the body anyway, so it makes the late results too. What follows
//! is computed again from those, and the first sweep becomes dead code.

use rustc_hash::FxHashSet;

use super::Reverse;
use crate::join_ir::differentiate::forms::{inputs_of, is_sum};
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Operation, Output, Stmt, StmtKind, ValueId};
use crate::primitive::Op;

impl<'a> Rewriter<'a, Reverse<'a>> {
    /// Among the results of the outermost statements.
    pub(super) fn late_values(&self, stmts: &[Stmt]) -> FxHashSet<ValueId> {
        let (mut needed, mut late) = (FxHashSet::default(), FxHashSet::default());
        for stmt in stmts.iter().rev() {
            let is_late = stmt.results.iter().all(|result| !needed.contains(result));
            late.extend(stmt.results.iter().filter(|_| is_late));
            let linear = self.linear_inputs(stmt).filter(|_| is_late).unwrap_or_default();
            needed.extend(inputs_of(self.old, stmt).into_iter().filter(|it| !linear.contains(it)));
        }
        late
    }

    /// Whether the adjoint of a sweep is to make its results.
    pub(super) fn is_late(&self, stmt: &Stmt) -> bool {
        let is_volatile = |&value: &ValueId| self.rule.volatility.has(value);
        stmt.kind.as_sweep().is_some_and(|sweep| {
            sweep.only_collects()
                && !stmt.results.is_empty()
                && stmt.results.iter().all(|result| self.rule.late.contains(result))
                && !sweep.body.captures.iter().any(is_volatile)
                && self.old.blocks[sweep.body.block].stmts.iter().any(|it| it.kind.repeats())
        })
    }

    /// Repeats the statements that follow from the results of late sweeps.
    pub(super) fn compute_late(&mut self, stmts: &'a [Stmt]) {
        let mut changed = FxHashSet::default();
        for stmt in stmts {
            if self.is_late(stmt) {
                changed.extend(&stmt.results);
            } else if inputs_of(self.old, stmt).iter().any(|input| changed.contains(input)) {
                self.stmts([stmt]);
                changed.extend(stmt.results.iter().copied());
            }
        }
    }

    /// For a cheap statement, the inputs that its adjoint does not read.
    fn linear_inputs(&self, stmt: &Stmt) -> Option<Vec<ValueId>> {
        let operands = match &stmt.kind {
            StmtKind::Operation(Operation::Scalar { op, args, .. }) => match (op, &args[..]) {
                (Op::Add | Op::Sub | Op::Neg | Op::Convert(_), all) => all.to_vec(),
                (Op::Mul | Op::Div, &[x, factor]) | (Op::Mul, &[factor, x])
                    if self.active(factor).is_none() && x != factor =>
                {
                    vec![x]
                }
                _ => return None,
            },
            StmtKind::Sweep(sweep) => {
                let ([Output::Reduce(monoid)], [read]) =
                    (&sweep.outputs[..], &self.old.blocks[sweep.body.block].stmts[..])
                else {
                    return None;
                };
                let &Operation::Index { array, .. } = read.kind.as_operation()? else {
                    return None;
                };
                Some(vec![array]).filter(|_| is_sum(self.old, monoid))?
            }
            _ => return None,
        };
        let values = operands.into_iter().filter_map(|operand| operand.value());
        Some(values.filter(|&value| !self.rule.volatility.has(value)).collect())
    }
}
