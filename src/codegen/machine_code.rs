//! What a back end gives the loader.

use crate::lir::{Callee, DataId};

/// The number that the address of a function is a multiple of.
pub(super) const FUNCTION_ALIGNMENT: usize = 64;

/// One function, which follows the host's C calling convention and may be placed anywhere.
#[derive(Clone, Debug, Default)]
pub(super) struct MachineCode {
    pub(super) bytes: Vec<u8>,
    /// The bytes from here on are constants.
    pub(super) code_len: usize,
    pub(super) relocations: Vec<Relocation>,
}

/// Eight bytes that the loader overwrites with an absolute address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Relocation {
    pub(super) offset: usize,
    pub(super) symbol: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Callee(Callee),
    Data(DataId),
    /// A function of the host that stands in for an instruction that the processor lacks.
    Helper(usize),
}
