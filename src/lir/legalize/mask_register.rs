//! What differs between masks that are vectors and masks that have registers of their own.
//!
//! Either way a mask has one register for each register of the vectors that it governs, so
//! the two kinds are split, voted on and combined alike.

use smallvec::SmallVec;

use super::builder::Builder;
use super::split::Split;
use crate::lir::{Inst, Type, ValueId, VectorOp};
use crate::primitive::{Op, PrimType, Scalar};

impl Builder<'_> {
    /// The type of the mask for one register of `elem`.
    pub(super) fn mask_type(&self, elem: PrimType) -> Type {
        let ty = self.register_type(elem);
        if self.target.has_mask_registers() { Type { elem: PrimType::Bool, ..ty } } else { ty }
    }

    pub(super) fn is_mask_register(&self, register: ValueId) -> bool {
        self.ty(register).is_mask()
    }

    pub(super) fn constant_mask(&mut self, elem: PrimType, holds: bool) -> ValueId {
        let ty = self.mask_type(elem);
        self.shared(Inst::Const(Scalar::from_bits(ty.elem, u64::from(holds).wrapping_neg())), ty)
    }

    /// The mask that has a boolean in every lane.
    pub(super) fn splat_mask(&mut self, holds: ValueId, elem: PrimType) -> ValueId {
        if self.target.has_mask_registers() {
            return self.pure(Inst::Splat(holds), self.mask_type(elem));
        }
        let (number, zero) =
            (self.scalar_to(holds, elem), self.scalar_constant(Scalar::zero(elem)));
        let lane = self.scalar(Op::Sub, elem, &[zero, number]);
        self.splat(lane, elem)
    }

    /// The mask of the first lanes of a register, which are not all of them.
    pub(super) fn first_lanes(&mut self, elem: PrimType, count: usize) -> ValueId {
        if !self.target.has_mask_registers() {
            return self.table(elem, |at| if at < count * elem.bytes() { u8::MAX } else { 0 });
        }
        let bits = ((1_u64 << count) - 1).to_le_bytes();
        let op = VectorOp::Bytes(std::array::from_fn(|at| bits.get(at).copied().unwrap_or(0)));
        self.shared(Inst::Vector { op, ty: elem, args: SmallVec::new() }, self.mask_type(elem))
    }

    /// The first lanes of a longer mask register as a whole one, if there is one of that length.
    pub(super) fn exact_mask(&mut self, mask: ValueId, lanes: usize) -> Option<ValueId> {
        let is_longer = self.is_mask_register(mask) && usize::from(self.ty(mask).lanes) > lanes;
        let mut elems = [PrimType::I16, PrimType::I32, PrimType::I64].into_iter();
        let elem = elems.find(|it| is_longer && it.bytes() * lanes == self.register_bytes())?;
        Some(self.vector(VectorOp::MaskFrom(0), elem, &[mask]))
    }

    /// The lanes of `a` that a mask has, and zeros between them.
    pub(super) fn zero_unless(&mut self, ty: PrimType, mask: ValueId, a: ValueId) -> ValueId {
        if !self.is_mask_register(mask) {
            return self.and(ty, mask, a);
        }
        let zero = self.bits(ty, 0);
        self.select(ty, mask, a, zero)
    }

    /// A mask as lanes that have all their bits set or none. Any other register stays as it is.
    pub(super) fn as_lanes(&mut self, ty: PrimType, mask: ValueId) -> ValueId {
        if !self.is_mask_register(mask) {
            return mask;
        }
        let ones = self.bits(ty, u64::MAX);
        self.zero_unless(ty, mask, ones)
    }

    pub(super) fn as_vector(&mut self, mask: &Split) -> Split {
        self.map([mask], |builder, [register]| builder.as_lanes(mask.elem, register))
    }

    /// Undoes [`Self::as_lanes`].
    pub(super) fn as_mask(&mut self, ty: PrimType, lanes: ValueId) -> ValueId {
        if self.is_mask_register(lanes) || !self.target.has_mask_registers() {
            return lanes;
        }
        self.vector_with(VectorOp::Ne, ty, lanes, 0)
    }

    pub(super) fn reverse_mask(&mut self, mask: &Split) -> Split {
        let forwards = self.as_vector(mask);
        let backwards = self.reverse(&forwards);
        self.map([&backwards], |builder, [lanes]| builder.as_mask(mask.elem, lanes))
    }

    /// One more than `counter` where a mask is set, and `counter` elsewhere.
    pub(super) fn count_where(&mut self, ty: PrimType, mask: ValueId, counter: ValueId) -> ValueId {
        if !self.is_mask_register(mask) {
            return self.vector(VectorOp::Sub, ty, &[counter, mask]);
        }
        let more = self.vector_with(VectorOp::Add, ty, counter, 1);
        self.vector(VectorOp::Select, ty, &[mask, more, counter])
    }

    /// Deals the bits of mask registers out anew, for vectors of another width.
    pub(super) fn regroup_mask(&mut self, mask: &Split, to: PrimType) -> Split {
        if mask.elem == to {
            return mask.clone();
        }
        if mask.elem.bytes() > to.bytes() && mask.registers.len() > 1 {
            let elem = [PrimType::I8, PrimType::I16, PrimType::I32]
                [mask.elem.bytes().ilog2() as usize - 1];
            let pairs = mask.registers.as_chunks::<2>().0.iter();
            let registers =
                pairs.map(|pair| self.vector(VectorOp::JoinMasks, elem, pair)).collect();
            return self.regroup_mask(&Split { elem, lanes: mask.lanes, registers }, to);
        }
        let firsts = (0..mask.lanes).step_by(self.register_type(to).lanes.into());
        let registers = firsts.map(|first| {
            let from = VectorOp::MaskFrom((first % mask.stride()) as u8);
            self.vector(from, to, &[mask.registers[first / mask.stride()]])
        });
        Split { elem: to, lanes: mask.lanes, registers: registers.collect() }
    }
}
