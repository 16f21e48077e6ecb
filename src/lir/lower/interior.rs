//! Splits a vectorised sweep into an interior and its edges.
//!
//! A stencil clamps, wraps or tests `index + constant` against the ends of the sweep. In the
//! vector loop each such operation is assumed to have the outcome that it has away from the
//! ends, and the loop's range shrinks until that is true. Scalar code runs the other indices.

use super::Lowering;
use super::scalars::{Affine, Lanes};
use crate::lir::{Inst, Type, ValueId};
use crate::primitive::{Op, PrimType, Scalar};

/// How far from an end of the sweep a bound may lie and still be an edge.
const EDGE: u64 = 16;

/// The indices for which everything assumed so far holds.
#[derive(Clone, Copy)]
pub(super) struct Interior {
    /// The index of lane zero.
    pub(super) index: ValueId,
    /// The width of the whole sweep.
    pub(super) width: ValueId,
    /// The loop depth of the vector loop's body.
    pub(super) level: usize,
    pub(super) start: ValueId,
    pub(super) end: ValueId,
    /// Whether the loop is to run at all, by the sizes of the arrays and the sweeps inside it.
    pub(super) pays: ValueId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Low,
    High,
}

impl Lowering<'_, '_> {
    /// The result of an operation on an index, if an assumption settles it.
    pub(super) fn interior_op(&mut self, op: Op, args: &[Lanes]) -> Option<Lanes> {
        let (op, index, other) = match *args {
            [Lanes::Affine(index)] => return self.widen(op, index),
            [Lanes::Affine(index), other] => (op, index, other),
            [other, Lanes::Affine(index)] => (op.mirrored()?, index, other),
            _ => return None,
        };
        let offset = self.offset(index)?;
        let bound = self.as_uniform(other)?;
        self.b.known_int(offset).filter(|offset| offset.unsigned_abs() <= EDGE)?;
        let Some(end) = self.end_near(bound) else {
            return self.compare_lane_numbers(op, index, bound);
        };
        let wide = self.b.convert(bound, PrimType::I64);
        let (result, is_strict) = match (op, end) {
            (Op::Mod | Op::Rem | Op::InBounds, End::High) => {
                let (zero, size) = (self.b.int(0), self.b.binary_int(Op::Max, wide, 0));
                self.assume(offset, Some(zero), Some(size));
                return Some(if op == Op::InBounds {
                    Lanes::Plain(self.b.bool(true))
                } else {
                    Lanes::Affine(index)
                });
            }
            (Op::Max, End::Low) | (Op::Min, End::High) => (Lanes::Affine(index), false),
            (Op::Eq | Op::Ne, _) => (Lanes::Plain(self.b.bool(op == Op::Ne)), true),
            (Op::Lt | Op::Ge, _) => {
                (Lanes::Plain(self.b.bool((op == Op::Lt) == (end == End::High))), end == End::High)
            }
            (Op::Le | Op::Gt, _) => {
                (Lanes::Plain(self.b.bool((op == Op::Le) == (end == End::High))), end == End::Low)
            }
            _ => return None,
        };
        self.assume_fits(offset, index.ty);
        match end {
            End::Low => {
                let least = self.b.add_int(wide, is_strict.into());
                self.assume(offset, Some(least), None);
            }
            End::High => {
                let limit = self.b.add_int(wide, (!is_strict).into());
                self.assume(offset, None, Some(limit));
            }
        }
        Some(result)
    }

    /// Compares an index near the sweep's own with any bound, on lanes of half the width.
    fn compare_lane_numbers(&mut self, op: Op, index: Affine, bound: ValueId) -> Option<Lanes> {
        let lanes = self.mode.lanes;
        let is_long = lanes > 2 * self.register_lanes(PrimType::I64);
        if !op.is_comparison() || index.ty != PrimType::I64 || !is_long {
            return None;
        }
        let [before, after] = [-1, lanes.into()].map(|lane| self.b.add_int(index.base, lane));
        let raised = self.b.binary(Op::Max, bound, before);
        let clamped = self.b.binary(Op::Min, raised, after);
        let lane = self.b.binary(Op::Sub, clamped, index.base);
        let lane = self.b.convert(lane, PrimType::I32);
        let numbers = self.b.pure(Inst::LaneNumbers, Type { elem: PrimType::I32, lanes });
        Some(Lanes::Plain(self.b.binary(op, numbers, lane)))
    }

    /// Converts an index to a wider type or to a float, assuming that it fits 32 bits.
    fn widen(&mut self, op: Op, index: Affine) -> Option<Lanes> {
        let Op::Convert(to) = op else { return None };
        let offset = self.offset(index)?;
        if to.is_int() && index.ty.bytes() == 4 {
            self.assume_fits(offset, index.ty);
            return Some(Lanes::Affine(Affine { ty: to, ..index }));
        }
        if to.is_float() && index.ty == PrimType::I64 {
            self.assume_fits(offset, PrimType::I32);
            let narrow = self.plain(Lanes::Affine(Affine { ty: PrimType::I32, ..index }));
            return Some(Lanes::Plain(self.b.convert(narrow, to)));
        }
        None
    }

    /// What a value adds to the sweep's index, if that is the same for every index.
    fn offset(&mut self, value: Affine) -> Option<ValueId> {
        let interior = self.mode.interior?;
        if self.b.known_int(value.step) != Some(1) || value.ty.bytes() < 4 {
            return None;
        }
        self.b.invariant_difference(value.base, interior.index, interior.level)
    }

    fn end_near(&self, bound: ValueId) -> Option<End> {
        let interior = self.mode.interior?;
        if self.b.level(bound) >= interior.level {
            return None;
        }
        let low = self.b.known(bound).and_then(|bound| u64::try_from(bound.as_int().abs()).ok());
        let high = self.distance(bound, interior.width).map(i64::unsigned_abs);
        let ends = [(low, End::Low), (high, End::High)];
        let near = ends
            .into_iter()
            .filter_map(|(distance, end)| Some((distance.filter(|&d| d <= EDGE)?, end)));
        near.min_by_key(|&(distance, _)| distance).map(|(_, end)| end)
    }

    /// `bound - width` if it is a constant, and if no conversion on the way loses anything.
    fn distance(&self, bound: ValueId, width: ValueId) -> Option<i64> {
        let strip = |mut value: ValueId| {
            let mut added = 0_i64;
            while let Some(Inst::Op { op, ty, args }) = self.b.definition(value) {
                match (op, args.get(1).and_then(|&arg| self.b.known_int(arg))) {
                    (Op::Convert(_) | Op::Bitcast(_), _) if ty.is_int() && ty.bytes() >= 4 => {}
                    (Op::Add, Some(constant)) => added = added.wrapping_add(constant),
                    _ => break,
                }
                value = args[0];
            }
            (value, added)
        };
        let ((bound, over), (width, under)) = (strip(bound), strip(width));
        let between = match (self.b.known_int(bound), self.b.known_int(width)) {
            (Some(bound), Some(width)) => bound.checked_sub(width)?,
            _ if bound == width => 0,
            _ => return None,
        };
        between.checked_add(over)?.checked_sub(under)
    }

    fn assume_fits(&mut self, offset: ValueId, ty: PrimType) {
        let least = (ty != PrimType::I64).then(|| self.b.int(Scalar::lowest(ty).as_i64()));
        let limit = (ty.bytes() < 8).then(|| self.b.int(Scalar::highest(ty).as_i64() + 1));
        self.assume(offset, least, limit);
    }

    /// Keeps to the indices at which `least <= index + offset < limit`.
    ///
    /// An offset so large that a subtraction wraps comes with both bounds, which then leave
    /// no index between them.
    fn assume(&mut self, offset: ValueId, least: Option<ValueId>, limit: Option<ValueId>) {
        let interior = self.mode.interior.as_mut().expect("assumptions are made in a vector loop");
        if let Some(least) = least {
            let start = self.b.binary(Op::Sub, least, offset);
            if self.b.known_int(start).is_none_or(|start| start > 0) {
                interior.start = self.b.binary(Op::Max, interior.start, start);
            }
        }
        if let Some(limit) = limit {
            let end = self.b.binary(Op::Sub, limit, offset);
            if self.b.constant_difference(end, interior.width).is_none_or(|excess| excess < 0) {
                interior.end = self.b.binary(Op::Min, interior.end, end);
            }
        }
    }
}
