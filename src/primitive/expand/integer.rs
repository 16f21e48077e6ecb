//! Expands operations on integers.

use super::divide;
use crate::primitive::term::Term;
use crate::primitive::{Op, PrimType};

pub(super) fn expand<'a, V: Copy>(op: Op, ty: PrimType, args: &[Term<'a, V>]) -> Term<'a, V> {
    let unsigned = |a: Term<'a, V>| a.convert(ty.unsigned());
    match (op, args) {
        (Op::Div | Op::Mod | Op::Quot | Op::Rem, &[a, b]) => divide::expand(op, a, b),
        (Op::Pow, &[a, b]) => match b.as_constant() {
            Some(exponent) => constant_power(a, exponent.as_int()),
            None => variable_power(a, b),
        },
        (Op::Neg, &[a]) => a.literal(0) - a,
        (Op::Abs, &[a]) => a,
        (Op::Sgn, &[a]) if ty.is_signed() => a.min(1).max(-1),
        (Op::Sgn, &[a]) => a.min(1),
        (Op::GetBit, &[bit, a]) => (a >> bit.convert(ty)).convert(PrimType::I32) & 1,
        (Op::SetBit, &[bit, a, value]) => {
            let bit = bit.convert(ty);
            (a & !(a.literal(1) << bit)) | (value.convert(ty) << bit)
        }
        (Op::LogicalShr, &[a, b]) => (unsigned(a) >> unsigned(b)).convert(ty),
        (Op::MadHi, &[a, b, c]) => a.mul_hi(b) + c,
        (Op::InBounds, &[a, b]) => unsigned(a).lt(unsigned(b)),
        _ => panic!("{op} does not exist at {ty}"),
    }
}

fn constant_power<V: Copy>(base: Term<'_, V>, exponent: i128) -> Term<'_, V> {
    match exponent {
        ..=0 => base.literal(1),
        1 => base,
        _ if exponent % 2 == 0 => constant_power(base * base, exponent / 2),
        _ => base * constant_power(base, exponent - 1),
    }
}

fn variable_power<'a, V: Copy>(base: Term<'a, V>, exponent: Term<'a, V>) -> Term<'a, V> {
    match base.as_constant().map(|base| base.as_int()) {
        Some(2) => {
            let exponent = exponent.max(0);
            exponent.lt(base.width()).select(base.literal(1) << exponent, 0)
        }
        Some(-1) => base.literal(1) - ((exponent.max(0) & 1) << 1),
        _ => Term::library(Op::Pow, &[base, exponent]),
    }
}
