//! Decides which sweeps may be shared between threads, and estimates their work at run time.

use rustc_hash::FxHashSet;

use super::Lowering;
use super::parallel::captures;
use crate::join_ir::{self as ir, Atom, Output, StmtKind};
use crate::lir::ValueId;
use crate::lir::analyse::{Kernel, UNKNOWN_TRIPS, VectorPlan, scalar_cost, totals_of_scans};
use crate::lir::remark::OneThread;
use crate::mir::Type;
use crate::primitive::{Op, PrimType};

/// The estimated cost from which a sweep in a task can afford the call of a task of its own.
const NESTED_COST: f64 = 2.0 * UNKNOWN_TRIPS * UNKNOWN_TRIPS;
/// Threads are usually busy when such a sweep starts, so it is cut into fewer chunks.
const NESTED_DISCOUNT: f64 = 1.0 / 32.0;

impl<'p> Lowering<'_, 'p> {
    /// The estimated work of a sweep as an `f64`, unless it is to stay on this thread.
    pub(super) fn shared_work(
        &mut self,
        sweep: &'p ir::Sweep,
        kernel: &Kernel<'p>,
        plan: Option<&VectorPlan>,
    ) -> Result<ValueId, OneThread> {
        let emits_outside =
            captures(sweep).any(|capture| self.source.values[capture].ty == Type::Sink);
        if sweep.sequential {
            return Err(OneThread::Sequential);
        } else if emits_outside || !(self.may_share() || self.may_share_again(sweep, kernel)) {
            return Err(OneThread::Nested);
        } else if kernel.scans().next().is_some() && totals_of_scans(self.source, kernel).is_none()
        {
            return Err(OneThread::Scan);
        }
        let outside = captures(sweep).chain(sweep.width.value()).collect();
        let work = self.sweep_work(sweep, &outside, plan.is_none());
        let nesting = if self.task_depth == 0 { 1.0 } else { NESTED_DISCOUNT };
        let discount = self.real(nesting * plan.map_or(1.0, VectorPlan::discount));
        let work = self.b.binary(Op::Mul, work, discount);
        if self.is_small(work) { Err(OneThread::Small) } else { Ok(work) }
    }

    /// Whether a sweep in a task is heavy enough to use the threads that a narrow outer sweep
    /// leaves idle, and loses nothing by being cut up when it leaves none.
    fn may_share_again(&mut self, sweep: &'p ir::Sweep, kernel: &Kernel<'p>) -> bool {
        let cuts_freely =
            |output: &Output| matches!(output, Output::Collect { .. } | Output::Reduce(_));
        self.task_depth == 1
            && self.mode.lanes == 1
            && kernel.scans().next().is_none()
            && kernel.outputs.iter().all(cuts_freely)
            && self.unit.planners[self.id.0].cost(sweep) >= NESTED_COST
    }

    /// `outside` are the values that can be read now. Inner sweeps use vectors if `is_scalar`.
    fn sweep_work(
        &mut self,
        sweep: &'p ir::Sweep,
        outside: &FxHashSet<ir::ValueId>,
        is_scalar: bool,
    ) -> ValueId {
        let each = self.block_work(sweep.lambdas().map(|lambda| lambda.block), outside, is_scalar);
        self.times(Some(sweep.width), each, outside)
    }

    fn block_work(
        &mut self,
        blocks: impl Iterator<Item = ir::BlockId>,
        outside: &FxHashSet<ir::ValueId>,
        is_scalar: bool,
    ) -> ValueId {
        let source = self.source;
        let (mut fixed, mut nested) = (2.0, Vec::new());
        for stmt in blocks.flat_map(|block| &source.blocks[block].stmts) {
            fixed += scalar_cost(&stmt.kind);
            nested.push(match &stmt.kind {
                StmtKind::Operation(_) | StmtKind::Call { .. } => continue,
                StmtKind::Sweep(sweep) => {
                    let plan = self.choice(sweep).ok().filter(|_| is_scalar);
                    let work = self.sweep_work(sweep, outside, is_scalar && plan.is_none());
                    let discount = self.real(plan.as_deref().map_or(1.0, VectorPlan::discount));
                    self.b.binary(Op::Mul, work, discount)
                }
                StmtKind::Loop(looped) => {
                    let each = self.block_work([looped.body].into_iter(), outside, is_scalar);
                    self.times(looped.counter.map(|counter| counter.bound), each, outside)
                }
                kind => self.block_work(kind.blocks().into_iter(), outside, is_scalar),
            });
        }
        nested.into_iter().fold(self.real(fixed), |sum, work| self.b.binary(Op::Add, sum, work))
    }

    fn times(
        &mut self,
        count: Option<Atom>,
        each: ValueId,
        outside: &FxHashSet<ir::ValueId>,
    ) -> ValueId {
        let count = match count
            .filter(|count| count.value().is_none_or(|value| outside.contains(&value)))
        {
            Some(count) => self.scalar(count),
            None => self.real(UNKNOWN_TRIPS),
        };
        let count = self.b.convert(count, PrimType::F64);
        let count = self.b.binary_int(Op::Max, count, 0);
        self.b.binary(Op::Mul, count, each)
    }
}
