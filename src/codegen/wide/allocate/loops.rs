//! The loops of a program, as nested ranges of blocks. They steer decisions, and nothing
//! goes wrong if they are imprecise.

use std::ops::Range;

use crate::codegen::wide::machine::Program;

pub(super) struct Loops {
    /// The first is the whole function.
    loops: Vec<Loop>,
    innermost: Vec<usize>,
}

pub(super) struct Loop {
    pub(super) head: usize,
    /// The block after its last.
    pub(super) end: usize,
    pub(super) instrs: Range<usize>,
    pub(super) depth: u32,
    parent: Option<usize>,
}

impl Loops {
    pub(super) fn of(program: &Program) -> Self {
        let blocks = &program.blocks;
        let mut ends = vec![None; blocks.len()];
        for (number, block) in blocks.iter().enumerate() {
            let heads = block.successors.iter().filter(|&&to| to <= number);
            heads
                .filter(|&&to| !block.is_cold || blocks[to].is_cold)
                .for_each(|&to| ends[to] = Some(number + 1));
        }
        ends[0] = Some(blocks.len());

        let (mut loops, mut innermost, mut current) =
            (Vec::<Loop>::new(), Vec::new(), None::<usize>);
        for (head, end) in ends.into_iter().enumerate() {
            while let Some(ended) = current.filter(|&it| loops[it].end <= head) {
                current = loops[ended].parent;
            }
            if let Some(end) = end {
                let instrs = blocks[head].instrs.start..blocks[end - 1].instrs.end;
                let depth = current.map_or(0, |parent| loops[parent].depth + 1);
                loops.push(Loop { head, end, instrs, depth, parent: current });
                current = Some(loops.len() - 1);
            }
            innermost.push(current.expect("the function holds every block"));
        }
        Self { loops, innermost }
    }

    pub(super) fn around(&self, block: usize) -> &Loop {
        &self.loops[self.innermost[block]]
    }

    /// The loops around a block, from the innermost to the function.
    pub(super) fn all_around(&self, block: usize) -> impl Iterator<Item = &Loop> {
        std::iter::successors(Some(self.around(block)), |it| Some(&self.loops[it.parent?]))
    }

    /// Whether a block lies in all the loops that `outer` does, and in more.
    pub(super) fn is_nested(&self, block: usize, outer: usize) -> bool {
        let outer = self.around(outer);
        (outer.head..outer.end).contains(&block) && self.around(block).depth > outer.depth
    }
}
