//! Finds when the rounds of a loop that updates arrays in place can run side by side.
//!
//! They can unless one touches an element that another in the same vector writes. Two accesses
//! are told apart by any one dimension in which both indices move alike, so that their distance
//! is the same in every round. What cannot be settled now is tested before the loop starts.
//!
//! Equal indices are also equal modulo 2^32, so distances are worked out as `i32`s, whatever
//! types the program computes its indices at.

use super::linear::Linear;
use super::{Lifetimes, Storage, walk};
use crate::join_ir::{Atom, Function, Loop, Operation, Stmt, StmtKind, Target, ValueId};
use crate::primitive::PrimType;

/// The most reads and writes of carried arrays, and the most tests, that a loop may have.
const MAX_ACCESSES: usize = 32;
const MAX_TESTS: usize = 8;
const MAX_STEP: u32 = 1 << 16;

/// Two accesses that may meet, unless one of these keeps them apart.
pub(in crate::lir) type Hazard = Vec<Distance>;

/// What the index of an access exceeds that of a write by, in one dimension of the same round.
pub(in crate::lir) struct Distance {
    /// In values from outside the loop, and negated if the indices go down.
    pub(in crate::lir) sum: Linear,
    /// How far both indices move in a round.
    pub(in crate::lir) step: i32,
    /// Whether the access is a read that comes first, so that later rounds may write its element.
    pub(in crate::lir) may_look_ahead: bool,
}

impl Distance {
    /// The least and the greatest distance at which two of so many rounds can meet. If the
    /// indices move, zero is not one of them.
    pub(in crate::lir) fn unsafe_range(&self, lanes: u8) -> (i32, i32) {
        let reach = self.step * (i32::from(lanes) - 1);
        (-reach, if self.may_look_ahead { 0 } else { reach })
    }

    fn is_safe(&self, lanes: u8) -> Option<bool> {
        let (distance, (least, most)) = (self.sum.as_constant()? as i32, self.unsafe_range(lanes));
        Some(!(least..=most).contains(&distance) || (distance == 0 && self.step != 0))
    }
}

/// The reads and writes of the arrays that a counted loop carries, in the order of its body.
pub(in crate::lir) struct Accesses<'a, 'p> {
    lifetimes: &'a Lifetimes<'p>,
    looped: &'p Loop,
    counter: ValueId,
    all: Vec<Access<'p>>,
    /// Whether each runs at most once in a round.
    are_ordered: bool,
}

struct Access<'p> {
    origin: ValueId,
    indices: &'p [Atom],
    is_write: bool,
}

impl<'a, 'p> Accesses<'a, 'p> {
    /// Absent unless the loop carries only arrays, and only reads and writes their elements.
    pub(in crate::lir) fn of(
        function: &'p Function,
        storage: &Storage,
        lifetimes: &'a Lifetimes<'p>,
        looped: &'p Loop,
    ) -> Option<Self> {
        let (counter, body) = (looped.counter?.index, &function.blocks[looped.body]);
        let is_candidate =
            matches!(function.values[counter].ty.elem(), PrimType::I32 | PrimType::I64)
                && looped.carriers.iter().all(|carrier| storage.is_renamed(carrier.param))
                && body.exit.target == Target::Continue
                && function.jumping_blocks(looped.body).len() == 1;
        is_candidate.then_some(())?;
        let carried = |atom: Atom| {
            let origin = storage.origin(atom.value()?);
            looped.carriers.iter().any(|it| storage.origin(it.param) == origin).then_some(origin)
        };
        let (mut all, mut are_ordered, mut is_plain) = (Vec::new(), true, true);
        let mut visit = |stmt: &'p Stmt| match &stmt.kind {
            StmtKind::Operation(Operation::Size { .. }) => {}
            StmtKind::Operation(Operation::Index { array, indices }) => {
                all.extend(carried(*array).map(|origin| Access {
                    origin,
                    indices,
                    is_write: false,
                }));
            }
            StmtKind::Operation(Operation::Update { array, view, .. }) if view.axes.is_empty() => {
                let indices = &view.start;
                all.extend(carried(*array).map(|origin| Access {
                    origin,
                    indices,
                    is_write: true,
                }));
            }
            kind => {
                are_ordered &= !kind.repeats();
                // A round that would never have started must not be able to hang.
                is_plain &= !matches!(kind, StmtKind::Loop(inner) if inner.counter.is_none())
                    && !matches!(kind, StmtKind::Operation(Operation::Emit { .. }));
                kind.for_each_operand(|operand| is_plain &= carried(operand).is_none());
                for exit in kind.blocks().into_iter().map(|block| &function.blocks[block].exit) {
                    let is_join = !kind.repeats() && exit.target == Target::Yield;
                    for (at, &arg) in exit.args.iter().enumerate() {
                        let stays = || is_join && storage.is_renamed(stmt.results[at]);
                        is_plain &= carried(arg).is_none() || stays();
                    }
                }
            }
        };
        body.stmts.iter().for_each(|stmt| walk(function, stmt, &mut visit));
        let is_wanted = is_plain && all.len() <= MAX_ACCESSES && all.iter().any(|it| it.is_write);
        is_wanted.then_some(Self { lifetimes, looped, counter, all, are_ordered })
    }

    /// What is left to test if so many rounds are to run at once, unless they never can.
    pub(in crate::lir) fn hazards(&self, lanes: u8) -> Option<Vec<Hazard>> {
        let mut hazards = Vec::new();
        for (position, write) in self.all.iter().enumerate().filter(|(_, it)| it.is_write) {
            for (earlier, other) in self.all.iter().enumerate() {
                if other.origin != write.origin || (other.is_write && earlier > position) {
                    continue;
                }
                let is_first = self.are_ordered && !other.is_write && earlier < position;
                let dims = other.indices.iter().zip(write.indices);
                let mut distances: Hazard = dims
                    .filter_map(|(&at, &written)| self.distance(at, written, is_first))
                    .collect();
                distances.retain(|distance| distance.is_safe(lanes) != Some(false));
                if distances.is_empty() {
                    return None;
                } else if distances.iter().all(|distance| distance.is_safe(lanes).is_none()) {
                    hazards.push(distances);
                }
            }
        }
        (hazards.len() <= MAX_TESTS).then_some(hazards)
    }

    fn distance(&self, index: Atom, written: Atom, may_look_ahead: bool) -> Option<Distance> {
        let is_outside = |value: &ValueId| self.looped.captures.contains(value);
        let sum = |terms: &[(Atom, i64)]| {
            Linear::of(self.lifetimes, PrimType::I32, terms, |value| !is_outside(&value))
        };
        let mut moving = sum(&[(written, 1)]);
        let step = moving.terms.remove(&self.counter).unwrap_or(0) as i32;
        let sign = if step < 0 { -1 } else { 1 };
        let sum = sum(&[(index, sign), (written, -sign)]);
        let is_steady = moving.terms.keys().chain(sum.terms.keys()).all(is_outside);
        (is_steady && step.unsigned_abs() <= MAX_STEP).then(|| Distance {
            sum,
            step: step.abs(),
            may_look_ahead,
        })
    }
}
