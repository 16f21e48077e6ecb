//! Translates the basic operations on scalars.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Value, types};
use smallvec::SmallVec;

use super::translate::{Translator, scalar_type};
use crate::lir::{Inst, ValueId};
use crate::primitive::{Op, PrimType, Scalar};

impl Translator<'_> {
    pub(super) fn scalar_op(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> Value {
        if let Op::Bitcast(to) = op {
            return self.bitcast(args[0], to);
        }
        let values: SmallVec<[_; 3]> = args.iter().map(|&arg| self.value(arg)).collect();
        match (op, &values[..]) {
            (Op::Select, &[condition, a, b]) => self.cursor.ins().select(condition, a, b),
            (Op::Convert(to) | Op::MachineTruncate(to), &[a]) => self.convert(a, ty, to),
            (Op::Min | Op::Max, &[a, b]) if ty.is_float() => {
                let (low, high) = if op == Op::Min { (a, b) } else { (b, a) };
                let keeps_a = self.cursor.ins().fcmp(FloatCC::LessThan, low, high);
                let chosen = self.cursor.ins().select(keeps_a, a, b);
                if self.as_constant(args[1]).is_some_and(|b| !b.as_f64().is_nan()) {
                    return chosen;
                }
                let is_number = self.cursor.ins().fcmp(FloatCC::Ordered, b, b);
                self.cursor.ins().select(is_number, chosen, a)
            }
            _ if ty.is_float() => self.float_op(op, &values),
            _ => self.integer_op(op, ty, &values),
        }
    }

    /// The operations that are the same for floats and for vectors of them.
    pub(super) fn float_op(&mut self, op: Op, args: &[Value]) -> Value {
        let ins = self.cursor.ins();
        match (op, args) {
            (Op::Eq, &[a, b]) => ins.fcmp(FloatCC::Equal, a, b),
            (Op::Ne, &[a, b]) => ins.fcmp(FloatCC::NotEqual, a, b),
            (Op::Lt, &[a, b]) => ins.fcmp(FloatCC::LessThan, a, b),
            (Op::Le, &[a, b]) => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            (Op::Add, &[a, b]) => ins.fadd(a, b),
            (Op::Sub, &[a, b]) => ins.fsub(a, b),
            (Op::Mul, &[a, b]) => ins.fmul(a, b),
            (Op::Div, &[a, b]) => ins.fdiv(a, b),
            (Op::Fma, &[a, b, c]) => ins.fma(a, b, c),
            (Op::Sqrt, &[a]) => ins.sqrt(a),
            (Op::Floor, &[a]) => ins.floor(a),
            (Op::Ceil, &[a]) => ins.ceil(a),
            (Op::Trunc, &[a]) => ins.trunc(a),
            (Op::Round, &[a]) => ins.nearest(a),
            _ => panic!("{op} is not a basic operation on floats"),
        }
    }

    /// The operations on integers and booleans. Many also serve vectors.
    pub(super) fn integer_op(&mut self, op: Op, ty: PrimType, args: &[Value]) -> Value {
        let signed = ty.is_signed();
        let order = |order: IntCC| if signed { order } else { order.unsigned() };
        let ins = self.cursor.ins();
        let result = match (op, args) {
            (Op::Eq, &[a, b]) => ins.icmp(IntCC::Equal, a, b),
            (Op::Ne, &[a, b]) => ins.icmp(IntCC::NotEqual, a, b),
            (Op::Lt, &[a, b]) => ins.icmp(order(IntCC::SignedLessThan), a, b),
            (Op::Le, &[a, b]) => ins.icmp(order(IntCC::SignedLessThanOrEqual), a, b),
            (Op::Add, &[a, b]) => ins.iadd(a, b),
            (Op::Sub, &[a, b]) => ins.isub(a, b),
            (Op::Mul, &[a, b]) => ins.imul(a, b),
            (Op::MulHi, &[a, b]) if signed => ins.smulhi(a, b),
            (Op::MulHi, &[a, b]) => ins.umulhi(a, b),
            (Op::MachineQuot, &[a, b]) if signed => ins.sdiv(a, b),
            (Op::MachineQuot, &[a, b]) => ins.udiv(a, b),
            (Op::MachineRem, &[a, b]) if signed => ins.srem(a, b),
            (Op::MachineRem, &[a, b]) => ins.urem(a, b),
            (Op::Min, &[a, b]) if signed => ins.smin(a, b),
            (Op::Min, &[a, b]) => ins.umin(a, b),
            (Op::Max, &[a, b]) if signed => ins.smax(a, b),
            (Op::Max, &[a, b]) => ins.umax(a, b),
            (Op::Abs, &[a]) => ins.iabs(a),
            (Op::And, &[a, b]) => ins.band(a, b),
            (Op::Or, &[a, b]) => ins.bor(a, b),
            (Op::Xor, &[a, b]) => ins.bxor(a, b),
            (Op::Not, &[a]) if ty == PrimType::Bool => ins.bxor_imm_u(a, 1),
            (Op::Not, &[a]) => ins.bnot(a),
            (Op::Shl, &[a, b]) => ins.ishl(a, b),
            (Op::Shr, &[a, b]) if signed => ins.sshr(a, b),
            (Op::Shr, &[a, b]) => ins.ushr(a, b),
            (Op::RotateLeft, &[a, b]) => ins.rotl(a, b),
            (Op::Popc, &[a]) => ins.popcnt(a),
            (Op::Clz, &[a]) => ins.clz(a),
            (Op::Ctz, &[a]) => ins.ctz(a),
            _ => panic!("{op} is not a basic operation at {ty}"),
        };
        match op {
            Op::Popc | Op::Clz | Op::Ctz => self.convert(result, ty.unsigned(), PrimType::I32),
            _ => result,
        }
    }

    pub(super) fn convert(&mut self, value: Value, from: PrimType, to: PrimType) -> Value {
        let (target, widens) = (scalar_type(to), to.bits() > from.bits());
        let ins = self.cursor.ins();
        match (from.is_float(), to.is_float()) {
            (true, true) if widens => ins.fpromote(target, value),
            (true, true) => ins.fdemote(target, value),
            // In range, this costs no more than the conversion that traps.
            (true, false) => ins.fcvt_to_sint_sat(target, value),
            (false, true) => ins.fcvt_from_sint(target, value),
            _ if to.bits() == from.bits() => value,
            _ if !widens => ins.ireduce(target, value),
            _ if from.is_signed() => ins.sextend(target, value),
            _ => ins.uextend(target, value),
        }
    }

    /// Negation and absolute value arrive as logic on a float's bits. Here they are recognised,
    /// so that the float stays in its register.
    fn bitcast(&mut self, arg: ValueId, to: PrimType) -> Value {
        let target = scalar_type(to);
        if matches!(target, types::F32 | types::F64)
            && let Some(Inst::Op { op: op @ (Op::And | Op::Xor), args, .. }) = self.definition(arg)
            && let Some(Inst::Op { op: Op::Bitcast(_), ty, args: float }) = self.definition(args[0])
            && let Some(mask) = self.as_constant(args[1]).filter(|_| *ty == to)
        {
            let (float, sign) = (self.value(float[0]), 1 << (to.bits() - 1));
            match op {
                Op::Xor if mask.bits() == sign => return self.cursor.ins().fneg(float),
                Op::And if mask.bits() == sign - 1 => return self.cursor.ins().fabs(float),
                _ => {}
            }
        }
        self.read(arg, target)
    }

    fn as_constant(&self, value: ValueId) -> Option<Scalar> {
        match self.definition(value)? {
            Inst::Const(scalar) => Some(*scalar),
            _ => None,
        }
    }
}
