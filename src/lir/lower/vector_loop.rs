//! The loop that runs a sweep's indices several at a time.
//!
//! All lanes of every round are real indices, so the body starts with no mask. Indices that
//! do not fill a last vector are left to loops with fewer lanes and to scalar code, unless running
//! some twice is harmless: then the last vector overlaps the one before it. Scalar code also
//! takes the rest of a range once the lanes of divergent loops have been idle too often.

use std::rc::Rc;

use super::arrays::Array;
use super::interior::Interior;
use super::masked::Account;
use super::scalars::Lanes;
use super::sweep::{Range, State};
use super::{Binding, Lowering};
use crate::join_ir::{self as ir, Atom, Output};
use crate::lir::analyse::{Kernel, VectorPlan};
use crate::lir::{Edge, Type, ValueId};
use crate::primitive::{Op, PrimType};

/// From this width on, a sweep fills vectors.
pub(super) const LONG_SWEEP: i64 = 8;
/// For how many rounds the lanes of a vector may all be idle before scalar code takes over.
const PATIENCE: i64 = 16;

impl<'p> Lowering<'_, 'p> {
    /// Runs what it can of `range`. Gives the first index that it ran, and the one after the last.
    pub(super) fn vector_loops(
        &mut self,
        kernel: &Kernel<'p>,
        plan: &Rc<VectorPlan>,
        range: Range,
        state: State,
    ) -> (State, (ValueId, ValueId)) {
        let first = self.vector_loop(kernel, plan, plan.lanes, range, state);
        let short = Some(plan.short_lanes).filter(|&lanes| lanes < plan.lanes);
        // The indices left over matter only in a sweep that runs again and again.
        let fewer = plan.fewer_lanes.filter(|_| self.b.depth() > 0);
        short.into_iter().chain(fewer).fold(first, |(state, (start, end)), lanes| {
            let rest = Range { start: end, ..range };
            let (state, (resumed, finish)) = self.vector_loop(kernel, plan, lanes, rest, state);
            let is_first = self.b.binary(Op::Eq, start, end);
            let start =
                if resumed == end { start } else { self.b.select(is_first, resumed, start) };
            (state, (start, finish))
        })
    }

    fn vector_loop(
        &mut self,
        kernel: &Kernel<'p>,
        plan: &Rc<VectorPlan>,
        count: u8,
        range: Range,
        state: State,
    ) -> (State, (ValueId, ValueId)) {
        let lanes = i64::from(count);
        let first = self.in_mode(count, None, |this| this.lane_accumulators(kernel, &state));
        let pays = plan.short.iter().fold(self.b.bool(true), |all, &width| {
            let width = self.scalar(width);
            let is_short = self.b.binary_int(Op::Lt, width, LONG_SWEEP);
            self.b.binary(Op::And, all, is_short)
        });
        let least_active = plan.least_active(count).filter(|_| plan.variance.has_divergent_loops());
        let account = least_active.map(|least| {
            let (balance, credit) = (self.b.slot(8), self.b.int(PATIENCE * lanes));
            self.b.store(credit, balance, 0);
            Account { balance, least }
        });
        let [header, after, skip] = [(); 3].map(|()| self.b.block());
        let before = self.b.current();

        // The body comes first, because it decides the range. Whatever is computed from that
        // range is invariant, and so lands in the block before the loop.
        self.b.open_loop();
        self.b.switch_to(header);
        let index = self.b.param(header, Type::I64);
        let carried = self.params_like(header, &first.scalars());
        let (next, interior) = self.in_mode(count, Some(plan.clone()), |this| {
            let Range { start, end, width } = range;
            this.mode.interior =
                Some(Interior { index, width, level: this.b.depth(), start, end, pays });
            this.mode.account = account;
            let indices = this.consecutive(index);
            let next = this.framed(|this| {
                this.mode.packed =
                    plan.packed.iter().map(|&array| this.pack_row(array, index)).collect();
                this.framed(|this| {
                    this.iteration(kernel, indices, first.with_scalars(carried.clone()))
                })
            });
            (
                this.shaped_like(next.scalars(), &carried),
                this.mode.interior.expect("it was just set"),
            )
        });
        let end = if interior.end == range.end {
            range.end
        } else {
            self.b.binary_int(Op::Max, interior.end, 0)
        };
        let (last, following) = (self.b.add_int(end, -lanes), self.b.add_int(index, lanes));
        let round =
            |index, values: &[ValueId]| Edge { to: header, args: [&[index], values].concat() };
        let (fits, rest) = (self.b.binary(Op::Le, following, last), self.b.block());
        let is_busy = match account {
            Some(Account { balance, .. }) => {
                let balance = self.b.load(Type::I64, balance, 0);
                self.b.binary_int(Op::Ge, balance, 0)
            }
            None => self.b.bool(true),
        };
        let goes_on = self.b.binary(Op::And, fits, is_busy);
        self.b.branch(goes_on, round(following, &next), rest.into());
        self.b.switch_to(rest);
        let overlaps = account.is_none() && self.is_idempotent(kernel);
        let is_short =
            if overlaps { self.b.binary(Op::Lt, following, end) } else { self.b.bool(false) };
        self.b.branch(is_short, round(last, &next), after.into());
        self.b.close_loop();

        self.b.resume(before);
        let is_long = self.b.binary(Op::Le, interior.start, last);
        let mut runs = self.b.binary(Op::And, is_long, interior.pays);
        let mut start = interior.start;
        if kernel.is_ordered() {
            let is_first = self.b.binary(Op::Eq, start, range.start);
            (runs, start) = (self.b.binary(Op::And, runs, is_first), range.start);
        }
        self.b.branch(runs, round(start, &first.scalars()), skip.into());

        self.b.switch_to(after);
        self.b.open_scope();
        let totals = self.in_mode(count, Some(plan.clone()), |this| {
            this.lane_totals(kernel, &state, first.with_scalars(next))
        });
        self.b.close_scope();
        let outcome = |this: &Self, span: [ValueId; 2], state: &State| {
            this.arrival(span.into_iter().chain(state.scalars()).map(Binding::from))
        };
        let mut arrivals =
            vec![outcome(self, [start, if overlaps { end } else { following }], &totals)];
        if self.b.known_bool(runs) != Some(true) {
            self.b.switch_to(skip);
            arrivals.push(outcome(self, [range.start; 2], &state));
        }
        let joined: Vec<_> = self.merge_all(&arrivals).iter().map(Binding::plain).collect();
        (state.with_scalars(joined[2..].into()), (joined[0], joined[1]))
    }

    /// A private copy of the rows of `array` from `first` on, as far as it has them.
    fn pack_row(&mut self, array: ir::ValueId, first: ValueId) -> Array {
        let (array, indices) = (self.array(array.into()), self.consecutive(first));
        let rows = self.index(&array, &[indices]);
        let packed = self.allocate(rows.elem, rows.dims.clone(), false);
        let exists =
            self.scalar_op(Op::InBounds, PrimType::I64, &[indices, Lanes::Plain(array.dims[0])]);
        let exists = self.plain(exists);
        self.when(exists, |this| this.copy(&packed, &rows));
        packed
    }

    /// The private copy that stands in for `array[index]`, if there is one.
    pub(super) fn packed_row(&self, array: Atom, index: Atom) -> Option<Array> {
        let plan = self.mode.plan.as_ref().filter(|plan| index == plan.index.into())?;
        let position = plan.packed.iter().position(|&packed| array == packed.into())?;
        self.mode.packed.get(position).cloned()
    }

    /// The state in which each lane starts its own share of the commutative reductions.
    fn lane_accumulators(&mut self, kernel: &Kernel<'p>, state: &State) -> State {
        let mut state = state.clone();
        for (output, parts) in kernel.outputs.iter().zip(&mut state.0) {
            if let Output::Reduce(monoid) = output
                && monoid.commutative
            {
                *parts = self.accumulators(monoid, &[]);
            }
        }
        state
    }

    /// Combines the lanes' shares of the commutative reductions with what came `before`.
    fn lane_totals(&mut self, kernel: &Kernel<'p>, before: &State, mut state: State) -> State {
        for ((output, parts), before) in kernel.outputs.iter().zip(&mut state.0).zip(&before.0) {
            if let Output::Reduce(monoid) = output
                && monoid.commutative
            {
                let total = self.fold_lanes(monoid, parts);
                *parts = self.in_mode(1, None, |this| this.combine(monoid, before, total));
            }
        }
        state
    }

    fn is_idempotent(&self, kernel: &Kernel<'p>) -> bool {
        let accumulates = |&capture: &ir::ValueId| matches!(self.lookup(capture), Some(Binding::Sink(sink)) if sink.combine.is_some());
        !kernel.is_ordered()
            && !self.overwrites.rereads(kernel.params[0])
            && !kernel.captures.iter().any(accumulates)
            && kernel.outputs.iter().all(|output| output.monoid().is_none())
    }

    /// The number of elements of a type that are best taken at a time in short runs.
    pub(super) fn register_lanes(&self, elem: PrimType) -> u8 {
        (self.unit.target.short_vector_bytes() / elem.bytes()) as u8
    }

    /// Runs straight-line code for each index of a range, `lanes` at a time where it can.
    pub(super) fn strip(
        &mut self,
        (start, end): (ValueId, ValueId),
        lanes: u8,
        body: impl Fn(&mut Self, Lanes),
    ) {
        let mut rest = start;
        if lanes > 1 && self.may_vectorise() {
            let (len, step) = (self.b.binary(Op::Sub, end, start), self.b.int(lanes.into()));
            let vectors = self.b.binary(Op::Div, len, step);
            self.repeat(vectors, |this, vector| {
                let first = this.b.advance(start, vector, step);
                this.in_mode(lanes, None, |this| {
                    let indices = this.consecutive(first);
                    body(this, indices);
                });
            });
            rest = self.b.advance(start, vectors, step);
        }
        self.counted((rest, end), Vec::new(), |this, index, nothing| {
            body(this, Lanes::Plain(index));
            nothing
        });
    }
}
