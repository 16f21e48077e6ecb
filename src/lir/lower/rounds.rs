//! Runs the rounds of a sequential loop on vector lanes, where they cannot disturb each other.
//!
//! The loop stays on its thread, goes upwards and updates in place, as it would otherwise.

use super::Lowering;
use super::sweep::{Range, State};
use crate::join_ir as ir;
use crate::lir::ValueId;
use crate::lir::analyse::{Accesses, Distance, Kernel};
use crate::primitive::{Arithmetic, Op, PrimType, Scalar};

impl<'p> Lowering<'_, 'p> {
    /// Lowers a loop, unless it has to be scalar. Its results are then the arrays it started with.
    pub(super) fn rounds_on_lanes(&mut self, looped: &'p ir::Loop) -> Option<()> {
        self.may_vectorise().then_some(())?;
        let accesses = Accesses::of(self.source, self.storage, self.lifetimes, looped)?;
        let kernel = Kernel::of_loop(self.source, looped)?;
        let plan = self.unit.planners[self.id.0].kernel(&kernel).ok()?;
        let hazards = accesses.hazards(plan.lanes)?;

        let mut is_safe = self.b.bool(true);
        for hazard in &hazards {
            let is_apart = hazard.iter().fold(self.b.bool(false), |any, distance| {
                let is_apart = self.is_apart(distance, plan.lanes);
                self.b.binary(Op::Or, any, is_apart)
            });
            is_safe = self.b.binary(Op::And, is_safe, is_apart);
        }
        let (start, bound) = (self.b.int(0), self.scalar(looped.counter?.bound));
        let bound = self.b.convert(bound, PrimType::I64);
        let width = self.b.binary(Op::Max, bound, start);
        let safe = Range { start, end: self.b.select(is_safe, width, start), width };
        let (state, done) = self.vector_loops(&kernel, &plan, safe, State(Vec::new()));
        self.scalar_loop(&kernel, Range { end: width, ..safe }, done, state);
        Some(())
    }

    fn is_apart(&mut self, distance: &Distance, lanes: u8) -> ValueId {
        let constant = self.b.constant(Scalar::int(PrimType::I32, distance.sum.constant.into()));
        let sum = distance.sum.terms.iter().fold(constant, |sum, (&value, &factor)| {
            let value = self.scalar(value.into());
            let narrow = self.b.convert(value, PrimType::I32);
            let term = self.b.binary_int(Op::Mul, narrow, factor);
            self.b.binary(Op::Add, sum, term)
        });
        let (least, most) = distance.unsafe_range(lanes);
        let below = self.b.binary_int(Op::Lt, sum, least.into());
        let above = self.b.binary_int(Op::Gt, sum, most.into());
        let is_far = self.b.binary(Op::Or, below, above);
        if distance.step == 0 {
            return is_far;
        }
        let is_same_round = self.b.binary_int(Op::Eq, sum, 0);
        self.b.binary(Op::Or, is_far, is_same_round)
    }
}
