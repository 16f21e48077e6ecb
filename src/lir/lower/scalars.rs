//! Scalar operations on values that may differ from lane to lane.
//!
//! An integer that goes up by a fixed step from lane to lane stays two scalars for as long
//! as it can, which is what lets an indexing become one vector load.

use smallvec::SmallVec;

use super::Lowering;
use crate::lir::{Inst, Type, ValueId};
use crate::primitive::{Arithmetic, Op, PrimType};

/// A scalar in every lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lanes {
    /// A vector, or one scalar for all lanes.
    Plain(ValueId),
    Affine(Affine),
}

/// `base + lane * step` on two `i64` scalars, cut to the integer type `ty`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Affine {
    pub(super) base: ValueId,
    pub(super) step: ValueId,
    pub(super) ty: PrimType,
}

impl Lowering<'_, '_> {
    pub(super) fn scalar_op(&mut self, op: Op, ty: PrimType, args: &[Lanes]) -> Lanes {
        if args.iter().any(|arg| matches!(arg, Lanes::Affine(_)))
            && let Some(result) =
                self.affine_op(op, ty, args).or_else(|| self.interior_op(op, args))
        {
            return result;
        }
        let result = self.vector_op(op, ty, args);
        if let (Op::InBounds, PrimType::I64, &[index @ Lanes::Affine(_), size]) = (op, ty, args)
            && let Some(size) = self.as_uniform(size)
        {
            self.bounds_tests.insert(result, (index, size));
        }
        Lanes::Plain(result)
    }

    /// An operation on whole vectors, or on scalars if all its operands are uniform.
    pub(super) fn vector_op(&mut self, op: Op, ty: PrimType, args: &[Lanes]) -> ValueId {
        let values: SmallVec<[_; 3]> = args.iter().map(|&arg| self.plain(arg)).collect();
        self.b.apply_in(self.partial_mask(), op, ty, &values)
    }

    pub(super) fn affine_op(&mut self, op: Op, ty: PrimType, args: &[Lanes]) -> Option<Lanes> {
        if op == Op::Select {
            let holds = self.b.known_bool(self.as_uniform(args[0])?)?;
            return Some(args[if holds { 1 } else { 2 }]);
        }
        let left = self.as_affine(args[0])?;
        let right = match args.get(1) {
            Some(&right) => Some(self.as_affine(right)?),
            None => None,
        };
        let is_uniform = |affine: Affine| self.b.known_int(affine.step) == Some(0);
        let (base, step) = match (op, right) {
            (Op::Convert(to) | Op::Bitcast(to), _) if to.is_int() && to.bytes() <= ty.bytes() => {
                return Some(Lanes::Affine(Affine { ty: to, ..left }));
            }
            (Op::Neg, _) => (
                self.b.apply(op, PrimType::I64, &[left.base]),
                self.b.apply(op, PrimType::I64, &[left.step]),
            ),
            (Op::Add | Op::Sub, Some(right)) => {
                (self.b.binary(op, left.base, right.base), self.b.binary(op, left.step, right.step))
            }
            (Op::Mul, Some(right)) if is_uniform(left) || is_uniform(right) => {
                let (affine, factor) =
                    if is_uniform(left) { (right, left.base) } else { (left, right.base) };
                (self.b.binary(op, affine.base, factor), self.b.binary(op, affine.step, factor))
            }
            (Op::Shl, Some(right)) if is_uniform(right) => {
                let amount = self.b.binary_int(Op::And, right.base, i64::from(ty.bits()) - 1);
                (self.b.binary(op, left.base, amount), self.b.binary(op, left.step, amount))
            }
            _ => return None,
        };
        Some(match self.b.known_int(step) {
            Some(0) => Lanes::Plain(self.b.convert(base, ty)),
            _ => Lanes::Affine(Affine { base, step, ty }),
        })
    }

    fn as_affine(&mut self, lanes: Lanes) -> Option<Affine> {
        if let Lanes::Affine(affine) = lanes {
            return Some(affine);
        }
        let value = self.as_uniform(lanes)?;
        let ty = self.b.ty(value).elem;
        Some(Affine { base: self.b.convert(value, PrimType::I64), step: self.b.int(0), ty })
    }

    pub(super) fn as_uniform(&self, lanes: Lanes) -> Option<ValueId> {
        match lanes {
            Lanes::Plain(value) if !self.b.ty(value).is_vector() => Some(value),
            _ => None,
        }
    }

    /// Consecutive `i64` values from `base`.
    pub(super) fn consecutive(&mut self, base: ValueId) -> Lanes {
        Lanes::Affine(Affine { base, step: self.b.int(1), ty: PrimType::I64 })
    }

    /// The value as a vector, or as a scalar if it is uniform.
    pub(super) fn plain(&mut self, lanes: Lanes) -> ValueId {
        match lanes {
            Lanes::Plain(value) => value,
            Lanes::Affine(Affine { base, step, ty }) => {
                let numbers =
                    self.b.pure(Inst::LaneNumbers, Type { elem: ty, lanes: self.mode.lanes });
                let (base, step) = (self.b.convert(base, ty), self.b.convert(step, ty));
                self.b.advance(base, numbers, step)
            }
        }
    }

    /// The value with the given number of lanes.
    pub(super) fn spread(&mut self, value: Lanes, lanes: u8) -> ValueId {
        let value = self.plain(value);
        let value = self.b.unsplat(value);
        self.b.splat(value, lanes)
    }
}
