//! Reverse mode: runs each block forwards, then takes its statements backwards.
//!
//! The way back needs the values of the way forth. They are computed again where that is
//! possible, so a sweep stores nothing and a loop stores only its carriers. What cannot be
//! computed again, because an array has been overwritten since, is kept: see [`replay`].
//! Much is written that no adjoint turns out to need, and it goes as dead code.
//!
//! Assumes [normalised](super::normalise) code.

mod adjoints;
mod control;
mod late;
mod operations;
mod replay;
mod sweeps;
mod tape;
mod volatile;

use rustc_hash::{FxHashMap, FxHashSet};

use adjoints::{Adjoint, Sum};
use volatile::Volatility;

use super::Targets;
use super::calls::Calls;
use super::forms::sinks_of;
use crate::join_ir::passes::rewrite::{Rewriter, Rule, rewrite};
use crate::join_ir::{Atom, Derivative, Function, Operation, Stmt, StmtKind, ValueId};
use crate::mir::SiteId;

pub(super) fn expand(targets: &Targets<'_>, calls: &mut Calls) -> Function {
    let (adjoints, sinks, late) = Default::default();
    let (volatility, site) = (Volatility::of(targets, calls), targets.derivatives[0].site);
    let rule =
        Reverse { targets, calls, volatility, adjoints, sinks, late, is_replay: false, site };
    rewrite(targets.function, rule)
}

struct Reverse<'a> {
    targets: &'a Targets<'a>,
    calls: &'a mut Calls,
    volatility: Volatility,
    adjoints: FxHashMap<ValueId, Adjoint>,
    /// For the sinks of the sweeps that are being reversed, the adjoints of their arrays.
    sinks: FxHashMap<ValueId, Vec<Sum>>,
    /// See [`late`].
    late: FxHashSet<ValueId>,
    /// Whether the code being copied has run before.
    is_replay: bool,
    site: SiteId,
}

/// What a statement keeps on the way forth, for its own way back.
type Kept = Vec<Atom>;

impl<'a> Rule<'a> for Reverse<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        match stmt.kind.as_operation().filter(|_| r.rule.is_replay) {
            Some(Operation::Trace { .. }) => Some(Vec::new()),
            Some(Operation::Opaque { value }) => Some(vec![r.atom(*value)]),
            Some(Operation::Emit { sink, .. }) => {
                r.rule.sinks.get(&sink.value()?).map(|_| Vec::new())
            }
            _ => r.rule.targets.find(stmt).map(|derivative| r.there_and_back(derivative)),
        }
    }

    fn keeps_branches(&self) -> bool {
        true
    }
}

impl<'a> Rewriter<'a, Reverse<'a>> {
    fn there_and_back(&mut self, derivative: &Derivative) -> Vec<Atom> {
        let (params, body) =
            (&derivative.function.params, &self.old.blocks[derivative.function.block]);
        self.rule.site = derivative.site;
        self.bind(params, &self.atoms(&derivative.point));
        let kept = self.run(&body.stmts);
        self.rule.late = self.late_values(&body.stmts);

        self.rule.is_replay = true;
        for (&result, seed) in body.exit.args.iter().zip(self.atoms(&derivative.seed)) {
            self.accumulate(result, Sum::Borrowed(seed));
        }
        self.reverse(&body.stmts, kept);
        self.rule.is_replay = false;
        self.compute_late(&body.stmts);
        let mut results = self.atoms(&body.exit.args);
        results.extend(params.iter().map(|&param| self.own(param)));
        results
    }

    /// Carries the adjoints of the statements' results back to their inputs.
    fn reverse(&mut self, stmts: &'a [Stmt], kept: Vec<Kept>) {
        for (stmt, kept) in stmts.iter().zip(kept).rev() {
            let is_reached =
                stmt.results.iter().any(|&result| self.adjoint(result).sum != Sum::Zero)
                    || sinks_of(self.old, stmt).any(|sink| self.rule.targets.activity.has(sink));
            if !is_reached {
                continue;
            }
            match &stmt.kind {
                StmtKind::Operation(operation) => self.reverse_operation(operation, &stmt.results),
                StmtKind::If { .. } => self.reverse_branch(stmt, &kept),
                StmtKind::Loop(looped) => self.reverse_loop(looped, &stmt.results, &kept),
                StmtKind::Sweep(sweep) => self.reverse_sweep(stmt, sweep, &kept),
                // Its sweep has summed the adjoints from the far end already.
                StmtKind::Scan(scan) => {
                    for (&value, &result) in scan.values.iter().zip(&stmt.results) {
                        let sum = self.take(result);
                        self.accumulate(value, sum);
                    }
                }
                StmtKind::Call { .. } | StmtKind::Derivative(_) => {
                    self.with_snapshots(stmt, &kept, |this| this.reverse_call(stmt));
                }
            }
        }
    }
}
