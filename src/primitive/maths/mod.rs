//! Transcendental functions at `f32` and `f64`.

use super::Op;
use super::term::Term;

pub(super) fn expand<'a, V: Copy>(op: Op, args: &[Term<'a, V>]) -> Term<'a, V> {
    match (op, args) {
        (Op::Pow, &[x, y]) => y
            .as_constant()
            .and_then(|y| small_power(x, y.as_f64()))
            .unwrap_or_else(|| Term::library(op, args)),
        _ => Term::library(op, args),
    }
}

/// The powers that a few products and a square root give within 2 ulp.
pub(super) fn small_power<V: Copy>(x: Term<'_, V>, exponent: f64) -> Option<Term<'_, V>> {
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
