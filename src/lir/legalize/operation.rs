//! Picks the expansion of each basic operation, from what the input shows of its operands.

use smallvec::SmallVec;

use super::Legalizer;
use super::arithmetic::Magnitude;
use super::shift::Amount;
use super::split::{Split, stored_as};
use crate::lir::{Inst, ValueId, VectorOp};
use crate::primitive::{Op, PrimType, Scalar};

impl Legalizer<'_> {
    pub(super) fn operation(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[ValueId],
        result: ValueId,
    ) -> Split {
        match (op, ty) {
            (Op::Convert(to), PrimType::Bool) => self.mask_to_integer(args[0], to),
            (_, PrimType::Bool) => self.mask_logic(op, args, result),
            _ if let Some((counter, mask)) = self.as_counting(op, ty, args) => {
                let mask = self.mask(mask, ty);
                let args = [&self.splits[counter], &mask];
                self.builder.map(args, |it, [counter, mask]| it.count_where(ty, mask, counter))
            }
            (Op::Lt | Op::Le, PrimType::U64)
                if let Some(mask) = self.short_bounds_test(op, args) =>
            {
                mask
            }
            // A `u32` becomes a float by way of an `i64`, unless the target can skip that.
            (Op::Convert(to), PrimType::I64)
                if let Some((Op::Convert(_), from @ PrimType::U32, &[short])) =
                    self.as_op(args[0])
                    && to.is_float()
                    && self.builder.has(VectorOp::Convert(to), from) =>
            {
                self.builder.convert_registers(&self.splits[short], to)
            }
            (Op::Select, _) => {
                let mask = self.mask(args[0], ty);
                self.builder.select_split(&mask, &self.splits[args[1]], &self.splits[args[2]])
            }
            (Op::Shl | Op::Shr | Op::RotateLeft, _) => {
                let amount = self.amount(args[1], ty);
                self.builder.shift_split(op, &self.splits[args[0]], &amount)
            }
            _ => self.numeric(op, ty, args),
        }
    }

    fn numeric(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> Split {
        let magnitudes = [args[0], args[args.len() - 1]].map(|arg| self.magnitude(arg));
        let operands: SmallVec<[&Split; 3]> = args.iter().map(|&arg| &self.splits[arg]).collect();
        let builder = &mut self.builder;
        match (op, &operands[..]) {
            (Op::Bitcast(to), &[a]) => a.read_as(stored_as(to)),
            (Op::Convert(to), &[a]) => builder.convert(a, to, magnitudes[0]),
            (Op::MachineTruncate(to), &[a]) => builder.truncate_float(a, to),
            (Op::And | Op::Or | Op::Xor | Op::Not, _) => builder.logic(op, &operands),
            (_, &[a, b]) if op.is_comparison() => {
                builder.map([a, b], |it, [a, b]| it.compare(op, ty, a, b)).read_as(ty.signed())
            }
            (Op::Add, &[a, b]) => builder.each(VectorOp::Add, [a, b]),
            (Op::Sub, &[a, b]) => builder.each(VectorOp::Sub, [a, b]),
            (Op::Div, &[a, b]) => builder.each(VectorOp::Div, [a, b]),
            (Op::Fma, &[a, b, c]) => builder.each(VectorOp::Fma, [a, b, c]),
            (Op::Sqrt, &[a]) => builder.each(VectorOp::Sqrt, [a]),
            (Op::Floor, &[a]) => builder.each(VectorOp::Floor, [a]),
            (Op::Ceil, &[a]) => builder.each(VectorOp::Ceil, [a]),
            (Op::Trunc, &[a]) => builder.each(VectorOp::Trunc, [a]),
            (Op::Round, &[a]) => builder.each(VectorOp::Round, [a]),
            (Op::Mul, &[a, b]) => builder.map([a, b], |it, pair| it.multiply(ty, pair, magnitudes)),
            (Op::MulHi, &[a, b]) => builder.multiply_high(a, b),
            (Op::MachineQuot | Op::MachineRem, &[a, b]) => builder.divide(op, a, b),
            (Op::Min | Op::Max, &[a, b]) => {
                builder.map([a, b], |it, [a, b]| it.extreme(op, ty, a, b))
            }
            (Op::Abs, &[a]) => builder.map([a], |it, [a]| it.absolute(ty, a)),
            (Op::Popc | Op::Clz | Op::Ctz, &[a]) => builder.count_bits(op, a),
            _ => panic!("{op} is not basic at {ty}"),
        }
    }

    /// The operands of `x + 1 where mask`.
    fn as_counting(&self, op: Op, ty: PrimType, args: &[ValueId]) -> Option<(ValueId, ValueId)> {
        let is = |value, number| self.constant(value).is_some_and(|it| it.as_int() == number);
        let as_mask = |value| match self.as_op(value)? {
            (Op::Convert(_), PrimType::Bool, &[mask]) if !self.flags.contains_idx(mask) => {
                Some(mask)
            }
            (Op::Select, _, &[mask, one, zero]) if is(one, 1) && is(zero, 0) => Some(mask),
            _ => None,
        };
        match (op, args) {
            _ if !ty.is_int() => None,
            (Op::Add, &[a, b]) => Some(a).zip(as_mask(b)).or_else(|| Some(b).zip(as_mask(a))),
            (Op::Select, &[mask, more, counter]) => match self.as_op(more)? {
                (Op::Add, _, &[a, b]) if a == counter && is(b, 1) => Some((counter, mask)),
                (Op::Add, _, &[a, b]) if b == counter && is(a, 1) => Some((counter, mask)),
                _ => None,
            },
            _ => None,
        }
    }

    /// `index < size` or `size <= index` at 32 bits, if the indices were extended from so few
    /// and the size is the same in every lane.
    fn short_bounds_test(&mut self, op: Op, args: &[ValueId]) -> Option<Split> {
        use PrimType::{I32, U32, U64};
        let (index, size) = if op == Op::Lt { (args[0], args[1]) } else { (args[1], args[0]) };
        let size = match *self.definition(size)? {
            Inst::Const(size) => self.builder.scalar_constant(size),
            Inst::Splat(size) => self.scalar(size),
            _ => return None,
        };
        let indices = self.short_indices(index)?;
        // A size that is no `i32` lies between the extensions of the greatest and the least.
        let builder = &mut self.builder;
        let short = builder.scalar_to(size, I32);
        let extended = builder.scalar_to(short, U64);
        let fits = builder.scalar(Op::Eq, U64, &[extended, size]);
        let least = builder.scalar_constant(Scalar::lowest(I32));
        let size = builder.scalar(Op::Select, I32, &[fits, short, least]);
        let size = builder.splat(size, I32);
        Some(builder.map([&indices], |builder, [index]| match op {
            Op::Lt => builder.compare(op, U32, index, size),
            _ => builder.compare(op, U32, size, index),
        }))
    }

    /// A vector of integers as `i32`s, if it is a mere extension of values that fit those.
    pub(super) fn short_indices(&mut self, indices: ValueId) -> Option<Split> {
        match self.as_op(indices)? {
            (Op::Convert(to), from, &[short]) if from.is_int() && to.bits() == 64 => {
                match from.bits() {
                    64 => self.short_indices(short),
                    _ if from == PrimType::U32 => None,
                    _ => Some(self.builder.resize(&self.splits[short], PrimType::I32)),
                }
            }
            _ => None,
        }
    }

    pub(super) fn as_op(&self, value: ValueId) -> Option<(Op, PrimType, &[ValueId])> {
        match self.definition(value)? {
            Inst::Op { op, ty, args } => Some((*op, *ty, args)),
            _ => None,
        }
    }

    fn amount(&mut self, amount: ValueId, ty: PrimType) -> Amount<Split> {
        let limit = ty.bits() - 1;
        if let Some(constant) = self.constant(amount) {
            return Amount::Constant(constant.bits() as u8 & limit as u8);
        }
        if let Some(&Inst::Splat(scalar)) = self.definition(amount) {
            let wide = self.builder.scalar_to(self.scalar(scalar), PrimType::I64);
            return Amount::All(self.builder.scalar_with(Op::And, wide, limit.into()));
        }
        Amount::Each(self.builder.map([&self.splits[amount]], |builder, [amounts]| {
            builder.vector_with(VectorOp::And, ty, amounts, limit.into())
        }))
    }

    /// What one look at its definition shows of the size of a 64-bit integer.
    fn magnitude(&self, value: ValueId) -> Magnitude {
        let of_constant = |value| {
            self.constant(value).map_or(Magnitude::ANY, |constant| Magnitude {
                fits_i32: i32::try_from(constant.bits() as i64).is_ok(),
                fits_u32: u32::try_from(constant.bits()).is_ok(),
            })
        };
        match self.as_op(value) {
            Some((Op::Convert(_), from, _)) if from.bits() <= 32 => {
                Magnitude { fits_i32: from != PrimType::U32, fits_u32: !from.is_signed() }
            }
            Some((Op::And, _, &[a, b])) => {
                let bound = [a, b].map(of_constant).into_iter().find(|bound| bound.fits_u32);
                bound.unwrap_or(Magnitude::ANY)
            }
            Some((Op::Shr, ty, &[_, amount])) => {
                let amount = self.constant(amount).map_or(0, |amount| amount.bits() % 64);
                let fits_i32 = amount > 32 || (amount == 32 && ty.is_signed());
                Magnitude { fits_i32, fits_u32: amount >= 32 && !ty.is_signed() }
            }
            _ => of_constant(value),
        }
    }
}
