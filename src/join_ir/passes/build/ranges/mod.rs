//! Range analysis: decides comparisons of integers from what is known where they stand.
//!
//! What is known comes from definitions (a counter is below its bound, a remainder below its
//! divisor) and from the checks and branches around a statement. Nothing is computed until a
//! question is asked, and each question has a fixed budget.
//!
//! All reasoning is about mathematical integers. Arithmetic wraps, so `i + 1` counts as one
//! more than `i` only where [intervals](interval) show that it does not overflow.

mod interval;
mod linear;
mod prove;

use la_arena::Arena;

use interval::Interval;
use linear::Linear;

use super::{Builder, Def, Expr, FALSE, Known, MAX_CONDITION_DEPTH, TRUE, canonical, int};
use crate::join_ir::{Atom, Value, ValueId, slot};
use crate::primitive::{Op, PrimType};

/// The facts that hold where the builder stands.
#[derive(Default)]
pub(super) struct Ranges {
    values: Vec<Facts>,
    log: Vec<Learnt>,
    /// Changes whenever the facts do.
    epoch: u32,
}

#[derive(Clone, Default)]
struct Facts {
    assumed: Option<Interval>,
    /// Forms that are not negative, and in which this is the newest value.
    bounds: Vec<Linear>,
    /// Its interval as worked out in some epoch.
    cached: Option<(u32, Interval)>,
}

/// How to take a fact back.
enum Learnt {
    Interval(ValueId, Option<Interval>),
    Bound(ValueId),
}

impl Ranges {
    pub(super) fn mark(&self) -> usize {
        self.log.len()
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        for learnt in self.log.drain(mark..).rev() {
            self.epoch += 1;
            match learnt {
                Learnt::Interval(value, before) => self.values[slot(value)].assumed = before,
                Learnt::Bound(value) => drop(self.values[slot(value)].bounds.pop()),
            }
        }
    }
}

pub(super) struct Prover<'a> {
    values: &'a Arena<Value>,
    known: &'a [Known],
    ranges: &'a mut Ranges,
    /// The steps that the current question has left.
    fuel: u32,
}

impl Builder {
    /// Whether range analysis is on, and shows that `a + gap <= b` here.
    pub(crate) fn proves_at_most(&mut self, a: Atom, gap: i128, b: Atom) -> bool {
        self.prover().is_some_and(|mut prover| prover.is_at_most(a, gap, b))
    }

    pub(super) fn prover(&mut self) -> Option<Prover<'_>> {
        let ranges = self.ranges.as_mut()?;
        ranges.values.resize_with(self.known.len(), Facts::default);
        Some(Prover { values: &self.values, known: &self.known, ranges, fuel: 0 })
    }
}

impl Prover<'_> {
    /// The result of an operation, if the ranges of its operands settle it.
    pub(super) fn decide(&mut self, expr: Expr) -> Option<Atom> {
        let Expr { op, ty, args: [a, b, _] } = expr;
        match op {
            _ if !ty.is_int() => None,
            Op::Lt if self.is_at_most(a, 1, b) => Some(TRUE),
            Op::Lt if self.is_at_most(b, 0, a) => Some(FALSE),
            Op::Le if self.is_at_most(a, 0, b) => Some(TRUE),
            Op::Le if self.is_at_most(b, 1, a) => Some(FALSE),
            Op::Eq | Op::Ne if self.is_at_most(a, 1, b) || self.is_at_most(b, 1, a) => {
                Some(if op == Op::Ne { TRUE } else { FALSE })
            }
            Op::InBounds if self.is_in_bounds(a, b) => Some(TRUE),
            Op::Min | Op::Max if self.is_at_most(a, 0, b) => {
                Some(if op == Op::Min { a } else { b })
            }
            Op::Min | Op::Max if self.is_at_most(b, 0, a) => {
                Some(if op == Op::Min { b } else { a })
            }
            Op::Abs if self.is_at_most(int(ty, 0), 0, a) => Some(a),
            Op::Mod | Op::Rem if self.is_in_bounds(a, b) => Some(a),
            Op::Convert(to) if to.is_int() => {
                // There and back again, through a type that holds the value.
                let &Def::Scalar(Expr { op: Op::Convert(_), ty: from, args }) = self.def(a) else {
                    return None;
                };
                (from == to && Interval::of(ty).contains(self.interval(args[0]))).then_some(args[0])
            }
            _ => None,
        }
    }

    pub(super) fn is_in_bounds(&mut self, index: Atom, size: Atom) -> bool {
        self.is_at_most(Atom::i64(0), 0, index) && self.is_at_most(index, 1, size)
    }

    pub(super) fn assume_positive(&mut self, atom: Atom) {
        self.assume_at_most(Atom::i64(0), 1, atom);
    }

    pub(super) fn assume(&mut self, condition: Atom, holds: bool) {
        self.assume_within(condition, holds, MAX_CONDITION_DEPTH);
    }

    fn assume_within(&mut self, condition: Atom, holds: bool, depth: u32) {
        let &Def::Scalar(Expr { op, ty, args: [a, b, _] }) = self.def(condition) else { return };
        match (op, holds) {
            (Op::And, true) | (Op::Or, false) if depth > 0 => {
                self.assume_within(a, holds, depth - 1);
                self.assume_within(b, holds, depth - 1);
            }
            (Op::Not, _) if depth > 0 => self.assume_within(a, !holds, depth - 1),
            _ if !ty.is_int() => {}
            (Op::Lt, true) => self.assume_at_most(a, 1, b),
            (Op::Lt, false) => self.assume_at_most(b, 0, a),
            (Op::Le, true) => self.assume_at_most(a, 0, b),
            (Op::Le, false) => self.assume_at_most(b, 1, a),
            (Op::InBounds, true) => {
                self.assume_at_most(int(ty, 0), 0, a);
                self.assume_at_most(a, 1, b);
            }
            (Op::Eq, true) | (Op::Ne, false) => {
                self.assume_at_most(a, 0, b);
                self.assume_at_most(b, 0, a);
            }
            (Op::Eq | Op::Ne, _) => {
                for (less, more) in [(a, b), (b, a)] {
                    if self.is_at_most(less, 0, more) {
                        self.assume_at_most(less, 1, more);
                    }
                }
            }
            _ => {}
        }
    }

    /// Records that `a + gap <= b`.
    fn assume_at_most(&mut self, a: Atom, gap: i128, b: Atom) {
        let (least, greatest) = (self.interval(a).low + gap, self.interval(b).high - gap);
        self.narrow(a, Interval { low: i128::MIN, high: greatest });
        self.narrow(b, Interval { low: least, high: i128::MAX });
        let Some(form) = self.difference(a, gap, b) else { return };
        match form.terms[..] {
            [] => {}
            [(value, factor)] => {
                let limit = form.constant.div_euclid(factor.abs());
                let (low, high) = if factor > 0 { (-limit, i128::MAX) } else { (i128::MIN, limit) };
                self.narrow(value.into(), Interval { low, high });
            }
            [.., (newest, _)] => {
                self.ranges.values[slot(newest)].bounds.push(form);
                self.ranges.log.push(Learnt::Bound(newest));
            }
        }
    }

    fn narrow(&mut self, atom: Atom, limits: Interval) {
        let Some(value) = canonical(self.known, atom).value() else { return };
        let before = self.interval(atom);
        if !limits.contains(before) {
            let assumed = self.ranges.values[slot(value)].assumed.replace(before.within(limits));
            self.ranges.log.push(Learnt::Interval(value, assumed));
            self.ranges.epoch += 1;
        }
    }

    fn def(&self, atom: Atom) -> &Def {
        atom.value().map_or(&Def::Unknown, |value| &self.known[slot(value)].def)
    }

    fn type_of(&self, value: ValueId) -> PrimType {
        self.values[value].ty.elem()
    }
}
