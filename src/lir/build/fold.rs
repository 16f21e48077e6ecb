//! Scalar operations: folding, expansion into basic ones, and mixing scalars with vectors.
//!
//! An operation whose operands are all scalars stays scalar. Otherwise the scalars among
//! them are copied to every lane, as late as possible.

use smallvec::SmallVec;

use super::Builder;
use crate::lir::{Inst, Type, ValueId};
use crate::primitive::{self, Arithmetic, Op, PrimType, Scalar};

type Args = SmallVec<[ValueId; 3]>;

impl Arithmetic for Builder {
    type Value = ValueId;

    fn constant(&mut self, value: Scalar) -> ValueId {
        self.constant_at(value, 1)
    }

    fn as_constant(&self, value: ValueId) -> Option<Scalar> {
        self.known(value)
    }

    fn apply(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> ValueId {
        let mut args: Args = args.iter().map(|&arg| self.unsplat(arg)).collect();
        let known: Option<SmallVec<[_; 3]>> = args.iter().map(|&arg| self.known(arg)).collect();
        if let Some(known) = known {
            return self.constant(primitive::evaluate(op, ty, &known));
        }
        // Constants go right. The order of float operands decides which NaN comes out.
        let order = |arg| (self.known(arg).is_some(), arg);
        if op.is_commutative() && !ty.is_float() && order(args[0]) > order(args[1]) {
            args.swap(0, 1);
        }
        if let Some(value) = self.simplify(op, ty, &args) {
            return value;
        }
        if let Some(value) = primitive::expand(self, op, ty, &args) {
            return value;
        }
        let lanes = self.spread_alike(&mut args);
        self.pure(Inst::Op { op, ty, args }, Type { elem: op.result(ty), lanes })
    }

    fn library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[ValueId],
        when: ValueId,
        otherwise: ValueId,
    ) -> ValueId {
        if self.known_bool(when) == Some(false) {
            return otherwise;
        }
        let is_vector = args.iter().any(|&arg| self.ty(arg).is_vector());
        let when = self
            .active
            .filter(|_| is_vector)
            .map_or(when, |active| self.binary(Op::And, when, active));
        let mut all: SmallVec<[_; 5]> = [when, otherwise].iter().chain(args).copied().collect();
        let lanes = self.spread_alike(&mut all);
        let inst = Inst::Library { op, ty, args: all[2..].into(), when: all[0], otherwise: all[1] };
        self.pure(inst, Type { elem: op.result(ty), lanes })
    }
}

impl Builder {
    /// An operation whose result matters only in the `active` lanes, so that what the others
    /// hold never sends it down a slow path.
    pub(in crate::lir) fn apply_in(
        &mut self,
        active: Option<ValueId>,
        op: Op,
        ty: PrimType,
        args: &[ValueId],
    ) -> ValueId {
        self.active = active;
        let result = self.apply(op, ty, args);
        self.active = None;
        result
    }

    fn simplify(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> Option<ValueId> {
        match (op, args) {
            (Op::Select, &[condition, then, otherwise]) => {
                self.select_simply(condition, then, otherwise)
            }
            (Op::Convert(to) | Op::Bitcast(to), &[value]) if to == ty => Some(value),
            (Op::Bitcast(to), &[value]) => match self.definition(value)? {
                &Inst::Op { op: Op::Bitcast(_), ty, ref args } if ty == to => Some(args[0]),
                _ => None,
            },
            (Op::Div, &[dividend, divisor]) if ty.is_float() => {
                // Dividing by a power of two is multiplying by its exact inverse.
                let divisor = self.known(divisor)?.as_f64();
                let is_exact = (-10..=10).any(|power| divisor.abs() == 2_f64.powi(power));
                let inverse =
                    is_exact.then(|| self.constant(Scalar::float(ty, divisor.recip())))?;
                Some(self.binary(Op::Mul, dividend, inverse))
            }
            (Op::Not, &[value]) => self.negated(value),
            (_, &[left, right]) if !ty.is_float() && left == right => match op {
                Op::And | Op::Or | Op::Min | Op::Max => Some(left),
                Op::Sub | Op::Xor => Some(self.constant(Scalar::zero(ty))),
                Op::Eq | Op::Le => Some(self.bool(true)),
                Op::Ne | Op::Lt => Some(self.bool(false)),
                _ => None,
            },
            (_, &[left, right]) if !ty.is_float() => {
                let constant = self.known(right)?;
                self.simplify_by_constant(op, left, constant)
            }
            _ => None,
        }
    }

    fn select_simply(
        &mut self,
        condition: ValueId,
        then: ValueId,
        otherwise: ValueId,
    ) -> Option<ValueId> {
        if let Some(holds) = self.known_bool(condition) {
            return Some(if holds { then } else { otherwise });
        }
        if let Some(opposite) = self.negated(condition) {
            return Some(self.select(opposite, otherwise, then));
        }
        (then == otherwise).then_some(then)
    }

    fn simplify_by_constant(&mut self, op: Op, left: ValueId, right: Scalar) -> Option<ValueId> {
        let ty = right.ty();
        let (is_zero, is_ones) = (right.bits() == 0, right == Scalar::int(ty, -1));
        let mut with = |op, left, right| {
            let right = self.constant(Scalar::int(ty, right));
            Some(self.apply(op, ty, &[left, right]))
        };
        match op {
            Op::Add | Op::Or | Op::Xor | Op::Shl | Op::Shr if is_zero => Some(left),
            Op::And if is_ones => Some(left),
            Op::Mul | Op::And if is_zero => Some(self.constant(right)),
            Op::Or if is_ones => Some(self.constant(right)),
            Op::Sub => with(Op::Add, left, -right.as_int()),
            Op::Mul if right.bits().is_power_of_two() => {
                with(Op::Shl, left, right.bits().ilog2().into())
            }
            Op::Add => {
                let Inst::Op { op: Op::Add, args, .. } = self.definition(left)? else {
                    return None;
                };
                let (base, earlier) = (args[0], self.known(args[1])?);
                let sum = self.constant(Scalar::int(ty, earlier.as_int() + right.as_int()));
                Some(self.apply(Op::Add, ty, &[base, sum]))
            }
            _ => None,
        }
    }

    /// The operand of a value that is a `not`.
    pub(super) fn negated(&self, value: ValueId) -> Option<ValueId> {
        if let Inst::Op { op: Op::Not, args, .. } = self.definition(value)? {
            Some(args[0])
        } else {
            None
        }
    }

    /// The scalar that a vector has in every lane, or else the value itself.
    pub(in crate::lir) fn unsplat(&mut self, value: ValueId) -> ValueId {
        match self.definition(value) {
            Some(&Inst::Splat(scalar)) => scalar,
            Some(&Inst::Const(scalar)) if self.ty(value).is_vector() => self.constant(scalar),
            _ => value,
        }
    }

    /// Gives all `values` the number of lanes that the widest has, and returns that number.
    fn spread_alike(&mut self, values: &mut [ValueId]) -> u8 {
        let lanes = values.iter().map(|&value| self.ty(value).lanes).max().unwrap_or(1);
        values.iter_mut().for_each(|value| *value = self.splat(*value, lanes));
        lanes
    }

    /// A value that has `lanes` lanes already, or a scalar copied to that many.
    pub(in crate::lir) fn splat(&mut self, value: ValueId, lanes: u8) -> ValueId {
        let ty = self.ty(value);
        if ty.lanes == lanes {
            return value;
        }
        assert!(!ty.is_vector(), "a varying value stands where a uniform one was predicted");
        let inst = self.known(value).map_or(Inst::Splat(value), Inst::Const);
        self.pure(inst, Type { lanes, ..ty })
    }

    /// Whether a condition holds in some lane.
    pub(in crate::lir) fn any(&mut self, mask: ValueId) -> ValueId {
        let mask = self.unsplat(mask);
        if self.ty(mask).is_vector() { self.pure(Inst::Any(mask), Type::BOOL) } else { mask }
    }

    pub(in crate::lir) fn convert(&mut self, value: ValueId, to: PrimType) -> ValueId {
        self.apply(Op::Convert(to), self.ty(value).elem, &[value])
    }

    pub(in crate::lir) fn not(&mut self, value: ValueId) -> ValueId {
        self.apply(Op::Not, self.ty(value).elem, &[value])
    }

    pub(in crate::lir) fn select(
        &mut self,
        condition: ValueId,
        then: ValueId,
        otherwise: ValueId,
    ) -> ValueId {
        self.apply(Op::Select, self.ty(then).elem, &[condition, then, otherwise])
    }

    /// An operation at the type of its operands.
    pub(in crate::lir) fn binary(&mut self, op: Op, left: ValueId, right: ValueId) -> ValueId {
        self.apply(op, self.ty(left).elem, &[left, right])
    }

    /// An operation at the type of `left`, with a constant on the right.
    pub(in crate::lir) fn binary_int(&mut self, op: Op, left: ValueId, right: i64) -> ValueId {
        let right = self.constant(Scalar::int(self.ty(left).elem, right.into()));
        self.binary(op, left, right)
    }

    pub(in crate::lir) fn add_int(&mut self, left: ValueId, right: i64) -> ValueId {
        if right == 0 { left } else { self.binary_int(Op::Add, left, right) }
    }

    /// `base + index * stride`.
    pub(in crate::lir) fn advance(
        &mut self,
        base: ValueId,
        index: ValueId,
        stride: ValueId,
    ) -> ValueId {
        let distance = self.binary(Op::Mul, index, stride);
        self.binary(Op::Add, base, distance)
    }
}
