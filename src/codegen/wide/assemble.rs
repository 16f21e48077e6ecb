//! Lays out encoded blocks and the literals that they refer to, and writes the jumps.
//!
//! Cold blocks go last, jumps pass over empty blocks, a block falls into the next where it
//! can, and each jump is as short as its distance allows.

use std::cmp::Reverse;

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::encode::Encoded;
use super::machine::{Action, Condition, Literal, Program};
use crate::codegen::machine_code::{MachineCode, Relocation};

/// A loop that starts on such a boundary spans the fewest lines of decoded instructions.
const LOOP_ALIGNMENT: usize = 32;

/// After this many rounds of lengthening jumps, all are made long, which bounds the time.
const MAX_ROUNDS: usize = 8;

const BREAKPOINT: u8 = 0xcc;

/// The recommended instruction that does nothing, of each length from one byte.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

pub(super) fn assemble(program: &Program, blocks: &[Encoded]) -> MachineCode {
    let mut pieces = arrange(program, blocks);
    let starts = place(&mut pieces, blocks);
    let mut bytes = Vec::new();
    for piece in &pieces {
        while bytes.len() < starts[piece.block] {
            bytes.extend(NOPS[(starts[piece.block] - bytes.len()).min(NOPS.len()) - 1]);
        }
        bytes.extend(&blocks[piece.block].bytes);
        piece.jumps.iter().for_each(|jump| jump.write(&mut bytes, starts[jump.to]));
    }
    let mut code = MachineCode { code_len: bytes.len(), bytes, relocations: Vec::new() };

    let references = || {
        let of_block = |block: usize| blocks[block].references.iter().map(move |it| (block, it));
        pieces.iter().flat_map(move |piece| of_block(piece.block))
    };
    let mut places = vec![0; program.literals.len()];
    let used = references().map(|(_, reference)| reference.literal);
    for literal in used.sorted_by_key(|&it| (Reverse(program.literals[it].alignment()), it)).dedup()
    {
        places[literal] = append_literal(&mut code, program.literals[literal]);
    }
    for (block, reference) in references() {
        let distance = places[reference.literal] - (starts[block] + reference.end);
        code.bytes[starts[block] + reference.at..][..4]
            .copy_from_slice(&(distance as i32).to_le_bytes());
    }
    code
}

fn append_literal(code: &mut MachineCode, literal: Literal) -> usize {
    let offset = code.bytes.len().next_multiple_of(literal.alignment());
    code.bytes.resize(offset, BREAKPOINT);
    match literal {
        Literal::Bytes(bytes, size) => code.bytes.extend(&bytes[..size]),
        Literal::Address(symbol) => {
            code.bytes.extend(0_u64.to_le_bytes());
            code.relocations.push(Relocation { offset, symbol });
        }
        Literal::SetBits => {
            code.bytes.extend((0..=u8::MAX).flat_map(|byte| {
                (0..8).filter(move |bit| byte >> bit & 1 == 1).pad_using(8, |_| 0)
            }))
        }
    }
    offset
}

struct Piece {
    block: usize,
    is_loop_head: bool,
    jumps: SmallVec<[Jump; 2]>,
}

struct Jump {
    condition: Option<Condition>,
    to: usize,
    is_long: bool,
}

/// The blocks to write, in order, with their jumps.
fn arrange(program: &Program, blocks: &[Encoded]) -> Vec<Piece> {
    let successor = |block: usize, which: usize| program.blocks[block].successors[which];

    // A target is never forwarded again, so a loop of empty blocks keeps one of them.
    let mut targets = (0..blocks.len()).collect_vec();
    for block in (1..blocks.len()).rev() {
        if blocks[block].bytes.is_empty() && program.exit(block) == Action::Jump {
            let next = successor(block, 0);
            let is_settled = next > block
                || !blocks[next].bytes.is_empty()
                || program.exit(next) != Action::Jump;
            targets[block] = if is_settled { targets[next] } else { block };
        }
    }

    let kept = (0..blocks.len()).filter(|&block| targets[block] == block);
    let order =
        kept.sorted_by_key(|&block| block != 0 && program.blocks[block].is_cold).collect_vec();
    let mut is_loop_head = vec![false; blocks.len()];
    let jumps = order.iter().enumerate().map(|(position, &block)| {
        let jump = |condition, which| Jump {
            condition,
            to: targets[successor(block, which)],
            is_long: false,
        };
        let is_next = |jump: &Jump| order.get(position + 1) == Some(&jump.to);
        let mut jumps: SmallVec<[Jump; 2]> = match program.exit(block) {
            Action::Jump => smallvec![jump(None, 0)],
            Action::Branch(condition) => {
                let (then, otherwise) = (jump(None, 0), jump(None, 1));
                // Of two jumps, the one that closes a loop is tested first.
                if is_next(&then) || (!is_next(&otherwise) && otherwise.to <= block) {
                    smallvec![jump(Some(!condition), 1), then]
                } else {
                    smallvec![jump(Some(condition), 0), otherwise]
                }
            }
            _ => smallvec![],
        };
        if jumps.last().is_some_and(is_next) {
            jumps.pop();
        }
        for jump in jumps.iter().filter(|jump| jump.to <= block) {
            is_loop_head[jump.to] |=
                !program.blocks[block].is_cold && !program.blocks[jump.to].is_cold;
        }
        jumps
    });
    let jumps = jumps.collect_vec();
    let piece = |(block, jumps)| Piece { block, is_loop_head: is_loop_head[block], jumps };
    order.into_iter().zip(jumps).map(piece).collect()
}

/// Lengthens the jumps that need it, and gives the offset of each block.
fn place(pieces: &mut [Piece], blocks: &[Encoded]) -> Vec<usize> {
    let mut starts = vec![0; blocks.len()];
    for round in 0.. {
        let mut end = 0_usize;
        for piece in &*pieces {
            starts[piece.block] =
                end.next_multiple_of(if piece.is_loop_head { LOOP_ALIGNMENT } else { 1 });
            end = starts[piece.block] + blocks[piece.block].bytes.len();
            end += piece.jumps.iter().map(Jump::size).sum::<usize>();
        }
        let mut is_stable = true;
        for piece in &mut *pieces {
            let mut end = starts[piece.block] + blocks[piece.block].bytes.len();
            for jump in &mut piece.jumps {
                end += jump.size();
                let reaches = i8::try_from(starts[jump.to] as isize - end as isize).is_ok();
                if !jump.is_long && (!reaches || round == MAX_ROUNDS) {
                    (jump.is_long, is_stable) = (true, false);
                }
            }
        }
        if is_stable {
            break;
        }
    }
    starts
}

impl Jump {
    fn size(&self) -> usize {
        if self.is_long { 5 + usize::from(self.condition.is_some()) } else { 2 }
    }

    fn write(&self, bytes: &mut Vec<u8>, target: usize) {
        let distance = (target as i32 - (bytes.len() + self.size()) as i32).to_le_bytes();
        match (self.condition, self.is_long) {
            (None, false) => bytes.push(0xeb),
            (None, true) => bytes.push(0xe9),
            (Some(condition), false) => bytes.push(0x70 + condition as u8),
            (Some(condition), true) => bytes.extend([0x0f, 0x80 + condition as u8]),
        }
        bytes.extend(&distance[..if self.is_long { 4 } else { 1 }]);
    }
}
