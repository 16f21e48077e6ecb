//! The error function.

use super::coefficients::{ERF, LOG_ERFC};
use super::exp::exp_in_range;
use super::{by_width, flip};
use crate::primitive::term::Term;

pub(super) fn erf<V: Copy>(x: Term<'_, V>) -> Term<'_, V> {
    let magnitude = x.abs();
    let small = magnitude.fma(ERF.at(x * x), magnitude);
    let rounds_to_one = by_width(x, 4.0, 6.0);
    let large = x.literal(1.0) - exp_in_range(LOG_ERFC.at(magnitude.min(rounds_to_one) - 1.0));
    flip(magnitude.ge(1.0).select(large, small), x.sign_bit())
}
