//! Guesses that a vector of indices is regular, so that a read can be a plain load.
//!
//! A clamp or a remainder of consecutive indices is nearly always consecutive, and a quotient or
//! a comparison is nearly always the same in every lane. A few scalar operations on the first
//! and the last lane tell whether that is so this time. A read tests that, and only if it is not
//! does cold code work out the whole vector and gather.

use smallvec::SmallVec;

use super::scalars::{Affine, Lanes};
use super::{Binding, Lowering};
use crate::join_ir::{self as ir, Atom};
use crate::lir::ValueId;
use crate::primitive::{Arithmetic, Op, PrimType};

/// The most operations that cold code repeats for one index.
const MAX_OPERATIONS: usize = 16;
/// Lanes up to this far apart cannot wrap around twice.
const MAX_STEP: u64 = 1 << 16;

/// What is likely of a value that varies, and how it is computed in any case.
#[derive(Clone)]
pub(super) struct Guess {
    likely: Likely,
    op: Op,
    ty: PrimType,
    args: SmallVec<[Atom; 3]>,
    operations: usize,
}

/// A uniform or affine value, and a scalar condition under which it is the right one.
#[derive(Clone, Copy)]
struct Likely {
    value: Lanes,
    holds: ValueId,
}

/// The least and the greatest lane of an affine value.
struct Ends {
    low: ValueId,
    high: ValueId,
    /// What the greatest exceeds the least by, unless they wrap around.
    span: i64,
}

impl Lowering<'_, '_> {
    /// Records a guess at the result of a scalar operation that has become a vector.
    pub(super) fn guess(&mut self, result: ir::ValueId, op: Op, ty: PrimType, args: &[Atom]) {
        if ty.is_float() || op.result(ty).is_float() {
            return;
        }
        let guesses = args.iter().filter_map(|arg| self.mode.guesses.get(&arg.value()?));
        let operations = 1 + guesses.map(|guess| guess.operations).sum::<usize>();
        if let Some((values, holds)) =
            self.all_likely(args).filter(|_| operations <= MAX_OPERATIONS)
            && let Some(mut likely) = self.likely_result(op, ty, &values)
        {
            likely.holds = self.b.binary(Op::And, holds, likely.holds);
            if self.b.known_bool(likely.holds) != Some(false) {
                let guess = Guess { likely, op, ty, args: args.into(), operations };
                self.mode.guesses.insert(result, guess);
            }
        }
    }

    /// Lowers `read` for the indices that are likely, if there are any, and for the exact ones.
    pub(super) fn at_indices(
        &mut self,
        indices: &[Atom],
        read: impl Fn(&mut Self, &[Lanes]) -> Binding,
    ) -> Binding {
        let is_guessed = indices.iter().any(|&index| self.guess_at(index).is_some());
        let Some((likely, holds)) = is_guessed.then(|| self.all_likely(indices)).flatten() else {
            let indices: SmallVec<[_; 3]> = indices.iter().map(|&it| self.lanes(it)).collect();
            return read(self, &indices);
        };
        let mut values = self.usually(holds, |this, holds| {
            let exact = |this: &mut Self| indices.iter().map(|&it| this.exact(it)).collect();
            let indices = if holds { likely.clone() } else { exact(this) };
            vec![read(this, &indices)]
        });
        values.remove(0)
    }

    /// A scalar condition that is likely to hold, and then shows that `condition` does.
    pub(super) fn likely_proof(&mut self, condition: Atom) -> Option<ValueId> {
        let Likely { value, holds } = self.guess_at(condition)?.likely;
        let value = self.as_uniform(value)?;
        Some(self.b.binary(Op::And, holds, value))
    }

    /// In cold code, a value computed from scratch, so that the hot path need not have it.
    pub(super) fn exact(&mut self, atom: Atom) -> Lanes {
        let Some(Guess { op, ty, args, .. }) = self.guess_at(atom).cloned() else {
            return self.lanes(atom);
        };
        let args: SmallVec<[_; 3]> = args.iter().map(|&arg| self.exact(arg)).collect();
        Lanes::Plain(self.vector_op(op, ty, &args))
    }

    fn guess_at(&self, atom: Atom) -> Option<&Guess> {
        self.mode.guesses.get(&atom.value()?)
    }

    /// Uniform or affine values for all of `atoms`, and the condition that all are right.
    fn all_likely(&mut self, atoms: &[Atom]) -> Option<(SmallVec<[Lanes; 3]>, ValueId)> {
        let (mut values, mut holds) = (SmallVec::new(), self.b.bool(true));
        for &atom in atoms {
            if let Some(&Guess { likely, .. }) = self.guess_at(atom) {
                holds = self.b.binary(Op::And, holds, likely.holds);
                values.push(likely.value);
                continue;
            }
            match self.lanes(atom) {
                Lanes::Plain(value) if self.b.ty(value).is_vector() => return None,
                regular => values.push(regular),
            }
        }
        Some((values, holds))
    }

    fn likely_result(&mut self, op: Op, ty: PrimType, args: &[Lanes]) -> Option<Likely> {
        let certain = self.b.bool(true);
        let uniform: Option<SmallVec<[_; 3]>> =
            args.iter().map(|&it| self.as_uniform(it)).collect();
        if let Some(uniform) = uniform {
            let value = Lanes::Plain(self.b.apply(op, ty, &uniform));
            return Some(Likely { value, holds: certain });
        }
        if let Some(value) = self.affine_op(op, ty, args) {
            return Some(Likely { value, holds: certain });
        }
        match (op, args) {
            (Op::Select, &[Lanes::Plain(condition), then, otherwise]) => {
                Some(self.likely_choice(condition, then, otherwise))
            }
            (Op::Convert(to), &[Lanes::Affine(index)]) if to.is_int() => {
                let Ends { low, high, .. } = self.ends(index)?;
                let first = self.b.convert(index.base, ty);
                let base = self.b.convert(first, PrimType::I64);
                let value = Lanes::Affine(Affine { base, ty: to, ..index });
                Some(Likely { value, holds: self.b.binary(Op::Le, low, high) })
            }
            (_, &[Lanes::Affine(index), Lanes::Plain(other)]) => {
                self.likely_against(op, index, other)
            }
            (_, &[Lanes::Plain(other), Lanes::Affine(index)]) => {
                self.likely_against(op.mirrored()?, index, other)
            }
            _ => None,
        }
    }

    /// Of an index and something that does not move with it, the index is the likely one.
    fn likely_choice(&mut self, condition: ValueId, then: Lanes, otherwise: Lanes) -> Likely {
        match (then, otherwise) {
            (Lanes::Affine(then), Lanes::Affine(otherwise)) if then.step == otherwise.step => {
                let base = self.b.select(condition, then.base, otherwise.base);
                Likely { value: Lanes::Affine(Affine { base, ..then }), holds: self.b.bool(true) }
            }
            (Lanes::Affine(_), _) => Likely { value: then, holds: condition },
            _ => Likely { value: otherwise, holds: self.b.not(condition) },
        }
    }

    /// An operation on an index and a uniform value.
    fn likely_against(&mut self, op: Op, index: Affine, other: ValueId) -> Option<Likely> {
        let Ends { low, high, span } = self.ends(index)?;
        let (value, holds) = match op {
            Op::Min => (Lanes::Affine(index), self.b.binary(Op::Le, high, other)),
            Op::Max => (Lanes::Affine(index), self.b.binary(Op::Le, other, low)),
            Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Shr => {
                let [first, last] = [low, high].map(|end| self.b.binary(op, end, other));
                (Lanes::Plain(first), self.b.binary(Op::Eq, first, last))
            }
            Op::Eq | Op::Ne => {
                let [below, above] = [(other, low), (high, other)]
                    .map(|(less, more)| self.b.binary(Op::Lt, less, more));
                (Lanes::Plain(self.b.bool(op == Op::Ne)), self.b.binary(Op::Or, below, above))
            }
            Op::InBounds => {
                let [first, last] = [low, high].map(|end| self.b.binary(op, end, other));
                (Lanes::Plain(self.b.bool(true)), self.b.binary(Op::And, first, last))
            }
            Op::And
                if self.b.known(other).is_some_and(|mask| mask.as_int() <= (2 * span).into()) =>
            {
                return None;
            }
            Op::And | Op::Xor => {
                let [first, last] = [low, high].map(|end| self.b.binary(op, end, other));
                let moved = self.b.binary(Op::Sub, first, low);
                let moved = self.b.convert(moved, PrimType::I64);
                let base = self.b.binary(Op::Add, index.base, moved);
                let holds = self.keeps_distances(op, [low, high], [first, last], other);
                (Lanes::Affine(Affine { base, ..index }), holds)
            }
            Op::Div | Op::Quot | Op::Mod | Op::Rem => {
                if self.b.known(other).is_some_and(|by| by.as_int() <= (2 * span).into()) {
                    return None;
                }
                self.likely_division(op, index, low, span, other)
            }
            _ => return None,
        };
        let is_ordered = self.b.binary(Op::Le, low, high);
        Some(Likely { value, holds: self.b.binary(Op::And, is_ordered, holds) })
    }

    /// Whether `bits` leaves alone all the bits in which the lanes differ, or is a mask of low
    /// bits that the lanes do not overflow.
    fn keeps_distances(
        &mut self,
        op: Op,
        ends: [ValueId; 2],
        results: [ValueId; 2],
        bits: ValueId,
    ) -> ValueId {
        let (apart, is_even) = if op == Op::And {
            let above = self.b.add_int(bits, 1);
            let [before, after] =
                [ends, results].map(|[low, high]| self.b.binary(Op::Sub, high, low));
            (self.b.binary(Op::And, bits, above), self.b.binary(Op::Eq, before, after))
        } else {
            let (differing, lanes) =
                (self.b.binary(Op::Xor, ends[0], ends[1]), i64::from(self.mode.lanes));
            let above = self.b.binary_int(Op::And, differing, -lanes);
            (self.b.binary_int(Op::And, bits, lanes - 1), self.b.binary_int(Op::Eq, above, 0))
        };
        let is_apart = self.b.binary_int(Op::Eq, apart, 0);
        self.b.binary(Op::And, is_apart, is_even)
    }

    /// Lanes that are not negative and lie between two multiples of `divisor` share a quotient.
    fn likely_division(
        &mut self,
        op: Op,
        index: Affine,
        low: ValueId,
        span: i64,
        divisor: ValueId,
    ) -> (Lanes, ValueId) {
        let operands = [low, divisor].map(|it| self.b.convert(it, index.ty.unsigned()));
        let quotient = self.b.binary(Op::Div, operands[0], operands[1]);
        let quotient = self.b.convert(quotient, index.ty);
        let multiple = self.b.binary(Op::Mul, quotient, divisor);
        let remainder = self.b.binary(Op::Sub, low, multiple);
        let last = self.b.add_int(remainder, span);
        let conditions = [
            self.b.binary_int(Op::Ge, low, 0),
            self.b.binary_int(Op::Gt, divisor, 0),
            self.b.binary(Op::Lt, last, divisor),
        ];
        let holds = conditions.into_iter().reduce(|all, one| self.b.binary(Op::And, all, one));
        let value = if matches!(op, Op::Div | Op::Quot) {
            Lanes::Plain(quotient)
        } else {
            let multiple = self.b.convert(multiple, PrimType::I64);
            Lanes::Affine(Affine { base: self.b.binary(Op::Sub, index.base, multiple), ..index })
        };
        (value, holds.expect("there are conditions"))
    }

    fn ends(&mut self, index: Affine) -> Option<Ends> {
        let step = self.b.known_int(index.step)?;
        if step.unsigned_abs() > MAX_STEP || index.ty.bytes() < 4 {
            return None;
        }
        let distance = step * i64::from(self.mode.lanes - 1);
        let [low, high] = [distance.min(0), distance.max(0)].map(|offset| {
            let end = self.b.add_int(index.base, offset);
            self.b.convert(end, index.ty)
        });
        Some(Ends { low, high, span: distance.abs() })
    }
}
