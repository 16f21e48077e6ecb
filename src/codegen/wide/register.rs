//! Virtual and physical registers, and what an instruction asks of them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::lir::Target;

/// A file of registers. Scalar floats live in vector registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    General,
    Vector,
    Mask,
}

/// A value that is defined once. The lowest two bits are its class.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Virtual(u32);

/// The general registers in the order of their encoding, then those of the other classes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Physical(u8);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RegisterSet(u64);

pub(super) const RAX: Physical = Physical(0);
pub(super) const RCX: Physical = Physical(1);
pub(super) const RDX: Physical = Physical(2);
const RSP: Physical = Physical(4);

/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub(super) const ARGUMENTS: [Physical; 6] =
    [Physical(7), Physical(6), RDX, RCX, Physical(8), Physical(9)];

/// `rbx`, `rbp`, and `r12` to `r15`.
pub(super) const CALLEE_SAVED: RegisterSet = RegisterSet(0b1111_0000_0010_1000);

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) value: Virtual,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Read from a register.
    Read,
    /// Read from a register, or straight from its spill slot.
    ReadAnywhere,
    ReadFrom(Physical),
    /// Written after all operands are read, so it may take the register of one.
    Write,
    /// Written while operands are still to be read.
    WriteEarly,
    WriteTo(Physical),
    /// Written to a register that first holds the next operand.
    Overwrite,
}

impl Class {
    pub(super) const ALL: [Self; 3] = [Self::General, Self::Vector, Self::Mask];

    /// The registers that may hold values. `k0` is left out, since it cannot mask an instruction.
    pub(super) fn registers(self, target: Target) -> RegisterSet {
        let numbers = match (self, target) {
            (Self::General, _) => 0xffff & !(1 << RSP.0),
            (Self::Vector, Target::Avx512) => 0xffff_ffff,
            (Self::Vector, _) => 0xffff,
            (Self::Mask, Target::Avx512) => 0xfe,
            (Self::Mask, _) => 0,
        };
        RegisterSet(numbers << self.first().0)
    }

    const fn first(self) -> Physical {
        Physical([0, 16, 48][self as usize])
    }
}

impl Virtual {
    pub(super) fn new(index: usize, class: Class) -> Self {
        Self((index as u32) << 2 | class as u32)
    }

    pub(super) fn index(self) -> usize {
        (self.0 >> 2) as usize
    }

    pub(super) fn class(self) -> Class {
        Class::ALL[self.0 as usize & 3]
    }

    pub(super) fn with(self, role: Role) -> Operand {
        Operand { value: self, role }
    }
}

impl Physical {
    pub(super) const COUNT: usize = Class::Mask.first().0 as usize + 8;

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    /// Its number within its class.
    pub(super) fn encoding(self) -> u32 {
        (self.0 - self.class().first().0).into()
    }

    pub(super) fn class(self) -> Class {
        Class::ALL.into_iter().rfind(|class| class.first().0 <= self.0).unwrap_or(Class::General)
    }
}

impl Role {
    pub(super) fn is_write(self) -> bool {
        !matches!(self, Self::Read | Self::ReadAnywhere | Self::ReadFrom(_))
    }
}

impl RegisterSet {
    pub(super) const EMPTY: Self = Self(0);

    pub(super) fn caller_saved(target: Target) -> Self {
        Class::ALL.iter().fold(Self::EMPTY, |all, class| all | class.registers(target))
            - CALLEE_SAVED
    }

    pub(super) fn contains(self, register: Physical) -> bool {
        self & register.into() != Self::EMPTY
    }

    pub(super) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub(super) fn first(self) -> Option<Physical> {
        (self != Self::EMPTY).then(|| Physical(self.0.trailing_zeros() as u8))
    }

    pub(super) fn iter(mut self) -> impl Iterator<Item = Physical> {
        std::iter::from_fn(move || self.first().inspect(|&first| self = self - first.into()))
    }

    /// Those of its registers that are not in `other`, or all if that would leave none.
    pub(super) fn avoiding(self, other: Self) -> Self {
        if self - other == Self::EMPTY { self } else { self - other }
    }
}

impl From<Physical> for RegisterSet {
    fn from(register: Physical) -> Self {
        Self(1 << register.0)
    }
}

impl FromIterator<Physical> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Physical>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, |set, register| set | register.into())
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
