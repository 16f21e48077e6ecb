//! The exponential function and the hyperbolic ones.
//!
//! `exp(x)` is `2^n exp(r)`, where `n` is the nearest integer to `x / ln 2`. Overflow and
//! underflow are common in real programs, so neither goes to the library.

use std::f64::consts::LOG2_E;

use super::coefficients::{EXP, SINH, TANH};
use super::{LN_2, Pair, Rounded, by_width, exponent_bias, flip, mantissa_bits};
use crate::primitive::Op;
use crate::primitive::term::Term;

pub(super) fn exp<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let x = saturate(x);
    let n = Rounded::product(x, LOG2_E, 2 * exponent_bias(x));
    scale(exp_of_remainder(x, n.float), n.bits)
}

/// `exp(x)`, given that the result is a normal number.
pub(super) fn exp_in_range<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let n = Rounded::product(x, LOG2_E, 0);
    (exp_of_remainder(x, n.float).bits() + (n.bits << mantissa_bits(x))).bitcast(x.ty)
}

/// The exponential of a pair, so nearly correctly rounded that a power comes out exact if it can.
pub(super) fn exp_of_pair<V: Copy>(pair: Pair<'_, V>) -> Term<'_, V> {
    let x = saturate(pair.high);
    let low = x.eq(pair.high).select(pair.low, 0.0);
    let n = Rounded::product(x, LOG2_E, 2 * exponent_bias(x));
    let (ln_2, ln_2_low) = LN_2.split(x);
    let (high, low) = (n.float.fma(-ln_2, x), n.float.fma(-ln_2_low, low));
    let r = high + low;
    let linear = Pair::sum(x.literal(1.0), high);
    scale(linear.high + (r * r).fma(EXP.at(r), linear.low + low), n.bits)
}

/// Expands `Sinh` or `Cosh`.
pub(super) fn hyperbolic<V: Copy>(op: Op, x: Term<'_, V>) -> Term<'_, V> {
    let (magnitude, square) = (x.abs(), x * x);
    let growth = exp_in_range(magnitude);
    let decay = x.literal(0.5) / growth;
    let result = if op == Op::Cosh {
        growth.fma(0.5, decay)
    } else {
        // Near zero the two exponentials cancel.
        let small = (magnitude * square).fma(SINH.at(square), magnitude);
        flip(magnitude.ge(1.5).select(growth.fma(0.5, -decay), small), x.sign_bit())
    };
    result.unless(!magnitude.lt(by_width(x, 88.0, 709.0)), op, &[x])
}

pub(super) fn tanh<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let (magnitude, square) = (x.abs(), x * x);
    let small = (magnitude * square).fma(TANH.at(square), magnitude);
    // From 20 on, the result rounds to one.
    let growth = exp_in_range((magnitude + magnitude).min(40.0));
    let large = x.literal(1.0) - x.literal(2.0) / (growth + 1.0);
    flip(magnitude.ge(0.625).select(large, small), x.sign_bit())
}

/// Limits an argument to where the result is just zero or infinite, and keeps a NaN.
fn saturate<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let (least, greatest) = by_width(x, (-104.0, 89.0), (-746.0, 710.0));
    let x = x.lt(least).select(x.literal(least), x);
    x.gt(greatest).select(x.literal(greatest), x)
}

fn exp_of_remainder<'a, V: Copy>(x: Term<'a, V>, n: Term<'a, V>) -> Term<'a, V> {
    let (ln_2, ln_2_low) = LN_2.split(x);
    let r = n.fma(-ln_2_low, n.fma(-ln_2, x));
    EXP.at(r).fma(r, 1.0).fma(r, 1.0)
}

/// Multiplies by a power of two, given its exponent plus twice the bias. Each half of that power
/// is a normal number, so only the last product overflows or underflows.
fn scale<'a, V: Copy>(x: Term<'a, V>, exponent: Term<'a, V>) -> Term<'a, V> {
    let half = exponent >> 1;
    let [first, second] =
        [half, exponent - half].map(|part| (part << mantissa_bits(x)).bitcast(x.ty));
    x * first * second
}
