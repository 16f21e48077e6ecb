//! Operations on vector registers.

use iced_x86::Code;

use super::operand::working_size;
use super::table::{self, by_precision, by_width};
use super::{Selector, class_of};
use crate::codegen::wide::machine::Size::{Xmm, Ymm};
use crate::codegen::wide::machine::{Arg, Size};
use crate::codegen::wide::register::{Class, Virtual};
use crate::lir::{Type, ValueId, VectorOp};
use crate::primitive::PrimType;

/// For `vpermq`: swaps the middle two quarters of a register.
const SWAP_MIDDLE: u8 = 0b11_01_10_00;

impl Selector<'_> {
    pub(super) fn vector(&mut self, op: VectorOp, ty: PrimType, args: &[ValueId]) -> Virtual {
        match (op, args) {
            (VectorOp::Shuffle(pattern), &[a, b]) => self.shuffle_values(pattern, a, b),
            (VectorOp::FirstSegment, &[a]) => self.register(a),
            (VectorOp::FromScalar, &[scalar]) => self.in_lowest_lane(scalar),
            (VectorOp::Insert(lane), &[vector, scalar]) => self.insert(vector, scalar, lane),
            (VectorOp::Convert(to), &[a]) => self.convert(ty, to, a),
            (VectorOp::Fma, &[a, b, c]) => {
                self.fused(by_precision(ty, table::VECTOR_FMA), Ymm, Ymm.bytes(), [a, b, c])
            }
            (VectorOp::Select, &[mask, then, otherwise]) => {
                let args =
                    [self.read(otherwise, Ymm), self.source(then, Ymm), self.read(mask, Ymm)];
                self.compute(table::vector(op, ty), Ymm, &args)
            }
            (VectorOp::SignBits, &[a]) => {
                let a = self.read(a, Ymm);
                self.compute(table::vector(op, ty), Size::Dword, &[a])
            }
            (VectorOp::ShlBy(amount) | VectorOp::ShrBy(amount), &[a]) => {
                let a = self.read(a, Ymm);
                self.compute(table::vector(op, ty), Ymm, &[a, Arg::byte(amount)])
            }
            (VectorOp::ShlAll | VectorOp::ShrAll, &[a, amount]) => {
                let args = [self.read(a, Ymm), Arg::read(self.in_lowest_lane(amount), Xmm)];
                self.compute(table::vector(op, ty), Ymm, &args)
            }
            (VectorOp::Floor | VectorOp::Ceil | VectorOp::Trunc | VectorOp::Round, &[a]) => {
                let a = self.source(a, Ymm);
                self.compute(table::vector(op, ty), Ymm, &[a, Arg::byte(table::rounding(op))])
            }
            (VectorOp::Eq | VectorOp::Ne | VectorOp::Lt | VectorOp::Le, &[a, b])
                if ty.is_float() =>
            {
                let [first, second] = self.memory_last(a, b, Ymm.bytes());
                let predicate =
                    if first == a { table::predicate(op) } else { table::mirrored_predicate(op) };
                let args = [self.read(first, Ymm), self.source(second, Ymm), Arg::byte(predicate)];
                self.compute(table::vector(op, ty), Ymm, &args)
            }
            (VectorOp::Pack, &[a, b]) => {
                // It packs each half of the operands on its own.
                let packed = Arg::read(self.vector_binary(op, ty, a, b), Ymm);
                self.compute(
                    Code::VEX_Vpermq_ymm_ymmm256_imm8,
                    Ymm,
                    &[packed, Arg::byte(SWAP_MIDDLE)],
                )
            }
            // The instruction tests for "greater".
            (VectorOp::Lt, &[a, b]) => self.vector_binary(op, ty, b, a),
            (_, &[a, b]) if is_commutative(op, ty) => {
                let [a, b] = self.memory_last(a, b, Ymm.bytes());
                self.vector_binary(op, ty, a, b)
            }
            (_, &[a, b]) => self.vector_binary(op, ty, a, b),
            (_, &[a]) => {
                let a = self.source(a, Ymm);
                self.compute(table::vector(op, ty), Ymm, &[a])
            }
            _ => panic!("{op} has the wrong operands"),
        }
    }

    fn vector_binary(&mut self, op: VectorOp, ty: PrimType, a: ValueId, b: ValueId) -> Virtual {
        let args = [self.read(a, Ymm), self.source(b, Ymm)];
        self.compute(table::vector(op, ty), Ymm, &args)
    }

    fn convert(&mut self, from: PrimType, to: PrimType, a: ValueId) -> Virtual {
        let lanes = Ymm.bytes() / from.bytes().max(to.bytes());
        let [source_size, size] =
            [from, to].map(|ty| Size::of(Xmm.bytes().max(lanes * ty.bytes())));
        let a = self.partial_source(a, source_size, lanes * from.bytes());
        self.compute(table::conversion(from, to), size, &[a])
    }

    pub(super) fn splat(&mut self, scalar: ValueId) -> Virtual {
        let ty = self.ty(scalar);
        let source = match self.absorbable_load(scalar, ty.bytes()) {
            Some(address) => Arg::Memory(self.address(address)),
            None => Arg::anywhere(self.in_lowest_lane(scalar), Xmm),
        };
        self.compute(by_width(ty.elem, table::BROADCAST), Ymm, &[source])
    }

    fn insert(&mut self, vector: ValueId, scalar: ValueId, lane: u8) -> Virtual {
        let (ty, vector) = (self.ty(scalar), self.read(vector, Xmm));
        if class_of(ty) == Class::General || self.is_in_memory(scalar, ty.bytes()) {
            let size = if class_of(ty) == Class::General { working_size(ty.elem) } else { Xmm };
            let scalar = self.partial_source(scalar, size, ty.bytes());
            return self.compute(
                by_width(ty.elem, table::INSERT),
                Xmm,
                &[vector, scalar, Arg::byte(lane)],
            );
        }
        let scalar = self.read(scalar, Xmm);
        match (ty.elem, lane) {
            (PrimType::F32, _) => self.compute(
                Code::VEX_Vinsertps_xmm_xmm_xmmm32_imm8,
                Xmm,
                &[vector, scalar, Arg::byte(lane << 4)],
            ),
            (_, 0) => self.compute(Code::VEX_Vmovsd_xmm_xmm_xmm, Xmm, &[vector, scalar]),
            _ => self.compute(Code::VEX_Vmovlhps_xmm_xmm_xmm, Xmm, &[vector, scalar]),
        }
    }

    pub(super) fn extract(&mut self, vector: ValueId, lane: u8, ty: PrimType) -> Virtual {
        let (register, size) = (self.register(vector), working_size(ty));
        let vector = Arg::read(register, Xmm);
        match (class_of(Type::scalar(ty)) == Class::General, lane) {
            (true, 0) => self.compute(table::by_size(size, table::FROM_VECTOR), size, &[vector]),
            (true, _) => self.compute(table::extraction(ty), size, &[vector, Arg::byte(lane)]),
            (false, 0) => register,
            (false, _) => {
                let first = lane * (ty.bytes() / 4) as u8;
                let order = Arg::byte(first | (((first + 1) % 4) << 2));
                self.compute(Code::VEX_Vpshufd_xmm_xmmm128_imm8, Xmm, &[vector, order])
            }
        }
    }
}

fn is_commutative(op: VectorOp, ty: PrimType) -> bool {
    use VectorOp::{Add, And, Eq, Max, Min, Mul, MulHalves, MulHi, Or, Xor};
    matches!(op, Add | Mul | MulHi | MulHalves | And | Or | Xor | Eq)
        || (matches!(op, Min | Max) && ty.is_int())
}
