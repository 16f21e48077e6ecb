//! Expansions against independent definitions.

use half::f16;

use super::{edge_arguments, edge_values, operations, same};
use crate::primitive::PrimType::{self, F16, F32, F64, I8, I32, U8, U16};
use crate::primitive::evaluate::Evaluator;
use crate::primitive::{Arithmetic, Op, Scalar, evaluate, expand};

/// Expands as a compiler does when it knows every argument.
struct Constants;

impl Arithmetic for Constants {
    type Value = Scalar;

    fn constant(&mut self, value: Scalar) -> Scalar {
        value
    }

    fn as_constant(&self, value: Scalar) -> Option<Scalar> {
        Some(value)
    }

    fn apply(&mut self, op: Op, ty: PrimType, args: &[Scalar]) -> Scalar {
        assert!(op.exists_at(ty), "{op} at {ty}");
        assert!(args.iter().map(|arg| arg.ty()).eq(op.params(ty)), "{op} at {ty} on {args:?}");
        expand(self, op, ty, args).unwrap_or_else(|| evaluate(op, ty, args))
    }

    fn library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[Scalar],
        when: Scalar,
        or: Scalar,
    ) -> Scalar {
        Evaluator.library(op, ty, args, when, or)
    }
}

#[test]
fn constant_arguments_do_not_change_a_result() {
    for (op, ty) in operations() {
        let step = if op.params(ty).len() == 3 { 37 } else { 1 };
        for args in edge_arguments(op, ty).iter().step_by(step) {
            let (general, special) = (evaluate(op, ty, args), Constants.apply(op, ty, args));
            assert_eq!(general.ty(), op.result(ty), "{op} at {ty}");
            assert!(same(general, special), "{op} on {args:?}: {general} or {special}");
        }
    }
}

fn check_division(a: Scalar, b: Scalar) {
    let (ty, n, d) = (a.ty(), a.as_int(), b.as_int());
    let quotient = n.checked_div(d).unwrap_or(0);
    let floor = quotient - i128::from(d != 0 && n % d != 0 && (n < 0) != (d < 0));
    let rest = |quotient: i128| if d == 0 { 0 } else { n - quotient * d };
    let cases =
        [(Op::Quot, quotient), (Op::Rem, rest(quotient)), (Op::Div, floor), (Op::Mod, rest(floor))];
    for (op, expected) in cases {
        let expected = Scalar::int(ty, expected);
        assert_eq!(evaluate(op, ty, &[a, b]), expected, "{op} {a} {b}");
        assert_eq!(Constants.apply(op, ty, &[a, b]), expected, "{op} {a} by the constant {b}");
    }
}

#[test]
fn bytes_divide_by_every_divisor() {
    for ty in [I8, U8] {
        for divisor in 0..256 {
            for a in edge_values(ty) {
                check_division(a, Scalar::int(ty, divisor));
            }
        }
    }
}

#[test]
fn division_is_right_around_the_largest_multiples() {
    let mut random = fastrand::Rng::with_seed(1);
    for &ty in PrimType::ALL.iter().filter(|ty| ty.is_int()) {
        for _ in 0..150 {
            let b = Scalar::int(ty, (random.i64(..) >> random.u32(64 - ty.bits()..64)).into());
            for end in [Scalar::lowest(ty).as_int(), Scalar::highest(ty).as_int()] {
                let multiple = end - end.checked_rem(b.as_int()).unwrap_or(0);
                for a in [end, multiple - 1, multiple, multiple + 1] {
                    check_division(Scalar::int(ty, a), b);
                }
            }
        }
    }
}

#[test]
fn conversions_agree_with_casts() {
    for (op, from) in operations() {
        let Op::Convert(to) = op else { continue };
        for a in edge_values(from) {
            let x = a.as_f64();
            let expected = match to {
                _ if !from.is_float() => Scalar::int(to, a.as_int()),
                PrimType::Bool => Scalar::bool(x != 0.0),
                _ if to.is_float() => Scalar::float(to, x),
                _ if !x.is_finite() => Scalar::zero(to),
                _ if x.abs() < 1e9 || Scalar::int(to, x as i128).as_int() == x as i128 => {
                    Scalar::int(to, x as i128)
                }
                _ => continue,
            };
            let actual = evaluate(op, from, &[a]);
            assert!(same(actual, expected), "{a} to {to} is {actual}, not {expected}");
        }
    }
}

#[test]
fn halves_widen_exactly_and_round_to_even() {
    for bits in (0..=u16::MAX).step_by(7) {
        let wide = f16::from_bits(bits).to_f32();
        let widened = evaluate(Op::Convert(F32), F16, &[Scalar::from_bits(F16, bits.into())]);
        assert!(same(widened, Scalar::float(F32, wide.into())), "{wide} became {widened}");
        let tie = wide.midpoint(f16::from_bits(bits.wrapping_add(1)).to_f32());
        for x in [wide, tie.next_down(), tie, tie.next_up()] {
            let narrowed = evaluate(Op::Convert(F16), F32, &[Scalar::float(F32, x.into())]);
            let expected = Scalar::from_bits(F16, f16::from_f32(x).to_bits().into());
            assert!(same(narrowed, expected), "{x} became {narrowed}");
        }
    }
}

#[test]
fn a_double_rounds_to_a_half_once() {
    let just_past_a_tie = Scalar::float(F64, 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40));
    let half = evaluate(Op::Convert(F16), F64, &[just_past_a_tie]);
    assert_eq!(evaluate(Op::Bitcast(U16), F16, &[half]).bits(), 0x3c01);
}

#[test]
fn exact_float_operations_agree_with_libm() {
    type Reference = fn(f64, f64) -> f64;
    let cases: [(Op, Reference); 3] =
        [(Op::Mod, libm::fmod), (Op::Nextafter, libm::nextafter), (Op::Copysign, libm::copysign)];
    for (op, reference) in cases {
        for args in edge_arguments(op, F64) {
            let expected = Scalar::float(F64, reference(args[0].as_f64(), args[1].as_f64()));
            assert!(same(evaluate(op, F64, &args), expected), "{op} on {args:?}");
        }
    }
}

#[test]
fn integer_powers_wrap() {
    let power = |base, exponent| {
        evaluate(Op::Pow, I32, &[Scalar::int(I32, base), Scalar::int(I32, exponent)]).as_int()
    };
    assert_eq!([power(-3, 3), power(0, 0), power(2, 32)], [-27, 1, 0]);
    assert_eq!(power(7, 100), 7_i32.wrapping_pow(100).into());
}
