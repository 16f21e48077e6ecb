//! The maths library: rare functions, and rare arguments of common ones.
//!
//! It rests on the `libm` crate, so results do not depend on the host's C library. An `f32`
//! function is the `f64` one, rounded.

use std::cell::RefCell;
use std::f64::consts::PI;

use super::evaluate::Evaluator;
use super::term::Term;
use super::{Op, PrimType, Scalar, maths};

/// Computes an operation that an expansion leaves to the library. It has one or two arguments,
/// and its result has the type `ty`, which is never `f16`.
pub(crate) fn library(op: Op, ty: PrimType, args: &[Scalar]) -> Scalar {
    let (first, last) = (args[0], args[args.len() - 1]);
    if op == Op::Pow {
        return if ty.is_int() { integer_power(first, last) } else { float_power(first, last) };
    }
    let (x, y) = (first.as_f64(), last.as_f64());
    let result = match op {
        Op::Mod => libm::fmod(x, y),
        Op::Cbrt => libm::cbrt(x),
        Op::Exp => libm::exp(x),
        Op::Log => libm::log(x),
        Op::Log2 => libm::log2(x),
        Op::Log10 => libm::log10(x),
        Op::Log1p => libm::log1p(x),
        Op::Sin => libm::sin(x),
        Op::Cos => libm::cos(x),
        Op::Tan => libm::tan(x),
        Op::Sinpi => sin_pi(x),
        Op::Cospi => cos_pi(x),
        Op::Tanpi => sin_pi(x) / cos_pi(x),
        Op::Asin => libm::asin(x),
        Op::Acos => libm::acos(x),
        Op::Atan => libm::atan(x),
        Op::Atan2 => libm::atan2(x, y),
        Op::Asinpi => libm::asin(x) / PI,
        Op::Acospi => libm::acos(x) / PI,
        Op::Atanpi => libm::atan(x) / PI,
        Op::Atan2pi => libm::atan2(x, y) / PI,
        Op::Sinh => libm::sinh(x),
        Op::Cosh => libm::cosh(x),
        Op::Tanh => libm::tanh(x),
        Op::Asinh => libm::asinh(x),
        Op::Acosh => libm::acosh(x),
        Op::Atanh => libm::atanh(x),
        Op::Gamma => libm::tgamma(x),
        Op::Lgamma => libm::lgamma(x),
        Op::Erf => libm::erf(x),
        Op::Erfc => libm::erfc(x),
        Op::Hypot => libm::hypot(x, y),
        Op::Ldexp => libm::ldexp(x, last.as_int() as i32),
        _ => panic!("the maths library has no {op}"),
    };
    Scalar::float(ty, result)
}

/// A negative exponent counts as zero.
fn integer_power(base: Scalar, exponent: Scalar) -> Scalar {
    let (mut square, mut remaining, mut power) = (base.bits(), exponent.as_int(), 1_u64);
    while remaining > 0 {
        if remaining & 1 == 1 {
            power = power.wrapping_mul(square);
        }
        square = square.wrapping_mul(square);
        remaining >>= 1;
    }
    Scalar::from_bits(base.ty(), power)
}

/// Gives the same bits as the code for a constant exponent, since whether an exponent is
/// constant depends on the optimiser.
fn float_power(base: Scalar, exponent: Scalar) -> Scalar {
    let mut evaluator = Evaluator;
    let arithmetic = RefCell::new(&mut evaluator);
    match maths::small_power(Term::new(&arithmetic, base, base.ty()), exponent.as_f64()) {
        Some(power) => power.value(),
        None => Scalar::float(base.ty(), libm::pow(base.as_f64(), exponent.as_f64())),
    }
}

fn sin_pi(x: f64) -> f64 {
    let whole = x.round();
    let sine = libm::sin(PI * (x - whole));
    if x == whole {
        sine.copysign(x)
    } else if whole % 2.0 == 0.0 {
        sine
    } else {
        -sine
    }
}

fn cos_pi(x: f64) -> f64 {
    let turn = (x % 2.0).abs();
    sin_pi(0.5 - turn.min(2.0 - turn))
}
