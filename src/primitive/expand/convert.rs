//! Expands conversions. Each rounds once, and none goes through a 64-bit integer that it was
//! not given or asked for, since vector units convert those slowly.

use crate::primitive::PrimType::{self, Bool, F16, F32, F64, I32, I64, U16, U32, U64};
use crate::primitive::term::Term;
use crate::primitive::{Op, Scalar};

pub(super) fn convert<V: Copy>(a: Term<'_, V>, to: PrimType) -> Term<'_, V> {
    match (a.ty, to) {
        (from, to) if from == to => a,
        (_, Bool) => a.ne(0),
        (Bool, _) => a.select(a.constant(Scalar::int(to, 1)), 0),
        (F16, _) => widen_half(a).convert(to),
        (F64, F16) => narrow_to_half(round_to_odd(a)),
        (_, F16) => narrow_to_half(a.convert(F32)),
        (F32 | F64, _) => truncate(a, to),
        (U32, F32) => {
            let [high, low] = [a >> 16, a & 0xffff].map(|half| half.convert(I32).convert(F32));
            high.fma(65536.0, low)
        }
        (U32, _) => (a ^ (1 << 31)).convert(I32).convert(F64) + 2_f64.powi(31),
        (U64, F32) => {
            // Bits that `f64` would round off are gathered in one that it keeps.
            let sticky = (a | ((a & 0x7ff) + 0x7ff)) & !0x7ff;
            (a >> 53).eq(0).select(a, sticky).convert(F64).convert(F32)
        }
        (U64, _) => {
            // Each half becomes the mantissa of a power of two, which is then subtracted.
            let (low_unit, high_unit) = (2_f64.powi(52), 2_f64.powi(84));
            let low = ((a & 0xffff_ffff) | i128::from(low_unit.to_bits())).bitcast(F64);
            let high = ((a >> 32) | i128::from(high_unit.to_bits())).bitcast(F64);
            (high - (high_unit + low_unit)) + low
        }
        _ => a.convert(I32).convert(to),
    }
}

fn truncate<V: Copy>(x: Term<'_, V>, to: PrimType) -> Term<'_, V> {
    let machine = if to.bits() == 64 { I64 } else { I32 };
    let limit = 2_f64.powi(machine.bits() as i32 - 1);
    let is_finite = x.abs().lt(f64::INFINITY);
    if !matches!(to, U32 | U64) {
        let in_range = x.abs().lt(limit).select(x, is_finite.select(x.literal(-limit), 0.0));
        return in_range.unary(Op::MachineTruncate(machine)).convert(to);
    }
    let x = is_finite.select(x, 0.0);
    let is_small = x.lt(limit);
    let lowered = is_small.select(x, x - limit);
    let in_range = lowered.abs().lt(limit).select(lowered, -limit);
    let low = in_range.unary(Op::MachineTruncate(machine)).convert(to);
    is_small.select(low, low ^ (1 << (low.width() - 1)))
}

/// The difference between the exponent biases of `f32` and `f16`, in place in an `f32`.
const REBIAS: i128 = (127 - 15) << 23;
/// The number of mantissa bits that `f32` has beyond those of `f16`.
const EXTRA_BITS: i128 = 13;
const HALF_INFINITY: i128 = 0x7c00;
const HALF_NAN: i128 = 0x7e00;
const HALF_LEAST_NORMAL: i128 = 0x400;
/// An `f32` whose last place is worth the least `f16`, so that a subnormal `f16` added to it
/// appears in its low bits.
const SUBNORMAL_ANCHOR: f32 = 0.5;

fn widen_half<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let bits = x.bits().convert(I32);
    let magnitude = bits & 0x7fff;
    let anchored = magnitude | i128::from(SUBNORMAL_ANCHOR.to_bits());
    let subnormal = (anchored.bitcast(F32) - f64::from(SUBNORMAL_ANCHOR)).bitcast(I32);
    let rebias = magnitude.lt(HALF_INFINITY).select(bits.literal(REBIAS), 2 * REBIAS);
    let normal = (magnitude << EXTRA_BITS) + rebias;
    let sign = (bits ^ magnitude) << 16;
    (magnitude.lt(HALF_LEAST_NORMAL).select(subnormal, normal) | sign).bitcast(F32)
}

fn narrow_to_half<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let magnitude = x.abs();
    let bits = magnitude.bitcast(I32);
    let anchored = (magnitude + f64::from(SUBNORMAL_ANCHOR)).bitcast(I32);
    let subnormal = anchored - i128::from(SUBNORMAL_ANCHOR.to_bits());
    let is_odd = (bits >> EXTRA_BITS) & 1;
    let rounded = (bits + ((1 << (EXTRA_BITS - 1)) - 1 - REBIAS) + is_odd) >> EXTRA_BITS;
    let is_subnormal = bits.lt((HALF_LEAST_NORMAL << EXTRA_BITS) + REBIAS);
    let number = is_subnormal.select(subnormal, rounded.min(HALF_INFINITY));
    let sign = (x.sign_bit() >> 16).convert(I32);
    (x.eq(x).select(number, HALF_NAN) | sign).convert(U16).bitcast(F16)
}

/// An `f64` as an `f32` whose last bit is set if it is inexact. Rounding that to a shorter
/// format is the same as rounding the original.
fn round_to_odd<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let nearest = x.convert(F32);
    let (magnitude, rounded) = (x.abs(), nearest.convert(F64).abs());
    let truncated = nearest.bits() - rounded.gt(magnitude).convert(U32);
    (truncated | rounded.ne(magnitude).convert(U32)).bitcast(F32)
}
