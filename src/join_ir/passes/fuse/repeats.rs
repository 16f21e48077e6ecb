//! Decides whether a read inside loops reaches each element of an array at most once.

use smallvec::SmallVec;

use crate::join_ir::passes::analysis::{Outline, Point};
use crate::join_ir::{Atom, BlockId, Stmt, StmtKind};
use crate::primitive::Op;

/// How many operations deep an index is taken apart.
const MAX_DEPTH: u32 = 6;

/// The loops and sweeps that are around a read, but not around the definition of its array.
pub(super) struct Repeats<'a> {
    outline: &'a Outline<'a>,
    /// Innermost first, each with its body.
    pub(super) stmts: Vec<(BlockId, &'a Stmt)>,
}

type Counters = SmallVec<[Atom; 3]>;

impl<'a> Repeats<'a> {
    pub(super) fn between(outline: &'a Outline<'a>, home: BlockId, read: Point) -> Self {
        let around = outline.around(read).take_while(|&(block, ..)| block != home);
        let stmts = around.filter(|(.., stmt)| stmt.kind.repeats());
        Self { outline, stmts: stmts.map(|(block, _, stmt)| (block, stmt)).collect() }
    }

    /// Whether different rounds have different indices.
    pub(super) fn are_told_apart_by(&self, indices: &[Atom]) -> bool {
        let found = indices.iter().filter_map(|&index| self.counters(index, MAX_DEPTH));
        let found: Counters = found.flatten().collect();
        let is_found = |(index, _)| found.contains(&index);
        self.stmts.iter().all(|&(body, stmt)| counter(body, stmt).is_some_and(is_found))
    }

    /// The counters that can be worked out from an index, if it depends on nothing else.
    fn counters(&self, index: Atom, depth: u32) -> Option<Counters> {
        if self.is_invariant(index) {
            return Some(Counters::new());
        }
        if self.bound(index).is_some() {
            return Some([index][..].into());
        }
        let (depth, (op, args)) = (depth.checked_sub(1)?, self.outline.scalar(index)?);
        match (op, args) {
            (Op::Convert(_), &[a]) => self.counters(a, depth),
            (Op::Add | Op::Sub | Op::Mul, &[a, b]) => {
                let (mut first, second) = (self.counters(a, depth)?, self.counters(b, depth)?);
                let is_apart = first.is_empty()
                    || second.is_empty()
                    || (op != Op::Mul && (self.strides(a, &second) || self.strides(b, &first)));
                first.extend(second);
                is_apart.then_some(first)
            }
            _ => None,
        }
    }

    /// Whether `start` moves in steps as long as the range of the one counter in `within`.
    fn strides(&self, start: Atom, within: &[Atom]) -> bool {
        match (self.outline.scalar(start), within) {
            (Some((Op::Mul, factors)), &[counter]) => {
                self.bound(counter).is_some_and(|bound| factors.contains(&bound))
            }
            (Some((Op::Add, terms)), _) => terms.iter().any(|&term| self.strides(term, within)),
            _ => false,
        }
    }

    fn is_invariant(&self, atom: Atom) -> bool {
        self.stmts.last().is_none_or(|&(body, _)| !self.outline.is_inside(atom, body))
    }

    fn bound(&self, atom: Atom) -> Option<Atom> {
        let mut counters = self.stmts.iter().filter_map(|&(body, stmt)| counter(body, stmt));
        counters.find(|&(index, _)| index == atom).map(|(_, bound)| bound)
    }
}

/// The index that counts the runs of a block, and its bound.
fn counter(body: BlockId, stmt: &Stmt) -> Option<(Atom, Atom)> {
    match &stmt.kind {
        StmtKind::Loop(looped) => {
            looped.counter.map(|counter| (counter.index.into(), counter.bound))
        }
        StmtKind::Sweep(sweep) if sweep.body.block == body => {
            Some((sweep.body.params[0].into(), sweep.width))
        }
        _ => None,
    }
}
