//! Chooses how wide the lanes of masks are.
//!
//! A comparison makes a mask as wide as its operands, and a select needs one as wide as its
//! own. Masks that meet in logic or at a block parameter form a family, and each comparison,
//! select and access that touches the family votes for its width, the more loudly the deeper
//! in loops it is. The winner is the width of the family's parameters, and of logic on masks
//! that differ in width.

use la_arena::ArenaMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::lir::{BlockId, Function, Inst, Stmt, ValueId};
use crate::primitive::{Op, PrimType};

const WIDTHS: [PrimType; 4] = [PrimType::I8, PrimType::I16, PrimType::I32, PrimType::I64];

pub(super) struct MaskWidths {
    families: UnionFind<u32>,
    /// For each family, by its representative, the votes for each of [`WIDTHS`].
    votes: FxHashMap<u32, [u64; 4]>,
}

impl MaskWidths {
    pub(super) fn choose(function: &Function, depths: &ArenaMap<BlockId, u32>) -> Self {
        let mut widths = Self { families: families(function), votes: FxHashMap::default() };
        for &id in function.layout.iter().filter(|&&id| !function.blocks[id].is_cold) {
            for stmt in &function.blocks[id].stmts {
                widths.count(function, stmt, 1 << (3 * depths[id].min(10)));
            }
        }
        widths
    }

    /// The type of the lanes of the mask's family. Of equals, the narrower takes fewer registers.
    pub(super) fn of(&self, mask: ValueId) -> PrimType {
        let votes = self.votes.get(&self.families.find(number(mask))).copied().unwrap_or_default();
        let winner = (0..WIDTHS.len()).rev().max_by_key(|&width| votes[width]);
        WIDTHS[winner.expect("there are widths")]
    }

    fn count(&mut self, function: &Function, stmt: &Stmt, weight: u64) {
        let mut vote = |mask: Option<ValueId>, elem: PrimType| {
            if let Some(mask) = mask.filter(|&mask| function.values[mask].is_mask()) {
                let votes = self.votes.entry(self.families.find_mut(number(mask))).or_default();
                votes[elem.bytes().ilog2() as usize] += weight;
            }
        };
        match stmt.inst {
            Inst::Op { op: Op::Convert(to), ty: PrimType::Bool, ref args } => {
                vote(Some(args[0]), to)
            }
            Inst::Op { ty: PrimType::Bool, .. } => {}
            Inst::Op { op: Op::Select, ty, ref args } => vote(Some(args[0]), ty),
            Inst::Op { ty, .. } => vote(stmt.result, ty),
            Inst::Load { access } => {
                vote(access.mask, function.values[stmt.result.expect("a load has a result")].elem);
            }
            Inst::Store { access, value } => {
                vote(access.mask, function.values[value].elem);
                vote(Some(value), PrimType::Bool);
            }
            _ => {}
        }
    }
}

fn families(function: &Function) -> UnionFind<u32> {
    let mut families = UnionFind::new(function.values.len());
    // Masks that are the same in every lane have every width, so they bind nothing together.
    let mut is_uniform = ArenaMap::new();
    let mut unite = |is_uniform: &ArenaMap<ValueId, ()>, from: ValueId, to: ValueId| {
        if function.values[to].is_mask() && !is_uniform.contains_idx(from) {
            families.union(number(from), number(to));
        }
    };
    for block in function.layout.iter().map(|&id| &function.blocks[id]) {
        for stmt in &block.stmts {
            match (&stmt.inst, stmt.result) {
                (Inst::Const(_) | Inst::Splat(_), Some(result)) => {
                    is_uniform.insert(result, ());
                }
                (Inst::Op { ty: PrimType::Bool, args, .. }, Some(result)) => {
                    args.iter().for_each(|&arg| unite(&is_uniform, arg, result));
                }
                _ => {}
            }
        }
        for edge in block.exit.edges() {
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.to].params) {
                unite(&is_uniform, arg, param);
            }
        }
    }
    families
}

fn number(value: ValueId) -> u32 {
    value.into_raw().into_u32()
}
