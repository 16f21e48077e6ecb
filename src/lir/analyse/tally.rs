//! Adds up what a kernel would cost on vector lanes, and how many lanes would suit it.

use std::collections::BTreeMap;

use super::cost::{BRANCH, UNKNOWN_TRIPS, lane_cost, scalar_cost};
use super::steps::{Step, Steps};
use super::{Class, Kernel, Planner, Variance, is_arithmetic};
use crate::join_ir::{Atom, BlockId, Monoid, Operation, Output, Stmt, StmtKind, ValueId};
use crate::lir::Target;
use crate::primitive::{Op, PrimType};

const MAX_SHORT_LANES: usize = 32;
/// The most work for an index at which a loop gains nothing from several of the widest registers.
const LIGHT_WORK: f64 = 32.0;
/// The most lanes in a loop for the indices that a wider one leaves.
const MAX_FEWER_LANES: usize = 8;
/// The instructions that pack the active lanes of a register.
const PACKING: f64 = 6.0;
/// One round of a scalar loop over the lanes.
const LANE_BY_LANE: f64 = 3.0;
/// How much of a divergent loop's work is done for lanes that have left it.
const DIVERGENCE: f64 = 1.3;
/// The same for an inner sweep whose width varies, as the rows of a sparse matrix do.
const RAGGEDNESS: f64 = 2.0;

pub(super) fn tally<'p>(
    planner: &mut Planner<'p>,
    kernel: &Kernel<'p>,
    variance: &Variance,
) -> Totals {
    let steps = Steps::new(planner.storage, variance, kernel.params[0]);
    let mut tally = Tally {
        planner,
        kernel,
        variance,
        steps,
        is_masked: false,
        totals: Totals::default(),
        row_reads: BTreeMap::new(),
    };
    tally.kernel();
    tally.pack_rows();
    tally.totals
}

#[derive(Default)]
pub(super) struct Totals {
    pub(super) per_lane: f64,
    /// The cost of what is done once for all lanes.
    pub(super) per_vector: f64,
    /// The arrays whose rows are worth a private copy.
    pub(super) packed: Vec<ValueId>,
    /// How much vector work there is on elements of 1, 2, 4 and 8 bytes.
    by_size: [f64; 4],
    /// The most varying scalars that one loop carries.
    carried: usize,
    /// More lanes would make these take more of the cache.
    has_private_arrays: bool,
}

impl Totals {
    /// The position in `by_size` of the narrowest type that does a good part of the work.
    fn main_size(&self) -> usize {
        let total: f64 = self.by_size.iter().sum();
        self.by_size.iter().position(|&work| work >= total / 4.0).unwrap_or(3)
    }

    pub(super) fn fewer_lanes(&self, target: Target, width: Option<i64>) -> Option<usize> {
        let [_, lanes] = self.lanes(target, width);
        let fewer = MAX_FEWER_LANES.min(target.short_vector_bytes() >> self.main_size());
        let has_rest = width.is_none_or(|width| width as usize % lanes >= fewer);
        (fewer < lanes && has_rest).then_some(fewer)
    }

    /// The best number of lanes for a long run of indices, and that for a short one.
    pub(super) fn lanes(&self, target: Target, width: Option<i64>) -> [usize; 2] {
        let main = self.main_size();
        let widest = self.by_size.iter().rposition(|&work| work > 0.0).unwrap_or(main);
        // Independent registers hide the latency of a loop, until they no longer fit.
        let registers = match self.carried {
            0 if self.has_private_arrays => 1,
            1 => 4,
            0..=8 => 2,
            _ => 1,
        };
        let filling = |bytes: usize, registers: usize, most: usize| {
            (registers * (bytes >> main)).min(most * (bytes >> widest))
        };
        let short = filling(target.short_vector_bytes(), registers, 8).min(MAX_SHORT_LANES);
        let registers = match self.has_private_arrays {
            _ if self.by_size.iter().sum::<f64>() <= LIGHT_WORK => 1,
            true => registers.min(2),
            false => registers,
        };
        // A mask takes a register for each one that it governs, and there are only seven.
        let bytes = target.vector_bytes();
        let long = filling(bytes, registers, 4).max(filling(bytes, 1, 8)).min(bytes).max(short);
        [long, short].map(|lanes| width.map_or(lanes, |width| lanes.min(1 << width.max(1).ilog2())))
    }
}

struct Tally<'a, 'p> {
    planner: &'a mut Planner<'p>,
    kernel: &'a Kernel<'p>,
    variance: &'a Variance,
    steps: Steps<'a>,
    /// Whether some lanes may be inactive in the current statement.
    is_masked: bool,
    totals: Totals,
    /// How often lanes read, in step, from their own rows of each captured array.
    row_reads: BTreeMap<ValueId, f64>,
}

impl<'p> Tally<'_, 'p> {
    /// Counts the reads of rows, and picks those to be copied.
    fn pack_rows(&mut self) {
        for (array, reads) in std::mem::take(&mut self.row_reads) {
            let row = UNKNOWN_TRIPS.powi(self.planner.function.values[array].ty.rank() as i32 - 1);
            self.load(array.into(), Step::Invariant, reads.min(row));
            if reads > row {
                self.load(array.into(), Step::NEXT, reads + row);
                self.totals.packed.push(array);
            }
        }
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
                StmtKind::Scan(scan) => self.across_lanes(&scan.monoid, true),
                _ => self.stmt(stmt, 1.0),
            }
        }
        let mut results = kernel.results.iter();
        for output in &kernel.outputs {
            let taken: Vec<_> = results.by_ref().take(output.takes()).copied().collect();
            match output {
                Output::Collect { row_shape } if row_shape.is_empty() => {
                    self.store(taken[0], Step::NEXT, 1.0)
                }
                Output::Collect { row_shape } => {
                    self.store(
                        taken[0],
                        Step::Invariant,
                        row_shape.iter().map(|&size| self.planner.trips(size)).product(),
                    );
                }
                Output::Reduce(monoid) if monoid.commutative => self.block(monoid.op.block, 1.0),
                Output::Reduce(monoid) => self.across_lanes(monoid, false),
                Output::Filter { .. } => {
                    self.totals.per_vector += BRANCH;
                    taken[1..].iter().for_each(|&value| match self.planner.target {
                        Target::Base => self.store(value, Step::Irregular, 1.0),
                        _ => self.store(value, Step::NEXT, PACKING),
                    });
                }
                Output::Sink { .. } => {}
            }
        }
    }

    /// A scan, or a reduction that must keep the order of the lanes.
    fn across_lanes(&mut self, monoid: &Monoid, is_scan: bool) {
        let (function, target) = (self.planner.function, self.planner.target);
        let operator = self.planner.scalar_block(monoid.op.block, true);
        if !is_arithmetic(function, monoid) {
            let moves = (1 + usize::from(is_scan)) * monoid.neutral.len();
            self.totals.per_lane += LANE_BY_LANE + operator + moves as f64;
            return;
        }
        let bytes = monoid.neutral.iter().map(|&part| function.type_of(part).elem().bytes());
        let filling = target.short_vector_bytes() / bytes.max().unwrap_or(1);
        let steps = if is_scan { f64::from(filling.ilog2()) + 1.5 } else { 2.0 };
        self.block(monoid.op.block, steps);
        monoid.neutral.iter().for_each(|&part| self.load(part, Step::NEXT, 1.5 * steps));
        self.totals.per_vector += operator + 2.0 * monoid.neutral.len() as f64;
    }

    fn carry(&mut self, outputs: &[Output]) {
        let reductions = outputs.iter().filter(|output| matches!(output, Output::Reduce(_)));
        self.totals.carried = self.totals.carried.max(reductions.map(Output::takes).sum());
    }

    fn block(&mut self, block: BlockId, times: f64) {
        self.planner.function.blocks[block].stmts.iter().for_each(|stmt| self.stmt(stmt, times));
    }

    fn masked(&mut self, diverges: bool, block: BlockId, times: f64) {
        let outer = self.is_masked;
        self.is_masked |= diverges;
        self.block(block, times);
        self.is_masked = outer;
    }

    fn stmt(&mut self, stmt: &'p Stmt, times: f64) {
        match &stmt.kind {
            StmtKind::Operation(operation) => self.operation(stmt, operation, times),
            StmtKind::Call { .. } => unreachable!("a call is an obstacle"),
            &StmtKind::If { condition, then, otherwise } => {
                self.totals.per_vector += BRANCH * times;
                stmt.results.iter().for_each(|&result| self.load(result.into(), Step::NEXT, times));
                let diverges = self.variance.varies(condition);
                let times = if diverges { times } else { times / 2.0 };
                [then, otherwise].into_iter().for_each(|arm| self.masked(diverges, arm, times));
            }
            StmtKind::Loop(looped) => {
                let rounds = looped
                    .counter
                    .map_or(UNKNOWN_TRIPS, |counter| self.planner.trips(counter.bound));
                let diverges = self.variance.is_divergent(looped);
                let waste = match looped.counter {
                    Some(counter) if self.variance.varies(counter.bound) => RAGGEDNESS,
                    _ if diverges => DIVERGENCE,
                    _ => 1.0,
                };
                let carried = looped
                    .carriers
                    .iter()
                    .filter(|carrier| self.variance.class(carrier.param) == Class::Varying);
                // A divergent loop also carries its mask and its results.
                let extra = if diverges { 2 } else { 0 };
                let carried = carried.count() + extra;
                self.totals.carried = self.totals.carried.max(carried);
                self.totals.per_vector += times * rounds;
                self.masked(diverges, looped.body, times * rounds * waste);
            }
            StmtKind::Sweep(sweep) if self.variance.is_serial(sweep) => {
                self.totals.per_lane +=
                    times * (LANE_BY_LANE + self.planner.scalar_stmt(stmt, true));
            }
            StmtKind::Sweep(sweep) => {
                let waste = if self.variance.varies(sweep.width) { RAGGEDNESS } else { 1.0 };
                let times = times * self.planner.trips(sweep.width) * waste;
                self.totals.per_vector += times;
                self.carry(&sweep.outputs);
                self.masked(self.variance.varies(sweep.width), sweep.body.block, times);
                let mut results = self.planner.function.blocks[sweep.body.block].exit.args.iter();
                for output in &sweep.outputs {
                    for &result in results.by_ref().take(output.takes()) {
                        if let Output::Collect { .. } = output {
                            self.totals.has_private_arrays = true;
                            self.store(result, Step::NEXT, times);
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
        if let Operation::Scalar { op, ty, ref args } = *operation
            && !ty.is_float()
            && class != Class::Uniform
        {
            self.steps.note(stmt.results[0], op, args);
        }
        match *operation {
            Operation::Scalar { op, ty, ref args } if class == Class::Varying => {
                let is_regular = |&atom: &Atom| self.steps.of(atom) != Step::Irregular;
                let is_linear = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Neg)
                    && is_regular(&stmt.results[0].into());
                let is_test = op.is_comparison() || op == Op::InBounds;
                // Arithmetic on indices stays scalar, and so do most tests of them.
                if ty.is_int() && (is_linear || (is_test && args.iter().all(is_regular))) {
                    self.totals.per_vector += 2.0 * times;
                    return;
                }
                self.totals.per_lane += times * lane_cost(op, ty, args, self.planner.target);
                if ty != PrimType::Bool {
                    self.by_size(ty.bytes(), times * scalar_cost(&stmt.kind));
                }
            }
            // A divisor that changes inside the kernel is no size to wrap around at.
            Operation::Scalar { op: op @ (Op::Mod | Op::Rem), ty, ref args }
                if class == Class::Consecutive
                    && args[1].value().is_some_and(|by| !self.kernel.captures.contains(&by)) =>
            {
                self.totals.per_lane += times * lane_cost(op, ty, args, self.planner.target) / 2.0;
            }
            Operation::Index { array, ref indices } if class == Class::Varying => {
                match self.own_row(array, indices) {
                    Some(array) => *self.row_reads.entry(array).or_default() += times,
                    None => self.load(array, self.steps.between_places(array, indices), times),
                }
            }
            Operation::Update { array, ref view, .. } => {
                let elements: f64 =
                    view.axes.iter().map(|axis| self.planner.trips(axis.len)).product();
                self.store(array, self.steps.between_places(array, &view.start), times * elements);
            }
            Operation::Emit { sink, ref indices, ref values } => {
                let class = |&index: &Atom| self.variance.class(index);
                let is_regular = indices.iter().all(|index| class(index) != Class::Varying);
                if is_regular {
                    values.iter().for_each(|&value| self.store(value, Step::NEXT, 3.0 * times));
                } else {
                    let moves = if self.variance.varies(sink) || self.overwrites(sink) {
                        values.len() as f64
                    } else {
                        LANE_BY_LANE + (indices.len() + values.len()) as f64
                    };
                    self.totals.per_lane += times * (scalar_cost(&stmt.kind) + moves);
                }
            }
            Operation::View { array, ref view } => {
                self.steps.note_view(stmt.results[0], array, &view.start);
                self.totals.per_vector += times;
            }
            Operation::Copy { array } => {
                let is_apart = self.variance.class(array) == Class::Varying;
                self.load(
                    array,
                    if is_apart { Step::Invariant } else { Step::NEXT },
                    times * UNKNOWN_TRIPS,
                );
            }
            _ => self.totals.per_vector += times * scalar_cost(&stmt.kind),
        }
    }

    /// Whether a sink is the kernel's own and combines nothing, so that lanes scatter at once.
    fn overwrites(&self, sink: Atom) -> bool {
        let sinks =
            self.kernel.outputs.iter().filter(|output| matches!(output, Output::Sink { .. }));
        let mut own = sinks.zip(&self.kernel.params[1..]);
        own.any(|(output, &param)| sink == param.into() && output.monoid().is_none())
    }

    /// Counts reads of elements like those of `atom`.
    fn load(&mut self, atom: Atom, step: Step, times: f64) {
        let bytes = self.touch(atom, times);
        self.totals.per_lane += times * step.load_cost(bytes, self.is_masked, self.planner.target);
    }

    fn store(&mut self, atom: Atom, step: Step, times: f64) {
        let bytes = self.touch(atom, times);
        self.totals.per_lane += times * step.store_cost(bytes, self.is_masked, self.planner.target);
    }

    /// Counts work on elements like those of `atom`, and gives their size.
    fn touch(&mut self, atom: Atom, times: f64) -> usize {
        let bytes = self.planner.function.type_of(atom).elem().bytes();
        self.by_size(bytes, times);
        bytes
    }

    fn by_size(&mut self, bytes: usize, work: f64) {
        self.totals.by_size[bytes.ilog2() as usize] += work;
    }
}
