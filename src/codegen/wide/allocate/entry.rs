//! Decides what the registers hold at the start of a block.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Allocator;
use super::loops::Loop;
use super::state::State;
use crate::codegen::wide::register::{Class, RegisterSet, Virtual};

/// The registers of a class that a block's parameters leave for its instructions.
const WORKING_REGISTERS: usize = 2;

/// How much more a use counts if it cannot read memory, and so would need a load.
const REGISTER_USE_WEIGHT: u64 = 4;

impl Allocator<'_> {
    pub(super) fn entry_state(&mut self) -> State {
        let predecessors = &self.liveness.blocks[self.block].predecessors;
        let walked = || predecessors.iter().copied().filter(|&it| it < self.block);
        // The other paths are made to match the hot one that has kept the most in registers.
        let rank =
            |&it: &usize| (!self.program.blocks[it].is_cold, self.exits[it].occupied().len());
        let Some(model) = walked().max_by_key(rank) else { return State::default() };

        let mut state = State::default();
        for register in self.exits[model].occupied().iter() {
            let value = self.exits[model].holder(register);
            if self.liveness.is_live_in(value, self.block) {
                state.put(register, value, walked().all(|it| self.exits[it].has_in_slot(value)));
            }
        }
        let around = self.loops.around(self.block);
        if around.head == self.block && !self.program.blocks[self.block].is_cold {
            return self.loop_state(around, state, model);
        }
        self.place_params(&mut state, model, RegisterSet::EMPTY);
        state
    }

    /// Gives the registers that a loop's own values do not need to the invariants that gain most.
    fn loop_state(&mut self, around: &Loop, arriving: State, model: usize) -> State {
        let hot = (around.head..around.end).filter(|&it| !self.program.blocks[it].is_cold);
        let hot = hot.map(|it| &self.liveness.blocks[it]).collect_vec();
        let claimed = hot.iter().fold(RegisterSet::EMPTY, |set, facts| set | facts.claimed);
        let mut kept = Vec::new();
        for class in Class::ALL {
            let live_in = self.liveness.blocks[self.block].live_in.iter().copied();
            let invariants = live_in.filter(|it| it.class() == class).collect_vec();
            let pressure =
                hot.iter().map(|facts| facts.pressure[class as usize]).max().unwrap_or(0);
            let room =
                (self.program.registers(class).len() + invariants.len()).saturating_sub(pressure);
            let ranked = invariants
                .into_iter()
                .map(|it| ((self.gain(it, around), arriving.find(it).is_some()), it));
            let worthy = ranked
                .filter(|&(rank, _)| rank > (0, false))
                .sorted_by_key(|&(rank, _)| Reverse(rank));
            kept.extend(worthy.take(room).map(|(_, value)| value));
        }

        let mut state = State::default();
        kept.retain(|&value| {
            let register = arriving.find(value).filter(|&register| !claimed.contains(register));
            register
                .inspect(|&register| state.put(register, value, arriving.is_saved(register)))
                .is_none()
        });
        self.place_params(&mut state, model, claimed);
        for value in kept {
            let free = self.free(&state, value.class()).avoiding(claimed);
            let register = arriving.find(value).filter(|&it| free.contains(it));
            if let Some(register) = register.or_else(|| self.choose(value, free)) {
                state.put(register, value, arriving.has_in_slot(value));
            }
        }
        for register in state.occupied().iter() {
            self.values[state.holder(register).index()].expected = Some(register);
        }
        state
    }

    /// What keeping a value in a register saves in a loop.
    fn gain(&self, value: Virtual, around: &Loop) -> u64 {
        let uses = &self.liveness.values[value.index()].uses;
        let first = uses.partition_point(|it| (it.at as usize) < around.instrs.start);
        let inside = uses[first..].iter().take_while(|it| (it.at as usize) < around.instrs.end);
        let weight = |needs_register| if needs_register { REGISTER_USE_WEIGHT } else { 1 };
        inside.map(|it| weight(it.needs_register) << (3 * it.depth.min(10))).sum()
    }

    /// Parameters stay where their arguments are, if they can. Those left over live in memory.
    fn place_params(&mut self, state: &mut State, model: usize, claimed: RegisterSet) {
        let params = &self.program.blocks[self.block].params;
        let is_needed = |param: Virtual| self.liveness.values[param.index()].is_read;
        let options = |state: &State, param: Virtual| {
            let crossed = self.liveness.values[param.index()].crossed;
            self.free(state, param.class()).avoiding(claimed & crossed)
        };
        let mut homeless = Vec::new();
        for (&param, &arg) in
            params.iter().zip(&self.program.blocks[model].args).filter(|it| is_needed(*it.0))
        {
            match self.exits[model].find(arg).filter(|&it| options(state, param).contains(it)) {
                Some(register) => state.put(register, param, false),
                None => homeless.push(param),
            }
        }
        for param in homeless {
            let has_room = self.free(state, param.class()).len() > WORKING_REGISTERS;
            if let Some(register) = self.choose(param, options(state, param)).filter(|_| has_room) {
                state.put(register, param, false);
            }
        }
        for &param in params {
            let (register, assignment) = (state.find(param), &mut self.values[param.index()]);
            assignment.origin = register.map(|register| (register, self.now));
            assignment.expected = register;
            assignment.is_always_saved = register.is_none();
        }
    }
}
