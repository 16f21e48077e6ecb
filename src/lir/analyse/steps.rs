//! Predicts how indices move from lane to lane, and so what reading and writing at them costs.

use rustc_hash::FxHashMap;

use super::cost::{LANE_ACCESS, share};
use super::{Class, Storage, Variance};
use crate::join_ir::{Atom, ValueId};
use crate::lir::Target;
use crate::primitive::Op;

/// A lane of a gather or a scatter, whose place is computed in a vector.
const SCATTERED_ACCESS: f64 = 3.5;
/// A lane that a loop over the active ones stores, with the branch that this mispredicts.
const MASKED_STORE: f64 = 6.0;
/// Up to this step, whole registers are loaded and shuffled.
const MAX_INTERLEAVING: u64 = 4;
/// From this constant divisor on, the lanes of a vector usually have one quotient.
const LARGE_DIVISOR: i128 = 64;

/// What one lane exceeds the one before it by, in nearly all vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Constant(i64),
    Invariant,
    Irregular,
}

const SAME: Step = Step::Constant(0);

pub(super) struct Steps<'a> {
    storage: &'a Storage,
    variance: &'a Variance,
    /// For a view, the step between its first elements.
    known: FxHashMap<ValueId, Step>,
}

impl<'a> Steps<'a> {
    pub(super) fn new(storage: &'a Storage, variance: &'a Variance, index: ValueId) -> Self {
        Self { storage, variance, known: FxHashMap::from_iter([(index, Step::Constant(1))]) }
    }

    pub(super) fn of(&self, atom: Atom) -> Step {
        match atom.value().filter(|&value| self.variance.varies(value)) {
            Some(value) => self.known.get(&value).copied().unwrap_or(Step::Irregular),
            None => SAME,
        }
    }

    /// Notes the result of an operation on integers or booleans.
    pub(super) fn note(&mut self, result: ValueId, op: Op, args: &[Atom]) {
        use Step::{Constant, Invariant, Irregular};
        let steps: Vec<_> = args.iter().map(|&arg| self.of(arg)).collect();
        let constant = |at: usize| args[at].constant().map(|it| it.as_i64());
        let divides_rarely = || args[1].constant().is_none_or(|by| by.as_int() >= LARGE_DIVISOR);
        let step = match (op, &steps[..]) {
            _ if steps.contains(&Irregular) => Irregular,
            _ if steps.iter().all(|&step| step == SAME) => SAME,
            (Op::Convert(to) | Op::Bitcast(to), &[step]) if to.is_int() => step,
            (Op::Neg, &[step]) => step.times(Some(-1)),
            (Op::Add, &[Constant(a), Constant(b)]) => Constant(a.wrapping_add(b)),
            (Op::Sub, &[Constant(a), Constant(b)]) => Constant(a.wrapping_sub(b)),
            (Op::Add | Op::Sub, _) => Invariant,
            (Op::Mul, &[step, SAME]) => step.times(constant(1)),
            (Op::Mul, &[SAME, step]) => step.times(constant(0)),
            (Op::Shl, &[step, SAME]) => step.times(constant(1).map(|by| 1 << (by & 63))),
            (Op::Min | Op::Max, &[step @ Constant(_), SAME] | &[SAME, step @ Constant(_)]) => step,
            (Op::Select, &[SAME, a, b]) if a == b || b == SAME => a,
            (Op::Select, &[SAME, SAME, step]) => step,
            (Op::Mod | Op::Rem, &[step @ Constant(_), SAME]) if divides_rarely() => step,
            (Op::Div | Op::Quot, [Constant(_), SAME]) if divides_rarely() => SAME,
            (_, [Constant(_), SAME] | [SAME, Constant(_)]) if op.is_comparison() => SAME,
            _ => Irregular,
        };
        self.known.insert(result, step);
    }

    pub(super) fn note_view(&mut self, result: ValueId, array: Atom, start: &[Atom]) {
        self.known.insert(result, self.between_places(array, start));
    }

    /// The step, in elements, between the places that an indexing names.
    pub(super) fn between_places(&self, array: Atom, indices: &[Atom]) -> Step {
        let between_arrays = match self.variance.class(array) {
            Class::Uniform => SAME,
            Class::Private => Step::NEXT,
            _ => array.value().and_then(|it| self.known.get(&it)).map_or(Step::Invariant, |&it| it),
        };
        let steps = indices.iter().map(|&index| self.of(index)).enumerate();
        let moving: Vec<_> = steps.filter(|&(_, step)| step != SAME).collect();
        let unit_axis = self.storage.likely_unit_axis(array, indices.len());
        match moving[..] {
            [] => between_arrays,
            [(axis, step)] if between_arrays == SAME && Some(axis) == unit_axis => step,
            _ if moving.iter().any(|&(_, step)| step == Step::Irregular) => Step::Irregular,
            _ => Step::Invariant,
        }
    }
}

impl Step {
    pub(super) const NEXT: Self = Self::Constant(1);

    fn times(self, factor: Option<i64>) -> Self {
        match (self, factor) {
            (Self::Constant(step), Some(factor)) => Self::Constant(step.wrapping_mul(factor)),
            _ => Self::Invariant,
        }
    }

    /// The cost for each lane of reading elements of so many bytes.
    pub(super) fn load_cost(self, bytes: usize, is_masked: bool, target: Target) -> f64 {
        match self {
            Self::Constant(0 | 1) => share(bytes, target),
            Self::Constant(-1) => 2.0 * share(bytes, target),
            _ if is_masked || self == Self::Irregular => SCATTERED_ACCESS,
            Self::Constant(step @ 2..) if step.unsigned_abs() <= MAX_INTERLEAVING => {
                LANE_ACCESS.min(2.0 * step as f64 * share(bytes, target))
            }
            _ => LANE_ACCESS,
        }
    }

    pub(super) fn store_cost(self, bytes: usize, is_masked: bool, target: Target) -> f64 {
        match self {
            Self::Constant(-1..=1) => self.load_cost(bytes, is_masked, target),
            _ if is_masked => MASKED_STORE,
            Self::Irregular => SCATTERED_ACCESS,
            _ => LANE_ACCESS,
        }
    }
}
