//! Chooses which sweeps run on vector lanes, and on how many.
//!
//! In a nest, either the outer sweep's indices are the lanes and all inside it runs in step,
//! or it runs scalar and its inner sweeps choose for themselves. The cheaper estimate wins,
//! which is usually the dimension that has unit stride.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cost::{BRANCH, LANE_ACCESS, UNKNOWN_TRIPS, lane_cost, scalar_cost, share, trips};
use super::{Class, Kernel, Storage, Variance};
use crate::join_ir::{
    Atom, BlockId, Function, Monoid, Operation, Output, Stmt, StmtKind, Sweep, ValueId,
};
use crate::lir::Target;
use crate::lir::remark::Obstacle;
use crate::primitive::{Op, PrimType};

const MAX_LANES: usize = 32;
/// Entering and leaving a vector loop, and the indices left over.
const VECTOR_LOOP: f64 = 30.0;
/// One round of a scalar loop over the lanes.
const LANE_BY_LANE: f64 = 3.0;
/// How much of a divergent loop's work is done for lanes that have left it.
const DIVERGENCE: f64 = 1.3;
/// The same for an inner sweep whose width varies, as the rows of a sparse matrix do.
const RAGGEDNESS: f64 = 2.0;

pub(in crate::lir) struct VectorPlan {
    pub(in crate::lir) lanes: u8,
    pub(in crate::lir) variance: Variance,
    /// The sweep's index.
    pub(in crate::lir) index: ValueId,
    /// Arrays of which each lane reads its own row so often that it works on a private copy.
    pub(in crate::lir) packed: Vec<ValueId>,
    /// The estimated cost of one index, and what it would be with no vectors at any depth.
    cost: f64,
    plain_cost: f64,
}

impl VectorPlan {
    /// The share of the scalar cost that remains.
    pub(in crate::lir) fn discount(&self) -> f64 {
        self.cost / self.plain_cost
    }
}

pub(in crate::lir) type Choice = Result<Rc<VectorPlan>, Obstacle>;

pub(in crate::lir) struct Planner<'p> {
    function: &'p Function,
    storage: &'p Storage,
    target: Target,
    /// By the body of each sweep: its plan, and the cost of an index under that plan.
    choices: FxHashMap<BlockId, (Choice, f64)>,
}

impl<'p> Planner<'p> {
    pub(in crate::lir) fn new(
        function: &'p Function,
        storage: &'p Storage,
        target: Target,
    ) -> Self {
        Self { function, storage, target, choices: FxHashMap::default() }
    }

    pub(in crate::lir) fn sweep(&mut self, sweep: &'p Sweep) -> Choice {
        self.remembered(sweep).0
    }

    /// The estimated cost of a sweep, with vectors wherever they pay.
    pub(in crate::lir) fn cost(&mut self, sweep: &'p Sweep) -> f64 {
        trips(sweep.width) * self.remembered(sweep).1
    }

    pub(in crate::lir) fn kernel(&mut self, kernel: &Kernel<'p>) -> Choice {
        self.choose(kernel).0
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
        let scalar = self.scalar_kernel(kernel, true);
        let variance = match Variance::analyse(self.function, self.storage, kernel) {
            Ok(variance) => variance,
            Err(obstacle) => return (Err(obstacle), scalar),
        };
        let mut tally = Tally {
            planner: self,
            kernel,
            variance: &variance,
            totals: Totals::default(),
            row_reads: BTreeMap::new(),
        };
        tally.kernel();
        let packed = tally.pack_rows();
        let totals = tally.totals;
        let lanes = totals.lanes(self.target, kernel.width);
        let cost = totals.per_lane + totals.per_vector / lanes as f64;
        if lanes < 2 || cost >= 0.9 * scalar {
            return (Err(Obstacle::Unprofitable), scalar);
        }
        let plain_cost = self.scalar_kernel(kernel, false);
        (
            Ok(Rc::new(VectorPlan {
                lanes: lanes as u8,
                variance,
                index: kernel.params[0],
                packed,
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

    fn scalar_block(&mut self, block: BlockId, is_best: bool) -> f64 {
        self.function.blocks[block].stmts.iter().map(|stmt| self.scalar_stmt(stmt, is_best)).sum()
    }

    fn scalar_stmt(&mut self, stmt: &'p Stmt, is_best: bool) -> f64 {
        let inside = match &stmt.kind {
            StmtKind::Operation(_) | StmtKind::Call { .. } => 0.0,
            &StmtKind::If { then, otherwise, .. } => {
                self.scalar_block(then, is_best).max(self.scalar_block(otherwise, is_best))
            }
            StmtKind::Loop(looped) => {
                let rounds = looped.counter.map_or(UNKNOWN_TRIPS, |counter| trips(counter.bound));
                rounds * (1.0 + self.scalar_block(looped.body, is_best))
            }
            StmtKind::Sweep(sweep) if is_best => {
                let (choice, cost) = self.remembered(sweep);
                trips(sweep.width) * cost + if choice.is_ok() { VECTOR_LOOP } else { 0.0 }
            }
            StmtKind::Sweep(sweep) => {
                trips(sweep.width) * self.scalar_kernel(&Kernel::of(self.function, sweep), false)
            }
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(scan) => self.scalar_block(scan.monoid.op.block, is_best),
        };
        scalar_cost(&stmt.kind) + inside
    }
}

#[derive(Default)]
struct Totals {
    per_lane: f64,
    /// The cost of what is done once for all lanes.
    per_vector: f64,
    /// How much vector work there is on elements of 1, 2, 4 and 8 bytes.
    by_size: [f64; 4],
    /// The most varying scalars that one loop carries.
    carried: usize,
    /// More lanes would make these take more of the cache.
    has_private_arrays: bool,
}

impl Totals {
    fn lanes(&self, target: Target, width: Option<i64>) -> usize {
        // The narrowest type that does a good part of the work fills a register.
        let total: f64 = self.by_size.iter().sum();
        let main = self.by_size.iter().position(|&work| work >= total / 4.0).unwrap_or(3);
        let widest = self.by_size.iter().rposition(|&work| work > 0.0).unwrap_or(main);
        // Independent registers hide the latency of a loop, until they no longer fit.
        let registers = match self.carried {
            0 if self.has_private_arrays => 1,
            1 => 4,
            0..=8 => 2,
            _ => 1,
        };
        let filling = |size: usize| target.vector_bytes() >> size;
        let lanes = (registers * filling(main)).min(8 * filling(widest)).min(MAX_LANES);
        width.map_or(lanes, |width| lanes.min(1 << width.max(1).ilog2()))
    }
}

/// Adds up the cost of a kernel on vector lanes.
struct Tally<'a, 'p> {
    planner: &'a mut Planner<'p>,
    kernel: &'a Kernel<'p>,
    variance: &'a Variance,
    totals: Totals,
    /// How often lanes read, in step, from their own rows of each captured array.
    row_reads: BTreeMap<ValueId, f64>,
}

impl<'p> Tally<'_, 'p> {
    /// Counts the reads of rows, and gives the arrays whose rows are worth a private copy.
    fn pack_rows(&mut self) -> Vec<ValueId> {
        let mut packed = Vec::new();
        for (array, reads) in std::mem::take(&mut self.row_reads) {
            let row = UNKNOWN_TRIPS.powi(self.planner.function.values[array].ty.rank() as i32 - 1);
            self.access(array.into(), false, reads.min(row));
            if reads > row {
                self.access(array.into(), true, reads + row);
                packed.push(array);
            }
        }
        packed
    }

    /// The captured array that an indexing reads, if lanes go through their own rows in step.
    fn own_row(&self, array: Atom, indices: &[Atom]) -> Option<ValueId> {
        let is_in_step = |&index: &Atom| !self.variance.varies(index);
        let is_counter = |index: &Atom| {
            index.value().is_some_and(|index| !self.kernel.captures.contains(&index))
        };
        let reads_row = indices[0] == self.kernel.params[0].into()
            && indices[1..].iter().all(is_in_step)
            && indices[1..].iter().any(is_counter);
        array.value().filter(|array| reads_row && self.kernel.captures.contains(array))
    }

    fn kernel(&mut self) {
        let kernel = self.kernel;
        self.totals.per_vector += 2.0;
        self.carry(&kernel.outputs);
        for stmt in kernel.body() {
            match &stmt.kind {
                StmtKind::Scan(scan) => self.serial(&scan.monoid, 2),
                _ => self.stmt(stmt, 1.0),
            }
        }
        let mut results = kernel.results.iter();
        for output in &kernel.outputs {
            let taken: Vec<_> = results.by_ref().take(output.takes()).copied().collect();
            match output {
                Output::Collect { row_shape } if row_shape.is_empty() => {
                    self.access(taken[0], true, 1.0)
                }
                Output::Collect { row_shape } => {
                    self.access(
                        taken[0],
                        false,
                        row_shape.iter().map(|&size| trips(size)).product(),
                    );
                }
                Output::Reduce(monoid) if monoid.commutative => self.block(monoid.op.block, 1.0),
                Output::Reduce(monoid) => self.serial(monoid, 1),
                Output::Filter { .. } => {
                    self.totals.per_lane += (1.0 + LANE_ACCESS) * taken.len() as f64
                }
                Output::Sink { .. } => {}
            }
        }
    }

    /// An operator that takes the lanes one by one, moving each value `moves` times.
    fn serial(&mut self, monoid: &Monoid, moves: usize) {
        let operator = self.planner.scalar_block(monoid.op.block, true);
        self.totals.per_lane += LANE_BY_LANE + operator + (moves * monoid.neutral.len()) as f64;
    }

    fn carry(&mut self, outputs: &[Output]) {
        let reductions = outputs.iter().filter(|output| matches!(output, Output::Reduce(_)));
        self.totals.carried = self.totals.carried.max(reductions.map(Output::takes).sum());
    }

    fn block(&mut self, block: BlockId, times: f64) {
        self.planner.function.blocks[block].stmts.iter().for_each(|stmt| self.stmt(stmt, times));
    }

    fn stmt(&mut self, stmt: &'p Stmt, times: f64) {
        match &stmt.kind {
            StmtKind::Operation(operation) => self.operation(stmt, operation, times),
            StmtKind::Call { .. } => unreachable!("a call is an obstacle"),
            &StmtKind::If { then, otherwise, .. } => {
                self.totals.per_vector += BRANCH * times;
                stmt.results.iter().for_each(|&result| self.access(result.into(), true, times));
                self.block(then, times);
                self.block(otherwise, times);
            }
            StmtKind::Loop(looped) => {
                let rounds = looped.counter.map_or(UNKNOWN_TRIPS, |counter| trips(counter.bound));
                let waste = if self.variance.is_divergent(looped) { DIVERGENCE } else { 1.0 };
                let carried = looped
                    .carriers
                    .iter()
                    .filter(|carrier| self.variance.class(carrier.param) == Class::Varying);
                // A divergent loop also carries its mask and its results.
                let extra = if self.variance.is_divergent(looped) { 2 } else { 0 };
                let carried = carried.count() + extra;
                self.totals.carried = self.totals.carried.max(carried);
                self.totals.per_vector += times * rounds;
                self.block(looped.body, times * rounds * waste);
            }
            StmtKind::Sweep(sweep) if self.variance.is_serial(sweep) => {
                self.totals.per_lane +=
                    times * (LANE_BY_LANE + self.planner.scalar_stmt(stmt, true));
            }
            StmtKind::Sweep(sweep) => {
                let waste = if self.variance.varies(sweep.width) { RAGGEDNESS } else { 1.0 };
                let times = times * trips(sweep.width) * waste;
                self.totals.per_vector += times;
                self.carry(&sweep.outputs);
                self.block(sweep.body.block, times);
                let mut results = self.planner.function.blocks[sweep.body.block].exit.args.iter();
                for output in &sweep.outputs {
                    for &result in results.by_ref().take(output.takes()) {
                        if let Output::Collect { .. } = output {
                            self.totals.has_private_arrays = true;
                            self.access(result, true, times);
                        }
                    }
                    output
                        .monoid()
                        .into_iter()
                        .for_each(|monoid| self.block(monoid.op.block, times));
                }
            }
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(scan) => {
                self.totals.carried = self.totals.carried.max(scan.values.len());
                self.block(scan.monoid.op.block, times);
            }
        }
    }

    fn operation(&mut self, stmt: &Stmt, operation: &Operation, times: f64) {
        let class =
            stmt.results.first().map_or(Class::Uniform, |&result| self.variance.class(result));
        match *operation {
            Operation::Scalar { op, ty, ref args } if class == Class::Varying => {
                let is_index = |arg| self.variance.class(arg) != Class::Varying;
                // Arithmetic on indices stays scalar, and so do most tests of them.
                if ty.is_int()
                    && args.iter().copied().all(is_index)
                    && (op.is_comparison() || op == Op::InBounds)
                {
                    self.totals.per_vector += 2.0 * times;
                    return;
                }
                self.totals.per_lane += times * lane_cost(op, ty, args, self.planner.target);
                if ty != PrimType::Bool {
                    self.totals.by_size[ty.bytes().ilog2() as usize] +=
                        times * scalar_cost(&stmt.kind);
                }
            }
            Operation::Index { array, ref indices } if class == Class::Varying => {
                match self.own_row(array, indices) {
                    Some(array) => *self.row_reads.entry(array).or_default() += times,
                    None => self.access(array, self.is_contiguous(array, indices), times),
                }
            }
            Operation::Update { array, ref view, .. } => {
                let elements: f64 = view.axes.iter().map(|axis| trips(axis.len)).product();
                self.access(array, self.is_contiguous(array, &view.start), times * elements);
            }
            Operation::Emit { sink, ref indices, ref values } => {
                let class = |&index: &Atom| self.variance.class(index);
                let is_regular = indices.iter().all(|index| class(index) != Class::Varying);
                if is_regular {
                    values.iter().for_each(|&value| self.access(value, true, 3.0 * times));
                } else {
                    let moves = if self.variance.varies(sink) {
                        0.0
                    } else {
                        LANE_BY_LANE + (indices.len() + values.len()) as f64
                    };
                    self.totals.per_lane += times * (scalar_cost(&stmt.kind) + moves);
                }
            }
            Operation::Copy { array } => {
                self.access(
                    array,
                    self.variance.class(array) != Class::Varying,
                    times * UNKNOWN_TRIPS,
                );
            }
            _ => self.totals.per_vector += times * scalar_cost(&stmt.kind),
        }
    }

    fn is_contiguous(&self, array: Atom, indices: &[Atom]) -> bool {
        let (&last, outer) = indices.split_last().expect("an array has a dimension");
        let last_class = match self.variance.class(array) {
            Class::Uniform => Class::Consecutive,
            Class::Private => Class::Uniform,
            Class::Consecutive | Class::Varying => return false,
        };
        self.variance.class(last) == last_class
            && !outer.iter().any(|&index| self.variance.varies(index))
    }

    /// Counts reads or writes of elements like those of `atom`.
    fn access(&mut self, atom: Atom, is_contiguous: bool, times: f64) {
        let bytes = self.planner.function.type_of(atom).elem().bytes();
        self.totals.by_size[bytes.ilog2() as usize] += times;
        self.totals.per_lane +=
            times * if is_contiguous { share(bytes, self.planner.target) } else { LANE_ACCESS };
    }
}
