//! Lowers a sweep: makes room for its results, and runs its body for a range of indices.

use std::rc::Rc;

use super::arrays::{Array, Sizes};
use super::monoids::Sink;
use super::scalars::Lanes;
use super::{Binding, Lowering};
use crate::join_ir::{self as ir, Atom, Output, StmtKind};
use crate::lir::analyse::{Kernel, VectorPlan};
use crate::lir::remark::{Obstacle, Remark};
use crate::lir::{Access, Inst, Spread, Type, ValueId};
use crate::primitive::{Arithmetic, Op, PrimType};

/// Part of a sweep's indices.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) start: ValueId,
    pub(super) end: ValueId,
    /// The width of the whole sweep.
    pub(super) width: ValueId,
}

/// For each output what it will give, then for each scan its running total.
///
/// Arrays are written in place, and the scalars are carried from index to index.
#[derive(Clone)]
pub(super) struct State(pub(super) Vec<Vec<Binding>>);

impl State {
    pub(super) fn scalars(&self) -> Vec<ValueId> {
        self.0
            .iter()
            .flatten()
            .filter(|part| matches!(part, Binding::Scalar(_)))
            .map(Binding::plain)
            .collect()
    }

    pub(super) fn with_scalars(&self, scalars: Vec<ValueId>) -> Self {
        let mut state = self.clone();
        let parts = state.0.iter_mut().flatten().filter(|part| matches!(part, Binding::Scalar(_)));
        parts.zip(scalars).for_each(|(part, scalar)| *part = scalar.into());
        state
    }
}

impl<'p> Lowering<'_, 'p> {
    pub(super) fn sweep(&mut self, sweep: &'p ir::Sweep, results: &[ir::ValueId]) {
        if self.mode.plan.as_ref().is_some_and(|plan| plan.variance.is_serial(sweep)) {
            return self.sweep_in_turn(sweep);
        }
        let kernel = Kernel::of(self.source, sweep);
        let choice = self.choice(sweep);
        let plan = choice.clone().ok();
        let width = self.scalar(sweep.width);
        for &result in results {
            if let Some((array, view)) = self.overwritten_slice(result.into()) {
                let array = self.array(array);
                let slice = Array { owner: None, ..self.view(&array, view) };
                self.destinations.insert(result, slice);
            }
        }
        let state = self.initial_state(&kernel, width, results);
        let work = self.shared_work(sweep, &kernel, plan.as_deref());
        let vectors = choice.map(|plan| plan.lanes).map_err(|obstacle| match obstacle {
            Obstacle::Unprofitable if self.plan_around_short_sweeps(&kernel).is_some() => {
                Obstacle::LongSweeps
            }
            _ => obstacle,
        });
        let remark = Remark { threads: work.map(drop), vectors };
        self.unit.module.remarks.entry((self.id, sweep.body.block)).or_insert(remark);
        let run = |this: &mut Self, state| match work {
            Ok(work) => this.run_in_parallel(sweep, &kernel, plan.as_ref(), work, state),
            Err(_) => {
                let range = Range { start: this.b.int(0), end: width, width };
                this.run(&kernel, plan.clone(), range, state)
            }
        };
        let state = if self.may_share() && self.source.only_makes_rows(sweep) {
            let has_elements = self.rows_have_elements(&state);
            self.when(has_elements, |this| drop(run(this, state.clone())));
            state
        } else {
            run(self, state)
        };
        let mut given = Vec::new();
        for (output, mut parts) in kernel.outputs.iter().zip(state.0) {
            if let (Output::Filter { .. }, [count, arrays @ ..]) = (output, &mut *parts) {
                for array in arrays {
                    if let Binding::Array(array) = array {
                        array.dims[0] = count.plain();
                    }
                }
            }
            given.extend(parts.into_iter().map(Some));
        }
        self.bind_joined(results, given);
    }

    /// The array and the slice of it that the result of a sweep is written into at once.
    pub(super) fn overwritten_slice(&self, result: Atom) -> Option<(Atom, &'p ir::View)> {
        self.overwrites.slice(result.value()?).filter(|_| self.mode.lanes == 1)
    }

    fn rows_have_elements(&mut self, state: &State) -> ValueId {
        state.0.iter().flatten().fold(self.b.bool(false), |any, rows| {
            let elements = self.size(&rows.array().dims[1..], 1);
            let has_some = self.b.binary_int(Op::Ne, elements, 0);
            self.b.binary(Op::Or, any, has_some)
        })
    }

    /// Runs a sweep that has no results for each active lane in turn.
    fn sweep_in_turn(&mut self, sweep: &'p ir::Sweep) {
        let is_scalar =
            |&value: &ir::ValueId| matches!(self.lookup(value), Some(Binding::Scalar(_)));
        let inputs: Vec<_> = sweep
            .body
            .captures
            .iter()
            .copied()
            .chain(sweep.width.value())
            .filter(is_scalar)
            .collect();
        let vectors: Vec<_> = inputs.iter().map(|&input| self.lanes(input.into())).collect();
        self.each_active_lane(&vectors, |this, scalars| {
            this.env.extend(inputs.iter().copied().zip(scalars));
            this.sweep(sweep, &[]);
        });
        self.env.extend(inputs.into_iter().zip(vectors.into_iter().map(Binding::Scalar)));
    }

    pub(super) fn choice(&mut self, sweep: &'p ir::Sweep) -> Result<Rc<VectorPlan>, Obstacle> {
        match (self.unit.vectorise, self.mode.lanes) {
            (false, _) => Err(Obstacle::Disabled),
            (true, 1) => self.unit.planners[self.id.0].sweep(sweep),
            (true, _) => Err(Obstacle::InStep),
        }
    }

    pub(super) fn may_vectorise(&self) -> bool {
        self.unit.vectorise && self.mode.lanes == 1
    }

    fn initial_state(
        &mut self,
        kernel: &Kernel<'p>,
        width: ValueId,
        mut results: &[ir::ValueId],
    ) -> State {
        let mut state = Vec::new();
        let rows = |this: &mut Self, shape: &[Atom]| {
            std::iter::once(width).chain(this.sizes(shape)).collect::<Sizes>()
        };
        for output in &kernel.outputs {
            let given = results.split_off(..output.gives()).expect("a result for each output");
            state.push(match output {
                Output::Collect { row_shape } => {
                    let dims = rows(self, row_shape);
                    vec![self.allocate_result(given[0], dims).into()]
                }
                Output::Reduce(monoid) => self.accumulators(monoid, given),
                Output::Filter { row_shapes } => {
                    let mut parts = vec![self.b.int(0).into()];
                    for (shape, &result) in row_shapes.iter().zip(&given[1..]) {
                        let (elem, dims) =
                            (self.source.values[result].ty.elem(), rows(self, shape));
                        parts
                            .push(self.allocate(elem, dims, self.lifetimes.escapes(result)).into());
                    }
                    parts
                }
                Output::Sink { arrays, .. } => self.bindings(arrays),
            });
        }
        for (scan, _) in kernel.scans() {
            state.push(self.accumulators(&scan.monoid, &[]));
        }
        State(state)
    }

    /// The neutral element in a form that can be overwritten. It is to become `results`, if any.
    pub(super) fn accumulators(
        &mut self,
        monoid: &ir::Monoid,
        results: &[ir::ValueId],
    ) -> Vec<Binding> {
        let start = |(position, &neutral)| match (self.binding(neutral), results.get(position)) {
            (Binding::Array(neutral), Some(&result)) => {
                let accumulator = self.allocate_result(result, neutral.dims.clone());
                self.copy(&accumulator, &neutral);
                accumulator.into()
            }
            (Binding::Array(neutral), None) => self.copied(&neutral, false).into(),
            (neutral, _) => self.spread(neutral.lanes(), self.mode.lanes).into(),
        };
        monoid.neutral.iter().enumerate().map(start).collect()
    }

    /// Runs a kernel for a range of indices, on this thread.
    pub(super) fn run(
        &mut self,
        kernel: &Kernel<'p>,
        plan: Option<Rc<VectorPlan>>,
        range: Range,
        state: State,
    ) -> State {
        let (state, done) = match plan.or_else(|| self.plan_around_short_sweeps(kernel)) {
            Some(plan) => self.vector_loops(kernel, &plan, range, state),
            None => (state, (range.start, range.start)),
        };
        self.scalar_loop(kernel, range, done, state)
    }

    fn plan_around_short_sweeps(&mut self, kernel: &Kernel<'p>) -> Option<Rc<VectorPlan>> {
        self.may_vectorise().then_some(())?;
        self.unit.planners[self.id.0].around_short_sweeps(kernel)
    }

    /// One loop for the indices on both sides of those that the vectors have done.
    pub(super) fn scalar_loop(
        &mut self,
        kernel: &Kernel<'p>,
        range: Range,
        (gap, resumed): (ValueId, ValueId),
        state: State,
    ) -> State {
        let is_one_sided = gap == range.start;
        let skipped = self.b.binary(Op::Sub, resumed, gap);
        let counts = if is_one_sided {
            (resumed, range.end)
        } else {
            (range.start, self.b.binary(Op::Sub, range.end, skipped))
        };
        let scalars = self.counted(counts, state.scalars(), |this, count, scalars| {
            let index = if is_one_sided {
                count
            } else {
                let (is_before, after) =
                    (this.b.binary(Op::Lt, count, gap), this.b.binary(Op::Add, count, skipped));
                this.b.select(is_before, count, after)
            };
            this.iteration(kernel, Lanes::Plain(index), state.with_scalars(scalars)).scalars()
        });
        state.with_scalars(scalars)
    }

    /// Runs a kernel for one index, which is affine if the lanes are this kernel's.
    pub(super) fn iteration(
        &mut self,
        kernel: &Kernel<'p>,
        index: Lanes,
        mut state: State,
    ) -> State {
        self.poll_in(kernel);
        let (outputs, scans) = state.0.split_at_mut(kernel.outputs.len());
        let counter = Op::Convert(self.source.values[kernel.params[0]].ty.elem());
        let counter = self.scalar_op(counter, PrimType::I64, &[index]);
        self.bind(kernel.params[0], Binding::Scalar(counter));
        let (mut sinks, mut results) = (kernel.params[1..].iter(), &kernel.results[..]);
        for (output, parts) in kernel.outputs.iter().zip(&*outputs) {
            let taken = results.split_off(..output.takes()).expect("a result for each output");
            match output {
                Output::Collect { .. } => {
                    self.offer_destination(kernel, taken[0], parts[0].array(), index)
                }
                Output::Sink { combine, .. } => {
                    let sink = Sink {
                        arrays: parts.iter().map(|part| part.array().clone()).collect(),
                        combine: combine.clone(),
                    };
                    self.bind(
                        *sinks.next().expect("a parameter for each sink"),
                        Binding::Sink(Rc::new(sink)),
                    );
                }
                Output::Reduce(_) | Output::Filter { .. } => {}
            }
        }
        let mut scans = scans.iter_mut();
        for &(position, stmt) in &kernel.stmts {
            self.begin_stmt(position);
            match &stmt.kind {
                StmtKind::Scan(scan) => self.scan(
                    scan,
                    &stmt.results,
                    index,
                    scans.next().expect("a total for each scan"),
                ),
                _ => drop(self.stmt(stmt)),
            }
        }
        let mut values = self.bindings(&kernel.results).into_iter();
        for (output, parts) in kernel.outputs.iter().zip(outputs) {
            self.deliver(output, parts, index, values.by_ref().take(output.takes()).collect());
        }
        kernel.results.iter().filter_map(|result| result.value()).for_each(|result| {
            self.destinations.remove(&self.storage.origin(result));
        });
        state
    }

    /// Lets the statement that makes a row write it straight into the array of rows.
    fn offer_destination(&mut self, kernel: &Kernel<'p>, row: Atom, rows: &Array, index: Lanes) {
        let Some(row) = row.value().filter(|&row| self.storage.is_allocation(row)) else { return };
        let origin = self.storage.origin(row);
        // Rows that lie far apart in the lanes are slow to work in, and are only written.
        let is_suitable = self.as_uniform(index).is_some()
            && (self.mode.lanes == 1 || rows.placement.is_private)
            || (origin == row && self.lifetimes.is_used_once(row));
        if rows.dims.len() > 1
            && is_suitable
            && kernel.body().any(|stmt| stmt.results.contains(&origin))
        {
            let destination = Array { owner: None, ..self.index(rows, &[index]) };
            self.destinations.entry(origin).or_insert(destination);
        }
    }

    fn deliver(
        &mut self,
        output: &Output,
        parts: &mut Vec<Binding>,
        index: Lanes,
        values: Vec<Binding>,
    ) {
        let is_side_by_side = self.as_uniform(index).is_none();
        match output {
            Output::Collect { .. } => {
                let place = self.index(parts[0].array(), &[index]);
                if !matches!(&values[0], Binding::Array(row) if row.data == place.data) {
                    self.write(&place, &values[0]);
                }
            }
            Output::Reduce(monoid) if is_side_by_side && !monoid.commutative => {
                *parts = if self.is_arithmetic(monoid) {
                    let total = self.fold_lanes(monoid, &values);
                    self.in_mode(1, None, |this| this.combine(monoid, parts, total))
                } else {
                    self.in_turn(&values, parts, |this, _, values, total| {
                        this.combine(monoid, total, values)
                    })
                };
            }
            Output::Reduce(monoid) => *parts = self.reduce_step(monoid, parts, values),
            Output::Filter { .. } => {
                let (position, arrays) = (parts[0].plain(), &parts[1..]);
                let kept = if is_side_by_side {
                    self.append_lanes(arrays, position, &values)
                } else {
                    self.append(arrays, position, &values)
                };
                let kept = self.b.convert(kept, PrimType::I64);
                parts[0] = self.b.binary(Op::Add, position, kept).into();
            }
            Output::Sink { .. } => {}
        }
    }

    /// Threads the scalars of `total` through the lanes of `values`.
    fn in_turn(
        &mut self,
        values: &[Binding],
        total: &[Binding],
        mut step: impl FnMut(&mut Self, ValueId, Vec<Binding>, &[Binding]) -> Vec<Binding>,
    ) -> Vec<Binding> {
        let values: Vec<_> = values.iter().map(Binding::lanes).collect();
        let total = self.each_lane(
            &values,
            total.iter().map(Binding::plain).collect(),
            |this, lane, values, total| {
                let total: Vec<_> = total.into_iter().map(Binding::from).collect();
                step(this, lane, values, &total).iter().map(Binding::plain).collect()
            },
        );
        total.into_iter().map(Binding::from).collect()
    }

    /// Writes a filter's values at `position` if the first of them holds, and gives that one.
    fn append(&mut self, arrays: &[Binding], position: ValueId, values: &[Binding]) -> ValueId {
        let is_kept = values[0].plain();
        for (array, value) in arrays.iter().zip(&values[1..]) {
            let place = self.row(array.array(), position);
            // An element that is not kept is overwritten by the next, which saves a branch.
            let is_written = if place.dims.is_empty() { self.b.bool(true) } else { is_kept };
            self.when(is_written, |this| this.write(&place, value));
        }
        is_kept
    }

    /// The same for all lanes. Gives the number that are kept.
    fn append_lanes(
        &mut self,
        arrays: &[Binding],
        position: ValueId,
        values: &[Binding],
    ) -> ValueId {
        let lanes = self.mode.lanes;
        let mask = self.spread(values[0].lanes(), lanes);
        let bits = self.b.pure(Inst::MaskBits(mask), Type::scalar(PrimType::U64));
        let is_needed = self.b.binary_int(Op::Ne, bits, 0);
        self.when(is_needed, |this| {
            for (array, value) in arrays.iter().zip(&values[1..]) {
                let place = this.row(array.array(), position);
                let (address, value) =
                    (this.b.address(place.data), this.spread(value.lanes(), lanes));
                this.b
                    .store_to(Access { address, spread: Spread::Packed, mask: Some(mask) }, value);
            }
        });
        self.b.apply(Op::Popc, PrimType::U64, &[bits])
    }

    fn scan(
        &mut self,
        scan: &ir::Scan,
        results: &[ir::ValueId],
        index: Lanes,
        total: &mut Vec<Binding>,
    ) {
        let values = self.bindings(&scan.values);
        if self.as_uniform(index).is_some() {
            *total = self.combine(&scan.monoid, total, values);
            for (&result, part) in results.iter().zip(&*total) {
                let value = match part {
                    Binding::Array(accumulator) => self.copied(accumulator, true).into(),
                    _ => part.clone(),
                };
                self.bind(result, value);
            }
            return;
        }
        if self.is_arithmetic(&scan.monoid) {
            let scanned;
            (scanned, *total) = self.scan_lanes(&scan.monoid, total, &values);
            return results
                .iter()
                .zip(scanned)
                .for_each(|(&result, value)| self.bind(result, value));
        }
        let vector = |part: &Binding| Type { lanes: self.mode.lanes, ..self.b.ty(part.plain()) };
        let types: Vec<_> = total.iter().map(vector).collect();
        let memory: Vec<_> = types.iter().map(|ty| self.b.slot(ty.bytes())).collect();
        *total = self.in_turn(&values, total, |this, lane, values, total| {
            let total = this.combine(&scan.monoid, total, values);
            for ((part, ty), &memory) in total.iter().zip(&types).zip(&memory) {
                let size = this.b.int(ty.elem.bytes() as i64);
                let place = this.b.advance(memory, lane, size);
                this.b.store(part.plain(), place, 0);
            }
            total
        });
        for ((&result, ty), memory) in results.iter().zip(types).zip(memory) {
            let value = self.b.load(ty, memory, 0);
            self.bind(result, value.into());
        }
    }
}
