//! Goes from vectors to their lanes, one at a time.

use std::rc::Rc;

use super::scalars::{Affine, Lanes};
use super::{Binding, Lowering, Mode};
use crate::lir::analyse::VectorPlan;
use crate::lir::{Type, ValueId};

/// A value whose lanes can be picked by a number that is not a constant.
#[derive(Clone, Copy)]
enum Pickable {
    Uniform(ValueId),
    Affine(Affine),
    Stored(ValueId, Type),
}

impl Lowering<'_, '_> {
    /// Lowers `body` for a given number of lanes, all active.
    pub(super) fn in_mode<R>(
        &mut self,
        lanes: u8,
        plan: Option<Rc<VectorPlan>>,
        body: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let mode = Mode::new(lanes, self.b.bool(true), plan);
        let outer = std::mem::replace(&mut self.mode, mode);
        let result = body(self);
        self.mode = outer;
        result
    }

    /// Runs scalar code for each lane in turn, active or not, threading values through it.
    /// `body` takes the lane's number, its part of `values`, and what is threaded.
    pub(super) fn each_lane(
        &mut self,
        values: &[Lanes],
        carried: Vec<ValueId>,
        mut body: impl FnMut(&mut Self, ValueId, Vec<Binding>, Vec<ValueId>) -> Vec<ValueId>,
    ) -> Vec<ValueId> {
        let values: Vec<_> = values.iter().map(|&value| self.pickable(value)).collect();
        let range = (self.b.int(0), self.b.int(self.mode.lanes.into()));
        self.in_mode(1, None, |this| {
            this.counted(range, carried, |this, lane, carried| {
                let picked = values.iter().map(|&value| this.pick(value, lane).into()).collect();
                body(this, lane, picked, carried)
            })
        })
    }

    /// Runs scalar code for each active lane in turn, on its part of `values`.
    pub(super) fn each_active_lane(
        &mut self,
        values: &[Lanes],
        mut body: impl FnMut(&mut Self, Vec<Binding>),
    ) {
        let all = [&[Lanes::Plain(self.mode.mask)], values].concat();
        self.each_lane(&all, Vec::new(), |this, _, picked, nothing| {
            this.when(picked[0].plain(), |this| body(this, picked[1..].to_vec()));
            nothing
        });
    }

    pub(super) fn lane_of(&mut self, value: Lanes, lane: ValueId) -> ValueId {
        let value = self.pickable(value);
        self.pick(value, lane)
    }

    fn pickable(&mut self, value: Lanes) -> Pickable {
        match value {
            Lanes::Affine(affine) => Pickable::Affine(affine),
            Lanes::Plain(value) if self.b.ty(value).is_vector() => {
                Pickable::Stored(self.spill(value), Type::scalar(self.b.ty(value).elem))
            }
            Lanes::Plain(value) => Pickable::Uniform(value),
        }
    }

    fn pick(&mut self, value: Pickable, lane: ValueId) -> ValueId {
        match value {
            Pickable::Uniform(value) => value,
            Pickable::Affine(Affine { base, step, ty }) => {
                let wide = self.b.advance(base, lane, step);
                self.b.convert(wide, ty)
            }
            Pickable::Stored(memory, ty) => {
                let size = self.b.int(ty.bytes() as i64);
                let place = self.b.advance(memory, lane, size);
                self.b.load(ty, place, 0)
            }
        }
    }

    fn spill(&mut self, vector: ValueId) -> ValueId {
        let memory = self.b.slot(self.b.ty(vector).bytes());
        self.b.store(vector, memory, 0);
        memory
    }
}
