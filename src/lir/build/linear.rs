//! Reads `i64` values as sums, to form addresses and to compare indices.

use smallvec::SmallVec;

use super::Builder;
use crate::lir::{Address, Inst, ValueId};
use crate::primitive::Op;

/// How many operations of one value are looked through.
const BUDGET: usize = 24;

type Term = (ValueId, i64);

/// A constant plus multiples of scalar values, modulo 2^64.
#[derive(Default)]
struct Linear {
    terms: SmallVec<[Term; 4]>,
    constant: i64,
}

impl Builder {
    /// Splits a pointer so that as much of it as possible is computed outside loops.
    pub(in crate::lir) fn address(&mut self, pointer: ValueId) -> Address {
        let Linear { mut terms, constant } = self.linear(&[(pointer, 1)]);
        terms.sort_by_key(|&(value, factor)| (self.level(value), factor != 1, value));
        let innermost = terms.last().map(|&(value, _)| self.level(value));
        let mut outer = terms.partition_point(|&(value, _)| Some(self.level(value)) < innermost);
        if outer == 0 {
            outer = terms.partition_point(|&(_, factor)| factor == 1);
        }
        let (base, index) = terms.split_at_mut(outer);
        let (Ok(offset), false) = (i32::try_from(constant), base.is_empty()) else {
            return Address { base: pointer, index: None, offset: 0 };
        };
        let shift = index.iter().map(|(_, factor)| factor.trailing_zeros()).fold(3, u32::min);
        index.iter_mut().for_each(|(_, factor)| *factor >>= shift);
        let index = (!index.is_empty()).then(|| (self.sum(index), 1 << shift));
        Address { base: self.sum(base), index, offset }
    }

    /// `left - right`, if it is a constant.
    pub(in crate::lir) fn constant_difference(&self, left: ValueId, right: ValueId) -> Option<i64> {
        let difference = self.linear(&[(left, 1), (right, -1)]);
        difference.terms.is_empty().then_some(difference.constant)
    }

    /// `left - right`, if it changes with fewer than `level` of the enclosing loops.
    pub(in crate::lir) fn invariant_difference(
        &mut self,
        left: ValueId,
        right: ValueId,
        level: usize,
    ) -> Option<ValueId> {
        let Linear { mut terms, constant } = self.linear(&[(left, 1), (right, -1)]);
        if terms.iter().any(|&(value, _)| self.level(value) >= level) {
            return None;
        }
        terms.sort_by_key(|&(value, _)| (self.level(value), value));
        let sum = self.sum(&terms);
        Some(self.add_int(sum, constant))
    }

    fn sum(&mut self, terms: &[Term]) -> ValueId {
        let zero = self.int(0);
        terms.iter().fold(zero, |sum, &(value, factor)| {
            let (op, factor) =
                if factor < 0 { (Op::Sub, factor.wrapping_neg()) } else { (Op::Add, factor) };
            let term = self.binary_int(Op::Mul, value, factor);
            self.binary(op, sum, term)
        })
    }

    fn linear(&self, terms: &[Term]) -> Linear {
        let mut sum = Linear::default();
        for &(value, factor) in terms {
            self.accumulate(&mut sum, value, factor, &mut BUDGET.clone());
        }
        sum.terms.retain(|(_, factor)| *factor != 0);
        sum
    }

    fn accumulate(&self, sum: &mut Linear, value: ValueId, factor: i64, budget: &mut usize) {
        let scaled = |value, by: i64| (value, factor.wrapping_mul(by));
        let parts: SmallVec<[Term; 2]> = match self.definition(value) {
            Some(Inst::Const(constant)) => {
                sum.constant = sum.constant.wrapping_add(factor.wrapping_mul(constant.as_i64()));
                return;
            }
            Some(Inst::Op { op, args, .. }) if *budget > 0 && args.len() == 2 => {
                match (op, self.known_int(args[1])) {
                    (Op::Add, _) => [scaled(args[0], 1), scaled(args[1], 1)].into(),
                    (Op::Sub, _) => [scaled(args[0], 1), scaled(args[1], -1)].into(),
                    (Op::Mul, Some(by)) => [scaled(args[0], by)][..].into(),
                    (Op::Shl, Some(by)) => [scaled(args[0], 1 << (by & 63))][..].into(),
                    _ => SmallVec::new(),
                }
            }
            _ => SmallVec::new(),
        };
        if !parts.is_empty() {
            *budget -= 1;
            parts.into_iter().for_each(|(part, factor)| self.accumulate(sum, part, factor, budget));
        } else if let Some((_, total)) = sum.terms.iter_mut().find(|(term, _)| *term == value) {
            *total = total.wrapping_add(factor);
        } else {
            sum.terms.push((value, factor));
        }
    }
}
