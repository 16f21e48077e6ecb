//! Turns nests of logic on at most three vectors into AVX-512's one instruction for them all.

use smallvec::SmallVec;

use super::table::by_width;
use super::{Selector, vector_table};
use crate::codegen::wide::machine::{Action, Arg};
use crate::codegen::wide::register::Virtual;
use crate::lir::{ValueId, VectorOp};
use crate::primitive::PrimType;

/// How many levels of each operand to absorb, in the order in which they are tried.
const DEPTHS: [[u32; 2]; 4] = [[3, 3], [1, 1], [1, 0], [0, 1]];

/// The truth tables of the instruction's three operands.
const OPERANDS: [u8; 3] = [0xf0, 0xcc, 0xaa];

type Leaves = SmallVec<[ValueId; 8]>;

impl Selector<'_> {
    pub(super) fn ternary_logic(
        &mut self,
        op: VectorOp,
        ty: PrimType,
        args: &[ValueId],
    ) -> Option<Virtual> {
        if !(self.has_avx512()
            && op.is_logic()
            && args.iter().any(|&it| self.as_logic(it, 1).is_some()))
        {
            return None;
        }
        let (depths, mut leaves) = DEPTHS.into_iter().find_map(|depths| {
            let mut leaves = Leaves::new();
            args.iter()
                .zip(depths)
                .for_each(|(&arg, depth)| self.find_leaves(arg, depth, &mut leaves));
            let absorbs =
                args.iter().zip(depths).any(|(&it, depth)| self.as_logic(it, depth).is_some());
            (absorbs && (1..=3).contains(&leaves.len())).then_some((depths, leaves))
        })?;
        // The first operand is overwritten, and only the last can be memory.
        leaves.sort_by_key(|&it| {
            (self.is_in_memory(it, self.size.bytes()), !self.usage.dies(it, self.now))
        });
        let leaves = [leaves[0], leaves[leaves.len().saturating_sub(2)], leaves[leaves.len() - 1]];
        let table = apply(op, [0, 1].map(|at| self.truth_table(args[at], depths[at], leaves)));
        let mut sources = self.pair([leaves[1], leaves[2]], ty);
        sources.push(Arg::byte(table));
        let (code, first) =
            (self.sized(by_width(ty, vector_table::TERNARY_LOGIC)), self.register(leaves[0]));
        Some(self.update(Action::Compute(code), self.size, first, &sources))
    }

    fn as_logic(&self, value: ValueId, depth: u32) -> Option<(VectorOp, [ValueId; 2])> {
        let (op, _, args) = self.absorbable_operation(value)?;
        (depth > 0 && op.is_logic()).then(|| (op, [args[0], args[1]]))
    }

    fn find_leaves(&self, value: ValueId, depth: u32, leaves: &mut Leaves) {
        match self.as_logic(value, depth) {
            Some((_, args)) => {
                args.into_iter().for_each(|it| self.find_leaves(it, depth - 1, leaves))
            }
            None if self.is_filled(value, true) || leaves.contains(&value) => {}
            None => leaves.push(value),
        }
    }

    fn truth_table(&self, value: ValueId, depth: u32, leaves: [ValueId; 3]) -> u8 {
        match self.as_logic(value, depth) {
            Some((op, args)) => apply(op, args.map(|it| self.truth_table(it, depth - 1, leaves))),
            // What is no leaf has all its bits set.
            None => {
                leaves.into_iter().zip(OPERANDS).find(|it| it.0 == value).map_or(u8::MAX, |it| it.1)
            }
        }
    }
}

fn apply(op: VectorOp, [a, b]: [u8; 2]) -> u8 {
    match op {
        VectorOp::And => a & b,
        VectorOp::Or => a | b,
        VectorOp::Xor => a ^ b,
        VectorOp::AndNot => !a & b,
        _ => panic!("{op} is not logic"),
    }
}
