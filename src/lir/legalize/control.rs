//! Expansions that branch or loop, among them the calls of the maths library.

use std::mem;

use smallvec::{SmallVec, smallvec};

use super::Legalizer;
use super::builder::{Builder, at};
use super::split::{Registers, Split};
use crate::lir::{Address, Block, BlockId, Callee, Edge, Exit, Inst, Type, ValueId};
use crate::primitive::{Op, PrimType, Scalar};

/// How often a condition holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Odds {
    Fair,
    Rare,
}

impl Legalizer<'_> {
    pub(super) fn scalar_library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[ValueId],
        when: ValueId,
        otherwise: ValueId,
    ) -> ValueId {
        let args: Registers = args.iter().map(|&arg| self.scalar(arg)).collect();
        let otherwise = self.scalar(otherwise);
        match self.constant(when).map(Scalar::as_bool) {
            Some(true) => self.builder.call_library(op, ty, &args),
            Some(false) => otherwise,
            None => self.builder.fork(
                self.scalar(when),
                Odds::Rare,
                |builder| smallvec![builder.call_library(op, ty, &args)],
                |_| smallvec![otherwise],
            )[0],
        }
    }

    pub(super) fn vector_library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[ValueId],
        when: ValueId,
        otherwise: ValueId,
    ) -> Split {
        let args: SmallVec<[&Split; 3]> = args.iter().map(|&arg| &self.splits[arg]).collect();
        let (mask, otherwise) = (&self.splits[when], &self.splits[otherwise]);
        let calls = |builder: &mut Builder| {
            let lanes = builder.mask_bits(mask);
            builder.patch(otherwise, lanes, &args, |it, scalars| it.call_library(op, ty, scalars))
        };
        match self.constant(when).map(Scalar::as_bool) {
            Some(true) => calls(&mut self.builder),
            Some(false) => otherwise.clone(),
            None => {
                let is_needed = self.builder.any(mask);
                self.builder.choose(is_needed, Odds::Rare, calls, |_| otherwise.clone())
            }
        }
    }
}

impl Builder<'_> {
    fn call_library(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> ValueId {
        let words = args.iter().map(|&arg| {
            let bits = self.scalar_as(arg, self.ty(arg).elem.unsigned());
            self.scalar_to(bits, PrimType::I64)
        });
        let call = Inst::Call { callee: Callee::Library(op, ty), args: words.collect() };
        let word = self.pinned(call, Type::I64);
        let bits = self.scalar_to(word, op.result(ty).unsigned());
        self.scalar_as(bits, op.result(ty))
    }

    /// Runs one of two arms, and gives its values.
    pub(super) fn fork(
        &mut self,
        condition: ValueId,
        odds: Odds,
        then: impl FnOnce(&mut Self) -> Registers,
        otherwise: impl FnOnce(&mut Self) -> Registers,
    ) -> Registers {
        let [then_block, otherwise_block, join] = self.new_blocks();
        let (before, known) = (self.place, mem::take(&mut self.known));
        self.end(Exit::Branch {
            condition,
            then: edge(then_block, &[]),
            otherwise: edge(otherwise_block, &[]),
        });
        self.start(otherwise_block, before.depth, before.is_cold);
        let values = otherwise(self);
        self.end(Exit::Jump(edge(join, &values)));
        self.start(then_block, before.depth, before.is_cold || odds == Odds::Rare);
        let then_values = then(self);
        self.end(Exit::Jump(edge(join, &then_values)));
        self.start(join, before.depth, before.is_cold);
        self.known = known;
        let param = |&value| match self.ty(value) {
            ty if ty.is_vector() && !ty.is_mask() => self.param(self.register_type(ty.elem)),
            ty => self.param(ty),
        };
        values.iter().map(param).collect()
    }

    /// Runs one of two arms that give vectors of one type.
    pub(super) fn choose(
        &mut self,
        condition: ValueId,
        odds: Odds,
        then: impl FnOnce(&mut Self) -> Split,
        otherwise: impl FnOnce(&mut Self) -> Split,
    ) -> Split {
        let mut shape = None;
        let otherwise = |builder: &mut Self| shape.insert(otherwise(builder)).registers.clone();
        let registers = self.fork(condition, odds, |builder| then(builder).registers, otherwise);
        shape.expect("both arms are built").with(registers)
    }

    /// Runs one of two arms for its effects.
    pub(super) fn either(
        &mut self,
        condition: ValueId,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        fn arm<'a>(
            body: impl FnOnce(&mut Builder<'a>),
        ) -> impl FnOnce(&mut Builder<'a>) -> Registers {
            |builder| {
                body(builder);
                Registers::new()
            }
        }
        self.fork(condition, Odds::Fair, arm(then), arm(otherwise));
    }

    /// Loops upwards over the set bits of a `u64`. The body gets a bit's position as an `i64`.
    pub(super) fn for_each_lane(&mut self, lanes: ValueId, body: impl FnOnce(&mut Self, ValueId)) {
        let [round, done] = self.new_blocks();
        let repeat_if_any = |builder: &mut Self, lanes| {
            let condition = builder.scalar_with(Op::Ne, lanes, 0);
            let (then, otherwise) = (edge(round, &[lanes]), edge(done, &[]));
            builder.end(Exit::Branch { condition, then, otherwise });
        };
        repeat_if_any(self, lanes);
        let (before, known) = (self.place, mem::take(&mut self.known));
        self.start(round, before.depth, before.is_cold);
        let remaining = self.param(Type::scalar(PrimType::U64));
        let lowest = self.scalar(Op::Ctz, PrimType::U64, &[remaining]);
        let lowest = self.scalar_to(lowest, PrimType::U32);
        let lane = self.scalar_to(lowest, PrimType::I64);
        body(self, lane);
        let below = self.scalar_with(Op::Sub, remaining, 1);
        let rest = self.scalar(Op::And, PrimType::U64, &[remaining, below]);
        repeat_if_any(self, rest);
        self.start(done, before.depth, before.is_cold);
        self.known = known;
    }

    /// Stores vectors in scratch memory, so that a loop can pick their lanes.
    pub(super) fn stash(&mut self, vectors: &[&Split]) -> SmallVec<[Stashed; 4]> {
        // Each has room for the widest lanes, which keeps them all aligned.
        let room = vectors[0].lanes * PrimType::I64.bytes();
        let scratch = at(self.scratch(vectors.len() * room));
        let stash = |(number, vector): (usize, &&Split)| {
            let address = self.advance(scratch, (number * room) as i64);
            self.store_split(address, vector);
            Stashed { address, elem: vector.elem }
        };
        vectors.iter().enumerate().map(stash).collect()
    }

    pub(super) fn stashed_lane(&mut self, vector: Stashed, lane: ValueId) -> ValueId {
        self.load(vector.lane(lane), Type::scalar(vector.elem))
    }

    /// A vector in which a loop has replaced the given lanes by a function of those of `args`.
    pub(super) fn patch(
        &mut self,
        vector: &Split,
        lanes: ValueId,
        args: &[&Split],
        compute: impl FnOnce(&mut Self, &[ValueId]) -> ValueId,
    ) -> Split {
        let stashed = self.stash(&[&[vector], args].concat());
        self.for_each_lane(lanes, |builder, lane| {
            let scalars = stashed[1..].iter().map(|&arg| builder.stashed_lane(arg, lane));
            let scalars: Registers = scalars.collect();
            let result = compute(builder, &scalars);
            builder.store(stashed[0].lane(lane), result);
        });
        self.load_split(stashed[0].address, vector.elem, vector.lanes)
    }

    /// A basic operation by a sequence that is right unless `excess` has a bit set, in which
    /// rare case a loop does it lane by lane.
    pub(super) fn unless_excess(
        &mut self,
        excess: &Split,
        op: Op,
        args: &[&Split],
        usual: impl FnOnce(&mut Self) -> Split,
    ) -> Split {
        let (ty, lanes) = (args[0].elem, args[0].lanes);
        let by_lanes = |builder: &mut Self| {
            let zero = builder.bits(op.result(ty), 0);
            let blank = builder.repeat(zero, op.result(ty), lanes);
            let all =
                builder.scalar_constant(Scalar::from_bits(PrimType::U64, u64::MAX >> (64 - lanes)));
            builder.patch(&blank, all, args, |builder, scalars| builder.scalar(op, ty, scalars))
        };
        let has_excess = self.any(excess);
        self.choose(has_excess, Odds::Rare, by_lanes, usual)
    }

    fn new_blocks<const N: usize>(&mut self) -> [BlockId; N] {
        std::array::from_fn(|_| self.function.blocks.alloc(Block::default()))
    }
}

/// A vector in scratch memory.
#[derive(Clone, Copy)]
pub(super) struct Stashed {
    pub(super) address: Address,
    elem: PrimType,
}

impl Stashed {
    pub(super) fn lane(self, lane: ValueId) -> Address {
        Address { index: Some((lane, self.elem.bytes() as u8)), ..self.address }
    }
}

fn edge(to: BlockId, args: &[ValueId]) -> Edge {
    Edge { to, args: args.to_vec() }
}
