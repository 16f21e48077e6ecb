//! Products, quotients, extremes and bit counts, where the target lacks them.

use super::builder::Builder;
use super::split::Split;
use crate::lir::{ValueId, VectorOp};
use crate::primitive::Op;
use crate::primitive::PrimType::{self, F32, F64, I16, I32, I64, U8, U16, U32, U64};

/// Which 32-bit types are known to hold every lane of a 64-bit vector.
#[derive(Clone, Copy)]
pub(super) struct Magnitude {
    pub(super) fits_i32: bool,
    pub(super) fits_u32: bool,
}

impl Magnitude {
    pub(super) const ANY: Self = Self { fits_i32: false, fits_u32: false };
}

impl Builder<'_> {
    pub(super) fn multiply(
        &mut self,
        ty: PrimType,
        [a, b]: [ValueId; 2],
        sizes: [Magnitude; 2],
    ) -> ValueId {
        for (a, b) in [(a, b), (b, a)] {
            let factor = self.as_constant(b).filter(|factor| ty.is_int() && factor.ty() == ty);
            if let Some(factor) = factor.filter(|factor| factor.bits().is_power_of_two()) {
                return self.shift_by(Op::Shl, ty, a, factor.bits().ilog2());
            }
        }
        // One product of halves is cheaper than a whole one.
        let has_halves = self.has(VectorOp::MulHalves, ty);
        if has_halves && sizes.iter().all(|size| size.fits_i32) {
            self.vector(VectorOp::MulHalves, I64, &[a, b])
        } else if has_halves && sizes.iter().all(|size| size.fits_u32) {
            self.vector(VectorOp::MulHalves, U64, &[a, b])
        } else if self.has(VectorOp::Mul, ty) {
            self.vector(VectorOp::Mul, ty, &[a, b])
        } else if ty.bits() == 8 {
            self.multiply_bytes(a, b)
        } else {
            self.multiply_by_halves(a, b, sizes)
        }
    }

    /// Multiplies the even bytes and the odd bytes apart, as 16-bit lanes.
    fn multiply_bytes(&mut self, a: ValueId, b: ValueId) -> ValueId {
        let even = self.vector(VectorOp::Mul, U16, &[a, b]);
        let even = self.vector_with(VectorOp::And, U16, even, 0x00ff);
        let a_odd = self.shift_by(Op::Shr, U16, a, 8);
        let b_odd = self.vector_with(VectorOp::And, U16, b, 0xff00);
        let odd = self.vector(VectorOp::Mul, U16, &[a_odd, b_odd]);
        self.or(U8, even, odd)
    }

    fn multiply_by_halves(&mut self, a: ValueId, b: ValueId, sizes: [Magnitude; 2]) -> ValueId {
        let low = self.vector(VectorOp::MulHalves, U64, &[a, b]);
        let mut middle = None;
        for (wide, other, _) in
            [(a, b, sizes[0]), (b, a, sizes[1])].into_iter().filter(|it| !it.2.fits_u32)
        {
            let high = self.high_half(wide);
            let term = self.vector(VectorOp::MulHalves, U64, &[high, other]);
            middle = Some(middle.map_or(term, |sum| self.vector(VectorOp::Add, U64, &[sum, term])));
        }
        middle.map_or(low, |middle| {
            let placed = self.shift_by(Op::Shl, U64, middle, 32);
            self.vector(VectorOp::Add, U64, &[low, placed])
        })
    }

    /// The high half of each 64 bits, moved to the low half.
    fn high_half(&mut self, a: ValueId) -> ValueId {
        match self.as_constant(a) {
            Some(constant) if constant.ty().bits() == 64 => self.bits(U64, constant.bits() >> 32),
            Some(constant) if constant.ty().bits() == 32 => self.bits(U64, constant.bits()),
            _ => self.shift_by(Op::Shr, U64, a, 32),
        }
    }

    pub(super) fn multiply_high(&mut self, a: &Split, b: &Split) -> Split {
        let (ty, has_halves) = (a.elem, self.has(VectorOp::MulHalves, U64));
        match ty.bits() {
            _ if self.has(VectorOp::MulHi, ty) => self.each(VectorOp::MulHi, [a, b]),
            32 if has_halves => self.map([a, b], |it, [a, b]| it.multiply_high_32(ty, a, b)),
            64 if has_halves => self.map([a, b], |it, [a, b]| it.multiply_high_64(ty, a, b)),
            64 => self.lane_by_lane(Op::MulHi, &[a, b]),
            bits => {
                let double = [I16, I32, I64][ty.bytes().ilog2() as usize];
                let [a, b] = [a, b].map(|it| self.resize(it, double));
                let high = self.map([&a, &b], |builder, pair| {
                    let product = builder.vector(VectorOp::Mul, double, &pair);
                    builder.shift_by(Op::Shr, double.unsigned(), product, bits)
                });
                self.resize(&high, ty)
            }
        }
    }

    fn multiply_high_32(&mut self, ty: PrimType, a: ValueId, b: ValueId) -> ValueId {
        let double = if ty.is_signed() { I64 } else { U64 };
        let odd_lanes = [a, b].map(|it| self.high_half(it));
        let products =
            [[a, b], odd_lanes].map(|pair| self.vector(VectorOp::MulHalves, double, &pair));
        let lanes = usize::from(self.register_type(ty).lanes);
        self.shuffle(ty, products, |lane| Some(lane % 2 * lanes + (lane | 1)))
    }

    fn multiply_high_64(&mut self, ty: PrimType, a: ValueId, b: ValueId) -> ValueId {
        let [a_high, b_high] = [a, b].map(|it| self.high_half(it));
        let [low, left, right, high] = [[a, b], [a_high, b], [a, b_high], [a_high, b_high]]
            .map(|pair| self.vector(VectorOp::MulHalves, U64, &pair));
        let add_carry = |builder: &mut Self, sum, from| {
            let carry = builder.high_half(from);
            builder.vector(VectorOp::Add, U64, &[sum, carry])
        };
        let left = add_carry(self, left, low);
        let left_low = self.vector_with(VectorOp::And, U64, left, u32::MAX.into());
        let right = self.vector(VectorOp::Add, U64, &[right, left_low]);
        let high = add_carry(self, high, left);
        let mut high = add_carry(self, high, right);
        // A negative factor counts as 2^64 too much, which adds the other factor once.
        for (factor, other) in [(a, b), (b, a)].into_iter().filter(|_| ty.is_signed()) {
            let excess = match self.as_constant(factor).filter(|constant| constant.ty() == ty) {
                Some(constant) if constant.as_int() >= 0 => continue,
                Some(_) => other,
                None => {
                    let is_negative = self.vector_with(VectorOp::Lt, I64, factor, 0);
                    self.zero_unless(I64, is_negative, other)
                }
            };
            high = self.vector(VectorOp::Sub, I64, &[high, excess]);
        }
        high
    }

    /// Divides as floats. Truncating their quotient is exact if both operands fit the mantissa
    /// with a bit to spare.
    pub(super) fn divide(&mut self, op: Op, a: &Split, b: &Split) -> Split {
        let ty = a.elem;
        if ty.bits() == 64 {
            let excess = self.beyond_mantissa(&[a, b]);
            return self
                .unless_excess(&excess, op, &[a, b], |builder| builder.divide_small(op, a, b));
        }
        if ty == U32 {
            let [a, b] = [a, b].map(|it| self.resize(it, U64));
            let result = self.divide_small(op, &a, &b);
            return self.resize(&result, ty);
        }
        let [x, y] = [a, b].map(|it| {
            let integer = self.resize(it, I32);
            self.convert_registers(&integer, if ty == I32 { F64 } else { F32 })
        });
        let ratio = self.each(VectorOp::Div, [&x, &y]);
        let quotient = self.convert_registers(&ratio, I32);
        let quotient = self.resize(&quotient, ty);
        if op == Op::MachineQuot {
            return quotient;
        }
        self.map([a, b, &quotient], |builder, [a, b, quotient]| {
            let multiple = builder.multiply(ty, [quotient, b], [Magnitude::ANY; 2]);
            builder.vector(VectorOp::Sub, ty, &[a, multiple])
        })
    }

    fn divide_small(&mut self, op: Op, a: &Split, b: &Split) -> Split {
        self.map([a, b], |builder, pair| {
            let [x, y] = pair.map(|it| builder.small_to_float(it));
            let ratio = builder.vector(VectorOp::Div, F64, &[x, y]);
            let mut result = builder.vector(VectorOp::Trunc, F64, &[ratio]);
            if op == Op::MachineRem {
                let multiple = builder.vector(VectorOp::Mul, F64, &[result, y]);
                result = builder.vector(VectorOp::Sub, F64, &[x, multiple]);
            }
            builder.small_from_float(result)
        })
    }

    pub(super) fn extreme(&mut self, op: Op, ty: PrimType, a: ValueId, b: ValueId) -> ValueId {
        let machine = if op == Op::Min { VectorOp::Min } else { VectorOp::Max };
        if !self.has(machine, ty) {
            let is_less = self.compare(Op::Lt, ty, a, b);
            let (then, otherwise) = if op == Op::Min { (a, b) } else { (b, a) };
            return self.select(ty, is_less, then, otherwise);
        }
        let number = |it| self.as_constant(it).filter(|it| it.ty() == ty).map(|it| it.as_f64());
        if ty.is_int() || number(b).is_some_and(|b| !b.is_nan()) {
            return self.vector(machine, ty, &[a, b]);
        }
        // The order of the operands decides only between a NaN and a number, or two zeros.
        if number(a).is_some_and(|a| a.abs() > 0.0) {
            return self.vector(machine, ty, &[b, a]);
        }
        let usual = self.vector(machine, ty, &[a, b]);
        let is_number = self.vector(VectorOp::Eq, ty, &[b, b]);
        self.select(ty, is_number, usual, a)
    }

    pub(super) fn absolute(&mut self, ty: PrimType, a: ValueId) -> ValueId {
        if self.has(VectorOp::Abs, ty) {
            return self.vector(VectorOp::Abs, ty, &[a]);
        }
        let sign = self.vector_with(VectorOp::Lt, ty, a, 0);
        let flipped = self.vector(VectorOp::Xor, ty, &[a, sign]);
        self.vector(VectorOp::Sub, ty, &[flipped, sign])
    }

    pub(super) fn count_bits(&mut self, op: Op, a: &Split) -> Split {
        let ty = a.elem.unsigned();
        let has_clz = self.has(VectorOp::Clz, ty);
        let counts = self.map([a], |builder, [a]| {
            let counted = match op {
                Op::Clz if has_clz => return builder.vector(VectorOp::Clz, ty, &[a]),
                Op::Clz => {
                    let smeared = (0..ty.bits().ilog2()).fold(a, |a, step| {
                        let lower = builder.shift_by(Op::Shr, ty, a, 1 << step);
                        builder.or(ty, a, lower)
                    });
                    builder.not(ty, smeared)
                }
                Op::Ctz => {
                    let below = builder.vector_with(VectorOp::Sub, ty, a, 1);
                    builder.vector(VectorOp::AndNot, ty, &[a, below])
                }
                _ => a,
            };
            if op == Op::Ctz && has_clz {
                let all = builder.bits(ty, ty.bits().into());
                let others = builder.vector(VectorOp::Clz, ty, &[counted]);
                return builder.vector(VectorOp::Sub, ty, &[all, others]);
            }
            builder.population(ty, counted)
        });
        self.resize(&counts.read_as(ty), I32)
    }

    /// Looks up the count of each four bits, and adds those of a lane together.
    fn population(&mut self, ty: PrimType, a: ValueId) -> ValueId {
        let table = self.table(U8, |at| (at % 16).count_ones() as u8);
        let nibbles =
            [self.vector_with(VectorOp::And, U8, a, 0xf), self.shift_by(Op::Shr, U8, a, 4)];
        let counts = nibbles.map(|nibble| self.vector(VectorOp::Lookup, U8, &[table, nibble]));
        let bytes = self.vector(VectorOp::Add, U8, &counts);
        let top = (0..ty.bytes().ilog2()).fold(bytes, |sum, step| {
            let moved = self.shift_by(Op::Shl, ty, sum, 8 << step);
            self.vector(VectorOp::Add, U8, &[sum, moved])
        });
        self.shift_by(Op::Shr, ty, top, ty.bits() - 8)
    }
}
