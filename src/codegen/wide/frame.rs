//! Lays out the stack frame.
//!
//! From the stack pointer upwards lie the spill slots, the function's own slots, the stack
//! pointer as it was before it was aligned, and the saved registers. No register points to
//! the frame, since nothing unwinds through it.

use la_arena::ArenaMap;

use super::allocate::Allocation;
use super::machine::{Action, Program};
use super::register::{CALLEE_SAVED, Class, Physical, RegisterSet};
use crate::lir::{Function, SlotId};

const WORD: usize = size_of::<u64>();
const CALL_ALIGNMENT: usize = 16;

pub(super) struct Frame {
    /// The registers to push, in order.
    pub(super) saved: Vec<Physical>,
    /// How far the stack pointer then moves.
    pub(super) bytes: i32,
    /// What the stack pointer is first rounded down to, if that is more than a call ensures.
    pub(super) alignment: Option<i32>,
    pub(super) slots: ArenaMap<SlotId, i32>,
}

impl Frame {
    pub(super) fn new(function: &Function, program: &Program, allocation: &Allocation) -> Self {
        let places = allocation.moves.iter().map(|it| &it.to).chain(&allocation.places);
        let used: RegisterSet = places.filter_map(|place| place.register()).collect();
        let saved: Vec<_> = (used & CALLEE_SAVED).iter().collect();

        let unit = program.kept_size(Class::Vector).bytes();
        let mut bytes = allocation.spill_bytes.next_multiple_of(unit);
        let mut slots = ArenaMap::new();
        for (id, slot) in function.slots.iter() {
            slots.insert(id, bytes as i32);
            bytes += (slot.bytes as usize).next_multiple_of(unit);
        }

        let alignment = (unit > CALL_ALIGNMENT && bytes > 0).then_some(unit as i32);
        let has_calls = program.instrs.iter().any(|instr| instr.action == Action::Call);
        if alignment.is_some() {
            bytes += unit;
        } else if bytes > 0 || has_calls {
            // The return address lies above the saved registers.
            bytes += (saved.len() + 1) * WORD % CALL_ALIGNMENT;
        }
        Self {
            saved,
            bytes: i32::try_from(bytes).expect("a frame is under 2 GiB"),
            alignment,
            slots,
        }
    }

    /// Where an aligned frame keeps the former stack pointer.
    pub(super) fn link(&self) -> i32 {
        self.bytes - WORD as i32
    }
}
