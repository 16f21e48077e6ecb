//! Conversions between element types, which change how many registers a vector takes.

use super::arithmetic::Magnitude;
use super::builder::Builder;
use super::control::Odds;
use super::split::Split;
use crate::lir::{ValueId, VectorOp};
use crate::primitive::PrimType::{self, F32, F64, I32, I64, U32, U64};
use crate::primitive::{Op, Scalar};

/// An integer is *small* if its magnitude is below two to this power.
const SMALL_BITS: u32 = 51;

/// A float whose last place is worth one, as is that of its sum with any small integer.
/// The integer is then the difference between their bits.
const ANCHOR: f64 = (3_u64 << SMALL_BITS) as f64;

impl Builder<'_> {
    pub(super) fn convert(&mut self, a: &Split, to: PrimType, size: Magnitude) -> Split {
        match (a.elem, to) {
            _ if to.is_int() => self.resize(a, to),
            _ if self.has(VectorOp::Convert(to), a.elem) => self.convert_registers(a, to),
            (I64, F64) if size.fits_i32 || size.fits_u32 => {
                self.map([a], |builder, [a]| builder.small_to_float(a)).read_as(F64)
            }
            (I64, F64) => self.map([a], |builder, [a]| builder.long_to_float(a)).read_as(F64),
            _ if size.fits_i32 => self.short_to_single(a),
            _ => {
                let excess = self.beyond(&[a], 31);
                let is_long = self.any(&excess);
                self.choose(
                    is_long,
                    Odds::Rare,
                    |it| it.long_to_single(a),
                    |it| it.short_to_single(a),
                )
            }
        }
    }

    /// A conversion that the target has, a register of the wider type at a time.
    pub(super) fn convert_registers(&mut self, a: &Split, to: PrimType) -> Split {
        let count = a.stride().min(self.register_type(to).lanes.into());
        let parts = (0..a.lanes).step_by(count).map(|first| {
            let part = self.part(a, first, count);
            self.vector(VectorOp::Convert(to), a.elem, &[part])
        });
        let parts = parts.collect();
        self.join(to, count, parts)
    }

    /// Extends or wraps integers.
    pub(super) fn resize(&mut self, a: &Split, to: PrimType) -> Split {
        if a.elem.bytes() == to.bytes() {
            return a.read_as(to);
        }
        // One shuffle narrows two registers at once, unless it has to move single bytes.
        let suits_shuffles = a.elem.bytes() > to.bytes() && a.registers.len() > 1 && to.bytes() > 1;
        if self.has(VectorOp::Convert(to), a.elem) && !suits_shuffles {
            return self.convert_registers(a, to);
        }
        if let [only] = a.registers[..] {
            let ratio = a.elem.bytes() / to.bytes();
            let low = self.shuffle(to, [only; 2], |lane| (lane < a.lanes).then_some(lane * ratio));
            return self.repeat(low, to, a.lanes);
        }
        let elem = [PrimType::U8, PrimType::U16, U32][a.elem.bytes().ilog2() as usize - 1];
        let pairs = a.registers.as_chunks().0.iter();
        let registers =
            pairs.map(|&pair| self.shuffle(elem, pair, |lane| Some(2 * lane))).collect();
        self.resize(&Split { elem, lanes: a.lanes, registers }, to)
    }

    pub(super) fn truncate_float(&mut self, a: &Split, to: PrimType) -> Split {
        let ty = a.elem;
        if self.has(VectorOp::Convert(to), ty) {
            return self.convert_registers(a, to);
        }
        let limit = 2_f64.powi(if ty == F32 { 31 } else { SMALL_BITS as i32 });
        let excess = self.map([a], |builder, [a]| {
            let magnitude = builder.vector_with(VectorOp::And, ty, a, (1 << (ty.bits() - 1)) - 1);
            let limit = builder.constant(Scalar::float(ty, limit));
            builder.vector(VectorOp::Le, ty, &[limit, magnitude])
        });
        self.unless_excess(&excess, Op::MachineTruncate(to), &[a], |builder| {
            if ty == F32 {
                let short = builder.convert_registers(a, I32);
                return builder.resize(&short, to);
            }
            let whole = builder.each(VectorOp::Trunc, [a]);
            builder.map([&whole], |builder, [whole]| builder.small_from_float(whole)).read_as(to)
        })
    }

    /// A vector that has a bit set if some of these 64-bit integers are not small.
    pub(super) fn beyond_mantissa(&mut self, vectors: &[&Split]) -> Split {
        self.beyond(vectors, SMALL_BITS)
    }

    /// A vector that has a bit set if some of these 64-bit integers need more than `bits`
    /// bits beside their sign.
    fn beyond(&mut self, vectors: &[&Split], bits: u32) -> Split {
        let Split { elem, lanes, .. } = *vectors[0];
        let registers = vectors.iter().flat_map(|vector| vector.registers.iter().copied());
        let mut union = None;
        for mut register in registers {
            if elem.is_signed() {
                register = self.vector_with(VectorOp::Add, elem, register, 1 << bits);
            }
            union = Some(union.map_or(register, |union| self.or(elem, union, register)));
        }
        let excess = u64::MAX << (bits + u32::from(elem.is_signed()));
        let union =
            self.vector_with(VectorOp::And, elem, union.expect("there are vectors"), excess);
        self.repeat(union, elem, lanes)
    }

    pub(super) fn small_to_float(&mut self, a: ValueId) -> ValueId {
        if self.has(VectorOp::Convert(F64), I64) {
            return self.vector(VectorOp::Convert(F64), I64, &[a]);
        }
        let anchored = self.vector_with(VectorOp::Add, I64, a, ANCHOR.to_bits());
        self.vector_with(VectorOp::Sub, F64, anchored, ANCHOR.to_bits())
    }

    /// Takes floats that are small integers.
    pub(super) fn small_from_float(&mut self, a: ValueId) -> ValueId {
        if self.has(VectorOp::Convert(I64), F64) {
            return self.vector(VectorOp::Convert(I64), F64, &[a]);
        }
        let anchored = self.vector_with(VectorOp::Add, F64, a, ANCHOR.to_bits());
        self.vector_with(VectorOp::Sub, I64, anchored, ANCHOR.to_bits())
    }

    /// Makes each half of an `i64` the mantissa of a power of two, and subtracts those powers.
    /// Only the last addition rounds.
    fn long_to_float(&mut self, a: ValueId) -> ValueId {
        let [low_unit, sign, high_unit] = [52, 63, 84].map(|power| 2_f64.powi(power));
        let (exponent, lanes) = (self.bits(U64, low_unit.to_bits()), self.register_type(U32).lanes);
        let low = self.shuffle(U32, [a, exponent], |at| Some(at % 2 * usize::from(lanes) + at));
        let high = self.shift_by(Op::Shr, U64, a, 32);
        let high = self.vector_with(VectorOp::Xor, U64, high, (high_unit + sign).to_bits());
        let high =
            self.vector_with(VectorOp::Sub, F64, high, (high_unit + sign + low_unit).to_bits());
        self.vector(VectorOp::Add, F64, &[high, low])
    }

    /// From `i64`s that fit an `i32`.
    fn short_to_single(&mut self, a: &Split) -> Split {
        let short = self.resize(a, I32);
        self.convert_registers(&short, F32)
    }

    /// Goes through `f64`. So that only one step rounds, the bits that the first would lose are
    /// gathered in one that it keeps.
    fn long_to_single(&mut self, a: &Split) -> Split {
        const LOST: u64 = 0x7ff;
        let doubles = self.map([a], |builder, [a]| {
            let lost = builder.vector_with(VectorOp::And, I64, a, LOST);
            let carried = builder.vector_with(VectorOp::Add, I64, lost, LOST);
            let sticky = builder.or(I64, a, carried);
            let sticky = builder.vector_with(VectorOp::And, I64, sticky, !LOST);
            let magnitude = builder.absolute(I64, a);
            let is_exact =
                builder.vector_with(VectorOp::Lt, I64, magnitude, 1 << f64::MANTISSA_DIGITS);
            let kept = builder.select(I64, is_exact, a, sticky);
            builder.long_to_float(kept)
        });
        self.convert_registers(&doubles.read_as(F64), F32)
    }
}
