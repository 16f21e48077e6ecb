//! Reads indices as sums of multiples of other values.

use std::collections::BTreeMap;

use super::Lifetimes;
use crate::join_ir::{Atom, Operation, ValueId};
use crate::primitive::{Op, PrimType};

/// How many definitions deep an index is read.
const MAX_DEPTH: u32 = 6;

/// A constant plus multiples of values, none of them by zero.
#[derive(Default)]
pub(in crate::lir) struct Linear {
    pub(in crate::lir) constant: i64,
    pub(in crate::lir) terms: BTreeMap<ValueId, i64>,
}

impl Linear {
    /// A sum of multiples of integers, modulo the range of `ty`. It looks through conversions
    /// among the types that are as wide as that, and into the values for which `expands` holds.
    pub(super) fn of(
        lifetimes: &Lifetimes<'_>,
        ty: PrimType,
        terms: &[(Atom, i64)],
        expands: impl Fn(ValueId) -> bool,
    ) -> Self {
        let is_wide = |other: PrimType| other.is_int() && other.bytes() >= ty.bytes();
        let mut pending: Vec<_> = terms.iter().map(|&(atom, by)| (atom, by, MAX_DEPTH)).collect();
        let mut sum = Self::default();
        while let Some((atom, factor, depth)) = pending.pop() {
            let Some(value) = atom.value() else {
                let term = atom.constant().expect("an index is defined").as_i64();
                sum.constant = sum.constant.wrapping_add(factor.wrapping_mul(term));
                continue;
            };
            let parts = match lifetimes.operation(atom).filter(|_| depth > 0 && expands(value)) {
                Some(&Operation::Scalar { op, ty, ref args }) => match (op, &args[..]) {
                    (Op::Add, &[a, b]) => vec![(a, 1), (b, 1)],
                    (Op::Sub, &[a, b]) => vec![(a, 1), (b, -1)],
                    (Op::Mul, &[a, Atom::Const(by)]) => vec![(a, by.as_i64())],
                    (Op::Convert(_), &[a]) if is_wide(ty) => vec![(a, 1)],
                    _ => Vec::new(),
                },
                _ => Vec::new(),
            };
            if parts.is_empty() {
                let total = sum.terms.entry(value).or_default();
                *total = total.wrapping_add(factor);
            }
            let scaled = |(part, by): (Atom, i64)| (part, factor.wrapping_mul(by), depth - 1);
            pending.extend(parts.into_iter().map(scaled));
        }
        sum.terms.retain(|_, factor| *factor != 0);
        sum
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }
}
