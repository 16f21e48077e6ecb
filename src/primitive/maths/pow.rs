//! Powers and cube roots of floats.

use super::exp::{exp_in_range, exp_of_pair};
use super::log::{is_irregular, log_as_pair};
use super::{Pair, flip};
use crate::primitive::Op;
use crate::primitive::term::Term;

/// The [small powers](small_power) that the general formula may round otherwise. They must have
/// the same bits whether or not the optimiser finds the exponent to be constant.
const INEXACT_POWERS: [f64; 6] = [-1.0, 0.5, 1.5, 2.0, 3.0, 4.0];

pub(super) fn pow<'a, V: Copy>(x: Term<'a, V>, y: Term<'a, V>) -> Term<'a, V> {
    if let Some(power) = y.as_constant().and_then(|y| small_power(x, y.as_f64())) {
        return power;
    }
    let magnitude = x.abs();
    let (log, is_zero) = (log_as_pair(magnitude), magnitude.eq(0.0));
    let product = Pair::product(y, is_zero.select(x.literal(f64::NEG_INFINITY), log.high));
    let power = exp_of_pair(Pair { low: y.fma(log.low, product.low), ..product });

    let [is_whole, is_even] = [y, y * 0.5].map(|y| y.unary(Op::Round).eq(y));
    let odd_sign = (is_whole & !is_even).select(x.literal(-0.0), 0.0).bits();
    let power = flip(power, x.bits() & odd_sign);
    let power = INEXACT_POWERS.into_iter().fold(power, |power, exponent| {
        y.eq(exponent).select(small_power(x, exponent).expect("it is small"), power)
    });
    let is_rare = (is_irregular(magnitude) & !is_zero) | product.high.unary(Op::Isnan);
    power.unless(is_rare | (x.lt(0.0) & !is_whole), Op::Pow, &[x, y])
}

/// One step of Newton's method mends the error of an exponential of a logarithm.
pub(super) fn cube_root<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let is_zero = x.eq(0.0);
    let magnitude = is_zero.select(x.literal(1.0), x.abs());
    let guess = exp_in_range(log_as_pair(magnitude).high * (1.0 / 3.0));
    let root = (magnitude / (guess * guess) - guess).fma(1.0 / 3.0, guess);
    is_zero.select(x, flip(root, x.sign_bit())).unless(is_irregular(magnitude), Op::Cbrt, &[x])
}

/// The powers that a few products and a square root give within 2 ulp.
pub(in crate::primitive) fn small_power<V: Copy>(
    x: Term<'_, V>,
    exponent: f64,
) -> Option<Term<'_, V>> {
    // Unlike a square root, a power of minus zero or minus infinity is positive.
    let root = || x.eq(f64::NEG_INFINITY).select(x, x.unary(Op::Sqrt)).abs();
    Some(match exponent {
        -1.0 => x.unary(Op::Recip),
        0.0 => x.literal(1.0),
        0.5 => root(),
        1.0 => x,
        1.5 => x.abs() * root(),
        2.0 => x * x,
        3.0 => x * x * x,
        4.0 => {
            let square = x * x;
            square * square
        }
        _ => return None,
    })
}
