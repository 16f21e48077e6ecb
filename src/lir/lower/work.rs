//! Decides which sweeps may be shared between threads, and estimates their work at run time.

use rustc_hash::FxHashSet;

use super::Lowering;
use super::parallel::captures;
use super::tasks::GRAIN;
use crate::join_ir::{self as ir, Atom, Operation, Output, StmtKind};
use crate::lir::ValueId;
use crate::lir::analyse::{Kernel, UNKNOWN_TRIPS, VectorPlan, scalar_cost, totals_of_scans};
use crate::lir::remark::OneThread;
use crate::mir::Type;
use crate::primitive::{Op, PrimType};

/// The estimated cost from which a sweep in a task can afford the call of a task of its own.
const NESTED_COST: f64 = 2.0 * UNKNOWN_TRIPS * UNKNOWN_TRIPS;
/// Threads are usually busy when such a sweep starts, so it is cut into fewer chunks.
const NESTED_DISCOUNT: f64 = 1.0 / 32.0;

/// The least number of chunks for a sweep that may take any time, and for one in a loop.
const DOUBTFUL_CHUNKS: [f64; 2] = [32.0, 8.0];

#[derive(Clone, Copy)]
pub(super) struct Work {
    /// An `f64`, in the units of [`scalar_cost`].
    pub(super) amount: ValueId,
    /// Whether it rests on a guess at how long a loop, a call or a copy takes.
    pub(super) is_doubtful: bool,
}

/// The state of an estimate.
struct Survey {
    /// The values that can be read before the sweep.
    outside: FxHashSet<ir::ValueId>,
    has_guessed: bool,
}

impl<'p> Lowering<'_, 'p> {
    /// The estimated work of a sweep, unless it is to stay on this thread.
    pub(super) fn shared_work(
        &mut self,
        sweep: &'p ir::Sweep,
        kernel: &Kernel<'p>,
        plan: Option<&VectorPlan>,
    ) -> Result<Work, OneThread> {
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
        let mut survey = Survey { outside, has_guessed: false };
        let work = self.sweep_work(sweep, &mut survey, plan.is_none());
        let nesting = if self.task_depth == 0 { 1.0 } else { NESTED_DISCOUNT };
        let discount = self.real(nesting * plan.map_or(1.0, VectorPlan::discount));
        let mut amount = self.b.binary(Op::Mul, work, discount);
        let is_doubtful = survey.has_guessed && self.task_depth == 0 && cuts_freely(kernel);
        if is_doubtful {
            let least = self.real(GRAIN * DOUBTFUL_CHUNKS[self.b.depth().min(1)]);
            amount = self.b.binary(Op::Max, amount, least);
        }
        if self.is_small(amount) { Err(OneThread::Small) } else { Ok(Work { amount, is_doubtful }) }
    }

    /// Whether a sweep in a task is heavy enough to use the threads that a narrow outer sweep
    /// leaves idle, and loses nothing by being cut up when it leaves none.
    fn may_share_again(&mut self, sweep: &'p ir::Sweep, kernel: &Kernel<'p>) -> bool {
        self.task_depth == 1
            && self.mode.lanes == 1
            && cuts_freely(kernel)
            && !kernel.outputs.iter().any(|output| matches!(output, Output::Sink { .. }))
            && self.unit.planners[self.id.0].cost(sweep) >= NESTED_COST
    }

    /// Inner sweeps use vectors if `is_scalar`.
    fn sweep_work(
        &mut self,
        sweep: &'p ir::Sweep,
        survey: &mut Survey,
        is_scalar: bool,
    ) -> ValueId {
        let each = self.block_work(sweep.lambdas().map(|lambda| lambda.block), survey, is_scalar);
        self.times(Some(sweep.width), each, survey)
    }

    fn block_work(
        &mut self,
        blocks: impl Iterator<Item = ir::BlockId>,
        survey: &mut Survey,
        is_scalar: bool,
    ) -> ValueId {
        let source = self.source;
        let (mut fixed, mut nested) = (2.0, Vec::new());
        for stmt in blocks.flat_map(|block| &source.blocks[block].stmts) {
            fixed += scalar_cost(&stmt.kind);
            nested.push(match &stmt.kind {
                StmtKind::Operation(_) | StmtKind::Call { .. } => {
                    survey.has_guessed |= takes_any_time(&stmt.kind);
                    continue;
                }
                StmtKind::Sweep(sweep) => {
                    let plan = self.choice(sweep).ok().filter(|_| is_scalar);
                    let work = self.sweep_work(sweep, survey, is_scalar && plan.is_none());
                    let discount = self.real(plan.as_deref().map_or(1.0, VectorPlan::discount));
                    self.b.binary(Op::Mul, work, discount)
                }
                StmtKind::Loop(looped) => {
                    let each = self.block_work([looped.body].into_iter(), survey, is_scalar);
                    self.times(looped.counter.map(|counter| counter.bound), each, survey)
                }
                kind => self.block_work(kind.blocks().into_iter(), survey, is_scalar),
            });
        }
        nested.into_iter().fold(self.real(fixed), |sum, work| self.b.binary(Op::Add, sum, work))
    }

    fn times(&mut self, count: Option<Atom>, each: ValueId, survey: &mut Survey) -> ValueId {
        let count = match count
            .filter(|count| count.value().is_none_or(|value| survey.outside.contains(&value)))
        {
            Some(count) => self.scalar(count),
            None => {
                survey.has_guessed = true;
                self.real(UNKNOWN_TRIPS)
            }
        };
        let count = self.b.convert(count, PrimType::F64);
        let count = self.b.binary_int(Op::Max, count, 0);
        self.b.binary(Op::Mul, count, each)
    }
}

/// Whether more chunks add no pass over the data, and no private histogram.
fn cuts_freely(kernel: &Kernel<'_>) -> bool {
    let costs = |output: &Output| {
        matches!(output, Output::Filter { .. } | Output::Sink { combine: Some(_), .. })
    };
    kernel.scans().next().is_none() && !kernel.outputs.iter().any(costs)
}

fn takes_any_time(kind: &StmtKind) -> bool {
    matches!(
        kind,
        StmtKind::Call { .. }
            | StmtKind::Operation(Operation::Copy { .. } | Operation::Concat { .. })
    )
}
