//! Masks: logic, comparisons, selects, changes of width and tests.
//!
//! A negation is kept outermost, where a select, an and-not or a test absorbs it.

use itertools::Itertools;

use super::Legalizer;
use super::builder::Builder;
use super::split::{Registers, Split};
use crate::lir::{Inst, Type, ValueId, VectorOp};
use crate::primitive::PrimType::{self, I8, I16, I32, U64};
use crate::primitive::{Op, Scalar};

impl Legalizer<'_> {
    /// A mask of the input, with lanes as wide as `elem`.
    pub(super) fn mask(&mut self, mask: ValueId, elem: PrimType) -> Split {
        if let Some(uniform) = self.uniform_mask(mask, elem.signed()) {
            return uniform;
        }
        let split = &self.splits[mask];
        match self.flags.get(mask) {
            Some(flags) if split.elem != elem.signed() => self.builder.mask_from_flags(flags, elem),
            _ => self.builder.resize_mask(split, elem),
        }
    }

    /// One where a mask of the input is set, and zero elsewhere.
    pub(super) fn mask_to_integer(&mut self, mask: ValueId, to: PrimType) -> Split {
        if let Some(flags) = self.flags.get(mask) {
            return self.builder.resize(flags, to);
        }
        let (mask, one) = (self.mask(mask, to).read_as(to), self.builder.bits(to, 1));
        self.builder.map([&mask], |builder, [mask]| builder.zero_unless(to, mask, one))
    }

    /// A mask of the input at any width, if it is the same in every lane.
    pub(super) fn uniform_mask(&mut self, mask: ValueId, elem: PrimType) -> Option<Split> {
        let made = self.splits.get(mask).map(|split| split.registers[0]);
        let register = match (self.definition(mask)?, made) {
            // Its bits are all alike, so a vector serves at every width.
            (Inst::Const(_) | Inst::Splat(_), Some(made))
                if !self.builder.is_mask_register(made) =>
            {
                made
            }
            (&Inst::Const(holds), _) => self.builder.constant_mask(elem, holds.as_bool()),
            (&Inst::Splat(holds), _) => self.builder.splat_mask(self.scalar(holds), elem),
            _ => return None,
        };
        Some(self.builder.repeat(register, elem, self.builder.ty(mask).lanes.into()))
    }

    fn is_uniform(&self, value: ValueId) -> bool {
        matches!(self.definition(value), Some(Inst::Const(_) | Inst::Splat(_)))
    }

    /// An operation whose operands and result are all masks.
    pub(super) fn mask_logic(&mut self, op: Op, args: &[ValueId], result: ValueId) -> Split {
        let varying = args.iter().filter(|&&arg| !self.is_uniform(arg));
        let common = varying.map(|&arg| self.splits[arg].elem).all_equal_value().ok();
        let elem = common.unwrap_or_else(|| self.widths.of(result));
        let masks = args.iter().map(|&arg| self.mask(arg, elem)).collect_vec();
        match (op, &masks[..]) {
            (Op::Select, [mask, a, b]) => self.builder.select_split(mask, a, b),
            (Op::Ne, [a, b]) => self.builder.each(VectorOp::Xor, [a, b]),
            (Op::Eq, [a, b]) => self.builder.map([a, b], |builder, pair| {
                let differs = builder.vector(VectorOp::Xor, elem, &pair);
                builder.not(elem, differs)
            }),
            _ => self.builder.logic(op, &masks.iter().collect_vec()),
        }
    }
}

impl Builder<'_> {
    pub(super) fn logic(&mut self, op: Op, args: &[&Split]) -> Split {
        let ty = args[0].elem;
        match (op, args) {
            (Op::Not, &[a]) => self.map([a], |builder, [a]| builder.not(ty, a)),
            (Op::And, &[a, b]) => self.map([a, b], |builder, [a, b]| builder.and(ty, a, b)),
            (Op::Or, &[a, b]) => self.map([a, b], |builder, [a, b]| builder.or(ty, a, b)),
            (Op::Xor, &[a, b]) => self.each(VectorOp::Xor, [a, b]),
            _ => panic!("{op} is not logic"),
        }
    }

    pub(super) fn not(&mut self, ty: PrimType, a: ValueId) -> ValueId {
        self.negated(a).unwrap_or_else(|| {
            let is_mask = self.is_mask_register(a);
            let ones = if is_mask { self.constant_mask(ty, true) } else { self.bits(ty, u64::MAX) };
            self.vector(VectorOp::Xor, ty, &[a, ones])
        })
    }

    pub(super) fn and(&mut self, ty: PrimType, a: ValueId, b: ValueId) -> ValueId {
        match (self.negated(a), self.negated(b)) {
            (None, None) => self.vector(VectorOp::And, ty, &[a, b]),
            (Some(a), None) => self.vector(VectorOp::AndNot, ty, &[a, b]),
            (None, Some(b)) => self.vector(VectorOp::AndNot, ty, &[b, a]),
            (Some(a), Some(b)) => {
                let either = self.vector(VectorOp::Or, ty, &[a, b]);
                self.not(ty, either)
            }
        }
    }

    pub(super) fn or(&mut self, ty: PrimType, a: ValueId, b: ValueId) -> ValueId {
        let neither = match (self.negated(a), self.negated(b)) {
            (None, None) => return self.vector(VectorOp::Or, ty, &[a, b]),
            (Some(a), None) => self.vector(VectorOp::AndNot, ty, &[b, a]),
            (None, Some(b)) => self.vector(VectorOp::AndNot, ty, &[a, b]),
            (Some(a), Some(b)) => self.vector(VectorOp::And, ty, &[a, b]),
        };
        self.not(ty, neither)
    }

    /// The register that this one is the complement of.
    fn negated(&self, register: ValueId) -> Option<ValueId> {
        match self.definition(register)? {
            Inst::Vector { op: VectorOp::Xor, args, .. } if self.is_filled(args[1], true) => {
                Some(args[0])
            }
            _ => None,
        }
    }

    /// Whether all the bits of a register are known to be `bit`.
    fn is_filled(&self, register: ValueId, bit: bool) -> bool {
        let filled = |ty| Scalar::from_bits(ty, u64::from(bit).wrapping_neg());
        self.as_constant(register).is_some_and(|constant| constant == filled(constant.ty()))
    }

    pub(super) fn select(
        &mut self,
        ty: PrimType,
        mask: ValueId,
        a: ValueId,
        b: ValueId,
    ) -> ValueId {
        if let Some(mask) = self.negated(mask) {
            self.select(ty, mask, b, a)
        } else if let Some(extreme) = self.as_extreme(ty, mask, [a, b]) {
            self.vector(extreme, ty, &[a, b])
        } else if self.is_mask_register(mask) != self.is_mask_register(a) {
            self.vector(VectorOp::Select, ty, &[mask, a, b])
        } else if self.is_filled(b, false) {
            self.and(ty, mask, a)
        } else if self.is_filled(a, false) {
            self.vector(VectorOp::AndNot, ty, &[mask, b])
        } else if self.is_filled(a, true) {
            self.or(ty, mask, b)
        } else if self.is_mask_register(a) {
            let (then, otherwise) =
                (self.and(ty, mask, a), self.vector(VectorOp::AndNot, ty, &[mask, b]));
            self.or(ty, then, otherwise)
        } else {
            self.vector(VectorOp::Select, ty, &[mask, a, b])
        }
    }

    /// The instruction that picks between two registers as a mask that compares them does.
    fn as_extreme(&self, ty: PrimType, mask: ValueId, [a, b]: [ValueId; 2]) -> Option<VectorOp> {
        let &Inst::Vector { op: VectorOp::Lt, ty: compared, ref args } = self.definition(mask)?
        else {
            return None;
        };
        let choices = [([a, b], VectorOp::Min), ([b, a], VectorOp::Max)];
        let (_, op) = choices.into_iter().find(|(order, _)| order == &args[..])?;
        (compared == ty && self.has(op, ty)).then_some(op)
    }

    pub(super) fn select_split(&mut self, mask: &Split, then: &Split, otherwise: &Split) -> Split {
        self.map([then, otherwise, mask], |it, [a, b, mask]| it.select(then.elem, mask, a, b))
    }

    pub(super) fn compare(&mut self, op: Op, ty: PrimType, a: ValueId, b: ValueId) -> ValueId {
        let direct = match op {
            Op::Eq => VectorOp::Eq,
            Op::Ne => VectorOp::Ne,
            Op::Lt => VectorOp::Lt,
            Op::Le => VectorOp::Le,
            _ => panic!("{op} is not a basic comparison"),
        };
        if self.has(direct, ty) {
            return self.vector(direct, ty, &[a, b]);
        }
        let has_minimum = ty.is_unsigned() && self.has(VectorOp::Min, ty);
        let opposite = match op {
            Op::Le if has_minimum => {
                let least = self.vector(VectorOp::Min, ty, &[a, b]);
                return self.vector(VectorOp::Eq, ty, &[least, a]);
            }
            Op::Lt if !has_minimum => {
                let top = 1 << (ty.bits() - 1);
                let moved = [a, b].map(|it| self.vector_with(VectorOp::Xor, ty, it, top));
                return self.vector(VectorOp::Lt, ty.signed(), &moved);
            }
            Op::Le => self.compare(Op::Lt, ty, b, a),
            Op::Lt => self.compare(Op::Le, ty, b, a),
            _ => self.compare(Op::Eq, ty, a, b),
        };
        self.not(ty, opposite)
    }

    /// A mask as wide as `elem` from booleans as memory holds them.
    pub(super) fn mask_from_flags(&mut self, flags: &Split, elem: PrimType) -> Split {
        let (flags, zero) = (self.resize(flags, elem.signed()), self.bits(elem.signed(), 0));
        // Unlike a negation, a comparison gives a proper mask even in lanes that were not loaded.
        self.map([&flags], |builder, [lanes]| {
            builder.vector(VectorOp::Lt, flags.elem, &[zero, lanes])
        })
    }

    /// The same mask with lanes as wide as `elem`.
    pub(super) fn resize_mask(&mut self, mask: &Split, elem: PrimType) -> Split {
        let to = elem.signed();
        if mask.elem == to {
            return mask.clone();
        }
        let opposites: Option<Registers> =
            mask.registers.iter().map(|&it| self.negated(it)).collect();
        if let Some(opposites) = opposites {
            let resized = self.resize_mask(&mask.with(opposites), to);
            return self.logic(Op::Not, &[&resized]);
        }
        if self.target.has_mask_registers() {
            return self.regroup_mask(mask, to);
        }
        if mask.elem.bytes() < to.bytes() {
            return self.convert_registers(mask, to);
        }
        // Both halves of a 64-bit lane are alike, so it packs as two lanes of 32 bits.
        let (packed_as, elem) = match mask.elem {
            I16 => (I16, I8),
            I32 => (I32, I16),
            _ => (I32, I32),
        };
        let pack = |pair: &[ValueId]| {
            self.vector(VectorOp::Pack, packed_as, &[pair[0], pair[pair.len() - 1]])
        };
        let registers = mask.registers.chunks(2).map(pack).collect();
        self.resize_mask(&Split { elem, lanes: mask.lanes, registers }, to)
    }

    /// A register of the mask, with any lanes past its end cleared.
    pub(super) fn trim(&mut self, register: ValueId, mask: &Split) -> ValueId {
        if mask.bytes() >= self.register_bytes() {
            return register;
        }
        let wanted = self.first_lanes(mask.elem, mask.lanes);
        self.and(mask.elem, register, wanted)
    }

    /// Whether a mask has a lane that is set. Any other vector stands for its lanes that are not
    /// zero.
    pub(super) fn any(&mut self, vector: &Split) -> ValueId {
        let registers = vector.registers.iter().copied().dedup();
        let union = registers.tree_reduce(|a, b| self.or(vector.elem, a, b));
        let union = self.as_mask(vector.elem, union.expect("a vector has a register"));
        let union = match self.exact_mask(union, vector.lanes) {
            Some(exact) => exact,
            None => self.trim(union, vector),
        };
        self.pinned(Inst::Any(union), Type::BOOL)
    }

    /// Whether a mask has a lane that is not set.
    pub(super) fn has_gap(&mut self, mask: &Split) -> ValueId {
        let gaps = self.logic(Op::Not, &[mask]);
        self.any(&gaps)
    }

    pub(super) fn mask_bits(&mut self, mask: &Split) -> ValueId {
        if !self.has(VectorOp::SignBits, mask.elem) {
            let bytes = self.resize_mask(mask, I8);
            return self.mask_bits(&bytes);
        }
        let mut bits = self.vector(VectorOp::SignBits, mask.elem, &mask.registers[..1]);
        for (number, &register) in mask.registers.iter().enumerate().skip(1) {
            let more = self.vector(VectorOp::SignBits, mask.elem, &[register]);
            let placed = self.scalar_with(Op::Shl, more, (number * mask.stride()) as i128);
            bits = self.scalar(Op::Or, U64, &[bits, placed]);
        }
        if mask.bytes() < self.register_bytes() {
            bits = self.scalar_with(Op::And, bits, (1 << mask.lanes) - 1);
        }
        bits
    }
}
