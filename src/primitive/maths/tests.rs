//! The polynomials against the maths library, over the whole range of each type.
//!
//! The library's `f64` result measures an `f32` exactly. It is itself up to one ulp from the
//! truth, so an `f64` passes if it is at most two floats away from it.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;

use crate::primitive::PrimType::{self, F32, F64};
use crate::primitive::tests::{edge_arguments, same};
use crate::primitive::{Op, Scalar, evaluate, library};

const SAMPLES: usize = 1500;

const FUNCTIONS: [Op; 18] = {
    use Op::*;
    [
        Exp, Sinh, Cosh, Tanh, Log, Log2, Log10, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
        Erf, Hypot, Cbrt,
    ]
};

/// The error in units of the last place.
fn error(op: Op, ty: PrimType, args: &[Scalar]) -> f64 {
    let wide: Vec<_> = args.iter().map(|arg| Scalar::float(F64, arg.as_f64())).collect();
    let exact = match op {
        Op::Pow => libm::pow(args[0].as_f64(), args[1].as_f64()),
        _ => library(op, F64, &wide).as_f64(),
    };
    let (actual, nearest) = (evaluate(op, ty, args), Scalar::float(ty, exact));
    if !nearest.as_f64().is_finite() || exact == 0.0 {
        return if same(actual, nearest) { 0.0 } else { f64::INFINITY };
    }
    let ulp = Scalar::from_bits(ty, nearest.bits() ^ 1).as_f64() - nearest.as_f64();
    ((actual.as_f64() - exact) / ulp).abs()
}

fn check(op: Op, ty: PrimType, args: &[f64]) {
    let args: Vec<_> = args.iter().map(|&arg| Scalar::float(ty, arg)).collect();
    let error = error(op, ty, &args);
    assert!(error <= 2.0, "{op} of {args:?} is off by {error} ulp");
}

/// Any float at all, or one of a size at which the functions have their features.
fn sample(random: &mut Rng, ty: PrimType) -> f64 {
    match random.u8(..3) {
        0 => Scalar::from_bits(ty, random.u64(..)).as_f64(),
        1 => random.f64() * 4.0 - 2.0,
        _ => (random.f64() - 0.5) * 2_f64.powi(random.i32(-4..18)),
    }
}

#[test]
fn functions_are_within_two_ulp() {
    let mut random = Rng::with_seed(2);
    for (op, ty) in itertools::iproduct!(FUNCTIONS.into_iter().chain([Op::Pow]), [F32, F64]) {
        for args in edge_arguments(op, ty) {
            check(op, ty, &args.iter().map(|arg| arg.as_f64()).collect::<Vec<_>>());
        }
        for _ in 0..SAMPLES {
            check(
                op,
                ty,
                &op.params(ty).iter().map(|_| sample(&mut random, ty)).collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn exponentials_are_accurate_out_to_overflow_and_underflow() {
    let mut random = Rng::with_seed(3);
    for (ty, reach) in [(F32, 105.0), (F64, 747.0)] {
        for _ in 0..SAMPLES {
            let (log, base) = ((random.f64() * 2.0 - 1.0) * reach, sample(&mut random, ty).abs());
            check(Op::Exp, ty, &[log]);
            check(Op::Pow, ty, &[base, log / base.ln()]);
        }
    }
}

#[test]
fn circular_functions_are_accurate_beside_their_zeros() {
    let mut random = Rng::with_seed(4);
    for (op, ty) in itertools::iproduct!([Op::Sin, Op::Cos, Op::Tan], [F32, F64]) {
        for _ in 0..SAMPLES {
            let quarter_turns = random.u64(..) >> random.u32(22..64);
            check(op, ty, &[quarter_turns as f64 * FRAC_PI_2]);
        }
    }
}

#[test]
fn halves_as_exponents_agree_with_the_library_on_either_sign() {
    let mut random = Rng::with_seed(5);
    for (ty, halves) in itertools::iproduct!([F32, F64], -12..=12) {
        for _ in 0..SAMPLES / 10 {
            let args = [sample(&mut random, ty), f64::from(halves) / 2.0];
            check(Op::Pow, ty, &args);
            // The library gives small powers the bits that they have as constants.
            let args = args.map(|arg| Scalar::float(ty, arg));
            let is_small = matches!(halves, -2 | 0..=4 | 6 | 8);
            assert!(!is_small || same(evaluate(Op::Pow, ty, &args), library(Op::Pow, ty, &args)));
        }
    }
}

#[test]
fn whole_powers_and_their_logarithms_are_exact() {
    for (ty, base) in itertools::iproduct!([F32, F64], 2..40_u32) {
        let number = |number: f64| Scalar::float(ty, number);
        let limit = 2_f64.powi(if ty == F32 { 24 } else { 53 });
        let powers = (0..).map(|n| (f64::from(n), f64::from(base).powi(n)));
        for (exponent, power) in powers.take_while(|&(_, power)| power <= limit) {
            assert_eq!(evaluate(Op::Pow, ty, &[base.into(), exponent].map(number)), number(power));
            if let Some(log) = [(2, Op::Log2), (10, Op::Log10)].iter().find(|log| log.0 == base) {
                assert_eq!(evaluate(log.1, ty, &[number(power)]), number(exponent));
            }
        }
    }
}
