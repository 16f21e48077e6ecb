//! Finds the points at which the VM lets go of each array: right after its last use.
//!
//! An update is in place only if nothing else holds the buffer, so a dead name must not
//! linger. A released array keeps its sizes, which is why `size` is not a use.

use la_arena::ArenaMap;
use rustc_hash::FxHashSet;

use crate::join_ir::{Atom, BlockId, Function, Lambda, Operation, StmtKind, Target, ValueId};

pub(super) type Releases = ArenaMap<BlockId, BlockReleases>;

#[derive(Default)]
pub(super) struct BlockReleases {
    pub(super) on_entry: Vec<ValueId>,
    pub(super) stmts: Vec<StmtReleases>,
    /// Once the arguments of the exit have been fetched.
    pub(super) on_exit: Vec<ValueId>,
}

#[derive(Default)]
pub(super) struct StmtReleases {
    /// Operands that a statement may consume die as soon as it has fetched them.
    pub(super) early: Vec<ValueId>,
    pub(super) late: Vec<ValueId>,
}

type Live = FxHashSet<ValueId>;

pub(super) fn releases(function: &Function) -> Releases {
    let mut walk = Walk { function, releases: Releases::default() };
    walk.lambda(&function.body);
    walk.releases
}

struct Walk<'a> {
    function: &'a Function,
    releases: Releases,
}

impl Walk<'_> {
    fn lambda(&mut self, lambda: &Lambda) {
        self.region(lambda.params.iter().copied(), &lambda.captures, lambda.block);
    }

    /// The body runs again and again, so its captures are live throughout.
    fn region(
        &mut self,
        params: impl Iterator<Item = ValueId>,
        captures: &[ValueId],
        body: BlockId,
    ) {
        let pinned: Live = captures.iter().copied().filter(|&value| self.is_array(value)).collect();
        let live = self.block(body, &pinned, &pinned);
        let unused = params.filter(|&param| self.is_array(param) && !live.contains(&param));
        self.releases[body].on_entry = unused.collect();
    }

    /// Gives what is live on entry, from what is live after a `yield` and after a jump.
    fn block(&mut self, id: BlockId, after_yield: &Live, after_jump: &Live) -> Live {
        let block = &self.function.blocks[id];
        let after = if block.exit.target == Target::Yield { after_yield } else { after_jump };
        let (mut live, mut plan) = (after.clone(), BlockReleases::default());
        block.exit.args.iter().for_each(|&arg| self.used(arg, &mut live, &mut plan.on_exit));

        for stmt in block.stmts.iter().rev() {
            let (mut early, mut late) = (Vec::new(), Vec::new());
            late.extend(stmt.results.iter().filter(|&r| self.is_array(*r) && !live.remove(r)));
            let mut captures = Vec::new();
            match &stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    let arms =
                        [*then, *otherwise].map(|arm| (arm, self.block(arm, &live, after_jump)));
                    live = &arms[0].1 | &arms[1].1;
                    for (arm, needed) in &arms {
                        self.releases[*arm].on_entry = live.difference(needed).copied().collect();
                    }
                }
                StmtKind::Loop(looped) => {
                    self.region(looped.params(), &looped.captures, looped.body);
                    captures.extend(&looped.captures);
                }
                StmtKind::Sweep(sweep) => {
                    sweep.lambdas().for_each(|lambda| self.lambda(lambda));
                    captures.extend(sweep.lambdas().flat_map(|lambda| &lambda.captures));
                }
                StmtKind::Scan(scan) => {
                    self.lambda(&scan.monoid.op);
                    captures.extend(&scan.monoid.op.captures);
                }
                StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
                StmtKind::Operation(_) | StmtKind::Call { .. } => {}
            }
            captures.into_iter().for_each(|&value| self.used(value.into(), &mut live, &mut late));
            let dying = match stmt.kind {
                StmtKind::Operation(Operation::Update { .. }) | StmtKind::Call { .. } => &mut early,
                StmtKind::Loop(_) | StmtKind::Sweep(_) => &mut early,
                _ => &mut late,
            };
            if !matches!(stmt.kind, StmtKind::Operation(Operation::Size { .. })) {
                stmt.kind.for_each_operand(|operand| self.used(operand, &mut live, dying));
            }
            plan.stmts.push(StmtReleases { early, late });
        }
        plan.stmts.reverse();
        self.releases.insert(id, plan);
        live
    }

    fn used(&self, atom: Atom, live: &mut Live, dying: &mut Vec<ValueId>) {
        dying.extend(atom.value().filter(|&value| self.is_array(value) && live.insert(value)));
    }

    fn is_array(&self, value: ValueId) -> bool {
        self.function.values[value].ty.is_array()
    }
}
