//! The built-in operators, and the checks that the language promises.

use itertools::Itertools;

use super::Specialiser;
use super::builder::Fact;
use super::error::Result;
use super::value::{Leaf, Sum, Value};
use crate::mir::{Check, Operand, Operation};
use crate::primitive::{Op, PrimType, Scalar};
use crate::value::Fault;

impl Specialiser<'_> {
    /// `op` at the type `at`, or else at that of its operands, which `==` and `!=` take apart.
    pub(super) fn operator(
        &mut self,
        op: Op,
        at: Option<PrimType>,
        args: &[Value],
    ) -> Result<Value> {
        let first = match &args[0] {
            Value::Leaf(first) if !first.is_array() => first,
            compound => {
                let equal = self.equal(compound, &args[1])?;
                let unequal = || self.builder.op(Op::Not, PrimType::Bool, &[equal]);
                return Ok(Value::bool((op == Op::Ne).then(unequal).unwrap_or(equal)));
            }
        };
        let ty = at.unwrap_or(first.elem);
        let operands = args.iter().map(Value::operand).collect_vec();
        let zero = Operand::Const(Scalar::zero(ty));
        match op {
            Op::Div | Op::Mod | Op::Quot | Op::Rem if ty.is_int() => {
                let is_defined = self.builder.op(Op::Ne, ty, &[operands[1], zero]);
                self.check(is_defined, Fault::DivisionByZero, &[]);
            }
            Op::Pow if ty.is_signed() => {
                let is_defined = self.builder.op(Op::Le, ty, &[zero, operands[1]]);
                let exponent = self.builder.widen(args[1].leaf());
                self.check(is_defined, Fault::NegativeExponent, &[exponent]);
            }
            Op::Shl | Op::Shr | Op::LogicalShr => {
                return Ok(Value::scalar(self.shift(op, ty, operands[0], operands[1]), ty));
            }
            // The unsigned modules extend with zeros, even a number that has a sign.
            Op::Convert(to) if ty.is_signed() && to.is_unsigned() && to.bits() > ty.bits() => {
                let bits = self.builder.op(Op::Convert(ty.unsigned()), ty, &operands);
                return Ok(Value::scalar(self.builder.op(op, ty.unsigned(), &[bits]), to));
            }
            _ => {}
        }
        Ok(Value::scalar(self.builder.op(op, ty, &operands), op.result(ty)))
    }

    /// The language does not define a shift by the width or more, but programs rely on what C
    /// compilers make of it: all bits leave if the amount is a constant or the type is narrow.
    /// Otherwise the amount wraps, as in the hardware.
    fn shift(&mut self, op: Op, ty: PrimType, value: Operand, amount: Operand) -> Operand {
        let (b, width) = (&mut self.builder, i128::from(ty.bits()));
        let number = |number| Operand::Const(Scalar::int(ty, number));
        let shifted = b.op(op, ty, &[value, amount]);
        if amount.constant().is_none() && width >= 32 {
            return shifted;
        }
        let excess = b.op(Op::And, ty, &[amount, number(-width)]);
        let is_inside = b.op(Op::Eq, ty, &[excess, number(0)]);
        let keeps_sign = op == Op::Shr && ty.is_signed();
        let filled = if keeps_sign { b.op(op, ty, &[value, number(width - 1)]) } else { number(0) };
        b.op(Op::Select, ty, &[is_inside, shifted, filled])
    }

    fn equal(&mut self, left: &Value, right: &Value) -> Result<Operand> {
        match (left, right) {
            (Value::Record(left), Value::Record(right)) => {
                let fields = left.iter().zip(right.iter());
                self.all_equal(fields.map(|((_, left), (_, right))| (left, right)))
            }
            _ if !left.dims().is_empty() => {
                let (width, other) = (left.dims()[0], right.dims()[0]);
                // The sizes can differ in the payload of a constructor that is not chosen.
                let same_size = self.builder.index_op(Op::Eq, width, other);
                let equal = self.branch(same_size, |this, holds| {
                    if !holds {
                        return Ok(Scalar::bool(false).into());
                    }
                    let rows = this.distinct_rows(left);
                    this.fold(rows, Op::And, Scalar::bool(true), |this, index| {
                        let (left, right) = (this.row(left, index), this.row(right, index));
                        this.equal(&left, &right).map(Value::bool)
                    })
                })?;
                Ok(equal.operand())
            }
            (Value::Sum(left), Value::Sum(right)) => self.equal_sums(left, right),
            _ => Ok(self.builder.op(Op::Eq, left.leaf().elem, &[left.operand(), right.operand()])),
        }
    }

    /// The length of an array, or at most one if its rows are empty, and so all alike.
    fn distinct_rows(&mut self, array: &Value) -> Operand {
        let (b, length) = (&mut self.builder, array.dims()[0]);
        let is_empty = |leaf: Leaf| {
            leaf.dims[1..].iter().fold(Operand::bool(false), |is_empty, &dim| {
                let is_zero = b.index_op(Op::Eq, dim, Operand::i64(0));
                b.either(is_empty, is_zero)
            })
        };
        let empty: Vec<_> = array.leaves().into_iter().map(is_empty).collect();
        match b.all(&empty) {
            never if never == Operand::bool(false) => length,
            are_empty => {
                let few = b.index_op(Op::Min, length, Operand::i64(1));
                b.op(Op::Select, PrimType::I64, &[are_empty, few, length])
            }
        }
    }

    fn all_equal<'v>(
        &mut self,
        pairs: impl Iterator<Item = (&'v Value, &'v Value)>,
    ) -> Result<Operand> {
        let conditions: Vec<_> =
            pairs.map(|(left, right)| self.equal(left, right)).try_collect()?;
        Ok(self.builder.all(&conditions))
    }

    fn equal_sums(&mut self, left: &Sum, right: &Sum) -> Result<Operand> {
        let tags = [left.tag.operand, right.tag.operand];
        let mut conditions = vec![self.builder.op(Op::Eq, left.tag.elem, &tags)];
        for (position, ((_, ours), (_, theirs))) in
            left.variants.iter().zip(&right.variants).enumerate()
        {
            if ours.is_empty() {
                continue;
            }
            let is_chosen = self.is_chosen(left, position);
            let both_chosen = self.builder.all(&[conditions[0], is_chosen]);
            let equal = self.branch(both_chosen, |this, holds| {
                let compared = if holds { ours.len() } else { 0 };
                this.all_equal(ours.iter().zip(theirs).take(compared)).map(Value::bool)
            })?;
            conditions.push(equal.operand());
        }
        Ok(self.builder.all(&conditions))
    }

    /// Fails with `fault` unless `condition` holds.
    pub(super) fn check(&mut self, condition: Operand, fault: Fault, facts: &[Operand]) {
        let is_known =
            condition == Operand::bool(true) || self.builder.knows(&Fact::Holds(condition));
        if is_known || self.context.is_unsafe {
            return;
        }
        let check = Check { condition, fault, facts: facts.to_vec(), site: self.site() };
        self.builder.perform(Vec::new(), Operation::Check(Box::new(check)));
        self.builder.learn(Fact::Holds(condition));
        self.builder.has_checks = true;
    }

    /// Fails if `size` is negative.
    pub(super) fn check_size(&mut self, size: Operand) {
        let is_size = self.builder.index_op(Op::Le, Operand::i64(0), size);
        self.check(is_size, Fault::NegativeSize, &[size]);
        self.builder.learn(Fact::NotNegative(size));
    }

    /// Fails if `count` is below the `least` that it can be without overflow.
    pub(super) fn check_has_not_wrapped(&mut self, count: Operand, least: i64) {
        let fits = self.builder.index_op(Op::Le, Operand::i64(least), count);
        self.check(fits, Fault::OutOfMemory, &[Operand::i64(-1)]);
        self.builder.learn(Fact::NotNegative(count));
    }

    pub(super) fn check_shape(&mut self, actual: &[Operand], expected: &[Operand]) {
        let pairs = actual.iter().zip_eq(expected);
        let equal =
            pairs.map(|(&left, &right)| self.builder.index_op(Op::Eq, left, right)).collect_vec();
        let condition = self.builder.all(&equal);
        self.check(condition, Fault::Shape, &[actual, expected].concat());
    }
}
