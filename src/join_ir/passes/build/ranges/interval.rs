//! The least and the greatest value that an integer may have.

use super::Prover;
use crate::join_ir::passes::build::{Def, Expr, canonical, integer};
use crate::join_ir::{Atom, ValueId, slot};
use crate::primitive::{Op, PrimType, Scalar};

/// How many definitions deep an interval is worked out.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Interval {
    pub(super) low: i128,
    pub(super) high: i128,
}

impl Interval {
    /// All the values of an integer type, or of `bool`.
    pub(super) fn of(ty: PrimType) -> Self {
        Self { low: Scalar::lowest(ty).as_int(), high: Scalar::highest(ty).as_int() }
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The part inside `limits`. If there is none, the code is unreachable and it is `self`.
    pub(super) fn within(self, limits: Self) -> Self {
        let (low, high) = (self.low.max(limits.low), self.high.min(limits.high));
        if low <= high { Self { low, high } } else { self }
    }

    /// The range of a function that has its extremes at the corners.
    fn corners(self, other: Self, f: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let [a, b] = [f(self.low, other.low)?, f(self.low, other.high)?];
        let [c, d] = [f(self.high, other.low)?, f(self.high, other.high)?];
        Some(Self { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) })
    }
}

impl Prover<'_> {
    pub(super) fn interval(&mut self, atom: Atom) -> Interval {
        self.interval_within(atom, MAX_DEPTH)
    }

    /// Whether the operation that defines `value` is known not to wrap.
    pub(in crate::join_ir::passes::build) fn is_exact(
        &mut self,
        value: ValueId,
        expr: Expr,
    ) -> bool {
        self.unwrapped(value, expr, MAX_DEPTH).is_some()
    }

    fn interval_within(&mut self, atom: Atom, depth: u32) -> Interval {
        let atom = canonical(self.known, atom);
        let Some(value) = atom.value() else {
            let constant = integer(atom).expect("only integers have intervals");
            return Interval { low: constant, high: constant };
        };
        if let Some((epoch, cached)) = self.ranges.values[slot(value)].cached
            && epoch == self.ranges.epoch
        {
            return cached;
        }
        let assumed = self.assumed(value);
        let Some(depth) = depth.checked_sub(1) else { return assumed };
        let known = self.known;
        let mut up_to = |bound, gap: i128| {
            Some(Interval { low: 0, high: self.interval_within(bound, depth).high - gap })
        };
        let defined = match known[slot(value)].def {
            Def::Size => Some(Interval { low: 0, high: i128::MAX }),
            Def::Counter { bound, .. } => up_to(bound, 1),
            Def::Count { width } => up_to(width, 0),
            Def::Scalar(expr) => self.unwrapped(value, expr, depth),
            Def::Unknown | Def::Array(_) => None,
        };
        let interval = defined.map_or(assumed, |defined| assumed.within(defined));
        self.ranges.values[slot(value)].cached = Some((self.ranges.epoch, interval));
        interval
    }

    fn assumed(&self, value: ValueId) -> Interval {
        self.ranges.values[slot(value)].assumed.unwrap_or_else(|| Interval::of(self.type_of(value)))
    }

    /// The mathematical result of an operation, unless wrapping may have changed it.
    fn unwrapped(&mut self, value: ValueId, expr: Expr, depth: u32) -> Option<Interval> {
        let (ideal, assumed) = (self.ideal(expr, depth)?, self.assumed(value));
        let modulus = 1i128 << self.type_of(value).bits();
        (ideal.high < assumed.low + modulus && ideal.low > assumed.high - modulus).then_some(ideal)
    }

    fn ideal(&mut self, expr: Expr, depth: u32) -> Option<Interval> {
        let Expr { op, ty, args } = expr;
        let mut operand = |at: usize| self.interval_within(args[at], depth);
        let width = i128::from(ty.bits());
        match op {
            _ if ty.is_float() => None,
            Op::Convert(to) if to.is_int() => Some(operand(0)),
            Op::Popc | Op::Clz | Op::Ctz => Some(Interval { low: 0, high: width }),
            Op::Abs => {
                let Interval { low, high } = operand(0);
                Some(Interval { low: 0, high: high.max(-low) })
            }
            Op::Select => {
                let (a, b) = (operand(1), operand(2));
                Some(Interval { low: a.low.min(b.low), high: a.high.max(b.high) })
            }
            Op::Add
            | Op::Sub
            | Op::Mul
            | Op::Min
            | Op::Max
            | Op::Div
            | Op::Quot
            | Op::Mod
            | Op::Rem
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Shl
            | Op::Shr
            | Op::LogicalShr => binary(op, width, operand(0), operand(1)),
            _ => None,
        }
    }
}

fn binary(op: Op, width: i128, a: Interval, b: Interval) -> Option<Interval> {
    let is_shift = Interval { low: 0, high: width - 1 }.contains(b);
    match op {
        Op::Add => a.corners(b, i128::checked_add),
        Op::Sub => a.corners(b, i128::checked_sub),
        Op::Mul => a.corners(b, i128::checked_mul),
        Op::Min => a.corners(b, |a, b| Some(a.min(b))),
        Op::Max => a.corners(b, |a, b| Some(a.max(b))),
        Op::Div if b.low > 0 => a.corners(b, i128::checked_div_euclid),
        Op::Quot if b.low > 0 => a.corners(b, i128::checked_div),
        Op::Mod if b.low > 0 => Some(Interval { low: 0, high: b.high - 1 }),
        Op::Rem if b.low > 0 && a.low >= 0 => Some(Interval { low: 0, high: b.high - 1 }),
        Op::And => {
            let masks = [a, b].into_iter().filter(|mask| mask.low >= 0);
            masks.map(|mask| mask.high).min().map(|high| Interval { low: 0, high })
        }
        Op::Or | Op::Xor if a.low >= 0 && b.low >= 0 => {
            let high = (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1;
            Some(Interval { low: 0, high })
        }
        Op::Shl if is_shift => a.corners(b, |a, b| a.checked_mul(1 << b)),
        Op::Shr if is_shift => a.corners(b, |a, b| Some(a >> b)),
        Op::LogicalShr if is_shift => {
            let bits = if a.low >= 0 { a } else { Interval { low: 0, high: (1 << width) - 1 } };
            bits.corners(b, |a, b| Some(a >> b))
        }
        _ => None,
    }
}
