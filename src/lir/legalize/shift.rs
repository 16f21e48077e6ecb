//! Shifts and rotations.

use super::builder::Builder;
use super::split::Split;
use crate::lir::{ValueId, VectorOp};
use crate::primitive::PrimType::{self, I64, U8, U16};
use crate::primitive::{Op, Scalar};

/// How far to shift, which is less than the width of a lane.
#[derive(Clone, Copy)]
pub(super) enum Amount<Vector> {
    Constant(u8),
    /// A scalar `i64`.
    All(ValueId),
    Each(Vector),
}

impl Builder<'_> {
    pub(super) fn shift_split(&mut self, op: Op, a: &Split, amount: &Amount<Split>) -> Split {
        let ty = a.elem;
        let same = match *amount {
            Amount::Constant(amount) => Amount::Constant(amount),
            // A vector of amounts can be made outside a loop, unlike the one that `ShlAll` needs.
            Amount::All(amount) if self.has(VectorOp::ShlEach, ty) => {
                let amount = self.scalar_to(amount, ty);
                Amount::Each(self.splat(amount, ty))
            }
            Amount::All(amount) => Amount::All(amount),
            Amount::Each(ref amounts) => return self.shift_each(op, a, amounts),
        };
        self.map([a], |builder, [a]| builder.shift(op, ty, a, same))
    }

    fn shift_each(&mut self, op: Op, a: &Split, amounts: &Split) -> Split {
        let ty = a.elem;
        if self.has(VectorOp::ShlEach, ty) {
            self.map([a, amounts], |builder, [a, by]| builder.shift(op, ty, a, Amount::Each(by)))
        } else if ty.bits() <= 16 {
            self.map([a, amounts], |builder, [a, by]| builder.barrel_shift(op, ty, a, by))
        } else {
            self.lane_by_lane(op, &[a, amounts])
        }
    }

    /// Shifts by each power of two, in the lanes whose amount has that bit.
    fn barrel_shift(&mut self, op: Op, ty: PrimType, a: ValueId, amounts: ValueId) -> ValueId {
        (0..ty.bits().ilog2()).map(|bit| 1 << bit).fold(a, |a, step: u8| {
            let bit = self.vector_with(VectorOp::And, ty, amounts, step.into());
            let stays = self.vector_with(VectorOp::Eq, ty, bit, 0);
            let shifted = self.shift(op, ty, a, Amount::Constant(step));
            self.select(ty, stays, a, shifted)
        })
    }

    pub(super) fn shift_by(&mut self, op: Op, ty: PrimType, a: ValueId, amount: u32) -> ValueId {
        self.shift(op, ty, a, Amount::Constant(amount as u8))
    }

    fn shift(&mut self, op: Op, ty: PrimType, a: ValueId, amount: Amount<ValueId>) -> ValueId {
        let rotates = self.has(VectorOp::RotateEach, ty);
        let (machine, by) = match (op, amount) {
            (_, Amount::Constant(0)) => return a,
            (Op::RotateLeft, Amount::Constant(by)) if rotates => (VectorOp::RotateBy(by), None),
            (Op::RotateLeft, Amount::Each(by)) if rotates => (VectorOp::RotateEach, Some(by)),
            (Op::RotateLeft, _) => return self.rotate(ty.unsigned(), a, amount),
            (Op::Shl, Amount::Constant(1)) => return self.vector(VectorOp::Add, ty, &[a, a]),
            (Op::Shl, Amount::Constant(by)) => (VectorOp::ShlBy(by), None),
            (Op::Shl, Amount::All(by)) => (VectorOp::ShlAll, Some(by)),
            (Op::Shl, Amount::Each(by)) => (VectorOp::ShlEach, Some(by)),
            (_, Amount::Constant(by)) => (VectorOp::ShrBy(by), None),
            (_, Amount::All(by)) => (VectorOp::ShrAll, Some(by)),
            (_, Amount::Each(by)) => (VectorOp::ShrEach, Some(by)),
        };
        match by {
            Some(by) if self.has(machine, ty) => self.vector(machine, ty, &[a, by]),
            None if self.has(machine, ty) => self.vector(machine, ty, &[a]),
            _ if op == Op::Shr && ty.is_signed() => self.shift_in_sign(ty, a, amount),
            _ => self.shift_bytes(op, a, amount),
        }
    }

    /// An arithmetic shift from a logical one: the sign bit is flipped and then subtracted.
    fn shift_in_sign(&mut self, ty: PrimType, a: ValueId, amount: Amount<ValueId>) -> ValueId {
        let top = 1 << (ty.bits() - 1);
        let sign = match amount {
            Amount::Constant(by) if u32::from(by) == ty.bits() - 1 => {
                let is_negative = self.vector_with(VectorOp::Lt, ty, a, 0);
                return self.as_lanes(ty, is_negative);
            }
            Amount::Constant(by) => self.bits(ty, top >> by),
            _ => {
                let top = self.bits(ty, top);
                self.shift(Op::Shr, ty.unsigned(), top, amount)
            }
        };
        let logical = self.shift(Op::Shr, ty.unsigned(), a, amount);
        let flipped = self.vector(VectorOp::Xor, ty, &[logical, sign]);
        self.vector(VectorOp::Sub, ty, &[flipped, sign])
    }

    /// Shifts pairs of bytes, without the bits that would cross from one to the other.
    fn shift_bytes(&mut self, op: Op, a: ValueId, amount: Amount<ValueId>) -> ValueId {
        let kept = match amount {
            Amount::Constant(by) => self.bits(U8, 0xff >> by),
            Amount::All(by) => {
                let all = self.scalar_constant(Scalar::i64(0xff));
                let kept = self.scalar(Op::Shr, I64, &[all, by]);
                let kept = self.scalar_to(kept, U8);
                self.splat(kept, U8)
            }
            Amount::Each(_) => panic!("no target shifts each byte by its own amount"),
        };
        if op == Op::Shl {
            let low = self.and(U8, a, kept);
            self.shift(op, U16, low, amount)
        } else {
            let shifted = self.shift(op, U16, a, amount);
            self.and(U8, shifted, kept)
        }
    }

    fn rotate(&mut self, ty: PrimType, a: ValueId, amount: Amount<ValueId>) -> ValueId {
        let (size, limit) = (ty.bytes(), ty.bits() - 1);
        let rest = match amount {
            Amount::Constant(by) if by % 8 == 0 => {
                let back = size - usize::from(by / 8);
                return self.shuffle(U8, [a; 2], |at| Some(at - at % size + (at + back) % size));
            }
            Amount::Constant(by) => Amount::Constant(ty.bits() as u8 - by),
            Amount::All(by) => {
                let zero = self.scalar_constant(Scalar::i64(0));
                let negated = self.scalar(Op::Sub, I64, &[zero, by]);
                Amount::All(self.scalar_with(Op::And, negated, limit.into()))
            }
            Amount::Each(by) => {
                let zero = self.bits(ty, 0);
                let negated = self.vector(VectorOp::Sub, ty, &[zero, by]);
                Amount::Each(self.vector_with(VectorOp::And, ty, negated, limit.into()))
            }
        };
        let (high, low) = (self.shift(Op::Shl, ty, a, amount), self.shift(Op::Shr, ty, a, rest));
        self.or(ty, high, low)
    }
}
