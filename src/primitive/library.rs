//! The maths library: rare functions, and rare arguments of common ones.
//!
//! It rests on the `libm` crate, so results do not depend on the host's C library. An `f32`
//! function is the `f64` one, rounded.

use std::cell::RefCell;
use std::f64::consts::PI;

use super::evaluate::Evaluator;
use super::term::Term;
use super::{Op, PrimType, Scalar, maths};

/// Takes the bits of one or two scalars, and gives the bits of one.
pub(crate) type LibraryFunction = extern "C" fn(u64, u64) -> u64;

/// Computes an operation that an expansion leaves to the library.
pub(crate) fn library(op: Op, ty: PrimType, args: &[Scalar]) -> Scalar {
    Scalar::from_bits(ty, library_function(op, ty)(args[0].bits(), args[args.len() - 1].bits()))
}

/// The function for each listed type, in which the operands are scalars of that type.
macro_rules! function {
    ($ty:ident in [$($at:ident),*], |$x:ident, $y:ident| $result:expr) => {
        match $ty {
            $(PrimType::$at => {
                extern "C" fn function(x: u64, y: u64) -> u64 {
                    let [$x, $y] = [x, y].map(|bits| Scalar::from_bits(PrimType::$at, bits));
                    $result.bits()
                }
                function as LibraryFunction
            })*
            _ => panic!("the maths library does not work at {}", $ty),
        }
    };
}

/// What generated code calls for [`library`].
pub(crate) fn library_function(op: Op, ty: PrimType) -> LibraryFunction {
    macro_rules! unary {
        ($function:expr) => {
            function!(ty in [F32, F64], |x, _y| Scalar::float(x.ty(), $function(x.as_f64())))
        };
    }
    macro_rules! binary {
        ($function:expr) => {
            function!(ty in [F32, F64], |x, y| {
                Scalar::float(x.ty(), $function(x.as_f64(), y.as_f64()))
            })
        };
    }
    match op {
        Op::Pow if ty.is_int() => {
            function!(ty in [I8, I16, I32, I64, U8, U16, U32, U64], |x, y| integer_power(x, y))
        }
        Op::Pow => function!(ty in [F32, F64], |x, y| float_power(x, y)),
        Op::Ldexp => function!(ty in [F32, F64], |x, y| scale(x, y.bits() as i32)),
        Op::Mod => binary!(libm::fmod),
        Op::Hypot => binary!(libm::hypot),
        Op::Cbrt => unary!(libm::cbrt),
        Op::Log1p => unary!(libm::log1p),
        Op::Exp => unary!(libm::exp),
        Op::Log => unary!(libm::log),
        Op::Log2 => unary!(libm::log2),
        Op::Log10 => unary!(libm::log10),
        Op::Sin => unary!(libm::sin),
        Op::Cos => unary!(libm::cos),
        Op::Tan => unary!(libm::tan),
        Op::Sinpi => unary!(sin_pi),
        Op::Cospi => unary!(cos_pi),
        Op::Tanpi => unary!(|x| sin_pi(x) / cos_pi(x)),
        Op::Asin => unary!(libm::asin),
        Op::Acos => unary!(libm::acos),
        Op::Atan => unary!(libm::atan),
        Op::Atan2 => binary!(libm::atan2),
        Op::Asinpi => unary!(|x| libm::asin(x) / PI),
        Op::Acospi => unary!(|x| libm::acos(x) / PI),
        Op::Atanpi => unary!(|x| libm::atan(x) / PI),
        Op::Atan2pi => binary!(|y, x| libm::atan2(y, x) / PI),
        Op::Sinh => unary!(libm::sinh),
        Op::Cosh => unary!(libm::cosh),
        Op::Tanh => unary!(libm::tanh),
        Op::Asinh => unary!(libm::asinh),
        Op::Acosh => unary!(libm::acosh),
        Op::Atanh => unary!(libm::atanh),
        Op::Gamma => unary!(libm::tgamma),
        Op::Lgamma => unary!(libm::lgamma),
        Op::Erf => unary!(libm::erf),
        Op::Erfc => unary!(libm::erfc),
        _ => panic!("the maths library has no {op}"),
    }
}

fn scale(x: Scalar, exponent: i32) -> Scalar {
    Scalar::float(x.ty(), libm::ldexp(x.as_f64(), exponent))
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
