//! Expands integer division and remainder.
//!
//! A constant divisor becomes shifts and a multiplication at the operand's own width, after
//! Granlund and Montgomery, "Division by invariant integers using multiplication".

use crate::primitive::Op;
use crate::primitive::term::Term;

/// Expands `Div`, `Mod`, `Quot` or `Rem`.
pub(super) fn expand<'a, V: Copy>(op: Op, a: Term<'a, V>, b: Term<'a, V>) -> Term<'a, V> {
    let floors = a.ty.is_signed() && matches!(op, Op::Div | Op::Mod);
    let wants_quotient = matches!(op, Op::Div | Op::Quot);
    let Some(divisor) = b.as_constant().map(|b| b.as_int()) else {
        return by_variable(a, b, floors, wants_quotient);
    };
    let quotient = match divisor {
        -1..=1 => return if wants_quotient { a * b } else { a.literal(0) },
        _ if is_power_of_two(divisor) && (floors || a.ty.is_unsigned()) => {
            return if wants_quotient { a >> log2(divisor) } else { a & (divisor - 1) };
        }
        _ if a.ty.is_unsigned() => unsigned_quotient(a, divisor, a.width()),
        2.. if floors => {
            // For a negative `a`, the floor of `a / d` is `!(!a / d)`, and `!a` is not negative.
            let sign = sign_mask(a);
            let magnitude = (a ^ sign).convert(a.ty.unsigned());
            unsigned_quotient(magnitude, divisor, a.width() - 1).convert(a.ty) ^ sign
        }
        2.. => signed_quotient(a, divisor),
        _ => {
            let quotient = -signed_quotient(a, -divisor);
            if floors { quotient + overshoot(a - quotient * b, b) } else { quotient }
        }
    };
    if wants_quotient { quotient } else { a - quotient * b }
}

/// What depends on the divisor alone is kept apart, so that it can leave a loop.
fn by_variable<'a, V: Copy>(
    a: Term<'a, V>,
    b: Term<'a, V>,
    floors: bool,
    wants_quotient: bool,
) -> Term<'a, V> {
    let traps = if a.ty.is_signed() { (b + 1).convert(a.ty.unsigned()).lt(2) } else { b.eq(0) };
    let divisor = traps.select(b.literal(1), b);
    // Dividing by 0 or -1 is multiplying by it. The remainder comes from the quotient, so that
    // a program that asks for both divides once.
    let dividend = a * traps.select(b, 1);
    let quotient = dividend.binary(Op::MachineQuot, divisor);
    let remainder = || dividend - quotient * divisor;
    match (floors, wants_quotient) {
        (false, true) => quotient,
        (false, false) => remainder(),
        (true, true) => quotient + overshoot(remainder(), divisor),
        (true, false) => {
            let remainder = remainder();
            remainder + (overshoot(remainder, divisor) & divisor)
        }
    }
}

/// -1 if rounding towards zero rounded up, which a remainder of the wrong sign shows; else 0.
fn overshoot<'a, V: Copy>(remainder: Term<'a, V>, divisor: Term<'a, V>) -> Term<'a, V> {
    let sign = sign_mask(divisor);
    sign_mask((remainder ^ sign) - sign)
}

/// Divides a number below `2^precision` by one that is not a power of two.
fn unsigned_quotient<V: Copy>(a: Term<'_, V>, divisor: i128, precision: i128) -> Term<'_, V> {
    let width = a.width();
    if divisor >> (width - 1) != 0 {
        return a.ge(divisor).convert(a.ty);
    }
    let (multiplier, shift) = reciprocal(divisor, width, precision);
    if multiplier >> width == 0 {
        return a.mul_hi(multiplier) >> shift;
    }
    let twos = i128::from(divisor.trailing_zeros());
    if twos > 0 {
        return unsigned_quotient(a >> twos, divisor >> twos, precision - twos);
    }
    // The multiplier's top bit does not fit, so `a` is added back, halved against overflow.
    let high = a.mul_hi(multiplier);
    (((a - high) >> 1) + high) >> (shift - 1)
}

/// Divides by a number above one, rounding towards zero.
fn signed_quotient<V: Copy>(a: Term<'_, V>, divisor: i128) -> Term<'_, V> {
    if is_power_of_two(divisor) {
        return (a + (sign_mask(a) & (divisor - 1))) >> log2(divisor);
    }
    let (multiplier, shift) = reciprocal(divisor, a.width(), a.width() - 1);
    let high = a.mul_hi(multiplier);
    let wrapped = multiplier >> (a.width() - 1) != 0;
    ((if wrapped { high + a } else { high }) >> shift) - sign_mask(a)
}

/// The multiplier and the least shift for which `a * multiplier >> (width + shift)` is
/// `a / divisor` whenever `a` is below `2^precision`.
fn reciprocal(divisor: i128, width: i128, precision: i128) -> (i128, i128) {
    let divisor = divisor as u128;
    let exact_enough = |shift: i128| {
        let scale = 1_u128 << (width + shift);
        let multiplier = scale.div_ceil(divisor);
        (multiplier * divisor - scale <= scale >> precision).then_some((multiplier as i128, shift))
    };
    (0..width).find_map(exact_enough).expect("a shift of the divisor's length is enough")
}

fn sign_mask<V: Copy>(a: Term<'_, V>) -> Term<'_, V> {
    a >> (a.width() - 1)
}

fn is_power_of_two(number: i128) -> bool {
    number > 0 && number.count_ones() == 1
}

fn log2(number: i128) -> i128 {
    number.ilog2().into()
}
