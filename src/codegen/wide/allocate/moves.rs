//! The moves on an edge, and how several are made as if at once.

use rustc_hash::FxHashMap;

use super::{Allocator, Place};
use crate::codegen::wide::machine::Action;
use crate::codegen::wide::register::{CALLEE_SAVED, Class, Physical, RegisterSet, Virtual};

/// How many slots a parallel move may need for itself. Their values follow the program's.
pub(super) const SCRATCH_SLOTS: usize = 2;

impl Allocator<'_> {
    /// Brings the state at the end of a block to the one that the target of its jump expects.
    /// The targets of a branch have no other predecessor, and take the state as it is.
    pub(super) fn connect(&mut self, number: usize) {
        if self.program.exit(number) != Action::Jump {
            return;
        }
        let block = &self.program.blocks[number];
        let (to, wanted) = (block.successors[0], self.entries[block.successors[0]].clone());
        (self.block, self.now, self.state) =
            (number, block.instrs.end - 1, self.exits[number].clone());
        for register in self.state.occupied().iter() {
            let value = self.state.holder(register);
            if self.liveness.is_live_in(value, to) && wanted.has_in_slot(value) {
                self.save(register);
            }
        }
        let held = wanted.occupied().iter().map(|register| wanted.holder(register));
        let kept =
            held.filter(|&value| self.liveness.is_live_in(value, to)).map(|value| (value, value));
        let passed = block.args.iter().copied().zip(self.program.blocks[to].params.iter().copied());
        let copies =
            kept.chain(passed.filter(|(_, param)| self.liveness.values[param.index()].is_read));
        let copies = copies.map(|(from, to)| (self.state.place(from), wanted.place(to))).collect();
        self.copy_all(copies, self.state.occupied() | wanted.occupied());
    }

    /// Makes copies to different places as if all were read before any is written. Registers
    /// that are neither `busy` nor among those places may serve as temporaries.
    pub(super) fn copy_all(&mut self, mut copies: Vec<(Place, Place)>, busy: RegisterSet) {
        let busy = busy | copies.iter().filter_map(|(_, to)| to.register()).collect();
        copies.retain(|(from, to)| from != to);
        let mut sources: FxHashMap<_, _> = copies.iter().map(|&(from, to)| (to, from)).collect();
        let mut readers = FxHashMap::<_, u32>::default();
        copies.iter().for_each(|&(from, _)| *readers.entry(from).or_default() += 1);

        // A place may be written once it has no readers, and that may free its own source.
        for &(_, mut to) in &copies {
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = sources.remove(&to)
            {
                self.transfer(from, to, busy);
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
        // What remains are cycles.
        for &(_, first) in &copies {
            if !sources.contains_key(&first) {
                continue;
            }
            let class = class_of(first);
            let spare = self.spare(class, busy);
            let temporary = spare.map_or(self.scratch_slot(0, class), Place::Register);
            let busy = busy | spare.into_iter().collect();
            self.transfer(first, temporary, busy);
            let mut to = first;
            while let Some(from) = sources.remove(&to) {
                self.transfer(if from == first { temporary } else { from }, to, busy);
                to = from;
            }
        }
    }

    /// A copy that may be from one slot to another.
    fn transfer(&mut self, from: Place, to: Place, busy: RegisterSet) {
        if from.register().or(to.register()).is_some() {
            return self.copy(from, to);
        }
        let class = class_of(from);
        let spare = self.spare(class, busy);
        let carrier = Place::Register(
            spare.or(self.program.registers(class).first()).expect("a class has registers"),
        );
        let refuge = spare.is_none().then(|| self.scratch_slot(1, class));
        refuge.into_iter().for_each(|refuge| self.copy(carrier, refuge));
        self.copy(from, carrier);
        self.copy(carrier, to);
        refuge.into_iter().for_each(|refuge| self.copy(refuge, carrier));
    }

    fn scratch_slot(&self, number: usize, class: Class) -> Place {
        Place::Slot(Virtual::new(self.program.register_count + number, class))
    }

    fn spare(&self, class: Class, busy: RegisterSet) -> Option<Physical> {
        (self.program.registers(class) - busy).avoiding(CALLEE_SAVED).first()
    }
}

fn class_of(place: Place) -> Class {
    match place {
        Place::Register(register) => register.class(),
        Place::Slot(value) => value.class(),
    }
}
