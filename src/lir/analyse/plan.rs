//! Chooses which sweeps run on vector lanes, and on how many.
//!
//! In a nest, either the outer sweep's indices are the lanes and all inside it runs in step,
//! or it runs scalar and its inner sweeps choose for themselves. The cheaper estimate wins,
//! which is usually the dimension that has unit stride. Where that hangs on inner widths that are
//! unknown, there is a second plan for the case that they are short.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cost::{UNKNOWN_TRIPS, scalar_cost};
use super::tally::tally;
use super::{Kernel, Storage, Variance};
use crate::join_ir::{Atom, BlockId, Function, Output, Stmt, StmtKind, Sweep, ValueId};
use crate::lir::Target;
use crate::lir::remark::Obstacle;

/// Entering and leaving a vector loop.
const VECTOR_LOOP: f64 = 30.0;
/// What is added for an inner reduction that may turn out too short for any vector. An outer
/// sweep runs no such risk, since its scalar code has the inner vectors.
const SHORTNESS: f64 = 0.3;
/// How much more a rival of a plan may cost.
const RIVALRY: f64 = 1.6;
/// The discount above which a plan gains little, and idle lanes soon make it a loss.
const COSTLY: f64 = 0.25;
/// The most statements in a kernel that gets a second version, for short inner sweeps.
const MAX_VERSIONED: usize = 120;
/// The width that is assumed of a sweep which is too short for vectors of its own.
const SHORT_TRIPS: f64 = 4.0;

pub(in crate::lir) struct VectorPlan {
    pub(in crate::lir) lanes: u8,
    /// As many or fewer. If fewer, they have a loop for runs too short for the widest registers.
    pub(in crate::lir) short_lanes: u8,
    /// The lanes of a last loop, for the indices that are left over.
    pub(in crate::lir) fewer_lanes: Option<u8>,
    pub(in crate::lir) variance: Variance,
    /// The sweep's index.
    pub(in crate::lir) index: ValueId,
    /// Arrays of which each lane reads its own row so often that it works on a private copy.
    pub(in crate::lir) packed: Vec<ValueId>,
    /// The widths of inner sweeps that must be too short for vectors, if the plan is to pay.
    pub(in crate::lir) short: Vec<Atom>,
    /// Whether vectors further in would do nearly as well.
    pub(in crate::lir) has_rival: bool,
    /// The estimated cost of one index, and what it would be with no vectors at any depth.
    cost: f64,
    plain_cost: f64,
}

impl VectorPlan {
    /// The share of the scalar cost that remains.
    pub(in crate::lir) fn discount(&self) -> f64 {
        self.cost / self.plain_cost
    }

    /// The fewest active lanes with which a round of a divergent loop is likely to beat scalar
    /// code, unless that is so few that counting them would cost more than it could save.
    pub(in crate::lir) fn least_active(&self, lanes: u8) -> Option<i64> {
        (self.discount() > COSTLY).then(|| (f64::from(lanes) * self.discount() / 2.0) as i64)
    }

    /// What it costs that some indices fill no vector. A plain `map` leaves none.
    fn leftover_cost(&self, sweep: &Sweep) -> f64 {
        let lanes = self.fewer_lanes.unwrap_or(self.lanes);
        let loss = self.plain_cost - self.cost;
        match sweep.width.constant() {
            _ if sweep.only_collects() => 0.0,
            Some(width) => (width.as_i64() % i64::from(lanes)) as f64 * loss,
            None => f64::from(lanes - 1) / 2.0 * loss + SHORTNESS * UNKNOWN_TRIPS * self.cost,
        }
    }
}

pub(in crate::lir) type Choice = Result<Rc<VectorPlan>, Obstacle>;

pub(in crate::lir) struct Planner<'p> {
    pub(super) function: &'p Function,
    pub(super) storage: &'p Storage,
    pub(super) target: Target,
    /// By the body of each sweep: its plan, and the cost of an index under that plan.
    choices: FxHashMap<BlockId, (Choice, f64)>,
    /// The widths that it takes to be short.
    short: Vec<Atom>,
}

impl<'p> Planner<'p> {
    pub(in crate::lir) fn new(
        function: &'p Function,
        storage: &'p Storage,
        target: Target,
    ) -> Self {
        Self { function, storage, target, choices: FxHashMap::default(), short: Vec::new() }
    }

    pub(in crate::lir) fn sweep(&mut self, sweep: &'p Sweep) -> Choice {
        self.remembered(sweep).0
    }

    /// The estimated cost of a sweep, with vectors wherever they pay.
    pub(in crate::lir) fn cost(&mut self, sweep: &'p Sweep) -> f64 {
        self.trips(sweep.width) * self.remembered(sweep).1
    }

    pub(in crate::lir) fn kernel(&mut self, kernel: &Kernel<'p>) -> Choice {
        self.choose(kernel).0
    }

    /// A plan for a kernel that has left the vectors to its inner sweeps, in case those are all
    /// too short for any.
    pub(in crate::lir) fn around_short_sweeps(
        &mut self,
        kernel: &Kernel<'p>,
    ) -> Option<Rc<VectorPlan>> {
        let stmts = kernel.all_stmts(self.function);
        let sweeps = stmts.iter().filter_map(|stmt| stmt.kind.as_sweep());
        let short: Vec<_> =
            sweeps.filter(|sweep| self.sweep(sweep).is_ok()).map(|sweep| sweep.width).collect();
        let is_captured =
            |width: &Atom| width.value().is_some_and(|it| kernel.captures.contains(&it));
        if stmts.len() > MAX_VERSIONED || short.is_empty() || !short.iter().all(is_captured) {
            return None;
        }
        Self { short, ..Self::new(self.function, self.storage, self.target) }.kernel(kernel).ok()
    }

    /// The number of rounds or elements that a count is taken to stand for.
    pub(super) fn trips(&self, count: Atom) -> f64 {
        match count.constant() {
            Some(count) => count.as_f64().max(0.0),
            None if self.short.contains(&count) => SHORT_TRIPS,
            None => UNKNOWN_TRIPS,
        }
    }

    fn remembered(&mut self, sweep: &'p Sweep) -> (Choice, f64) {
        if let Some(choice) = self.choices.get(&sweep.body.block) {
            return choice.clone();
        }
        let choice = self.choose(&Kernel::of(self.function, sweep));
        self.choices.insert(sweep.body.block, choice.clone());
        choice
    }

    fn choose(&mut self, kernel: &Kernel<'p>) -> (Choice, f64) {
        let scalar = self.scalar_kernel(kernel, self.short.is_empty());
        let variance = match Variance::analyse(self.function, self.storage, kernel) {
            Ok(variance) => variance,
            Err(obstacle) => return (Err(obstacle), scalar),
        };
        let totals = tally(self, kernel, &variance);
        let [lanes, short_lanes] = totals.lanes(self.target, kernel.width);
        let cost = totals.per_lane + totals.per_vector / short_lanes as f64;
        if lanes < 2 || cost >= 0.9 * scalar {
            return (Err(Obstacle::Unprofitable), scalar);
        }
        let fewer_lanes = totals
            .fewer_lanes(self.target, kernel.width)
            .filter(|_| kernel.is_small(self.function));
        let plain_cost = self.scalar_kernel(kernel, false);
        (
            Ok(Rc::new(VectorPlan {
                lanes: lanes as u8,
                short_lanes: short_lanes as u8,
                fewer_lanes: fewer_lanes.map(|lanes| lanes as u8),
                variance,
                index: kernel.params[0],
                packed: totals.packed,
                short: self.short.clone(),
                has_rival: scalar < RIVALRY * cost && scalar < plain_cost,
                cost,
                plain_cost,
            })),
            cost,
        )
    }

    /// The cost of one index in scalar code, whose inner sweeps use vectors if `is_best`.
    fn scalar_kernel(&mut self, kernel: &Kernel<'p>, is_best: bool) -> f64 {
        let body: f64 = kernel.body().map(|stmt| self.scalar_stmt(stmt, is_best)).sum();
        let outputs = kernel.outputs.iter().map(|output| match output {
            // A chain of dependent operations leaves most of the processor idle.
            Output::Reduce(monoid) => 2.0 + self.scalar_block(monoid.op.block, is_best),
            _ => output.takes() as f64,
        });
        1.0 + body + outputs.sum::<f64>()
    }

    pub(super) fn scalar_block(&mut self, block: BlockId, is_best: bool) -> f64 {
        self.function.blocks[block].stmts.iter().map(|stmt| self.scalar_stmt(stmt, is_best)).sum()
    }

    pub(super) fn scalar_stmt(&mut self, stmt: &'p Stmt, is_best: bool) -> f64 {
        let inside = match &stmt.kind {
            StmtKind::Operation(_) | StmtKind::Call { .. } => 0.0,
            &StmtKind::If { then, otherwise, .. } => {
                self.scalar_block(then, is_best).midpoint(self.scalar_block(otherwise, is_best))
            }
            StmtKind::Loop(looped) => {
                let rounds =
                    looped.counter.map_or(UNKNOWN_TRIPS, |counter| self.trips(counter.bound));
                rounds * (1.0 + self.scalar_block(looped.body, is_best))
            }
            StmtKind::Sweep(sweep) if is_best => {
                let (choice, cost) = self.remembered(sweep);
                let overhead = choice.map_or(0.0, |plan| VECTOR_LOOP + plan.leftover_cost(sweep));
                self.trips(sweep.width) * cost + overhead
            }
            StmtKind::Sweep(sweep) => {
                self.trips(sweep.width)
                    * self.scalar_kernel(&Kernel::of(self.function, sweep), false)
            }
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(scan) => self.scalar_block(scan.monoid.op.block, is_best),
        };
        scalar_cost(&stmt.kind) + inside
    }
}
