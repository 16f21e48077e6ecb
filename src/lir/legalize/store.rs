//! Stores that are masked, strided or indexed.
//!
//! Without mask registers, masked stores are slow where they exist at all, and most masks are
//! full, so a store first tests for that. Where the target has no masked store, a loop visits the
//! active lanes: its one unpredictable branch costs less than diverting every lane to a dummy
//! address.

use super::Legalizer;
use super::builder::Builder;
use super::load::{Memory, Spacing};
use super::split::Split;
use crate::lir::{Access, Address, Inst, Spread, ValueId, VectorOp};
use crate::primitive::Op;
use crate::primitive::PrimType::{self, I8, I64};

impl Legalizer<'_> {
    pub(super) fn store(&mut self, access: &Access, value: ValueId) {
        let ty = self.builder.ty(value);
        if !ty.is_vector() {
            let address = self.scalar_address(access);
            return self.builder.store(address, self.scalar(value));
        }
        let vector = match ty.elem {
            PrimType::Bool => self.mask_to_integer(value, I8),
            _ => self.splits[value].clone(),
        };
        let memory = self.memory(access, ty);
        match &memory.mask {
            Some(mask) if access.spread == Spread::Packed => {
                self.builder.store_packed(memory.address, mask, &vector);
            }
            _ => self.builder.store_vector(&memory, &vector),
        }
    }
}

impl Builder<'_> {
    fn store_vector(&mut self, memory: &Memory, vector: &Split) {
        match (memory.step(), &memory.mask, &memory.spacing) {
            (Some(1), None, _) => self.store_split(memory.address, vector),
            (Some(-1), ..) => {
                let (mirrored, backwards) = (self.mirror(memory), self.reverse(vector));
                self.store_vector(&mirrored, &backwards);
            }
            (.., &Spacing::Variable(stride)) => {
                let is_spread = self.scalar_with(Op::Ne, stride, memory.elem.bytes() as i128);
                let side_by_side = |it: &mut Self| it.store_vector(&memory.side_by_side(), vector);
                self.either(is_spread, |builder| builder.scatter(memory, vector), side_by_side);
            }
            (Some(1), Some(mask), _) if self.target.has_mask_registers() => {
                self.store_active(memory, mask, vector);
            }
            (Some(1), Some(mask), _) => {
                let has_gap = self.has_gap(mask);
                let whole = |builder: &mut Self| builder.store_split(memory.address, vector);
                self.either(has_gap, |builder| builder.store_active(memory, mask, vector), whole);
            }
            _ => self.scatter(memory, vector),
        }
    }

    fn scatter(&mut self, memory: &Memory, vector: &Split) {
        if self.target.can_scatter(memory.elem) && memory.is_irregular() {
            return self.for_each_indexed(memory, |builder, access, ty, first| {
                let part = builder.part(vector, first, vector.lanes.min(ty.lanes.into()));
                let value = match ty.bytes() {
                    bytes if bytes == builder.register_bytes() => builder.retype(part, ty.elem),
                    bytes => builder.vector(VectorOp::Low(bytes as u8), ty.elem, &[part]),
                };
                builder.append(None, Inst::Store { access, value });
            });
        }
        let whole = |builder: &mut Self| {
            let mut cursor = builder.cursor(memory);
            for lane in 0..memory.lanes {
                let address = builder.lane_address(memory, &mut cursor, lane);
                let scalar = builder.extract(vector, lane);
                builder.store(address, scalar);
            }
        };
        let Some(mask) = &memory.mask else { return whole(self) };
        let has_gap = self.has_gap(mask);
        self.either(has_gap, |builder| builder.store_active(memory, mask, vector), whole);
    }

    fn store_active(&mut self, memory: &Memory, mask: &Split, vector: &Split) {
        if memory.step() == Some(1) && self.target.can_mask(memory.elem) {
            for (access, &register) in
                self.masked_accesses(memory, mask).into_iter().zip(&vector.registers)
            {
                let value = self.retype(register, memory.elem);
                self.append(None, Inst::Store { access, value });
            }
            return;
        }
        let stashed = match &memory.spacing {
            Spacing::Indexed(indices, _) => self.stash(&[vector, indices]),
            _ => self.stash(&[vector]),
        };
        let (start, active) = (self.without_index(memory.address), self.mask_bits(mask));
        self.for_each_lane(active, |builder, lane| {
            let index = match memory.spacing {
                Spacing::Constant(scale @ (1 | 2 | 4 | 8)) => (lane, scale as u8),
                Spacing::Constant(stride) => (builder.scalar_with(Op::Mul, lane, stride.into()), 1),
                Spacing::Variable(stride) => (builder.scalar(Op::Mul, I64, &[lane, stride]), 1),
                Spacing::Indexed(_, scale) => {
                    let index = builder.stashed_lane(stashed[1], lane);
                    (builder.scalar_to(index, I64), scale)
                }
            };
            let scalar = builder.stashed_lane(stashed[0], lane);
            builder.store(Address { index: Some(index), ..start }, scalar);
        });
    }
}
