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
    let (function, is_reverse) = (targets.function, targets.mode == Mode::Reverse);
    let passes_undef = |block: &BlockId| {
        let exit = &function.blocks[*block].exit;
        exit.target != Target::Break && exit.args.iter().any(is_undef)
    };
    let undefined: FxHashSet<_> = targets.blocks.iter().copied().filter(passes_undef).collect();
    let mut passed = undefined.iter().flat_map(|&block| &function.blocks[block].exit.args);
    let has_shapeless_arrays = passed.any(|arg| matches!(arg, Atom::Undef(ty) if ty.is_array()));

    let (mut loops, mut sweeps) = (FxHashSet::default(), FxHashSet::default());
    for stmt in targets.stmts() {
        let is_reversed = || is_reverse && targets.is_active(stmt);
        match &stmt.kind {
            StmtKind::Loop(looped)
                if has_shapeless_arrays
                    || may_give_undef(function, looped)
                    || (is_reversed() && Round::of(function, looped).is_none()) =>
            {
                loops.insert(looped.body);
            }
            StmtKind::Sweep(sweep) if is_reversed() && !is_linear(targets, stmt, sweep) => {
                sweeps.insert(sweep.body.block);
            }
            _ => {}
        }
    }
    // A sweep that becomes a loop threads its arrays through the loops inside it, which is
    // simple once those are straight.
    let bodies = if loops.is_empty() { sweeps } else { loops };
    let is_needed = !bodies.is_empty() || !undefined.is_empty();
    is_needed.then(|| rewrite(function, Normalise { bodies, undefined, has_shapeless_arrays }))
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
    /// Whether they do so for an array. Its filler is empty, and may change a carrier's shape.
    has_shapeless_arrays: bool,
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

impl Rewriter<'_, Normalise> {
    /// The new atoms, with some value in place of each `undef`.
    fn defined_atoms(&mut self, old: &[Atom]) -> Vec<Atom> {
        old.iter().map(|&atom| self.out.defined(self.atom(atom))).collect()
    }
}
