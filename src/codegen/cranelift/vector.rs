//! Translates the operations on 128-bit registers.
//!
//! Where x86 has a shorter instruction than the portable one, because legal LIR promises more
//! about the operands than Cranelift could know, this uses it.

use cranelift_codegen::ir::{self, ConstantData, InstBuilder, Value, types};
use smallvec::SmallVec;

use super::translate::{Translator, register_of, scalar_type};
use crate::lir::vector::{ANY_BYTE, RegisterBytes};
use crate::lir::{Target, ValueId, VectorOp};
use crate::primitive::{Op, PrimType, Scalar};

const REGISTER_BYTES: usize = Target::Base.vector_bytes();

impl Translator<'_> {
    pub(super) fn vector_op(&mut self, op: VectorOp, ty: PrimType, args: &[ValueId]) -> Value {
        let register = register_of(scalar_type(ty));
        let read = |(&arg, &is_vector): (&ValueId, &bool)| {
            if is_vector { self.read(arg, register) } else { self.value(arg) }
        };
        let args: SmallVec<[_; 3]> = args.iter().zip(op.operands()).map(read).collect();
        match (op, &args[..]) {
            (VectorOp::Bytes(bytes), _) => self.bytes(register, &bytes[..REGISTER_BYTES]),
            (VectorOp::And, &[a, b]) => self.cursor.ins().band(a, b),
            (VectorOp::Or, &[a, b]) => self.cursor.ins().bor(a, b),
            (VectorOp::Xor, &[a, b]) => self.cursor.ins().bxor(a, b),
            (VectorOp::AndNot, &[a, b]) => self.cursor.ins().band_not(b, a),
            (VectorOp::Min | VectorOp::Max, &[a, b]) if ty.is_float() => {
                // Cranelift turns exactly this shape into one instruction.
                let keeps_a =
                    self.float_op(Op::Lt, &if op == VectorOp::Min { [a, b] } else { [b, a] });
                let keeps_a = self.cast(keeps_a, register);
                self.cursor.ins().bitselect(keeps_a, a, b)
            }
            (VectorOp::Select, &[mask, a, b]) if self.is_x86 => {
                let lanes = if ty.bits() == 16 { types::I8X16 } else { register.as_int() };
                let [mask, a, b] = [mask, a, b].map(|arg| self.cast(arg, lanes));
                self.cursor.ins().blendv(mask, a, b)
            }
            (VectorOp::Select, &[mask, a, b]) => self.cursor.ins().bitselect(mask, a, b),
            (VectorOp::ShlBy(amount) | VectorOp::ShrBy(amount), &[a]) => {
                let amount = self.constant(Scalar::i64(amount.into()));
                self.integer_op(lanewise(op), ty, &[a, amount])
            }
            (VectorOp::Convert(to), &[a]) => self.convert_lanes(a, ty, to),
            (VectorOp::Pack, &[a, b]) => self.cursor.ins().snarrow(a, b),
            (VectorOp::Shuffle(pattern), &[a, b]) => self.shuffle(a, b, pattern),
            (VectorOp::Lookup, &[table, at]) if self.is_x86 => {
                self.cursor.ins().x86_pshufb(table, at)
            }
            (VectorOp::Lookup, &[table, at]) => self.cursor.ins().swizzle(table, at),
            // Cranelift moves no narrower integer into a vector on x86.
            (VectorOp::FromScalar, &[scalar]) if ty.bits() < 32 => {
                let scalar = self.cursor.ins().uextend(types::I32, scalar);
                self.cursor.ins().scalar_to_vector(types::I32X4, scalar)
            }
            (VectorOp::FromScalar, &[scalar]) => {
                let scalar = self.cast(scalar, register.lane_type());
                self.cursor.ins().scalar_to_vector(register, scalar)
            }
            (VectorOp::Insert(lane), &[vector, scalar]) => {
                let scalar = self.cast(scalar, register.lane_type());
                self.cursor.ins().insertlane(vector, scalar, lane)
            }
            (VectorOp::SignBits, &[a]) => {
                let bits = self.sign_bits(a);
                self.cursor.ins().uextend(types::I64, bits)
            }
            _ if ty.is_float() => self.float_op(lanewise(op), &args),
            _ => self.integer_op(lanewise(op), ty, &args),
        }
    }

    pub(super) fn vector_constant(&mut self, lane: Scalar) -> Value {
        let size = lane.ty().bytes();
        let bytes = lane.bits().to_le_bytes()[..size].repeat(REGISTER_BYTES / size);
        self.bytes(register_of(scalar_type(lane.ty())), &bytes)
    }

    pub(super) fn any(&mut self, mask: ValueId) -> Value {
        let mask = self.value(mask);
        let mask = self.cast(mask, self.type_of(mask).as_int());
        self.cursor.ins().vany_true(mask)
    }

    fn sign_bits(&mut self, vector: Value) -> Value {
        let vector = self.cast(vector, self.type_of(vector).as_int());
        self.cursor.ins().vhigh_bits(types::I32, vector)
    }

    fn bytes(&mut self, register: ir::Type, bytes: &[u8]) -> Value {
        let constant = self.cursor.func.dfg.constants.insert(ConstantData::from(bytes));
        self.cursor.ins().vconst(register, constant)
    }

    fn shuffle(&mut self, a: Value, b: Value, pattern: RegisterBytes) -> Value {
        // A free byte continues the one before it, so that whole lanes move where they can.
        let mut previous = u8::MAX;
        let choose = |&byte: &u8| {
            let next = previous.wrapping_add(1) % (2 * REGISTER_BYTES) as u8;
            previous = if byte == ANY_BYTE { next } else { byte };
            previous
        };
        let pattern: ConstantData = pattern[..REGISTER_BYTES].iter().map(choose).collect();
        let pattern = self.cursor.func.dfg.immediates.push(pattern);
        let [a, b] = [a, b].map(|arg| self.cast(arg, types::I8X16));
        self.cursor.ins().shuffle(a, b, pattern)
    }

    fn convert_lanes(&mut self, mut vector: Value, from: PrimType, to: PrimType) -> Value {
        use PrimType::{F32, F64, I32};
        match (from, to) {
            (F32, F64) => self.cursor.ins().fvpromote_low(vector),
            (F64, F32) => self.cursor.ins().fvdemote(vector),
            (I32, F32) => self.cursor.ins().fcvt_from_sint(types::F32X4, vector),
            (I32, F64) => {
                let wide = self.cursor.ins().swiden_low(vector);
                self.cursor.ins().fcvt_from_sint(types::F64X2, wide)
            }
            (F32, _) => self.truncate_lanes(vector),
            (F64, _) => {
                let (wide, zero) =
                    (self.truncate_lanes(vector), self.vector_constant(Scalar::i64(0)));
                self.cursor.ins().snarrow(wide, zero)
            }
            _ => {
                while self.type_of(vector).lane_bits() < to.bits() {
                    let ins = self.cursor.ins();
                    vector = if from.is_signed() {
                        ins.swiden_low(vector)
                    } else {
                        ins.uwiden_low(vector)
                    };
                }
                vector
            }
        }
    }

    fn truncate_lanes(&mut self, vector: Value) -> Value {
        let integers = self.type_of(vector).as_int();
        if self.is_x86 {
            self.cursor.ins().x86_cvtt2dq(integers, vector)
        } else {
            self.cursor.ins().fcvt_to_sint_sat(integers, vector)
        }
    }
}

/// The scalar operation that Cranelift has the same instruction for.
fn lanewise(op: VectorOp) -> Op {
    match op {
        VectorOp::Add => Op::Add,
        VectorOp::Sub => Op::Sub,
        VectorOp::Mul => Op::Mul,
        VectorOp::Div => Op::Div,
        VectorOp::Fma => Op::Fma,
        VectorOp::Sqrt => Op::Sqrt,
        VectorOp::Floor => Op::Floor,
        VectorOp::Ceil => Op::Ceil,
        VectorOp::Trunc => Op::Trunc,
        VectorOp::Round => Op::Round,
        VectorOp::Min => Op::Min,
        VectorOp::Max => Op::Max,
        VectorOp::Abs => Op::Abs,
        VectorOp::Eq => Op::Eq,
        VectorOp::Ne => Op::Ne,
        VectorOp::Lt => Op::Lt,
        VectorOp::Le => Op::Le,
        VectorOp::ShlBy(_) | VectorOp::ShlAll => Op::Shl,
        VectorOp::ShrBy(_) | VectorOp::ShrAll => Op::Shr,
        _ => panic!("{op} does not exist on the base target"),
    }
}
