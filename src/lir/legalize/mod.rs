//! Rewrites LIR into *legal LIR*, which a back end translates one instruction at a time.
//!
//! Scalar code stays as it is, except that there is no [`Inst::Library`]: a call of a
//! [`Callee::Library`](super::Callee) takes its place. For vectors:
//!
//! - A vector is one register: its type has as many lanes as fill the target's width, and
//!   is neither `bool` nor `f16`. A mask is a vector of integers whose lanes have all their
//!   bits set or none.
//! - A register is only bits. Its type says how it was made, and any instruction or block
//!   parameter may read it at another element type, so there are no casts.
//! - `Inst::Op`, `LaneNumbers`, `Shuffle` and `MaskBits` do not occur on vectors.
//!   `Inst::Vector` does, where [`VectorOp::exists_at`](super::VectorOp::exists_at) allows.
//! - `Const` and `Splat` fill a register with their scalar. `Extract` reads a lane of the
//!   first 16 bytes, at the type of its result. `Any` is whether any bit is set.
//! - A load or a store is contiguous, has no mask, and moves the bytes of its type.
//!
//! From `avx2` up, a vector's type may also be a shorter one of 16 bytes or more, and then the
//! rest of its register is unspecified, as is that of what is computed from it lane by lane.
//! Accesses may be masked or indexed, as far as [`Target`] says that they can.
//!
//! On a target with mask registers, a mask is instead a vector of `bool`, with as many lanes as
//! a register has of the type that it is used at, and `Any` takes nothing else.

mod arithmetic;
mod builder;
mod control;
mod convert;
mod load;
mod mask;
mod mask_register;
mod operation;
mod permute;
mod shift;
mod split;
mod store;
mod sweep;
#[cfg(test)]
mod tests;
mod widths;

use std::mem;

use la_arena::{Arena, ArenaMap};

use super::{Block, BlockId, Edge, Exit, Function, Inst, Module, Stmt, Target, Type, ValueId};
use crate::primitive::{PrimType, Scalar};
use builder::Builder;
use split::Split;
use widths::MaskWidths;

/// Makes every function legal for the target.
pub(crate) fn legalize(module: &mut Module, target: Target) {
    for function in module.functions.values_mut().filter(|function| !is_plain(function)) {
        legalize_function(function, target);
    }
}

/// Whether a function is scalar code that is legal as it stands.
fn is_plain(function: &Function) -> bool {
    let mut stmts = function.blocks.values().flat_map(|block| &block.stmts);
    !function.values.values().any(|ty| ty.is_vector()) && !stmts.any(|stmt| is_abstract(&stmt.inst))
}

/// Whether an instruction needs rewriting even at one lane.
fn is_abstract(inst: &Inst) -> bool {
    match inst {
        Inst::Load { access } | Inst::Store { access, .. } => access.mask.is_some(),
        Inst::Library { .. } | Inst::LaneNumbers => true,
        _ => false,
    }
}

fn legalize_function(function: &mut Function, target: Target) {
    let depths = function.loop_depths();
    let widths = MaskWidths::choose(function, &depths);
    let layout = mem::take(&mut function.layout);
    let empty = function.blocks.values().map(|_| Block::default()).collect();
    let blocks: Arena<Block> = mem::replace(&mut function.blocks, empty);
    let mut legalizer = Legalizer {
        builder: Builder::new(function, target),
        widths,
        definitions: ArenaMap::new(),
        splits: ArenaMap::new(),
        flags: ArenaMap::new(),
        renamed: ArenaMap::new(),
    };
    for id in layout {
        legalizer.block(id, &blocks, depths[id]);
    }
    sweep::sweep(function);
}

/// Scalars and blocks keep their IDs, so most scalar statements are simply copied.
struct Legalizer<'a> {
    builder: Builder<'a>,
    widths: MaskWidths,
    /// The instructions of the input so far.
    definitions: ArenaMap<ValueId, &'a Inst>,
    /// The registers that hold each vector of the input.
    splits: ArenaMap<ValueId, Split>,
    /// For each mask that was loaded, its bytes, which are zero or one.
    flags: ArenaMap<ValueId, Split>,
    /// The scalars of the input that another value stands for.
    renamed: ArenaMap<ValueId, ValueId>,
}

impl<'a> Legalizer<'a> {
    fn block(&mut self, id: BlockId, blocks: &'a Arena<Block>, depth: u32) {
        let block = &blocks[id];
        self.builder.start(id, depth, block.is_cold);
        for &param in &block.params {
            if self.builder.ty(param).is_vector() {
                let lanes = self.builder.ty(param).lanes.into();
                let elem = self.register_elem(param);
                let ty = match self.builder.ty(param).elem {
                    PrimType::Bool => self.builder.mask_type(elem),
                    _ => self.builder.holding_type(elem, lanes),
                };
                let split = self.builder.split_param(ty, elem, lanes);
                self.splits.insert(param, split);
            } else {
                self.builder.keep_param(param);
            }
        }
        for stmt in &block.stmts {
            self.stmt(stmt);
        }
        let exit = match &block.exit {
            Exit::Jump(edge) => Exit::Jump(self.edge(edge, blocks)),
            Exit::Branch { condition, then, otherwise } => Exit::Branch {
                condition: self.scalar(*condition),
                then: self.edge(then, blocks),
                otherwise: self.edge(otherwise, blocks),
            },
            Exit::Return(status) => Exit::Return(self.scalar(*status)),
            Exit::Open => panic!("a block has no exit"),
        };
        self.builder.end(exit);
    }

    fn edge(&mut self, edge: &Edge, blocks: &Arena<Block>) -> Edge {
        let mut args = Vec::with_capacity(edge.args.len());
        for (&arg, &param) in edge.args.iter().zip(&blocks[edge.to].params) {
            match self.builder.ty(param) {
                Type { lanes: 1, .. } => args.push(self.scalar(arg)),
                Type { elem: PrimType::Bool, .. } => {
                    args.extend(self.mask(arg, self.widths.of(param)).registers);
                }
                _ => args.extend_from_slice(&self.splits[arg].registers),
            }
        }
        Edge { to: edge.to, args }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let inst = &stmt.inst;
        let Some(result) = stmt.result else {
            let Inst::Store { access, value } = inst else { panic!("only a store has no result") };
            return self.store(access, *value);
        };
        self.definitions.insert(result, inst);
        let ty = self.builder.ty(result);
        if ty.is_vector() {
            let split = self.vector_inst(inst, result);
            self.splits.insert(result, split);
        } else if let Some(replacement) = self.scalar_inst(inst, ty) {
            self.renamed.insert(result, replacement);
        } else {
            let mut inst = inst.clone();
            inst.for_each_operand_mut(|operand| *operand = self.scalar(*operand));
            self.builder.append(Some(result), inst);
        }
    }

    fn vector_inst(&mut self, inst: &Inst, result: ValueId) -> Split {
        let (elem, lanes) = (self.register_elem(result), self.builder.ty(result).lanes.into());
        match *inst {
            Inst::Const(_) | Inst::Splat(_) if self.builder.ty(result).is_mask() => {
                self.uniform_mask(result, elem).expect("it is uniform")
            }
            Inst::Const(constant) => {
                let register = self.builder.bits(elem, constant.bits());
                self.builder.repeat(register, elem, lanes)
            }
            Inst::Splat(scalar) => {
                let register = self.builder.splat(self.scalar(scalar), elem);
                self.builder.repeat(register, elem, lanes)
            }
            Inst::LaneNumbers => self.builder.sequence(elem, lanes, 1),
            Inst::Op { op, ty, ref args } => self.operation(op, ty, args, result),
            Inst::Library { op, ty, ref args, when, otherwise } => {
                self.vector_library(op, ty, args, when, otherwise)
            }
            Inst::Load { ref access } => self.load(access, result),
            Inst::Shuffle { args, ref picks } => self.shuffle(args, picks),
            _ => panic!("`{inst}` gives no vector"),
        }
    }

    /// What stands for a scalar result, unless its instruction is legal already.
    fn scalar_inst(&mut self, inst: &Inst, result: Type) -> Option<ValueId> {
        Some(match *inst {
            Inst::Extract { vector, lane } => {
                self.builder.extract_as(&self.splits[vector], lane.into(), result.elem)
            }
            Inst::Any(mask) => self.builder.any(&self.splits[mask]),
            Inst::MaskBits(mask) => self.builder.mask_bits(&self.splits[mask]),
            Inst::LaneNumbers => self.builder.scalar_constant(Scalar::zero(result.elem)),
            Inst::Library { op, ty, ref args, when, otherwise } => {
                self.scalar_library(op, ty, args, when, otherwise)
            }
            Inst::Load { ref access } if access.mask.is_some() => {
                let address = self.scalar_address(access);
                self.builder.load(address, result)
            }
            _ => return None,
        })
    }

    /// The element type of the registers that hold a vector.
    fn register_elem(&self, value: ValueId) -> PrimType {
        match self.builder.ty(value).elem {
            PrimType::Bool => self.widths.of(value),
            elem => split::stored_as(elem),
        }
    }

    fn scalar(&self, value: ValueId) -> ValueId {
        self.renamed.get(value).copied().unwrap_or(value)
    }

    fn definition(&self, value: ValueId) -> Option<&'a Inst> {
        self.definitions.get(value).copied()
    }

    /// The constant that a value of the input has in every lane, if any.
    fn constant(&self, value: ValueId) -> Option<Scalar> {
        match *self.definition(value)? {
            Inst::Const(constant) => Some(constant),
            Inst::Splat(scalar) => self.constant(scalar),
            _ => None,
        }
    }
}
