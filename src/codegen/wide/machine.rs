//! x86-64 instructions over virtual registers, in SSA form.

use std::ops::{Not, Range};

use iced_x86::{Code, OpKind};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::register::{Class, Operand, RegisterSet, Role, Virtual};
use crate::codegen::machine_code::Symbol;
use crate::lir::vector::RegisterBytes;
use crate::lir::{SlotId, Target};

/// One function. An edge that passes arguments, or ends where others do, starts at a jump.
pub(super) struct Program {
    pub(super) target: Target,
    pub(super) blocks: Vec<BasicBlock>,
    pub(super) instrs: Vec<Instr>,
    pub(super) literals: IndexSet<Literal, FxBuildHasher>,
    pub(super) register_count: usize,
    /// How much of the vector registers it uses.
    pub(super) vector_size: Size,
}

#[derive(Default)]
pub(super) struct BasicBlock {
    pub(super) instrs: Range<usize>,
    pub(super) params: Vec<Virtual>,
    /// For a branch, the block where the condition holds comes first.
    pub(super) successors: SmallVec<[usize; 2]>,
    /// What a jump passes.
    pub(super) args: Vec<Virtual>,
    pub(super) is_cold: bool,
}

pub(super) struct Instr {
    pub(super) action: Action,
    /// In Intel order.
    pub(super) args: SmallVec<[Arg; 4]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    /// Matters only for the registers that it defines, and may change the flags.
    Compute(Code),
    /// Matters only for the flags.
    Compare(Code),
    /// Reads the flags of the last comparison, and keeps them.
    Conditional(Code),
    Store(Code),
    /// `(result, memory, temporary)` and then the mask, if it is not full.
    Gather(Code),
    /// `(memory, value, temporary)`, and then the same.
    Scatter(Code),
    Call,
    /// Defines the parameters.
    Enter,
    Return,
    Jump,
    Branch(Condition),
}

#[derive(Clone, Copy)]
pub(super) enum Arg {
    /// In a register or, if its constraint allows, a spill slot.
    Value(Operand, Size),
    /// A first operand that is read and then overwritten.
    Tied {
        output: Virtual,
        input: Virtual,
        size: Size,
    },
    /// The same register as the first operand.
    Again,
    /// A register that the encoding does not name.
    Implicit(Operand),
    Memory(Memory),
    /// One element in memory, which stands in every lane.
    Broadcast(Memory),
    /// The mask register for the lanes that are written. The others are cleared or kept.
    Mask {
        register: Virtual,
        clears: bool,
    },
    Immediate(OpKind, i64),
}

/// How much of a register an operand names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
    Zmm,
    /// A mask register, of which the instruction says how much counts.
    Mask,
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub(super) base: Base,
    pub(super) index: Option<Index>,
    pub(super) offset: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    None,
    Register(Virtual),
    Slot(SlotId),
    /// A position in [`Program::literals`].
    Literal(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Index {
    pub(super) register: Virtual,
    pub(super) size: Size,
    pub(super) scale: u8,
}

/// A constant that lies after the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Literal {
    /// The first so many bytes, which is a power of two.
    Bytes(RegisterBytes, usize),
    Address(Symbol),
    /// For each value of a byte, eight bytes that start with the positions of its set bits.
    SetBits,
}

/// A test of the flags, numbered as in the encoding of a jump.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Condition {
    Below = 2,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Less = 12,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Program {
    pub(super) fn new(target: Target) -> Self {
        Self {
            target,
            blocks: Vec::new(),
            instrs: Vec::new(),
            literals: IndexSet::default(),
            register_count: 0,
            vector_size: Size::Xmm,
        }
    }

    pub(super) fn registers(&self, class: Class) -> RegisterSet {
        class.registers(self.target)
    }

    pub(super) fn exit(&self, block: usize) -> Action {
        self.instrs[self.blocks[block].instrs.end - 1].action
    }

    /// How much of a register a move or a spill keeps.
    pub(super) fn kept_size(&self, class: Class) -> Size {
        match class {
            Class::General => Size::Qword,
            Class::Vector => self.vector_size,
            Class::Mask => Size::Mask,
        }
    }
}

impl Arg {
    pub(super) fn read(register: Virtual, size: Size) -> Self {
        Self::Value(register.with(Role::Read), size)
    }

    /// An operand that may be read straight from a spill slot.
    pub(super) fn anywhere(register: Virtual, size: Size) -> Self {
        Self::Value(register.with(Role::ReadAnywhere), size)
    }

    /// A mask under which the other lanes of the first operand stay as they are.
    pub(super) fn merging(register: Virtual) -> Self {
        Self::Mask { register, clears: false }
    }

    pub(super) fn clearing(register: Virtual) -> Self {
        Self::Mask { register, clears: true }
    }

    pub(super) fn byte(immediate: u8) -> Self {
        Self::Immediate(OpKind::Immediate8, immediate.into())
    }
}

impl Instr {
    /// The operands as the register allocator sees them, in the order of the arguments.
    pub(super) fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        for arg in &self.args {
            match *arg {
                Arg::Value(operand, _) | Arg::Implicit(operand) => visit(operand),
                Arg::Tied { output, input, .. } => {
                    visit(output.with(Role::Overwrite));
                    visit(input.with(Role::Read));
                }
                Arg::Mask { register, .. } => visit(register.with(Role::Read)),
                Arg::Memory(Memory { base, index, .. })
                | Arg::Broadcast(Memory { base, index, .. }) => {
                    if let Base::Register(base) = base {
                        visit(base.with(Role::Read));
                    }
                    index.into_iter().for_each(|index| visit(index.register.with(Role::Read)));
                }
                Arg::Again | Arg::Immediate(..) => {}
            }
        }
    }
}

impl Size {
    pub(super) fn of(bytes: usize) -> Self {
        [Self::Byte, Self::Word, Self::Dword, Self::Qword, Self::Xmm, Self::Ymm, Self::Zmm]
            [bytes.ilog2() as usize]
    }

    /// The least of a vector register that has room for so many bytes.
    pub(super) fn holding(bytes: usize) -> Self {
        Self::of(bytes).max(Self::Xmm)
    }

    pub(super) fn bytes(self) -> usize {
        if self == Self::Mask { size_of::<u64>() } else { 1 << self as usize }
    }

    pub(super) fn class(self) -> Class {
        match self {
            Self::Byte | Self::Word | Self::Dword | Self::Qword => Class::General,
            Self::Xmm | Self::Ymm | Self::Zmm => Class::Vector,
            Self::Mask => Class::Mask,
        }
    }
}

impl Literal {
    pub(super) fn alignment(self) -> usize {
        match self {
            Self::Bytes(_, size) => size,
            Self::Address(_) | Self::SetBits => size_of::<u64>(),
        }
    }
}

impl Condition {
    /// The same test when the operands of the comparison change places.
    pub(super) fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::BelowOrEqual => Self::AboveOrEqual,
            Self::AboveOrEqual => Self::BelowOrEqual,
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::LessOrEqual,
        }
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Below => Self::AboveOrEqual,
            Self::AboveOrEqual => Self::Below,
            Self::BelowOrEqual => Self::Above,
            Self::Above => Self::BelowOrEqual,
            Self::Less => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
        }
    }
}
