//! The mask registers of AVX-512: what makes them, and the instructions that run under one.

use iced_x86::Code;

use super::table::by_width;
use super::vector::Lanewise;
use super::{Selector, vector_table};
use crate::codegen::wide::machine::{Action, Arg, Literal, Size};
use crate::codegen::wide::register::Virtual;
use crate::lir::vector::RegisterBytes;
use crate::lir::{Inst, ValueId, VectorOp};
use crate::primitive::PrimType;

impl Selector<'_> {
    /// An instruction whose result is a mask register.
    pub(super) fn mask(&mut self, inst: &Inst) -> Virtual {
        let (op, ty, args) = match *inst {
            Inst::Vector { op, ty, ref args } => (op, ty, &args[..]),
            Inst::Splat(boolean) => {
                let boolean = self.own_register(boolean);
                let bits = Arg::read(self.negate(Size::Qword, boolean), Size::Qword);
                return self.compute(Code::VEX_Kmovq_kr_r64, Size::Mask, &[bits]);
            }
            _ => panic!("`{inst}` gives no mask"),
        };
        match (op, args) {
            (_, &[a, b]) if op.is_comparison() => {
                let Lanewise { code, sources } = self.test_lanes(op, ty, [a, b], true);
                self.compute(code, Size::Mask, &sources)
            }
            (VectorOp::MaskFrom(0), &[a]) => self.register(a),
            (VectorOp::MaskFrom(first), &[a]) => {
                let args = [self.read(a, Size::Mask), Arg::byte(first)];
                self.compute(self.for_mask(a, vector_table::mask(op)), Size::Mask, &args)
            }
            (VectorOp::Xor, &[a, ones]) if self.is_filled(ones, true) => {
                self.comparison_under(None, a, false).unwrap_or_else(|| {
                    let a = self.read(a, Size::Mask);
                    self.compute(by_width(ty, vector_table::MASK_NOT), Size::Mask, &[a])
                })
            }
            (_, &[a, b]) => {
                let absorbed = match op {
                    VectorOp::And => self
                        .comparison_under(Some(a), b, true)
                        .or_else(|| self.comparison_under(Some(b), a, true)),
                    VectorOp::AndNot => self.comparison_under(Some(b), a, false),
                    _ => None,
                };
                absorbed.unwrap_or_else(|| {
                    // The instruction that joins masks takes the high half first.
                    let order = if op == VectorOp::JoinMasks { [b, a] } else { [a, b] };
                    let args = order.map(|it| self.read(it, Size::Mask));
                    self.compute(by_width(ty, vector_table::mask(op)), Size::Mask, &args)
                })
            }
            _ => panic!("{op} has the wrong operands"),
        }
    }

    /// The lanes of `within` where `mask` is as `wanted`, if it is a comparison to absorb.
    fn comparison_under(
        &mut self,
        within: Option<ValueId>,
        mask: ValueId,
        wanted: bool,
    ) -> Option<Virtual> {
        let (op, ty, args) =
            self.absorbable_operation(mask).filter(|(op, ..)| op.is_comparison())?;
        let Lanewise { code, mut sources } = self.test_lanes(op, ty, [args[0], args[1]], wanted);
        sources.extend(within.map(|within| Arg::merging(self.register(within))));
        Some(self.compute(code, Size::Mask, &sources))
    }

    /// A comparison, or for an integer and zero a test of bits.
    fn test_lanes(
        &mut self,
        op: VectorOp,
        ty: PrimType,
        [a, b]: [ValueId; 2],
        wanted: bool,
    ) -> Lanewise {
        self.fit_size([a, b]);
        if !(matches!(op, VectorOp::Eq | VectorOp::Ne) && ty.is_int() && self.is_filled(b, false)) {
            return self.comparison(op, ty, [a, b], wanted);
        }
        let pair = match self.absorbable_operation(a) {
            Some((VectorOp::And, _, &[a, b])) => self.memory_last(a, b, self.size.bytes()),
            _ => return self.comparison(op, ty, [a, b], wanted),
        };
        let codes = match (op == VectorOp::Ne) == wanted {
            true => vector_table::SHARES_BITS,
            false => vector_table::SHARES_NO_BITS,
        };
        Lanewise { code: self.sized(by_width(ty, codes)), sources: self.pair(pair, ty) }
    }

    /// A select as one instruction under a mask register, if that does without a blend.
    pub(super) fn masked_operation(
        &mut self,
        ty: PrimType,
        mask: ValueId,
        then: ValueId,
        otherwise: ValueId,
    ) -> Option<Virtual> {
        if !self.has_avx512() {
            return None;
        }
        let (size, clears) = (self.size, self.is_filled(otherwise, false));
        if clears && self.is_filled(then, true) {
            let mask = self.read(mask, Size::Mask);
            return Some(self.compute(
                self.sized(by_width(ty, vector_table::FROM_MASK)),
                size,
                &[mask],
            ));
        }
        let is_free = clears || self.usage.dies(otherwise, self.now);
        let Lanewise { code, mut sources } = match self.absorbable_operation(then) {
            Some((op, at, args)) if is_free && at.bits() == ty.bits() && takes_mask(op, at) => {
                self.lanewise(op, at, args)
            }
            _ if clears => Lanewise {
                code: self.sized(self.code(by_width(ty, vector_table::MASKED_LOAD))),
                sources: [self.source(then, size)].into_iter().collect(),
            },
            _ => return None,
        };
        sources.push(Arg::Mask { register: self.register(mask), clears });
        if clears {
            return Some(self.compute(code, size, &sources));
        }
        let kept = self.own_register(otherwise);
        Some(self.update(Action::Compute(code), size, kept, &sources))
    }

    pub(super) fn constant_mask(&mut self, mask: ValueId) -> Virtual {
        let bits = match *self.definition(mask).expect("a constant has a definition") {
            Inst::Const(holds) => [if holds.as_bool() { u8::MAX } else { 0 }; _],
            _ => self.constant_bytes(mask).expect("a mask without a register is constant"),
        };
        self.load_mask(bits)
    }

    /// A mask register with the first 64 bits of a constant.
    pub(super) fn load_mask(&mut self, bits: RegisterBytes) -> Virtual {
        let literal = self.literal(Literal::Bytes(bits, Size::Mask.bytes()));
        self.compute(Code::VEX_Kmovq_kr_km64, Size::Mask, &[literal])
    }

    /// Of the instructions for each width of lane, the one for as many lanes as a mask has.
    pub(super) fn for_mask(&self, mask: ValueId, codes: [Code; 4]) -> Code {
        codes[(self.full.bytes() / usize::from(self.ty(mask).lanes)).ilog2() as usize]
    }
}

/// Whether an operation is one instruction, whose mask has a bit for each lane of its type.
fn takes_mask(op: VectorOp, ty: PrimType) -> bool {
    use VectorOp::{Abs, Add, Div, Max, Min, Mul, ShlBy, ShlEach, ShrBy, ShrEach, Sqrt, Sub};
    matches!(
        op,
        Add | Sub | Mul | Div | Sqrt | Min | Max | Abs | ShlBy(_) | ShrBy(_) | ShlEach | ShrEach
    ) || (op.is_logic() && ty.bytes() >= 4)
}
