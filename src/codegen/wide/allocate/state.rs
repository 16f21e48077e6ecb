//! What the registers hold at one point.

use super::Place;
use crate::codegen::wide::register::{Physical, RegisterSet, Virtual};
use crate::lir::Target;

/// A value is in at most one register. A live value that is in none is in its slot.
#[derive(Clone)]
pub(super) struct State {
    /// Meaningful only for the occupied registers.
    holders: [Virtual; Physical::COUNT],
    occupied: RegisterSet,
    /// The registers whose values are in their slots as well.
    saved: RegisterSet,
}

impl Default for State {
    fn default() -> Self {
        let holders = [Virtual::default(); Physical::COUNT];
        Self { holders, occupied: RegisterSet::EMPTY, saved: RegisterSet::EMPTY }
    }
}

impl State {
    pub(super) fn occupied(&self) -> RegisterSet {
        self.occupied
    }

    pub(super) fn holder(&self, register: Physical) -> Virtual {
        debug_assert!(self.occupied.contains(register), "the register is occupied");
        self.holders[register.index()]
    }

    pub(super) fn is_saved(&self, register: Physical) -> bool {
        self.saved.contains(register)
    }

    pub(super) fn find(&self, value: Virtual) -> Option<Physical> {
        let candidates = self.occupied & value.class().registers(Target::Avx512);
        candidates.iter().find(|register| self.holders[register.index()] == value)
    }

    pub(super) fn place(&self, value: Virtual) -> Place {
        self.find(value).map_or(Place::Slot(value), Place::Register)
    }

    /// Whether a live value is in its slot.
    pub(super) fn has_in_slot(&self, value: Virtual) -> bool {
        self.find(value).is_none_or(|register| self.is_saved(register))
    }

    pub(super) fn put(&mut self, register: Physical, value: Virtual, is_saved: bool) {
        self.clear(register);
        self.holders[register.index()] = value;
        self.occupied |= register.into();
        if is_saved {
            self.saved |= register.into();
        }
    }

    pub(super) fn clear(&mut self, register: Physical) {
        self.occupied = self.occupied - register.into();
        self.saved = self.saved - register.into();
    }
}
