//! Transcendental functions at `f32` and `f64`.
//!
//! The common ones are polynomials without branches, so they suit any number of lanes. Each is
//! within 2 ulp. Arguments that programs seldom pass, and the other functions, go to the library.

mod coefficients;
mod erf;
mod exp;
mod log;
mod pow;
#[cfg(test)]
mod tests;
mod trig;

pub(super) use pow::small_power;

use super::term::Term;
use super::{Op, PrimType};

pub(super) fn expand<'a, V: Copy>(op: Op, args: &[Term<'a, V>]) -> Term<'a, V> {
    match (op, args) {
        (Op::Exp, &[x]) => exp::exp(x),
        (Op::Sinh | Op::Cosh, &[x]) => exp::hyperbolic(op, x),
        (Op::Tanh, &[x]) => exp::tanh(x),
        (Op::Log | Op::Log2 | Op::Log10 | Op::Log1p, &[x]) => log::log(op, x),
        (Op::Pow, &[x, y]) => pow::pow(x, y),
        (Op::Cbrt, &[x]) => pow::cube_root(x),
        (Op::Sin | Op::Cos | Op::Tan, &[x]) => trig::circular(op, x),
        (Op::Asin | Op::Acos, &[x]) => trig::arc(op, x),
        (Op::Atan, &[x]) => trig::atan2(x, x.literal(1.0)),
        (Op::Atan2, &[y, x]) => trig::atan2(y, x),
        (Op::Erf, &[x]) => erf::erf(x),
        _ => Term::library(op, args),
    }
}

/// Coefficients for `f32` and for `f64`.
struct Polynomial {
    single: &'static [f64],
    double: &'static [f64],
}

impl Polynomial {
    /// From this many terms, it is worth a product to halve the chain of dependent operations.
    const LONG: usize = 8;

    fn at<'a, V: Copy>(&self, x: Term<'a, V>) -> Term<'a, V> {
        let coefficients = by_width(x, self.single, self.double);
        if coefficients.len() < Self::LONG {
            return horner(x, coefficients.iter());
        }
        // The first term dominates, so it is added last and rounded once.
        let square = x * x;
        let [even, odd] =
            [1, 2].map(|first| horner(square, coefficients[first..].iter().step_by(2)));
        odd.fma(x, even).fma(x, coefficients[0])
    }
}

fn horner<'a, V: Copy>(
    x: Term<'a, V>,
    coefficients: impl DoubleEndedIterator<Item = &'static f64>,
) -> Term<'a, V> {
    let terms = coefficients.rev().map(|&coefficient| x.literal(coefficient));
    terms.reduce(|sum, coefficient| sum.fma(x, coefficient)).expect("a polynomial has terms")
}

/// A constant to twice the precision of an `f64`: the nearest one, and what that leaves out.
#[derive(Clone, Copy)]
struct Precise(f64, f64);

const LN_2: Precise = Precise(std::f64::consts::LN_2, 2.319_046_813_846_299_6e-17);

impl Precise {
    /// The nearest value of `x`'s type, and what that leaves out.
    fn split<V: Copy>(self, x: Term<'_, V>) -> (f64, f64) {
        let high = by_width(x, (self.0 as f32).into(), self.0);
        (high, (self.0 - high) + self.1)
    }
}

/// A number as a sum of two floats, of which the second is much the smaller.
#[derive(Clone, Copy)]
struct Pair<'a, V> {
    high: Term<'a, V>,
    low: Term<'a, V>,
}

impl<'a, V: Copy> Pair<'a, V> {
    /// The exact sum, given that `large` is a multiple of the last place of `small`.
    fn sum(large: Term<'a, V>, small: Term<'a, V>) -> Self {
        let high = large + small;
        Self { high, low: (large - high) + small }
    }

    /// The exact product.
    fn product(a: Term<'a, V>, b: Term<'a, V>) -> Self {
        let high = a * b;
        Self { high, low: a.fma(b, -high) }
    }
}

/// The nearest integer to a product, as a float and in the low bits of an integer.
struct Rounded<'a, V> {
    float: Term<'a, V>,
    /// The integer plus an offset, under bits that mean nothing.
    bits: Term<'a, V>,
}

impl<'a, V: Copy> Rounded<'a, V> {
    /// Adding a number whose last place is worth one rounds the product, with no conversion.
    fn product(x: Term<'a, V>, factor: f64, offset: i128) -> Self {
        let anchor = ((3 << (mantissa_bits(x) - 1)) + offset) as f64;
        let anchored = x.fma(factor, anchor);
        Self { float: anchored - anchor, bits: anchored.bits() }
    }
}

fn by_width<V: Copy, T>(x: Term<'_, V>, single: T, double: T) -> T {
    if x.ty == PrimType::F32 { single } else { double }
}

/// The number of bits after the binary point.
fn mantissa_bits<V: Copy>(x: Term<'_, V>) -> i128 {
    by_width(x, 23, 52)
}

fn exponent_bias<V: Copy>(x: Term<'_, V>) -> i128 {
    by_width(x, 127, 1023)
}

/// `x`, negated if `sign`, the bits of a zero, is negative.
fn flip<'a, V: Copy>(x: Term<'a, V>, sign: Term<'a, V>) -> Term<'a, V> {
    (x.bits() ^ sign).bitcast(x.ty)
}
