//! Virtual and physical registers, and what an instruction asks of them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A file of registers. Scalar floats live in vector registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    General,
    Vector,
}

/// A value that is defined once. The lowest bit is its class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Virtual(u32);

/// The general registers in the order of their encoding, and then the vector registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Physical(u8);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RegisterSet(u32);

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
    pub(super) const ALL: [Self; 2] = [Self::General, Self::Vector];

    /// The registers that may hold values.
    pub(super) fn registers(self) -> RegisterSet {
        match self {
            Self::General => RegisterSet(0xffff) - RSP.into(),
            Self::Vector => RegisterSet(0xffff << Physical::PER_CLASS),
        }
    }
}

impl Virtual {
    pub(super) fn new(index: usize, class: Class) -> Self {
        Self((index as u32) << 1 | class as u32)
    }

    pub(super) fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(super) fn class(self) -> Class {
        Class::ALL[self.0 as usize & 1]
    }

    pub(super) fn with(self, role: Role) -> Operand {
        Operand { value: self, role }
    }
}

impl Physical {
    const PER_CLASS: usize = 16;
    pub(super) const COUNT: usize = 2 * Self::PER_CLASS;

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    /// Its number within its class.
    pub(super) fn encoding(self) -> u32 {
        (self.index() % Self::PER_CLASS) as u32
    }

    pub(super) fn class(self) -> Class {
        Class::ALL[self.index() / Self::PER_CLASS]
    }
}

impl Role {
    pub(super) fn is_write(self) -> bool {
        !matches!(self, Self::Read | Self::ReadAnywhere | Self::ReadFrom(_))
    }
}

impl RegisterSet {
    pub(super) const EMPTY: Self = Self(0);

    pub(super) fn caller_saved() -> Self {
        (Class::General.registers() | Class::Vector.registers()) - CALLEE_SAVED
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
