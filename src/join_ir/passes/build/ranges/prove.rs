//! Proves that a linear form is not negative, by eliminating its values from the newest on.
//!
//! A value's definition and the facts about it mention only older values, so replacing it by
//! one of its bounds always makes progress.

use smallvec::SmallVec;

use super::{Linear, Prover};
use crate::join_ir::passes::build::{Def, Expr, integer};
use crate::join_ir::{Atom, ValueId, slot};
use crate::primitive::Op;

/// How many eliminations one question may try.
const FUEL: u32 = 24;
/// How many of the latest facts about a value are tried.
const MAX_FACTS: usize = 4;

impl Prover<'_> {
    /// Whether `a + gap <= b` for certain.
    pub(super) fn is_at_most(&mut self, a: Atom, gap: i128, b: Atom) -> bool {
        let (left, right) = (self.interval(a), self.interval(b));
        if left.high + gap <= right.low || left.low + gap > right.high {
            return left.high + gap <= right.low;
        }
        // A question that arises on the way shares the budget of the first.
        let is_first = self.fuel == 0;
        if is_first {
            self.fuel = FUEL;
        }
        let form = self.difference(a, gap, b);
        let holds = self.holds(form);
        if is_first {
            self.fuel = 0;
        }
        holds
    }

    fn holds(&mut self, form: Option<Linear>) -> bool {
        let Some(form) = form else { return false };
        let (mut least, mut greatest) = (form.constant, form.constant);
        for &(value, factor) in &form.terms {
            let interval = self.interval(value.into());
            let (a, b) = (factor * interval.low, factor * interval.high);
            (least, greatest) = (least + a.min(b), greatest + a.max(b));
        }
        if least >= 0 || greatest < 0 || self.fuel == 1 {
            return least >= 0;
        }
        self.fuel -= 1;
        let mut rest = form.clone();
        let (newest, factor) = rest.terms.pop().expect("a constant is decided by its sign");
        let interval = self.interval(newest.into());
        let worst = factor * if factor > 0 { interval.low } else { interval.high };
        self.bounds(newest).iter().any(|bound| self.holds(eliminate(&form, bound)))
            || self.holds_in_each_case(&rest, newest, factor)
            || self.holds(Some(rest.offset(worst)))
    }

    /// Whether `rest + factor * value` holds for both of the operands that `value` may be.
    fn holds_in_each_case(&mut self, rest: &Linear, value: ValueId, factor: i128) -> bool {
        let (condition, cases) = match *self.def(value.into()) {
            Def::Scalar(Expr { op: Op::Select, args: [condition, a, b], .. }) => {
                (Some(condition), [a, b])
            }
            Def::Scalar(Expr { op: Op::Min | Op::Max, args: [a, b, _], .. }) => (None, [a, b]),
            _ => return false,
        };
        cases.into_iter().zip([true, false]).all(|(case, is_first)| {
            let mark = self.ranges.mark();
            if let Some(condition) = condition {
                self.assume(condition, is_first);
            }
            let form = rest.clone().plus(factor, &self.linear(case));
            let holds = self.holds(form);
            self.ranges.forget_since(mark);
            holds
        })
    }

    /// Forms that are not negative, and in which `value` is the newest.
    fn bounds(&mut self, value: ValueId) -> SmallVec<[Linear; 2]> {
        let facts = self.ranges.values[slot(value)].bounds.iter().rev().take(MAX_FACTS);
        let mut bounds: SmallVec<_> = facts.cloned().collect();
        let own = Linear::of_value(value);
        // Each limit says that `sign * (other - scale * value) + slack` is not negative.
        for (sign, other, scale, slack) in self.limits(value) {
            let gap = self.linear(other).plus(-scale, &own);
            bounds.extend(gap.and_then(|gap| Some(gap.times(sign)?.offset(slack))));
        }
        bounds.retain(|bound: &mut Linear| bound.terms.last().is_some_and(|term| term.0 == value));
        bounds
    }

    fn limits(&mut self, value: ValueId) -> SmallVec<[(i128, Atom, i128, i128); 2]> {
        let below = |other, gap: i128| (1, other, 1, -gap);
        let Expr { op, args: [a, b, _], .. } = match *self.def(value.into()) {
            Def::Counter { bound, .. } => return [below(bound, 1)][..].into(),
            Def::Count { width } => return [below(width, 0)][..].into(),
            Def::Scalar(expr) if expr.ty.is_int() => expr,
            _ => return SmallVec::new(),
        };
        let width = i128::from(self.type_of(value).bits());
        let quotient = |divisor: i128| [(1, a, divisor, 0), (-1, a, divisor, divisor - 1)].into();
        let mut is_at_least = |atom, low| self.interval(atom).low >= low;
        match (op, integer(b)) {
            (Op::Min, _) => [below(a, 0), below(b, 0)].into(),
            (Op::Max, _) => [(-1, a, 1, 0), (-1, b, 1, 0)].into(),
            (Op::Div, Some(divisor @ 1..)) => quotient(divisor),
            (Op::Quot, Some(divisor @ 1..)) if is_at_least(a, 0) => quotient(divisor),
            (Op::Shr, Some(amount @ 0..)) if amount < width => quotient(1 << amount),
            (Op::Div | Op::Quot, _) if is_at_least(a, 0) && is_at_least(b, 1) => {
                [below(a, 0)][..].into()
            }
            (Op::Mod, _) if is_at_least(b, 1) => [below(b, 1)][..].into(),
            (Op::Rem, _) if is_at_least(a, 0) && is_at_least(b, 1) => [below(b, 1)][..].into(),
            (Op::And, _) => {
                let masks = [a, b].into_iter().filter(|&mask| is_at_least(mask, 0));
                masks.map(|mask| below(mask, 0)).collect()
            }
            _ => SmallVec::new(),
        }
    }
}

/// A form without the newest value of both, which implies `form` given `bound`.
fn eliminate(form: &Linear, bound: &Linear) -> Option<Linear> {
    let (wanted, given) = (form.terms.last()?.1, bound.terms.last()?.1);
    if wanted.signum() != given.signum() {
        return None;
    }
    // A multiple of `given` that is above `-given` is not negative.
    form.times(given.abs())?.offset(given.abs() - 1).plus(-wanted.abs(), bound)
}
