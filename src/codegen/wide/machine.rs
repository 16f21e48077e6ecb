//! x86-64 instructions over virtual registers, in SSA form.

use std::ops::{Not, Range};

use iced_x86::{Code, OpKind};
use indexmap::IndexSet;
use regalloc2::{Block, Operand, PReg, RegClass, VReg};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::codegen::machine_code::Symbol;
use crate::lir::SlotId;
use crate::lir::vector::RegisterBytes;

/// Scalar floats and vectors share one file of registers.
pub(super) const VECTOR: RegClass = RegClass::Float;
pub(super) const GENERAL: RegClass = RegClass::Int;

pub(super) const RAX: PReg = general(0);
pub(super) const RCX: PReg = general(1);
pub(super) const RDX: PReg = general(2);
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub(super) const ARGUMENTS: [PReg; 6] = [general(7), general(6), RDX, RCX, general(8), general(9)];
/// `rbx`, `rbp`, and `r12` to `r15`.
pub(super) const CALLEE_SAVED: [PReg; 6] =
    [general(3), general(5), general(12), general(13), general(14), general(15)];

pub(super) const fn general(number: usize) -> PReg {
    PReg::new(number, GENERAL)
}

/// One function. An edge that passes arguments, or ends where others do, starts at a jump.
#[derive(Default)]
pub(super) struct Program {
    pub(super) blocks: Vec<BasicBlock>,
    pub(super) instrs: Vec<Instr>,
    pub(super) literals: IndexSet<Literal, FxBuildHasher>,
    pub(super) register_count: usize,
    /// Whether it uses the upper halves of the vector registers.
    pub(super) is_wide: bool,
}

#[derive(Default)]
pub(super) struct BasicBlock {
    pub(super) instrs: Range<usize>,
    pub(super) params: Vec<VReg>,
    /// For a branch, the block where the condition holds comes first.
    pub(super) successors: SmallVec<[Block; 2]>,
    /// What a jump passes.
    pub(super) args: Vec<VReg>,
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
        output: VReg,
        input: VReg,
        size: Size,
    },
    /// The same register as the first operand.
    Again,
    /// A register that the encoding does not name.
    Implicit(Operand),
    Memory(Memory),
    Immediate(OpKind, i64),
}

/// How much of a register an operand names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub(super) base: Base,
    pub(super) index: Option<Index>,
    pub(super) offset: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    Register(VReg),
    Slot(SlotId),
    /// A position in [`Program::literals`].
    Literal(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Index {
    pub(super) register: VReg,
    pub(super) size: Size,
    pub(super) scale: u8,
}

/// A constant that lies after the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Literal {
    /// The first so many bytes, which is a power of two.
    Bytes(RegisterBytes, usize),
    Address(Symbol),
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

impl Arg {
    pub(super) fn read(register: VReg, size: Size) -> Self {
        Self::Value(Operand::reg_use(register), size)
    }

    /// An operand that may be read straight from a spill slot.
    pub(super) fn anywhere(register: VReg, size: Size) -> Self {
        Self::Value(Operand::any_use(register), size)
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
                    visit(Operand::reg_reuse_def(output, 1));
                    visit(Operand::reg_use(input));
                }
                Arg::Memory(Memory { base, index, .. }) => {
                    if let Base::Register(base) = base {
                        visit(Operand::reg_use(base));
                    }
                    index.into_iter().for_each(|index| visit(Operand::reg_use(index.register)));
                }
                Arg::Again | Arg::Immediate(..) => {}
            }
        }
    }
}

impl Size {
    pub(super) fn of(bytes: usize) -> Self {
        [Self::Byte, Self::Word, Self::Dword, Self::Qword, Self::Xmm, Self::Ymm]
            [bytes.ilog2() as usize]
    }

    pub(super) fn bytes(self) -> usize {
        1 << self as usize
    }

    pub(super) fn class(self) -> RegClass {
        if matches!(self, Self::Xmm | Self::Ymm) { VECTOR } else { GENERAL }
    }
}

impl Literal {
    pub(super) fn size(self) -> usize {
        match self {
            Self::Bytes(_, size) => size,
            Self::Address(_) => size_of::<u64>(),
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
