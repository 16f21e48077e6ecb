//! Runs a sweep on threads.
//!
//! Each chunk has a row of its own for every accumulator, and the rows are combined in order
//! afterwards. A histogram is private to each chunk but the first, so nothing is atomic. A
//! filter compacts each chunk where it is, and then closes the gaps. A scan takes two passes:
//! the first finds the total of each chunk, so that the second knows where to start.

use std::rc::Rc;

use super::arrays::Array;
use super::sweep::{Range, State};
use super::tasks::{Chunks, Job, MAX_CHUNKS, Vectors};
use super::vector_loop::LONG_SWEEP;
use super::work::Work;
use super::{Binding, Lowering};
use crate::join_ir::{self as ir, Output};
use crate::lir::ValueId;
use crate::lir::abi::RuntimeCall;
use crate::lir::analyse::{Kernel, VectorPlan, totals_of_scans};
use crate::primitive::{Op, PrimType};

/// Rows that different threads write are this many bytes apart, or a multiple.
const CACHE_LINES: i64 = 128;
/// The work that must go with each element of a private histogram, to pay for making it.
const WORK_PER_BIN: f64 = 24.0;
const MAX_HISTOGRAMS: f64 = 16.0;

impl<'p> Lowering<'_, 'p> {
    /// A light sweep in a loop is first tested for being too short to pay for a task's call.
    pub(super) fn run_in_parallel(
        &mut self,
        sweep: &'p ir::Sweep,
        kernel: &Kernel<'p>,
        plan: Option<&Rc<VectorPlan>>,
        work: Work,
        state: State,
    ) -> State {
        if self.b.depth() == 0
            || kernel.width.is_some()
            || work.is_doubtful
            || !kernel.is_light(self.source)
        {
            return self.run_in_chunks(sweep, kernel, plan.cloned(), work, state);
        }
        let (start, width) = (self.b.int(0), self.scalar(sweep.width));
        let is_short = self.b.binary_int(Op::Lt, width, LONG_SWEEP);
        let scalars = self.choose(is_short, |this, is_short| {
            let state = if is_short {
                this.scalar_loop(
                    kernel,
                    Range { start, end: width, width },
                    (start, start),
                    state.clone(),
                )
            } else {
                this.run_in_chunks(sweep, kernel, plan.cloned(), work, state.clone())
            };
            state.scalars().into_iter().map(Binding::from).collect()
        });
        state.with_scalars(scalars.iter().map(Binding::plain).collect())
    }

    fn run_in_chunks(
        &mut self,
        sweep: &'p ir::Sweep,
        kernel: &Kernel<'p>,
        plan: Option<Rc<VectorPlan>>,
        work: Work,
        mut state: State,
    ) -> State {
        let width = self.scalar(sweep.width);
        let limit = self.histogram_limit(kernel, &state, work.amount);
        let chunks = self.chunks(width, work, Vectors::of_plan(plan.as_deref()), limit);
        let rows = self.rows_for(kernel, &state, chunks);
        let captures: Vec<_> = captures(sweep).collect();
        let outputs = kernel.outputs.len();
        if let Some(totals) = totals_of_scans(self.source, kernel) {
            self.start_scans(&totals, chunks, &captures, &state.0[outputs..], &rows.0[outputs..]);
        }
        let shared: Vec<_> = state.0.iter().chain(&rows.0).flatten().cloned().collect();
        self.share(chunks, chunks.count, &captures, &shared, |task, shared, chunk, range| {
            let mut shared = shared.into_iter();
            let [state, rows] = [&state, &rows].map(|model| regroup(&model.0, &mut shared));
            task.run_chunk(kernel, plan, chunk, range, state, &rows);
        });
        for ((output, parts), rows) in kernel.outputs.iter().zip(&mut state.0).zip(&rows.0) {
            match output {
                Output::Reduce(monoid) => {
                    *parts = self.combine_rows(monoid, parts, rows, chunks.count)
                }
                Output::Filter { .. } => {
                    parts[0] = self.close_gaps(&parts[1..], rows[0].array(), chunks).into()
                }
                Output::Sink { combine: Some(monoid), rank, .. } => {
                    self.merge_histograms(monoid, *rank, parts, rows)
                }
                Output::Collect { .. } | Output::Sink { .. } => {}
            }
        }
        state
    }

    /// How many chunks the private histograms of a sweep are worth, as an `f64`.
    fn histogram_limit(
        &mut self,
        kernel: &Kernel<'p>,
        state: &State,
        work: ValueId,
    ) -> Option<ValueId> {
        let combines =
            |(output, _): &(&Output, _)| matches!(output, Output::Sink { combine: Some(_), .. });
        let histograms =
            kernel.outputs.iter().zip(&state.0).filter(combines).flat_map(|(_, parts)| parts);
        let bins: Vec<_> =
            histograms.map(|histogram| self.size(&histogram.array().dims, 1)).collect();
        let bins = bins.into_iter().reduce(|left, right| self.b.binary(Op::Add, left, right))?;
        let (bins, per_bin, most) = (
            self.b.convert(bins, PrimType::F64),
            self.real(WORK_PER_BIN),
            self.real(MAX_HISTOGRAMS),
        );
        let price = self.b.binary(Op::Mul, bins, per_bin);
        let affordable = self.b.binary(Op::Div, work, price);
        Some(self.b.binary(Op::Min, affordable, most))
    }

    /// For each part of `state` that chunks cannot share, an array with a row for each chunk.
    fn rows_for(&mut self, kernel: &Kernel<'p>, state: &State, chunks: Chunks) -> State {
        let group = |(position, parts): (usize, &Vec<Binding>)| {
            let (parts, count) = match kernel.outputs.get(position) {
                Some(Output::Reduce(_)) | None => (&parts[..], chunks.count),
                Some(Output::Filter { .. }) => (&parts[..1], chunks.count),
                Some(Output::Sink { combine: Some(_), .. }) => {
                    (&parts[..], self.b.add_int(chunks.count, -1))
                }
                Some(Output::Collect { .. } | Output::Sink { .. }) => return Vec::new(),
            };
            parts.iter().map(|part| self.rows_like(part, count).into()).collect()
        };
        State(state.0.iter().enumerate().map(group).collect())
    }

    fn rows_like(&mut self, model: &Binding, count: ValueId) -> Array {
        let Binding::Array(model) = model else {
            let (elem, most) = (self.b.ty(model.plain()).elem, self.b.int(MAX_CHUNKS));
            return self.allocate(elem, [most][..].into(), false);
        };
        let row = self.size(&model.dims, model.elem.bytes());
        let padded = self.b.add_int(row, CACHE_LINES - 1);
        let stride = self.b.binary_int(Op::And, padded, -CACHE_LINES);
        let bytes = self.bytes(&[count, stride], 1);
        let (owner, data) = self.allocate_bytes(bytes, false);
        let mut rows = Array { owner, ..self.dense_array(model.elem, data, model.dims.clone()) };
        rows.dims.insert(0, count);
        rows.strides.insert(0, stride);
        rows
    }

    fn run_chunk(
        &mut self,
        kernel: &Kernel<'p>,
        plan: Option<Rc<VectorPlan>>,
        chunk: ValueId,
        range: Range,
        mut state: State,
        rows: &State,
    ) {
        for (position, (parts, rows)) in state.0.iter_mut().zip(&rows.0).enumerate() {
            match kernel.outputs.get(position) {
                Some(Output::Reduce(_)) => {
                    for (part, rows) in parts
                        .iter_mut()
                        .zip(rows)
                        .filter(|(part, _)| matches!(part, Binding::Array(_)))
                    {
                        let own = self.row(rows.array(), chunk);
                        self.write(&own, part);
                        *part = own.into();
                    }
                }
                Some(Output::Filter { .. }) => parts[0] = range.start.into(),
                Some(Output::Sink { combine: Some(monoid), rank, .. }) => {
                    *parts = self.own_histogram(monoid, *rank, parts, rows, chunk);
                }
                Some(Output::Collect { .. } | Output::Sink { .. }) => {}
                None => *parts = self.read_rows(rows, chunk),
            }
        }
        let state = self.run(kernel, plan, range, state);
        for (parts, rows) in state.0.iter().zip(&rows.0).take(kernel.outputs.len()) {
            self.write_scalars(rows, chunk, parts);
        }
    }

    fn read_rows(&mut self, rows: &[Binding], row: ValueId) -> Vec<Binding> {
        let read = |rows: &Binding| {
            let place = self.row(rows.array(), row);
            self.read(place)
        };
        rows.iter().map(read).collect()
    }

    fn write_scalars(&mut self, rows: &[Binding], row: ValueId, values: &[Binding]) {
        for (rows, value) in
            rows.iter().zip(values).filter(|(_, value)| matches!(value, Binding::Scalar(_)))
        {
            let place = self.row(rows.array(), row);
            self.write(&place, value);
        }
    }

    fn combine_rows(
        &mut self,
        monoid: &ir::Monoid,
        parts: &[Binding],
        rows: &[Binding],
        count: ValueId,
    ) -> Vec<Binding> {
        let (zero, one) = (self.b.int(0), self.b.int(1));
        let mut total = self.read_rows(rows, zero);
        for (first, part) in total.iter_mut().zip(parts) {
            if let Binding::Array(result) = part {
                self.write(result, first);
                *first = part.clone();
            }
        }
        let total = State(vec![total]);
        let scalars = self.counted((one, count), total.scalars(), |this, row, scalars| {
            let next = this.read_rows(rows, row);
            State(vec![this.combine(monoid, &total.with_scalars(scalars).0[0], next)]).scalars()
        });
        total.with_scalars(scalars).0.concat()
    }

    /// Leaves in each chunk's row the total of every scan over the chunks before it.
    fn start_scans(
        &mut self,
        totals: &Kernel<'p>,
        chunks: Chunks,
        captures: &[ir::ValueId],
        neutral: &[Vec<Binding>],
        rows: &[Vec<Binding>],
    ) {
        let (zero, earlier) = (self.b.int(0), self.b.add_int(chunks.count, -1));
        self.write_scalars(&rows.concat(), zero, &neutral.concat());
        let plan = if self.may_vectorise() {
            self.unit.planners[self.id.0].kernel(totals).ok()
        } else {
            None
        };
        let is_divided = self.b.binary_int(Op::Gt, earlier, 0);
        self.when(is_divided, |this| {
            this.share(
                chunks,
                earlier,
                captures,
                &[neutral.concat(), rows.concat()].concat(),
                |task, shared, chunk, range| {
                    let mut shared = shared.into_iter();
                    let state = regroup(neutral, &mut shared);
                    let (state, following) =
                        (task.run(totals, plan.clone(), range, state), task.b.add_int(chunk, 1));
                    task.write_scalars(shared.as_slice(), following, &state.0.concat());
                },
            );
            this.repeat(earlier, |this, chunk| {
                let following = this.b.add_int(chunk, 1);
                for (monoid, rows) in totals.outputs.iter().filter_map(Output::monoid).zip(rows) {
                    let [before, own] = [chunk, following].map(|row| this.read_rows(rows, row));
                    let total = this.combine(monoid, &before, own);
                    this.write_scalars(rows, following, &total);
                }
            });
        });
    }

    /// Moves what each chunk of a filter kept up to what the ones before it kept.
    fn close_gaps(&mut self, arrays: &[Binding], ends: &Array, chunks: Chunks) -> ValueId {
        let end_of =
            |this: &mut Self, chunk| this.read_rows(&[ends.clone().into()], chunk)[0].plain();
        let (zero, one) = (self.b.int(0), self.b.int(1));
        let first = end_of(self, zero);
        let step = |this: &mut Self, chunk, count: Vec<ValueId>| {
            let (start, end) = (this.range_of(chunks, chunk).start, end_of(this, chunk));
            let kept = this.b.binary(Op::Sub, end, start);
            for array in arrays.iter().map(Binding::array) {
                let [to, from] = [count[0], start].map(|row| this.row(array, row).data);
                let bytes = this.b.binary(Op::Mul, kept, array.strides[0]);
                this.runtime(RuntimeCall::Move, &[to, from, bytes]);
            }
            vec![this.b.binary(Op::Add, count[0], kept)]
        };
        self.counted((one, chunks.count), vec![first], step)[0]
    }

    fn own_histogram(
        &mut self,
        monoid: &ir::Monoid,
        rank: usize,
        shared: &[Binding],
        rows: &[Binding],
        chunk: ValueId,
    ) -> Vec<Binding> {
        let is_first = self.b.binary_int(Op::Eq, chunk, 0);
        self.choose(is_first, |this, is_first| {
            if is_first {
                return shared.to_vec();
            }
            let row = this.b.add_int(chunk, -1);
            let own = this.read_rows(rows, row);
            for (histogram, neutral) in own.iter().zip(this.bindings(&monoid.neutral)) {
                this.fill(histogram.array(), rank, &neutral);
            }
            own
        })
    }

    fn merge_histograms(
        &mut self,
        monoid: &ir::Monoid,
        rank: usize,
        results: &[Binding],
        rows: &[Binding],
    ) {
        let Some(model) = rows.first().map(Binding::array) else { return };
        let copies = model.dims[0];
        let is_divided = self.b.binary_int(Op::Gt, copies, 0);
        self.when(is_divided, |this| {
            let row = this.size(&model.dims[2..], 2);
            let job = Job {
                len: model.dims[1],
                lanes: if rank == 1 && this.is_arithmetic(monoid) {
                    this.register_lanes(model.elem)
                } else {
                    1
                },
                cost: this.b.binary(Op::Mul, copies, row),
                captures: monoid.op.captures.clone(),
                bindings: [results, rows].concat(),
            };
            this.for_each_index(job, |task, arrays, bin| {
                let (results, rows) = arrays.split_at(results.len());
                task.repeat(rows[0].array().dims[0], |task, copy| {
                    let private = task.read_rows(rows, copy);
                    let both: Vec<_> = results
                        .iter()
                        .chain(&private)
                        .map(|array| task.index(array.array(), &[bin]))
                        .collect();
                    task.merge_bins(monoid, rank - 1, &both);
                });
            });
        });
    }

    /// Combines the second half of `arrays` into the first, `rank` dimensions down.
    fn merge_bins(&mut self, monoid: &ir::Monoid, rank: usize, arrays: &[Array]) {
        if rank == 0 {
            let (places, private) = arrays.split_at(arrays.len() / 2);
            let values = private.iter().map(|place| self.read(place.clone())).collect();
            return self.combine_at(monoid, places, values);
        }
        let lanes = if rank == 1 && self.is_arithmetic(monoid) {
            self.register_lanes(arrays[0].elem)
        } else {
            1
        };
        let zero = self.b.int(0);
        self.strip((zero, arrays[0].dims[0]), lanes, |this, index| {
            let rows: Vec<_> = arrays.iter().map(|array| this.index(array, &[index])).collect();
            this.merge_bins(monoid, rank - 1, &rows);
        });
    }
}

/// All that a sweep's tasks need from outside it.
pub(super) fn captures(sweep: &ir::Sweep) -> impl Iterator<Item = ir::ValueId> {
    let neutral =
        sweep.outputs.iter().filter_map(Output::monoid).flat_map(|monoid| &monoid.neutral);
    sweep
        .lambdas()
        .flat_map(|lambda| &lambda.captures)
        .copied()
        .chain(neutral.filter_map(|atom| atom.value()))
}

/// Takes bindings into groups of the sizes that `model` has.
fn regroup(model: &[Vec<Binding>], bindings: &mut impl Iterator<Item = Binding>) -> State {
    State(model.iter().map(|group| bindings.take(group.len()).collect()).collect())
}
