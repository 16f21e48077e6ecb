//! Assigns registers in one walk over the blocks.
//!
//! The walk carries the contents of the registers along. When it needs one and none is free,
//! it evicts the value whose next use is furthest off, as Belady's rule has it. A value that
//! is in no register is in its own spill slot, and since it never changes it is stored there
//! at most once on any path.
//!
//! Loops get the most care. At the head of one, [`entry`] decides which values are worth a
//! register throughout it, so that the others are spilled before the loop and not inside it.
//! Cold blocks have no say in anything: they save what they disturb and restore it after.
//! The method is that of Braun and Hack, "Register Spilling and Live-Range Splitting for
//! SSA-Form Programs", with registers assigned in the same walk.

mod entry;
mod instr;
mod liveness;
mod loops;
mod moves;
mod slots;
mod state;

use super::machine::{Action, Program};
use super::register::{CALLEE_SAVED, Class, Physical, RegisterSet, Virtual};
use liveness::Liveness;
use loops::Loops;
use state::State;

pub(super) struct Allocation {
    /// The place of every operand, in the order of the instructions.
    pub(super) places: Vec<Place>,
    /// In the order in which they run.
    pub(super) moves: Vec<Move>,
    /// For each value that has a spill slot, its offset.
    pub(super) offsets: Vec<i32>,
    pub(super) spill_bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Register(Physical),
    Slot(Virtual),
}

/// A copy, of which at least one end is a register.
#[derive(Clone, Copy)]
pub(super) struct Move {
    /// The instruction that it comes before.
    pub(super) before: usize,
    pub(super) from: Place,
    pub(super) to: Place,
}

pub(super) fn allocate(program: &Program) -> Allocation {
    let loops = Loops::of(program);
    let liveness = Liveness::of(program, &loops);
    let mut allocator = Allocator {
        program,
        loops: &loops,
        liveness: &liveness,
        block: 0,
        now: 0,
        state: State::default(),
        entries: Vec::with_capacity(program.blocks.len()),
        exits: Vec::with_capacity(program.blocks.len()),
        values: vec![Assignment::default(); program.register_count],
        places: Vec::with_capacity(liveness.operands.len()),
        moves: Vec::new(),
        early_stores: Vec::new(),
    };
    (0..program.blocks.len()).for_each(|block| allocator.walk(block));
    (0..program.blocks.len()).for_each(|block| allocator.connect(block));

    let Allocator { places, mut early_stores, mut moves, .. } = allocator;
    early_stores.append(&mut moves);
    let mut moves = early_stores;
    moves.sort_by_key(|it| it.before);
    let (offsets, spill_bytes) = slots::assign(program, &liveness, &moves);
    Allocation { places, moves, offsets, spill_bytes }
}

struct Allocator<'a> {
    program: &'a Program,
    loops: &'a Loops,
    liveness: &'a Liveness,
    block: usize,
    /// The current instruction.
    now: usize,
    state: State,
    /// The state at the start and at the end of each block walked so far.
    entries: Vec<State>,
    exits: Vec<State>,
    values: Vec<Assignment>,
    places: Vec<Place>,
    moves: Vec<Move>,
    /// The stores that directly follow a definition, and so precede other moves there.
    early_stores: Vec<Move>,
}

#[derive(Clone, Copy, Default)]
struct Assignment {
    /// The register that it is defined in, and the first instruction after that.
    origin: Option<(Physical, usize)>,
    /// The register that some block expects to find it in.
    expected: Option<Physical>,
    /// Whether its slot is written as soon as it is defined.
    is_always_saved: bool,
}

impl Allocator<'_> {
    fn walk(&mut self, number: usize) {
        let block = &self.program.blocks[number];
        (self.block, self.now) = (number, block.instrs.start);
        self.state = self.entry_state();
        self.entries.push(self.state.clone());
        for now in block.instrs.clone() {
            self.now = now;
            self.instr();
        }
        if self.program.exit(number) == Action::Jump && !block.is_cold {
            // Other paths to the same block should then compute their arguments there too.
            for (&arg, param) in
                block.args.iter().zip(&self.program.blocks[block.successors[0]].params)
            {
                let expected = &mut self.values[param.index()].expected;
                *expected = expected.or(self.state.find(arg));
            }
        }
        self.exits.push(self.state.clone());
    }

    /// The registers of a class that hold nothing in a state.
    fn free(&self, state: &State, class: Class) -> RegisterSet {
        self.program.registers(class) - state.occupied()
    }

    /// The best of some free registers for a value.
    fn choose(&self, value: Virtual, free: RegisterSet) -> Option<Physical> {
        let free = free & self.program.registers(value.class());
        if let Some(wish) = self.wish(value).filter(|&wish| free.contains(wish)) {
            return Some(wish);
        }
        let awaited = self.entries.get(self.loops.around(self.block).head).map(State::occupied);
        free.avoiding(awaited.unwrap_or_default())
            .avoiding(self.liveness.values[value.index()].crossed)
            .avoiding(CALLEE_SAVED)
            .first()
    }

    /// The register in which a value would need no move later.
    fn wish(&self, mut value: Virtual) -> Option<Physical> {
        const MAX_HOPS: usize = 4;
        for _ in 0..MAX_HOPS {
            let life = &self.liveness.values[value.index()];
            let demanded = life.demanded.filter(|&register| !life.crossed.contains(register));
            if let Some(register) = self.values[value.index()].expected.or(demanded) {
                return Some(register);
            }
            value = life.heir?;
        }
        None
    }

    /// Makes sure that the value in a register is in its slot too.
    fn save(&mut self, register: Physical) {
        let value = self.state.holder(register);
        let assignment = &mut self.values[value.index()];
        if assignment.is_always_saved || self.state.is_saved(register) {
            return;
        }
        let (origin, after) =
            assignment.origin.expect("a value starts in a register or in its slot");
        let is_invariant =
            self.loops.is_nested(self.block, self.liveness.values[value.index()].block);
        if is_invariant && !self.program.blocks[self.block].is_cold {
            assignment.is_always_saved = true;
            self.early_stores.push(Move {
                before: after,
                from: Place::Register(origin),
                to: Place::Slot(value),
            });
        } else {
            self.copy(Place::Register(register), Place::Slot(value));
        }
    }

    fn copy(&mut self, from: Place, to: Place) {
        self.moves.push(Move { before: self.now, from, to });
    }
}

impl Place {
    pub(super) fn register(self) -> Option<Physical> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }
}
