//! Operations on vector registers.

use iced_x86::Code;
use smallvec::{SmallVec, smallvec};

use super::operand::working_size;
use super::table::{self, by_precision, by_width};
use super::{Selector, class_of, vector_table};
use crate::codegen::wide::machine::Size::Xmm;
use crate::codegen::wide::machine::{Arg, Size};
use crate::codegen::wide::register::{Class, Virtual};
use crate::lir::{Type, ValueId, VectorOp};
use crate::primitive::PrimType;

/// For `vpermq`: swaps the middle two quarters of a register.
const SWAP_MIDDLE: u8 = 0b11_01_10_00;

/// An instruction that computes each lane apart, without its result.
pub(super) struct Lanewise {
    pub(super) code: Code,
    pub(super) sources: SmallVec<[Arg; 4]>,
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, op: VectorOp, ty: PrimType, args: &[ValueId]) -> Virtual {
        let (full, size) = (self.full, self.size);
        match (op, args) {
            (VectorOp::Shuffle(pattern), &[a, b]) => self.shuffle_values(pattern, a, b),
            (VectorOp::Low(_), &[a]) => self.register(a),
            (VectorOp::FromScalar, &[scalar]) => self.in_lowest_lane(scalar),
            (VectorOp::Insert(lane), &[vector, scalar]) => self.insert(vector, scalar, lane),
            (VectorOp::Convert(to), &[a]) => self.convert(ty, to, a),
            (VectorOp::Fma, &[a, b, c]) => {
                let codes =
                    by_precision(ty, vector_table::FMA).map(|row| self.sized(self.code(row)));
                self.fused(codes, ty, [a, b, c])
            }
            (VectorOp::Select, &[mask, then, otherwise]) => {
                self.masked_operation(ty, mask, then, otherwise).unwrap_or_else(|| {
                    let arms = [self.read(otherwise, size), self.lanes_source(then, ty)];
                    let mask = self.register(mask);
                    self.blend(self.lanewise_code(op, ty), size, arms, mask)
                })
            }
            (VectorOp::Compress, &[mask, a]) => self.compress(ty, mask, a),
            (VectorOp::SignBits, &[a]) => {
                let lanes = full.bytes() / ty.bytes();
                let a = self.read(a, if self.has_avx512() { Size::Mask } else { full });
                let size = if lanes > 32 { Size::Qword } else { Size::Dword };
                self.compute(self.code(by_width(ty, vector_table::SIGN_BITS)), size, &[a])
            }
            _ if let Some(result) = self.ternary_logic(op, ty, args) => result,
            _ => {
                let Lanewise { code, sources } = self.lanewise(op, ty, args);
                let result = self.compute(code, size, &sources);
                if op != VectorOp::Pack {
                    return result;
                }
                // It packs each half of the operands on its own.
                let args = [Arg::read(result, full), Arg::byte(SWAP_MIDDLE)];
                self.compute(Code::VEX_Vpermq_ymm_ymmm256_imm8, full, &args)
            }
        }
    }

    pub(super) fn lanewise(&mut self, op: VectorOp, ty: PrimType, args: &[ValueId]) -> Lanewise {
        let (code, size) = (self.lanewise_code(op, ty), self.size);
        let sources = match (op, args) {
            (VectorOp::ShlBy(by) | VectorOp::ShrBy(by) | VectorOp::RotateBy(by), &[a]) => {
                let a =
                    if self.has_avx512() { self.lanes_source(a, ty) } else { self.read(a, size) };
                smallvec![a, Arg::byte(by)]
            }
            (VectorOp::ShlAll | VectorOp::ShrAll, &[a, amount]) => {
                smallvec![self.read(a, size), Arg::read(self.in_lowest_lane(amount), Xmm)]
            }
            (VectorOp::Floor | VectorOp::Ceil | VectorOp::Trunc | VectorOp::Round, &[a]) => {
                smallvec![self.lanes_source(a, ty), Arg::byte(table::rounding(op))]
            }
            (_, &[a, b]) if op.is_comparison() && ty.is_float() => {
                return self.comparison(op, ty, [a, b], true);
            }
            // The instruction tests for "greater".
            (VectorOp::Lt, &[a, b]) => self.pair([b, a], ty),
            (_, &[a, b]) if is_commutative(op, ty) => {
                self.pair(self.memory_last(a, b, size.bytes()), ty)
            }
            (_, &[a, b]) => self.pair([a, b], ty),
            (_, &[a]) => smallvec![self.lanes_source(a, ty)],
            _ => panic!("{op} has the wrong operands"),
        };
        Lanewise { code, sources }
    }

    fn lanewise_code(&self, op: VectorOp, ty: PrimType) -> Code {
        self.sized(self.code(vector_table::vector(op, ty)))
    }

    /// A comparison by a predicate, for the lanes in which its outcome is `wanted`.
    pub(super) fn comparison(
        &mut self,
        op: VectorOp,
        ty: PrimType,
        [a, b]: [ValueId; 2],
        wanted: bool,
    ) -> Lanewise {
        let order = self.memory_last(a, b, self.size.bytes());
        let predicate =
            if order[0] == a { table::predicate(op) } else { table::mirrored_predicate(op, ty) };
        let mut sources = self.pair(order, ty);
        sources.push(Arg::byte(if wanted { predicate } else { predicate ^ table::NEGATED }));
        Lanewise { code: self.lanewise_code(op, ty), sources }
    }

    pub(super) fn pair(&mut self, [a, b]: [ValueId; 2], ty: PrimType) -> SmallVec<[Arg; 4]> {
        smallvec![self.read(a, self.size), self.lanes_source(b, ty)]
    }

    /// Takes the lanes of a mask from the second of two arms, and the others from the first.
    pub(super) fn blend(
        &mut self,
        code: Code,
        size: Size,
        [a, b]: [Arg; 2],
        mask: Virtual,
    ) -> Virtual {
        let mask =
            if mask.class() == Class::Mask { Arg::merging(mask) } else { Arg::read(mask, size) };
        self.compute(code, size, &[a, b, mask])
    }

    fn convert(&mut self, from: PrimType, to: PrimType, a: ValueId) -> Virtual {
        let lanes = self.full.bytes() / from.bytes().max(to.bytes());
        let [source_size, size] = [from, to].map(|ty| Size::holding(lanes * ty.bytes()));
        let a = if from.is_int() && to.is_int() && to.bytes() < from.bytes() {
            // It is the result of a narrowing move that may be memory.
            self.read(a, source_size)
        } else {
            self.partial_source(a, source_size, lanes * from.bytes())
        };
        self.compute(self.code(vector_table::vector(VectorOp::Convert(to), from)), size, &[a])
    }

    pub(super) fn splat(&mut self, scalar: ValueId) -> Virtual {
        let ty = self.ty(scalar);
        let source = match self.absorbable_load(scalar, ty.bytes()) {
            Some(address) => Arg::Memory(self.address(address)),
            None if self.has_avx512() && class_of(ty) == Class::General => {
                let (code, scalar) = (
                    by_width(ty.elem, vector_table::BROADCAST_GENERAL),
                    self.read(scalar, working_size(ty.elem)),
                );
                return self.compute(code, self.full, &[scalar]);
            }
            None => Arg::anywhere(self.in_lowest_lane(scalar), Xmm),
        };
        self.compute(self.code(by_width(ty.elem, vector_table::BROADCAST)), self.full, &[source])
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
