//! Powers of floats.

use super::Pair;
use super::exp::exp_of_pair;
use super::log::{is_irregular, log_as_pair};
use crate::primitive::Op;
use crate::primitive::term::Term;

pub(super) fn pow<'a, V: Copy>(x: Term<'a, V>, y: Term<'a, V>) -> Term<'a, V> {
    if let Some(power) = y.as_constant().and_then(|y| small_power(x, y.as_f64())) {
        return power;
    }
    let log = log_as_pair(x);
    let is_zero = x.bits().eq(0);
    let product = Pair::product(y, is_zero.select(x.literal(f64::NEG_INFINITY), log.high));
    let power = exp_of_pair(Pair { low: y.fma(log.low, product.low), ..product });
    // The library gives a small power the bits that it has when the exponent is constant.
    let is_small = y.abs().le(4.0) & (y + y).unary(Op::Round).eq(y + y);
    let is_rare = (is_irregular(x) & !is_zero) | product.high.unary(Op::Isnan);
    power.unless(is_rare | is_small, Op::Pow, &[x, y])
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
