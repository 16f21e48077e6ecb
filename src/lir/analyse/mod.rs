//! What lowering needs to know about JoinIR before it emits any code.

mod cost;
mod dependence;
mod lifetime;
mod linear;
mod overwrite;
mod plan;
mod polls;
mod steps;
mod storage;
mod tally;
mod totals;
mod variance;

pub(super) use cost::{UNKNOWN_TRIPS, is_cheap, scalar_cost};
pub(super) use dependence::{Accesses, Distance};
pub(super) use lifetime::Lifetimes;
pub(super) use overwrite::Overwrites;
pub(super) use plan::{Planner, VectorPlan};
pub(super) use polls::ends_soon;
pub(super) use storage::Storage;
pub(super) use totals::totals_of_scans;
pub(super) use variance::{Class, Variance};

use crate::join_ir::{
    Atom, BlockId, Exit, Function, Loop, Monoid, Operation, Output, Stmt, StmtKind, Sweep, Target,
    ValueId,
};

/// The most statements in a kernel that is lowered once more, for a few indices.
const MAX_REPEATED: usize = 24;

/// What runs for each index: the body of a sweep, the part of it that feeds its scans, or the
/// body of a counted loop.
#[derive(Clone)]
pub(super) struct Kernel<'p> {
    /// The index, then the sinks.
    pub(super) params: &'p [ValueId],
    pub(super) captures: &'p [ValueId],
    /// Each with its position in the body.
    pub(super) stmts: Vec<(usize, &'p Stmt)>,
    pub(super) results: Vec<Atom>,
    pub(super) outputs: Vec<Output>,
    /// The number of indices, if it is a constant.
    pub(super) width: Option<i64>,
    is_loop: bool,
}

impl<'p> Kernel<'p> {
    pub(super) fn of(function: &'p Function, sweep: &'p Sweep) -> Self {
        let block = &function.blocks[sweep.body.block];
        Self {
            params: &sweep.body.params,
            captures: &sweep.body.captures,
            stmts: block.stmts.iter().enumerate().collect(),
            results: block.exit.args.clone(),
            outputs: sweep.outputs.clone(),
            width: sweep.width.constant().map(|width| width.as_i64()),
            is_loop: false,
        }
    }

    /// The body of a counted loop, without regard to its carriers.
    pub(super) fn of_loop(function: &'p Function, looped: &'p Loop) -> Option<Self> {
        let counter = looped.counter.as_ref()?;
        Some(Self {
            params: std::slice::from_ref(&counter.index),
            captures: &looped.captures,
            stmts: function.blocks[looped.body].stmts.iter().enumerate().collect(),
            results: Vec::new(),
            outputs: Vec::new(),
            width: counter.bound.constant().map(|bound| bound.as_i64().max(0)),
            is_loop: true,
        })
    }

    pub(super) fn body(&self) -> impl Iterator<Item = &'p Stmt> + Clone {
        self.stmts.iter().map(|&(_, stmt)| stmt)
    }

    /// Its scans, each with the values that it defines.
    pub(super) fn scans(&self) -> impl Iterator<Item = (&'p crate::join_ir::Scan, &'p [ValueId])> {
        self.body().filter_map(|stmt| match &stmt.kind {
            StmtKind::Scan(scan) => Some((&**scan, &*stmt.results)),
            _ => None,
        })
    }

    /// Its statements at any depth.
    fn all_stmts(&self, function: &'p Function) -> Vec<&'p Stmt> {
        let mut stmts = Vec::new();
        self.body().for_each(|stmt| walk(function, stmt, &mut |stmt| stmts.push(stmt)));
        stmts
    }

    /// Whether it has so few statements that another copy of them costs little.
    fn is_small(&self, function: &'p Function) -> bool {
        self.all_stmts(function).len() <= MAX_REPEATED
    }

    /// Whether it is small, and has no loop, sweep or call.
    pub(super) fn is_light(&self, function: &'p Function) -> bool {
        let is_heavy = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::Sweep(_) | StmtKind::Call { .. })
        };
        self.is_small(function) && !self.all_stmts(function).into_iter().any(is_heavy)
    }

    /// Whether its indices must be visited in ascending order.
    pub(super) fn is_ordered(&self) -> bool {
        self.is_loop
            || self.scans().next().is_some()
            || self.outputs.iter().any(|output| match output {
                Output::Reduce(monoid) => !monoid.commutative,
                Output::Filter { .. } => true,
                Output::Collect { .. } | Output::Sink { .. } => false,
            })
    }
}

/// Whether an operator is plain arithmetic, which runs on any lanes without a plan.
pub(super) fn is_arithmetic(function: &Function, monoid: &Monoid) -> bool {
    let is_scalar =
        |stmt: &Stmt| matches!(stmt.kind.as_operation(), Some(Operation::Scalar { .. }));
    function.blocks[monoid.op.block].stmts.iter().all(is_scalar)
        && !monoid.neutral.iter().any(|&neutral| function.type_of(neutral).is_array())
}

/// The exits in `block` that jump to the loop around it.
pub(super) fn jumps(function: &Function, block: BlockId) -> Vec<&Exit> {
    function.jumping_blocks(block).into_iter().map(|block| &function.blocks[block].exit).collect()
}

/// What the arms of an `if` that reach its join pass to the result at `position`.
fn yielded(
    function: &Function,
    arms: [BlockId; 2],
    position: usize,
) -> impl Iterator<Item = Atom> + Clone {
    let exits = arms.map(|arm| &function.blocks[arm].exit);
    exits
        .into_iter()
        .filter(|exit| exit.target == Target::Yield)
        .map(move |exit| exit.args[position])
}

/// Visits a statement and every statement inside it.
fn walk<'p>(function: &'p Function, stmt: &'p Stmt, visit: &mut impl FnMut(&'p Stmt)) {
    visit(stmt);
    for block in stmt.kind.blocks() {
        function.blocks[block].stmts.iter().for_each(|stmt| walk(function, stmt, visit));
    }
}
