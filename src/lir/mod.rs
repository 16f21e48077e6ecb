//! LIR: blocks, pointers, masks and vectors of any width.
//!
//! Buffers, tasks and errors are explicit: see [`abi`] for the calls into the runtime.
//! Pointers are `i64` values.
//!
//! Invariants:
//! - SSA with block parameters. Every block in [`Function::layout`] is reachable, and
//!   comes after the blocks that dominate it.
//! - The operands and the result of an [`Inst::Op`] have the same number of lanes, which
//!   is a power of two up to 64, and the operation is one that is not expanded.
//! - A vector of booleans is a mask. In memory a boolean is a byte, zero or one.
//! - Parameters and call arguments are scalars, and a function returns an `i64` status:
//!   zero, unless an error has been recorded. Other results go through memory.

pub(crate) mod abi;
mod analyse;
mod build;
mod legalize;
mod lower;
mod print;
mod remark;
#[cfg(test)]
pub(crate) mod sketch;
mod target;
pub(crate) mod vector;
mod verify;

use la_arena::{Arena, ArenaMap, Idx};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

pub(crate) use legalize::legalize;
pub(crate) use lower::lower;
pub use target::Target;
pub(crate) use vector::VectorOp;
pub(crate) use verify::{verify, verify_legal};

use crate::diagnostics::Span;
use crate::primitive::{Op, PrimType, Scalar};
use crate::value::{Array, Fault};
use abi::{Export, RuntimeCall};

pub(crate) type FuncId = Idx<Function>;
pub(crate) type BlockId = Idx<Block>;
pub(crate) type ValueId = Idx<Type>;
pub(crate) type SlotId = Idx<Slot>;
pub(crate) type DataId = Idx<Array>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub(crate) functions: Arena<Function>,
    pub(crate) data: Arena<Array>,
    /// What the runtime's reporting calls refer to by position.
    pub(crate) reports: Vec<Report>,
    /// In the order of the program's constants.
    pub(crate) globals: Vec<Export>,
    /// In the order of the program's entry points.
    pub(crate) entries: Vec<Export>,
    /// How each sweep runs, by its function and its body.
    pub(crate) remarks: FxHashMap<(crate::mir::FuncId, crate::join_ir::BlockId), remark::Remark>,
}

/// What is known at compile time about something that generated code may report.
#[derive(Clone, Debug)]
pub(crate) enum Report {
    Failure {
        fault: Fault,
        facts: usize,
        trace: Vec<Span>,
    },
    /// A call that an error passes through.
    Call {
        trace: Vec<Span>,
    },
    Trace {
        label: SmolStr,
        ty: crate::mir::Type,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: SmolStr,
    pub(crate) values: Arena<Type>,
    pub(crate) blocks: Arena<Block>,
    /// The blocks in the order to emit them. The first is the entry: nothing jumps to it,
    /// and its parameters, all `i64`, are the function's. There are at most six.
    pub(crate) layout: Vec<BlockId>,
    pub(crate) slots: Arena<Slot>,
}

/// Memory in the stack frame, aligned to at least 16 bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub(crate) elem: PrimType,
    /// One for a scalar.
    pub(crate) lanes: u8,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub(crate) params: Vec<ValueId>,
    pub(crate) stmts: Vec<Stmt>,
    pub(crate) exit: Exit,
    /// Whether it runs so rarely that it belongs out of line.
    pub(crate) is_cold: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Stmt {
    /// Absent only for a store.
    pub(crate) result: Option<ValueId>,
    pub(crate) inst: Inst,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Inst {
    /// The same constant in every lane of the result.
    Const(Scalar),
    /// Lane by lane. `ty` is the type that the operation is applied at.
    Op {
        op: Op,
        ty: PrimType,
        args: SmallVec<[ValueId; 3]>,
    },
    /// Where `when` holds, the operation as the maths library computes it; elsewhere
    /// `otherwise`. Unless it is constant, `when` rarely holds.
    Library {
        op: Op,
        ty: PrimType,
        args: SmallVec<[ValueId; 3]>,
        when: ValueId,
        otherwise: ValueId,
    },
    /// An operation on whole registers, which only [`legalize`] makes.
    Vector {
        op: VectorOp,
        ty: PrimType,
        args: SmallVec<[ValueId; 3]>,
    },
    /// A scalar in every lane.
    Splat(ValueId),
    /// Zero, one, two and so on, at the result's integer type.
    LaneNumbers,
    Extract {
        vector: ValueId,
        lane: u8,
    },
    /// Each lane of the result is the one that its pick numbers, among the lanes of both
    /// operands. The result may have fewer lanes than they have.
    Shuffle {
        args: [ValueId; 2],
        picks: Box<[u8]>,
    },
    /// Whether a mask has a lane that is set.
    Any(ValueId),
    /// A mask as a `u64`, with lane zero in the lowest bit.
    MaskBits(ValueId),
    /// Lanes outside the mask touch no memory, and get an unspecified value.
    Load {
        access: Access,
    },
    /// Lanes are stored in order, so the last one wins.
    Store {
        access: Access,
        value: ValueId,
    },
    SlotAddress(SlotId),
    DataAddress(DataId),
    FuncAddress(FuncId),
    /// Arguments and the result are `i64`.
    Call {
        callee: Callee,
        args: SmallVec<[ValueId; 6]>,
    },
}

/// The memory that a load or a store touches. It need only be aligned for one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(crate) address: Address,
    pub(crate) spread: Spread,
    pub(crate) mask: Option<ValueId>,
}

/// `base + index * scale + offset`, from scalars. The scale is 1, 2, 4 or 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) base: ValueId,
    pub(crate) index: Option<(ValueId, u8)>,
    pub(crate) offset: i32,
}

/// Where each lane lies, relative to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spread {
    /// Side by side. This is also the form of a scalar access.
    Contiguous,
    /// A scalar number of bytes apart.
    Strided(ValueId),
    /// At a vector of `i32` or `i64` indices, each times a scale of 1, 2, 4 or 8.
    Indexed(ValueId, u8),
    /// For a store with a mask: the active lanes side by side. The rest of the memory that all
    /// lanes would take is left with unspecified values.
    Packed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Callee {
    Function(FuncId),
    Runtime(RuntimeCall),
    /// The maths library's version of an operation at a type, which only [`legalize`] calls.
    /// It takes no context: its arguments and result are the bits of scalars, zero-extended.
    Library(Op, PrimType),
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Exit {
    Jump(Edge),
    /// On a scalar boolean.
    Branch {
        condition: ValueId,
        then: Edge,
        otherwise: Edge,
    },
    Return(ValueId),
    /// The exit of a block that is still being built.
    #[default]
    Open,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub(crate) to: BlockId,
    pub(crate) args: Vec<ValueId>,
}

impl Function {
    /// For each block, how many loops it lies in, taking a loop to be the blocks from the
    /// target of an edge back up the layout to the last block with such an edge.
    pub(crate) fn loop_depths(&self) -> ArenaMap<BlockId, u32> {
        let positions: ArenaMap<_, _> = self.layout.iter().copied().zip(0..).collect();
        let mut ends = vec![None; self.layout.len()];
        for (position, &id) in self.layout.iter().enumerate() {
            let block = &self.blocks[id];
            for edge in block.exit.edges().filter(|edge| positions[edge.to] <= position) {
                // A cold block that returns to hot code is a detour, not the end of a loop.
                if !block.is_cold || self.blocks[edge.to].is_cold {
                    ends[positions[edge.to]] = Some(position);
                }
            }
        }
        let mut open: Vec<usize> = Vec::new();
        let depth = |(position, &id): (usize, &BlockId)| {
            open.retain(|&end| end >= position);
            open.extend(ends[position]);
            (id, open.len() as u32)
        };
        self.layout.iter().enumerate().map(depth).collect()
    }
}

impl Type {
    pub(crate) const I64: Self = Self::scalar(PrimType::I64);
    pub(crate) const BOOL: Self = Self::scalar(PrimType::Bool);

    pub(crate) const fn scalar(elem: PrimType) -> Self {
        Self { elem, lanes: 1 }
    }

    pub(crate) const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub(crate) fn is_mask(self) -> bool {
        self.is_vector() && self.elem == PrimType::Bool
    }

    /// Its size in memory.
    pub(crate) const fn bytes(self) -> usize {
        self.elem.bytes() * self.lanes as usize
    }
}

impl Inst {
    /// Whether it must run even if nothing uses its result.
    pub(crate) fn has_effect(&self) -> bool {
        matches!(self, Self::Store { .. } | Self::Call { .. })
    }

    pub(crate) fn for_each_operand(&self, mut visit: impl FnMut(ValueId)) {
        self.clone().for_each_operand_mut(|operand| visit(*operand));
    }

    pub(crate) fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut ValueId)) {
        match self {
            Self::Const(_) | Self::LaneNumbers => {}
            Self::SlotAddress(_) | Self::DataAddress(_) | Self::FuncAddress(_) => {}
            Self::Op { args, .. } | Self::Vector { args, .. } => args.iter_mut().for_each(visit),
            Self::Call { args, .. } => args.iter_mut().for_each(visit),
            Self::Library { args, when, otherwise, .. } => {
                args.iter_mut().chain([when, otherwise]).for_each(visit);
            }
            Self::Splat(value) | Self::Any(value) | Self::MaskBits(value) => visit(value),
            Self::Extract { vector, .. } => visit(vector),
            Self::Shuffle { args, .. } => args.iter_mut().for_each(visit),
            Self::Load { access } => access.operands_mut().for_each(visit),
            Self::Store { access, value } => access.operands_mut().chain([value]).for_each(visit),
        }
    }
}

impl Access {
    fn operands_mut(&mut self) -> impl Iterator<Item = &mut ValueId> {
        let spread = match &mut self.spread {
            Spread::Contiguous | Spread::Packed => None,
            Spread::Strided(value) | Spread::Indexed(value, _) => Some(value),
        };
        let index = self.address.index.as_mut().map(|(index, _)| index);
        [Some(&mut self.address.base), index, spread, self.mask.as_mut()].into_iter().flatten()
    }
}

impl Exit {
    /// The operand that is not passed along an edge.
    pub(crate) fn operand(&self) -> Option<ValueId> {
        match *self {
            Self::Branch { condition: value, .. } | Self::Return(value) => Some(value),
            Self::Jump(_) | Self::Open => None,
        }
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = &Edge> {
        match self {
            Self::Jump(edge) => [Some(edge), None],
            Self::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Return(_) | Self::Open => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub(crate) fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        match self {
            Self::Jump(edge) => [Some(edge), None],
            Self::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Return(_) | Self::Open => [None, None],
        }
        .into_iter()
        .flatten()
    }
}
