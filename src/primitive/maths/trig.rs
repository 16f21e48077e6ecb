//! Circular functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_4};

use super::coefficients::{ASIN, ATAN, COS, SIN};
use super::{Pair, Precise, Rounded, by_width, flip};
use crate::primitive::Op;
use crate::primitive::term::Term;

/// π/2 as a sum of three floats. With fused products that is exact enough below the limits.
const QUARTER_TURN_SINGLE: [f64; 3] =
    [1.570_796_370_506_286_6, -4.371_138_828_673_793e-8, -1.715_124_510_005_882e-15];
const QUARTER_TURN_DOUBLE: [f64; 3] =
    [2.0 * FRAC_PI_4, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
const LIMIT_SINGLE: f64 = 1e5;
const LIMIT_DOUBLE: f64 = 1e12;

/// Expands `Sin`, `Cos` or `Tan`. `|x|` is `n` quarter turns and a remainder `r`, whose sine and
/// cosine are both computed; a program that wants both of `x` shares all but the last steps.
pub(super) fn circular<V: Copy>(op: Op, x: Term<'_, V>) -> Term<'_, V> {
    let magnitude = x.abs();
    let n = Rounded::product(magnitude, FRAC_2_PI, 0);
    let [first, second, third] = by_width(x, QUARTER_TURN_SINGLE, QUARTER_TURN_DOUBLE);
    let exact = n.float.fma(-first, magnitude);
    let r = n.float.fma(-second, exact);
    let square = r * r;
    let sine_rest = (r * square).fma(SIN.at(square), n.float * -third);
    let cosine_slope = COS.at(square).fma(square, -0.5);
    let (sine, cosine) = (r + sine_rest, cosine_slope.fma(square, 1.0));

    let is_even = (n.bits & 1).eq(0);
    let result = match op {
        Op::Sin => flip(is_even.select(sine, cosine), sign_of_bit(n.bits, 1) ^ x.sign_bit()),
        Op::Cos => flip(is_even.select(cosine, sine), sign_of_bit(n.bits + 1, 1)),
        _ => {
            // A quotient adds up its operands' errors, so what they rounded off is put back.
            let step = Pair::product(n.float, x.literal(-second));
            let stepped = Pair::sum(exact, step.high);
            let r_low = (stepped.high - r) + stepped.low + step.low;
            let sine_low = r_low.fma(cosine, (r - sine) + sine_rest);
            let cosine_low = cosine_slope.fma(square, x.literal(1.0) - cosine) - r_low * sine;
            let choose = |(a, a_low), (b, b_low)| Pair {
                high: is_even.select(a, b),
                low: is_even.select(a_low, b_low),
            };
            let (sine, cosine) = ((sine, sine_low), (cosine, cosine_low));
            let ratio = quotient(choose(sine, cosine), choose(cosine, sine));
            flip(ratio, sign_of_bit(n.bits, 0) ^ x.sign_bit())
        }
    };
    result.unless(magnitude.gt(by_width(x, LIMIT_SINGLE, LIMIT_DOUBLE)), op, &[x])
}

/// Expands `Asin` or `Acos`. Past a half, `acos |x|` is twice the arc sine of `sqrt ((1 - |x|) / 2)`.
pub(super) fn arc<V: Copy>(op: Op, x: Term<'_, V>) -> Term<'_, V> {
    let magnitude = x.abs();
    let is_far = magnitude.gt(0.5);
    let square = is_far.select(magnitude.fma(-0.5, 0.5), x * x);
    let sine = is_far.select(square.unary(Op::Sqrt), magnitude);
    // The angle is a number of quarter turns plus a multiple of the arc sine of `sine`.
    let (quarters, multiple) = if op == Op::Asin {
        (is_far.select(x.literal(1.0), 0.0), is_far.select(x.literal(-2.0), 1.0))
    } else {
        let far = x.lt(0.0).select(x.literal(2.0), 0.0);
        (is_far.select(far, 1.0), flip(is_far.select(x.literal(2.0), -1.0), x.sign_bit()))
    };
    let (quarter, quarter_low) = Precise(2.0 * FRAC_PI_4, QUARTER_TURN_DOUBLE[1]).split(x);
    let step = sine * multiple;
    let linear = Pair::sum(quarters * quarter, step);
    let rest = (step * square).fma(ASIN.at(square), quarters.fma(quarter_low, linear.low));
    let angle = linear.high + rest;
    if op == Op::Asin { flip(angle, x.sign_bit()) } else { angle }
}

/// The angle is a number of eighth turns plus the arc tangent of a ratio of at most a half.
pub(super) fn atan2<'a, V: Copy>(y: Term<'a, V>, x: Term<'a, V>) -> Term<'a, V> {
    let (rise, run) = (y.abs(), x.abs());
    let (is_steep, is_left) = (rise.gt(run), x.bitcast(x.ty.signed()).lt(0));
    let (short, long) = (is_steep.select(run, rise), is_steep.select(rise, run));
    let (is_diagonal, sum) = ((short + short).gt(long), rise + run);
    let ratio = is_diagonal.select(short - long, short) / is_diagonal.select(sum, long);
    let ratio = (is_steep ^ is_left).select(-ratio, ratio);
    let eighths = is_diagonal.select(x.literal(1.0), is_steep.select(x.literal(2.0), 0.0));
    let eighths = is_left.select(x.literal(4.0) - eighths, eighths);

    let (eighth, eighth_low) = Precise(FRAC_PI_4, QUARTER_TURN_DOUBLE[1] / 2.0).split(x);
    let square = ratio * ratio;
    let rest = (ratio * square).fma(ATAN.at(square), eighths * eighth_low);
    let angle = (eighths.fma(eighth, ratio) + rest).binary(Op::Copysign, y);
    angle.unless(!(sum.gt(0.0) & sum.lt(f64::INFINITY)), Op::Atan2, &[y, x])
}

/// One bit of an integer, moved to where a float has its sign.
fn sign_of_bit<V: Copy>(bits: Term<'_, V>, bit: i128) -> Term<'_, V> {
    (bits << (bits.width() - 1 - bit)).sign_bit()
}

fn quotient<'a, V: Copy>(dividend: Pair<'a, V>, divisor: Pair<'a, V>) -> Term<'a, V> {
    let reciprocal = divisor.high.unary(Op::Recip);
    let estimate = dividend.high * reciprocal;
    let remainder = (-estimate).fma(divisor.high, dividend.high);
    ((-estimate).fma(divisor.low, dividend.low) + remainder).fma(reciprocal, estimate)
}
