//! Logarithms.
//!
//! `x` is `2^k (1 + f)`, where `1 + f` lies between √½ and √2, and `log(1 + f)` is
//! `2 atanh(u / 2)`, where `u` is `2f / (2 + f)`. That series is odd, and so half as long.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_2, LOG10_E};

use super::coefficients::{LOG, LOG_EXTENDED};
use super::{LN_2, Pair, Precise, by_width, exponent_bias, mantissa_bits};
use crate::primitive::term::Term;
use crate::primitive::{Op, Scalar};

/// Expands `Log`, `Log2`, `Log10` or `Log1p`.
pub(super) fn log<V: Copy>(op: Op, argument: Term<'_, V>) -> Term<'_, V> {
    let x = if op == Op::Log1p { argument + 1.0 } else { argument };
    let (k, f) = decompose(x);
    let u = f / f.fma(0.5, 1.0);
    let square = u * u;
    // `log(1 + f) - f`, using that `u - f` is `-uf / 2`.
    let rest = u * square.fma(LOG.at(square), f * -0.5);
    let natural = |rest| {
        let (ln_2, ln_2_low) = LN_2.split(x);
        k.fma(ln_2, f + k.fma(ln_2_low, rest))
    };
    let rebased = |log_e: Precise, extra| {
        let (log_e, log_e_low) = log_e.split(x);
        f.fma(log_e, rest.fma(log_e, f.fma(log_e_low, extra)))
    };
    let result = match op {
        Op::Log2 => k + rebased(Precise(LOG2_E, 2.035_527_374_093_103_3e-17), x.literal(0.0)),
        Op::Log10 => {
            let (log_2, log_2_low) = Precise(LOG10_2, -2.803_728_127_785_170_4e-18).split(x);
            k.fma(log_2, rebased(Precise(LOG10_E, 1.098_319_650_216_765e-17), k * log_2_low))
        }
        Op::Log1p => {
            let rounded_off = argument - (x - 1.0);
            natural(rest + rounded_off / x).binary(Op::Copysign, argument)
        }
        _ => natural(rest),
    };
    result.unless(is_irregular(x), op, &[argument])
}

/// The logarithm of a positive normal number, with enough extra precision to multiply it by
/// anything that leaves its exponential finite.
pub(super) fn log_as_pair<V: Copy>(x: Term<'_, V>) -> Pair<'_, V> {
    let (k, f) = decompose(x);
    let divisor = Pair::sum(x.literal(1.0), f * 0.5);
    let reciprocal = divisor.high.unary(Op::Recip);
    let u = f * reciprocal;
    let u_low = (-u).fma(divisor.low, (-u).fma(divisor.high, f)) * reciprocal;

    let square = Pair::product(u, u);
    let cube = Pair::product(square.high, u);
    let (twelfth, twelfth_low) = Precise(1.0 / 12.0, f64::EPSILON / 48.0).split(x);
    let cubic = Pair::product(cube.high, x.literal(twelfth));
    let cubic_low = square.low.fma(u, cube.low).fma(twelfth, cubic.low);
    let higher =
        cube.high.fma(square.high.fma(LOG_EXTENDED.at(square.high), twelfth_low), cubic_low);
    let slope = square.high.fma(0.0625, 0.25).fma(square.high, 1.0);

    // This much of `ln 2` has so few bits that its product with `k` is exact.
    let grid = by_width(x, 2_f64.powi(16), 2_f64.powi(42));
    let ln_2 = (LN_2.0 * grid).round() / grid;
    let first = Pair::sum(k * ln_2, u);
    let second = Pair::sum(first.high, cubic.high);
    let low = k.fma((LN_2.0 - ln_2) + LN_2.1, u_low.fma(slope, first.low + second.low));
    Pair::sum(second.high, low + higher)
}

/// Whether a float is anything but a positive normal number.
pub(super) fn is_irregular<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    // One more in the exponent makes infinity negative, so one comparison does.
    let least_normal = 1 << mantissa_bits(x);
    (x.bitcast(x.ty.signed()) + least_normal).lt(2 * least_normal)
}

/// `k` and `f`, both as floats.
fn decompose<V: Copy>(x: Term<'_, V>) -> (Term<'_, V>, Term<'_, V>) {
    let bits_of = |number| i128::from(Scalar::float(x.ty, number).bits());
    let unit = 1 << mantissa_bits(x);
    let shifted = x.bits() + (bits_of(1.0) - bits_of(FRAC_1_SQRT_2));
    let mantissa = ((shifted & (unit - 1)) + bits_of(FRAC_1_SQRT_2)).bitcast(x.ty);
    let anchored = ((shifted >> mantissa_bits(x)) | bits_of(unit as f64)).bitcast(x.ty);
    (anchored - (unit + exponent_bias(x)) as f64, mantissa - 1.0)
}
