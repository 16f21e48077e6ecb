//! Finds places for the operands of one instruction.

use smallvec::SmallVec;

use super::{Allocator, Place};
use crate::codegen::wide::register::{Operand, Physical, RegisterSet, Role, Virtual};

/// What leaving a loop adds to the distance to a use.
const LOOP_EXIT_DISTANCE: u64 = 1 << 16;

impl Allocator<'_> {
    pub(super) fn instr(&mut self) {
        let span = self.liveness.span(self.now);
        let (operands, is_last) =
            (&self.liveness.operands[span.clone()], &self.liveness.is_last[span]);
        let claimed = self.liveness.claimed(self.program, self.now);
        if claimed != RegisterSet::EMPTY {
            self.meet_claims(claimed, operands, is_last);
        }

        let mut places: SmallVec<[_; 8]> =
            operands.iter().map(|it| Place::Slot(it.value)).collect();
        let mut busy =
            claimed | operands.iter().filter_map(|it| self.state.find(it.value)).collect();
        let overwrites = operands.first().is_some_and(|first| first.role == Role::Overwrite);
        for (position, &Operand { value, role }) in operands.iter().enumerate() {
            let register = match (role, self.state.find(value)) {
                (Role::ReadFrom(register) | Role::WriteTo(register), _) => register,
                (Role::Read | Role::ReadAnywhere, Some(register)) => register,
                (Role::Read, None) if !(overwrites && position == 1) => self.reload(value, busy),
                (Role::WriteEarly, _) => self.take(value, busy),
                _ => continue,
            };
            places[position] = Place::Register(register);
            busy |= register.into();
        }
        if overwrites {
            let register =
                self.overwritable(operands[0].value, operands[1].value, is_last[1], busy);
            places[..2].fill(Place::Register(register));
        }

        let finished =
            operands.iter().zip(is_last).filter(|&(it, &is_last)| is_last && !it.role.is_write());
        finished.for_each(|(operand, _)| self.release(operand.value));
        for (position, operand) in operands.iter().enumerate().filter(|(_, it)| it.role.is_write())
        {
            let register = places[position]
                .register()
                .unwrap_or_else(|| self.take_for_result(operand.value, busy));
            places[position] = Place::Register(register);
            self.values[operand.value.index()].origin = Some((register, self.now + 1));
            if !is_last[position] {
                self.state.put(register, operand.value, false);
            }
        }
        self.places.extend(places);
    }

    fn release(&mut self, value: Virtual) {
        if let Some(register) = self.state.find(value) {
            self.state.clear(register);
        }
    }

    /// Empties the registers that the instruction takes for itself, and fills those it reads.
    fn meet_claims(&mut self, claimed: RegisterSet, operands: &[Operand], is_last: &[bool]) {
        let fills = operands.iter().filter_map(|&Operand { value, role }| match role {
            Role::ReadFrom(register) => Some((self.state.place(value), Place::Register(register))),
            _ => None,
        });
        let fills: Vec<_> = fills.collect();
        let (occupied, is_cold) = (self.state.occupied(), self.program.blocks[self.block].is_cold);
        for register in (claimed & occupied).iter() {
            let value = self.state.holder(register);
            let mut roles =
                operands.iter().zip(is_last).filter(|(it, _)| it.value == value).peekable();
            let is_spent = roles.peek().is_some()
                && roles.all(|(it, &is_last)| is_last && matches!(it.role, Role::ReadFrom(_)));
            // Cold code makes do with the stack, so that it adds no register to those pushed.
            match self
                .choose(value, self.free(&self.state, value.class()) - claimed)
                .filter(|_| !is_cold)
            {
                _ if is_spent => {}
                Some(refuge) => self.relocate(register, refuge),
                None => self.save(register),
            }
            self.state.clear(register);
        }
        self.copy_all(fills, occupied | self.state.occupied());
    }

    fn relocate(&mut self, from: Physical, to: Physical) {
        self.copy(Place::Register(from), Place::Register(to));
        self.state.put(to, self.state.holder(from), self.state.is_saved(from));
        self.state.clear(from);
    }

    fn reload(&mut self, value: Virtual, busy: RegisterSet) -> Physical {
        let register = self.take(value, busy);
        self.copy(Place::Slot(value), Place::Register(register));
        self.state.put(register, value, true);
        register
    }

    /// A register that holds `input`, and that nothing needs afterwards.
    fn overwritable(
        &mut self,
        result: Virtual,
        input: Virtual,
        is_last: bool,
        busy: RegisterSet,
    ) -> Physical {
        let current = self.state.find(input);
        if let Some(register) = current.filter(|_| is_last) {
            return register;
        }
        if let Some(register) = current.filter(|_| self.make_way(result, busy) == current) {
            return register;
        }
        let register = self.take(result, busy);
        self.copy(self.state.place(input), Place::Register(register));
        register
    }

    /// A register for a result that is written after the `busy` ones are read.
    fn take_for_result(&mut self, value: Virtual, busy: RegisterSet) -> Physical {
        self.make_way(value, busy).unwrap_or_else(|| self.take(value, RegisterSet::EMPTY))
    }

    /// If a value is to replace a loop's parameter that is still needed, moves the parameter
    /// aside and gives its register. That is one move either way, but a move on the loop's
    /// edge would cost a jump as well.
    fn make_way(&mut self, value: Virtual, busy: RegisterSet) -> Option<Physical> {
        let param = self.liveness.values[value.index()].heir?;
        let register =
            self.state.find(param).filter(|&it| self.values[param.index()].expected == Some(it))?;
        let is_innermost =
            self.liveness.values[param.index()].block == self.loops.around(self.block).head;
        let refuge = self
            .choose(param, self.free(&self.state, value.class()) - busy)
            .filter(|_| is_innermost)?;
        self.relocate(register, refuge);
        Some(register)
    }

    /// An empty register that is not busy, for which another value may have to be evicted.
    fn take(&mut self, value: Virtual, busy: RegisterSet) -> Physical {
        self.choose(value, self.free(&self.state, value.class()) - busy).unwrap_or_else(|| {
            let candidates = (self.program.registers(value.class()) - busy).iter();
            let victim = candidates.max_by_key(|&register| self.dispensability(register));
            let victim =
                victim.expect("an instruction has fewer operands than there are registers");
            self.save(victim);
            self.state.clear(victim);
            victim
        })
    }

    /// The distance to the next use of a register's value, stretched if it needs no store now
    /// or no load then.
    fn dispensability(&self, register: Physical) -> u64 {
        let value = self.state.holder(register);
        let life = &self.liveness.values[value.index()];
        let first_from =
            |at: usize| life.uses.get(life.uses.partition_point(|it| (it.at as usize) < at));
        let next = first_from(self.now + 1);
        let mut loops = self.loops.all_around(self.block).zip(0..);
        let found = loops.find_map(|(around, exits)| {
            let ahead =
                next.filter(|it| around.instrs.contains(&(it.at as usize))).map(|it| (it, 0));
            let next_round = first_from(around.instrs.start)
                .filter(|it| life.block < around.head && it.at as usize <= self.now)
                .map(|it| (it, around.instrs.len()));
            let (found, round) = ahead.or(next_round)?;
            Some((
                found,
                exits * LOOP_EXIT_DISTANCE + (found.at as usize + round - self.now) as u64,
            ))
        });
        let Some((found, distance)) = found else { return u64::MAX };
        let is_stored =
            self.state.is_saved(register) || life.block < self.loops.around(self.block).head;
        distance << (u32::from(is_stored) + u32::from(!found.needs_register))
    }
}
