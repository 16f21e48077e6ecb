//! Applies the operators of reductions, scans and sinks.
//!
//! A component that is an array accumulates in one buffer, which each result is copied to.

use super::arrays::Array;
use super::scalars::Lanes;
use super::{Binding, Lowering};
use crate::join_ir::{self as ir, Atom};
use crate::lir::analyse::is_arithmetic;
use crate::lir::{Inst, Target, ValueId};
use crate::primitive::{Arithmetic, Op, PrimType};

/// Where emitted values go.
pub(super) struct Sink {
    pub(super) arrays: Vec<Array>,
    pub(super) combine: Option<ir::Monoid>,
}

impl Lowering<'_, '_> {
    /// `left` combined with `right`. The arrays of `left` are overwritten and returned.
    pub(super) fn combine(
        &mut self,
        monoid: &ir::Monoid,
        left: &[Binding],
        right: Vec<Binding>,
    ) -> Vec<Binding> {
        let returned = &self.source.blocks[monoid.op.block].exit.args;
        self.apply(&monoid.op, left.iter().cloned().chain(right).collect(), |this, mut results| {
            // A result that the operator did not make may be a view of an accumulator.
            for (result, atom) in results.iter_mut().zip(returned) {
                if let Binding::Array(array) = result
                    && !atom.value().is_some_and(|value| this.storage.is_allocation(value))
                {
                    *array = this.copied(array, false);
                }
            }
            let settle = |(left, result): (&Binding, Binding)| match left {
                Binding::Array(accumulator) => {
                    this.write(accumulator, &result);
                    left.clone()
                }
                _ => this.plain(result.lanes()).into(),
            };
            left.iter().zip(results).map(settle).collect()
        })
    }

    /// One step of a reduction, in which a product that is added is not rounded first.
    pub(super) fn reduce_step(
        &mut self,
        monoid: &ir::Monoid,
        left: &[Binding],
        right: Vec<Binding>,
    ) -> Vec<Binding> {
        let mut sums = self.combine(monoid, left, right.clone());
        if self.unit.target == Target::Base || self.mode.lanes == 1 {
            return sums;
        }
        for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
            if let (Binding::Scalar(Lanes::Plain(sum)), Binding::Scalar(Lanes::Plain(right))) =
                (sum, right)
                && let Some(&Inst::Op { op: Op::Add, ty, ref args }) = self.b.definition(*sum)
                && ty.is_float()
                && args.contains(&left.plain())
                && args.contains(&right)
                && let Some(Inst::Op { op: Op::Mul, args: factors, .. }) = self.b.definition(right)
            {
                let operands = [factors[0], factors[1], left.plain()];
                *sum = self.b.apply(Op::Fma, ty, &operands);
            }
        }
        sums
    }

    /// Combines `values` into what is at `places`.
    pub(super) fn combine_at(
        &mut self,
        monoid: &ir::Monoid,
        places: &[Array],
        values: Vec<Binding>,
    ) {
        let old: Vec<_> = places.iter().map(|place| self.read(place.clone())).collect();
        let new = self.combine(monoid, &old, values);
        for (place, new) in places.iter().zip(&new).filter(|(place, _)| place.dims.is_empty()) {
            self.write(place, new);
        }
    }

    pub(super) fn is_arithmetic(&self, monoid: &ir::Monoid) -> bool {
        is_arithmetic(self.source, monoid)
    }

    pub(super) fn emit(&mut self, sink: Atom, indices: &[Atom], values: &[Atom]) {
        let Binding::Sink(sink) = self.binding(sink) else { panic!("a sink is expected") };
        let indices: Vec<_> = indices.iter().map(|&index| self.lanes(index)).collect();
        let values = self.bindings(values);
        let Some(first) = sink.arrays.first() else { return };
        if self.mode.lanes == 1 || !first.placement.is_uniform() {
            return self.emit_apart(&sink, &indices, values);
        }
        let is_arithmetic = sink.combine.as_ref().is_none_or(|monoid| self.is_arithmetic(monoid));
        let is_uniform = indices.iter().all(|&index| self.as_uniform(index).is_some());
        let is_apart = indices.iter().any(|index| match index {
            Lanes::Affine(affine) => {
                self.b.known_int(affine.step).is_some_and(|step| step.unsigned_abs() < 1 << 32)
            }
            Lanes::Plain(_) => false,
        });
        match &sink.combine {
            None if !is_uniform => self.emit_apart(&sink, &indices, values),
            Some(_) if is_arithmetic && is_apart => self.emit_apart(&sink, &indices, values),
            Some(monoid) if is_arithmetic && is_uniform => {
                let neutral = self.bindings(&monoid.neutral);
                let mask = |(value, neutral): (&Binding, &Binding)| {
                    let value = self.plain(value.lanes());
                    self.b.select(self.mode.mask, value, neutral.plain()).into()
                };
                let active: Vec<_> = values.iter().zip(&neutral).map(mask).collect();
                let total = self.fold_lanes(monoid, &active);
                self.in_mode(1, None, |this| this.emit_apart(&sink, &indices, total));
            }
            _ => self.emit_in_turn(&sink, &indices, &values),
        }
    }

    /// Emits one lane after another, since several may meet at one position.
    fn emit_in_turn(&mut self, sink: &Sink, indices: &[Lanes], values: &[Binding]) {
        let all: Vec<_> =
            indices.iter().copied().chain(values.iter().map(Binding::lanes)).collect();
        self.each_active_lane(&all, |this, mut picked| {
            let indices: Vec<_> =
                picked.drain(..indices.len()).map(|index| index.lanes()).collect();
            this.emit_apart(sink, &indices, picked);
        });
    }

    /// Emits from all lanes at once.
    fn emit_apart(&mut self, sink: &Sink, indices: &[Lanes], values: Vec<Binding>) {
        let inside = |(&index, &size): (&Lanes, &ValueId)| {
            let inside = self.scalar_op(Op::InBounds, PrimType::I64, &[index, Lanes::Plain(size)]);
            self.plain(inside)
        };
        let inside: Vec<_> = indices.iter().zip(&sink.arrays[0].dims).map(inside).collect();
        let inside =
            inside.into_iter().fold(self.b.bool(true), |all, one| self.b.binary(Op::And, all, one));
        self.when(inside, |this| {
            let places: Vec<_> =
                sink.arrays.iter().map(|array| this.index(array, indices)).collect();
            match &sink.combine {
                Some(monoid) => this.combine_at(monoid, &places, values.clone()),
                None => {
                    places.iter().zip(&values).for_each(|(place, value)| this.write(place, value))
                }
            }
        });
    }
}
