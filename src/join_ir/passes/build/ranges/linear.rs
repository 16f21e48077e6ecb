//! Linear forms over integer values.

use smallvec::SmallVec;

use super::Prover;
use crate::join_ir::passes::build::{Def, Expr, canonical, integer};
use crate::join_ir::{Atom, ValueId};
use crate::primitive::Op;

/// How many definitions deep a value is expanded.
const MAX_DEPTH: u32 = 5;
const MAX_TERMS: usize = 6;
/// These two keep all arithmetic on forms far inside `i128`.
const MAX_FACTOR: i128 = 1 << 24;
const MAX_CONSTANT: i128 = 1 << 96;

/// A constant plus multiples of values, as a mathematical integer.
#[derive(Clone, Default)]
pub(super) struct Linear {
    /// Oldest value first. No factor is zero.
    pub(super) terms: SmallVec<[(ValueId, i128); 3]>,
    pub(super) constant: i128,
}

impl Linear {
    pub(super) fn of_value(value: ValueId) -> Self {
        Self { terms: [(value, 1)][..].into(), constant: 0 }
    }

    /// `self + factor * other`, unless that is too large to be worth keeping.
    pub(super) fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        if factor.abs() > MAX_FACTOR {
            return None;
        }
        self.constant += factor * other.constant;
        for &(value, multiple) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(at) => self.terms[at].1 += factor * multiple,
                Err(at) => self.terms.insert(at, (value, factor * multiple)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        let is_small = self.terms.len() <= MAX_TERMS
            && self.terms.iter().all(|term| term.1.abs() <= MAX_FACTOR)
            && self.constant.abs() <= MAX_CONSTANT;
        is_small.then_some(self)
    }

    pub(super) fn times(&self, factor: i128) -> Option<Self> {
        Self::default().plus(factor, self)
    }

    pub(super) fn offset(self, constant: i128) -> Self {
        Self { constant: self.constant + constant, ..self }
    }
}

impl Prover<'_> {
    /// `b - a - gap`, which is not negative exactly if `a + gap <= b`.
    pub(super) fn difference(&mut self, a: Atom, gap: i128, b: Atom) -> Option<Linear> {
        self.linear(b).offset(-gap).plus(-1, &self.linear(a))
    }

    pub(super) fn linear(&mut self, atom: Atom) -> Linear {
        self.linear_within(atom, MAX_DEPTH)
    }

    fn linear_within(&mut self, atom: Atom, depth: u32) -> Linear {
        match canonical(self.known, atom) {
            Atom::Value(value) => {
                self.expand(value, depth).unwrap_or_else(|| Linear::of_value(value))
            }
            constant => Linear::default().offset(integer(constant).expect("it is an integer")),
        }
    }

    fn expand(&mut self, value: ValueId, depth: u32) -> Option<Linear> {
        let depth = depth.checked_sub(1)?;
        let &Def::Scalar(expr) = self.def(value.into()) else { return None };
        let Expr { op, ty, args: [a, b, _] } = expr;
        let (first, second) = match op {
            Op::Add => (1, 1),
            Op::Sub => (1, -1),
            Op::Mul => (integer(b)?, 0),
            Op::Shl => (1 << integer(b).filter(|amount| (0..64).contains(amount))?, 0),
            Op::Convert(_) if ty.is_int() => (1, 0),
            _ => return None,
        };
        if !self.is_exact(value, expr) {
            return None;
        }
        let form = self.linear_within(a, depth).times(first)?;
        if second == 0 { Some(form) } else { form.plus(second, &self.linear_within(b, depth)) }
    }
}
