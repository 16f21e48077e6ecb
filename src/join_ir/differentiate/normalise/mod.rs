//! Rewrites the code to be differentiated until it has few forms.
//!
//! Afterwards nothing that is read can be `undef`. For reverse mode, every active loop is also
//! [straight](Round), and every active sweep is *linear*: its active outputs collect or add, and
//! its active scans are sums that it only collects. The adjoint of such a sweep is a sweep.

mod jumps;
mod selections;
mod sequential;

use rustc_hash::FxHashSet;

use super::Targets;
use super::forms::{Round, inputs_of, is_sum};
use crate::join_ir::passes::rewrite::{Rewriter, Rule, rewrite};
use crate::join_ir::{Atom, BlockId, Function, Loop, Output, Stmt, StmtKind, Sweep, Target};
use crate::mir::Mode;

/// Takes one step, if there is one to take.
pub(super) fn normalise(targets: &Targets<'_>) -> Option<Function> {
    let is_reverse = targets.mode == Mode::Reverse;
    let (mut loops, mut sweeps) = (FxHashSet::default(), FxHashSet::default());
    for stmt in targets.stmts() {
        let is_reversed = || is_reverse && targets.is_active(stmt);
        match &stmt.kind {
            StmtKind::Loop(looped)
                if may_give_undef(targets.function, looped)
                    || (is_reversed() && Round::of(targets.function, looped).is_none()) =>
            {
                loops.insert(looped.body);
            }
            StmtKind::Sweep(sweep) if is_reversed() && !is_linear(targets, stmt, sweep) => {
                sweeps.insert(sweep.body.block);
            }
            _ => {}
        }
    }
    let undefined = targets.blocks.iter().copied().filter(|&block| {
        let exit = &targets.function.blocks[block].exit;
        exit.target != Target::Break && exit.args.iter().any(is_undef)
    });
    // A sweep that becomes a loop threads its arrays through the loops inside it, which is
    // simple once those are straight.
    let bodies = if loops.is_empty() { sweeps } else { loops };
    let rule = Normalise { bodies, undefined: undefined.collect() };
    (rule.bodies.len() + rule.undefined.len() > 0).then(|| rewrite(targets.function, rule))
}

fn is_undef(atom: &Atom) -> bool {
    matches!(atom, Atom::Undef(_))
}

fn may_give_undef(function: &Function, looped: &Loop) -> bool {
    let mut pending = vec![looped.body];
    while let Some(block) = pending.pop() {
        let block = &function.blocks[block];
        if block.exit.target == Target::Break && looped.exiting(&block.exit.args).any(is_undef) {
            return true;
        }
        let branches = block.stmts.iter().filter(|stmt| matches!(stmt.kind, StmtKind::If { .. }));
        pending.extend(branches.flat_map(|stmt| stmt.kind.blocks()));
    }
    looped.carriers.iter().any(|carrier| is_undef(&carrier.init))
}

fn is_linear(targets: &Targets<'_>, stmt: &Stmt, sweep: &Sweep) -> bool {
    let (function, activity) = (targets.function, &targets.activity);
    let mut outputs = sweep.outputs_with(&stmt.results);
    let outputs_are_linear = outputs.all(|(output, results)| {
        matches!(output, Output::Collect { .. })
            || !activity.mask(results).contains(&true)
            || output.monoid().is_some_and(|monoid| is_sum(function, monoid))
    });
    let body = &function.blocks[sweep.body.block].stmts;
    let scans_are_linear = body.iter().all(|stmt| match &stmt.kind {
        StmtKind::Scan(scan) if targets.is_active(stmt) => {
            let mut read = body.iter().flat_map(|other| inputs_of(function, other));
            is_sum(function, &scan.monoid)
                && sweep.only_collects()
                && !activity.mask(&scan.monoid.neutral).contains(&true)
                && !read.any(|value| stmt.results.contains(&value))
        }
        _ => true,
    });
    outputs_are_linear && scans_are_linear
}

struct Normalise {
    /// Those of the loops and sweeps to replace.
    bodies: FxHashSet<BlockId>,
    /// The blocks that pass `undef` on.
    undefined: FxHashSet<BlockId>,
}

impl<'a> Rule<'a> for Normalise {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        match &stmt.kind {
            StmtKind::Loop(looped) if r.rule.bodies.contains(&looped.body) => {
                Some(r.straighten(looped))
            }
            StmtKind::Sweep(sweep) if r.rule.bodies.contains(&sweep.body.block) => Some(
                r.select_then_read(sweep).unwrap_or_else(|| r.sequential(sweep, &stmt.results)),
            ),
            _ => None,
        }
    }

    fn exit(r: &mut Rewriter<'a, Self>, block: BlockId, args: Vec<Atom>) -> Vec<Atom> {
        if !r.rule.undefined.contains(&block) {
            return args;
        }
        args.into_iter().map(|arg| r.out.defined(arg)).collect()
    }

    fn keeps_branches(&self) -> bool {
        true
    }
}

impl<'a, R: Rule<'a>> Rewriter<'a, R> {
    /// The new atoms, with some value in place of each `undef`.
    pub(super) fn defined_atoms(&mut self, old: &[Atom]) -> Vec<Atom> {
        old.iter().map(|&atom| self.out.defined(self.atom(atom))).collect()
    }
}
