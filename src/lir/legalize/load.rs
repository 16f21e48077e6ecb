//! Loads that are masked, strided or indexed.
//!
//! An inactive lane never faults. A load may read bytes that it was not asked for if they lie
//! between two that it was, or in the same page as one, since those cannot fault either.

use super::Legalizer;
use super::arithmetic::Magnitude;
use super::builder::{Builder, at, contiguous};
use super::control::Odds;
use super::split::{Registers, Split, stored_as};
use crate::lir::{Access, Address, Inst, Spread, Type, ValueId, VectorOp};
use crate::primitive::Op;
use crate::primitive::PrimType::{self, I32, I64};

/// No processor protects memory in smaller units.
const PAGE_BYTES: i128 = 4096;

/// The greatest stride, in elements, at which whole registers and shuffles beat single loads.
const MAX_INTERLEAVING: i64 = 4;

/// The memory of a vector access, in terms of legal values.
#[derive(Clone)]
pub(super) struct Memory {
    pub(super) address: Address,
    pub(super) elem: PrimType,
    pub(super) lanes: usize,
    pub(super) spacing: Spacing,
    /// At any width.
    pub(super) mask: Option<Split>,
}

#[derive(Clone)]
pub(super) enum Spacing {
    /// A number of bytes.
    Constant(i64),
    Variable(ValueId),
    Indexed(Split, u8),
}

impl Memory {
    /// Its stride, if that is a constant number of elements.
    pub(super) fn step(&self) -> Option<i64> {
        let size = self.elem.bytes() as i64;
        match self.spacing {
            Spacing::Constant(stride) if stride % size == 0 => Some(stride / size),
            _ => None,
        }
    }

    /// Whether scalar moves would have to take apart a vector of indices or a mask.
    pub(super) fn is_irregular(&self) -> bool {
        matches!(self.spacing, Spacing::Indexed(..)) || self.mask.is_some()
    }

    pub(super) fn side_by_side(&self) -> Self {
        Self { spacing: Spacing::Constant(self.elem.bytes() as i64), ..self.clone() }
    }
}

impl Legalizer<'_> {
    pub(super) fn load(&mut self, access: &Access, result: ValueId) -> Split {
        let ty = self.builder.ty(result);
        let memory = self.memory(access, ty);
        let loaded = self.builder.load_vector(&memory);
        if ty.elem != PrimType::Bool {
            return loaded;
        }
        let mask = self.builder.mask_from_flags(&loaded, self.widths.of(result));
        self.flags.insert(result, loaded);
        mask
    }

    pub(super) fn memory(&mut self, access: &Access, ty: Type) -> Memory {
        let spacing = match access.spread {
            Spread::Contiguous | Spread::Packed => Spacing::Constant(ty.elem.bytes() as i64),
            Spread::Strided(stride) => match self.constant(stride) {
                Some(stride) => Spacing::Constant(stride.as_i64()),
                None => Spacing::Variable(self.scalar(stride)),
            },
            Spread::Indexed(indices, scale) => {
                let indices =
                    self.short_indices(indices).unwrap_or_else(|| self.splits[indices].clone());
                Spacing::Indexed(indices, scale)
            }
        };
        let mask = access.mask.filter(|&mask| !self.constant(mask).is_some_and(|it| it.as_bool()));
        Memory {
            address: self.address(access.address),
            elem: stored_as(ty.elem),
            lanes: ty.lanes.into(),
            spacing,
            mask: mask.map(|mask| self.splits[mask].clone()),
        }
    }

    fn address(&self, Address { base, index, offset }: Address) -> Address {
        let index = index.map(|(index, scale)| (self.scalar(index), scale));
        Address { base: self.scalar(base), index, offset }
    }

    /// Where a scalar access goes: to scratch memory, if it has a mask that is not set.
    pub(super) fn scalar_address(&mut self, access: &Access) -> Address {
        let address = self.address(access.address);
        let Some(mask) = access.mask.map(|mask| self.scalar(mask)) else { return address };
        let (wanted, dummy) = (self.builder.pointer(address), self.builder.scratch(I64.bytes()));
        at(self.builder.scalar(Op::Select, I64, &[mask, wanted, dummy]))
    }
}

impl Builder<'_> {
    fn load_vector(&mut self, memory: &Memory) -> Split {
        let Memory { address, elem, lanes, .. } = *memory;
        match (memory.step(), &memory.mask) {
            (Some(1), None) => self.load_split(address, elem, lanes),
            (Some(1), Some(mask)) if self.target.can_mask(elem) => self.load_masked(memory, mask),
            (Some(1), Some(mask)) => self.load_within_page(memory, mask),
            (Some(-1), _) => {
                let mirrored = self.mirror(memory);
                let backwards = self.load_vector(&mirrored);
                self.reverse(&backwards)
            }
            (Some(step @ 2..=MAX_INTERLEAVING), None) if self.can_deinterleave(memory, step) => {
                self.deinterleave(memory, step as usize)
            }
            _ if let Spacing::Variable(stride) = memory.spacing => {
                let is_spread = self.scalar_with(Op::Ne, stride, elem.bytes() as i128);
                let side_by_side = |builder: &mut Self| builder.load_vector(&memory.side_by_side());
                self.choose(is_spread, Odds::Fair, |builder| builder.gather(memory), side_by_side)
            }
            _ => self.gather(memory),
        }
    }

    /// The memory of a stride of minus one element, with its lanes the other way round.
    pub(super) fn mirror(&mut self, memory: &Memory) -> Memory {
        let last = -(((memory.lanes - 1) * memory.elem.bytes()) as i64);
        let mask = memory.mask.as_ref().map(|mask| self.reverse_mask(mask));
        Memory { address: self.advance(memory.address, last), mask, ..memory.side_by_side() }
    }

    /// One masked access for each register of contiguous memory.
    pub(super) fn masked_accesses(&mut self, memory: &Memory, mask: &Split) -> Vec<Access> {
        let mask = self.resize_mask(mask, memory.elem);
        let access = |(number, &register): (usize, &ValueId)| {
            let address = self.advance(memory.address, (number * self.register_bytes()) as i64);
            contiguous(address, Some(self.trim(register, &mask)))
        };
        mask.registers.iter().enumerate().map(access).collect()
    }

    fn load_masked(&mut self, memory: &Memory, mask: &Split) -> Split {
        let ty = self.register_type(memory.elem);
        let accesses = self.masked_accesses(memory, mask).into_iter();
        let registers = accesses.map(|access| self.pinned(Inst::Load { access }, ty)).collect();
        Split { elem: memory.elem, lanes: memory.lanes, registers }
    }

    /// Loads every lane, unless some are inactive and might lie in a page without an active one.
    fn load_within_page(&mut self, memory: &Memory, mask: &Split) -> Split {
        let Memory { address, elem, lanes, .. } = *memory;
        let pointer = self.pointer(address);
        let in_page = self.scalar_with(Op::And, pointer, PAGE_BYTES - 1);
        let fits = self.scalar_with(Op::Le, in_page, PAGE_BYTES - (lanes * elem.bytes()) as i128);
        let (is_wanted, has_gap) = (self.any(mask), self.has_gap(mask));
        let is_safe = self.scalar(Op::And, PrimType::Bool, &[fits, is_wanted]);
        let is_unsafe = self.scalar(Op::Not, PrimType::Bool, &[is_safe]);
        let needs_care = self.scalar(Op::And, PrimType::Bool, &[is_unsafe, has_gap]);
        let carefully = |builder: &mut Self| {
            let zero = builder.bits(elem, 0);
            let stashed = builder.stash(&[&builder.repeat(zero, elem, lanes)])[0];
            let active = builder.mask_bits(mask);
            builder.for_each_lane(active, |builder, lane| {
                let index = Some((lane, elem.bytes() as u8));
                let scalar = builder.load(Address { index, ..at(pointer) }, Type::scalar(elem));
                builder.store(stashed.lane(lane), scalar);
            });
            builder.load_split(stashed.address, elem, lanes)
        };
        self.choose(needs_care, Odds::Rare, carefully, |it| it.load_split(address, elem, lanes))
    }

    fn can_deinterleave(&self, memory: &Memory, step: i64) -> bool {
        let count = self.register_type(memory.elem).lanes;
        memory.lanes >= count.into() && step < count.into()
    }

    /// Loads all the memory from the first lane to the last, and picks the lanes out of it.
    fn deinterleave(&mut self, memory: &Memory, step: usize) -> Split {
        let Memory { address, elem, lanes, .. } = *memory;
        let ty = self.register_type(elem);
        let count = usize::from(ty.lanes);
        let registers = (0..lanes).step_by(count).map(|first| {
            // The last window is moved back, so that it ends with the last lane.
            let start = |window: usize| (window * count).min((count - 1) * step + 1 - count);
            let window = |builder: &mut Self, window| {
                let offset = (first * step + start(window)) * elem.bytes();
                let address = builder.advance(address, offset as i64);
                builder.load(address, ty)
            };
            let lowest = window(self, 0);
            (1..step).fold(lowest, |picked, number| {
                let next = window(self, number);
                self.shuffle(elem, [picked, next], |lane| match lane * step / count {
                    holder if holder == number => Some(count + lane * step - start(number)),
                    holder if holder > number => None,
                    _ => Some(if number == 1 { lane * step } else { lane }),
                })
            })
        });
        Split { elem, lanes, registers: registers.collect() }
    }

    fn gather(&mut self, memory: &Memory) -> Split {
        let Memory { elem, lanes, .. } = *memory;
        if self.target.can_gather(elem) && memory.is_irregular() {
            return self.gather_registers(memory);
        }
        let memory = match &memory.mask {
            Some(mask) => &self.divert_inactive(memory, mask),
            None => memory,
        };
        let mut cursor = self.cursor(memory);
        self.build(elem, lanes, |builder, lane| {
            let address = builder.lane_address(memory, &mut cursor, lane);
            builder.load(address, Type::scalar(elem))
        })
    }

    fn gather_registers(&mut self, memory: &Memory) -> Split {
        let mut parts = Registers::new();
        self.for_each_indexed(memory, |builder, access, ty, _| {
            parts.push(builder.pinned(Inst::Load { access }, ty));
        });
        self.join(memory.elem, memory.lanes / parts.len(), parts)
    }

    /// Cuts memory into indexed accesses whose elements and indices each fit a register. `visit`
    /// gets an access, the type that it moves, and its first lane.
    pub(super) fn for_each_indexed(
        &mut self,
        memory: &Memory,
        mut visit: impl FnMut(&mut Self, Access, Type, usize),
    ) {
        let elem = memory.elem;
        let (indices, scale) = self.indices(memory);
        let wider = if indices.elem.bytes() > elem.bytes() { indices.elem } else { elem };
        let ty = Type { elem, ..self.register_type(wider) };
        let count = memory.lanes.min(ty.lanes.into());
        // A mask register has a bit for each lane, and any other mask has lanes like the elements.
        let width = if self.target.has_mask_registers() { wider } else { elem };
        let mask = memory.mask.as_ref().map(|mask| self.resize_mask(mask, width));
        let address = self.without_index(memory.address);
        for first in (0..memory.lanes).step_by(count) {
            let part = self.part(&indices, first, count);
            let spread = Spread::Indexed(self.retype(part, indices.elem), scale);
            let mut mask = mask.as_ref().map(|mask| self.part(mask, first, count));
            if count < ty.lanes.into() {
                let wanted = self.first_lanes(width.signed(), count);
                mask = Some(mask.map_or(wanted, |mask| self.and(width.signed(), mask, wanted)));
            }
            visit(self, Access { address, spread, mask }, ty, first);
        }
    }

    /// The same memory, except that the inactive lanes lie in scratch memory and need no mask.
    fn divert_inactive(&mut self, memory: &Memory, mask: &Split) -> Memory {
        let (indices, scale) = self.indices(memory);
        let (indices, mask) = (self.resize(&indices, I64), self.resize_mask(mask, I64));
        let (pointer, dummy) = (self.pointer(memory.address), self.scratch(I64.bytes()));
        let distance = self.scalar(Op::Sub, I64, &[pointer, dummy]);
        let distance = self.splat(distance, I64);
        let offsets = self.map([&indices, &mask], |builder, [indices, mask]| {
            let scaled = builder.shift_by(Op::Shl, I64, indices, scale.ilog2());
            let offsets = builder.vector(VectorOp::Add, I64, &[scaled, distance]);
            builder.zero_unless(I64, mask, offsets)
        });
        Memory { address: at(dummy), spacing: Spacing::Indexed(offsets, 1), mask: None, ..*memory }
    }

    /// The spacing of the lanes as indices and their scale.
    fn indices(&mut self, memory: &Memory) -> (Split, u8) {
        match memory.spacing {
            Spacing::Indexed(ref indices, scale) => (indices.clone(), scale),
            Spacing::Constant(stride) => {
                let is_near = i32::try_from(stride.saturating_mul(memory.lanes as i64)).is_ok();
                (self.sequence(if is_near { I32 } else { I64 }, memory.lanes, stride), 1)
            }
            Spacing::Variable(stride) => {
                let (numbers, stride) =
                    (self.sequence(I64, memory.lanes, 1), self.splat(stride, I64));
                let sizes = [Magnitude { fits_i32: true, fits_u32: true }, Magnitude::ANY];
                (
                    self.map([&numbers], |it, [numbers]| {
                        it.multiply(I64, [numbers, stride], sizes)
                    }),
                    1,
                )
            }
        }
    }

    pub(super) fn without_index(&mut self, address: Address) -> Address {
        Address { offset: address.offset, ..at(self.pointer(Address { offset: 0, ..address })) }
    }

    /// The state with which [`Self::lane_address`] starts.
    pub(super) fn cursor(&mut self, memory: &Memory) -> Address {
        match memory.spacing {
            Spacing::Constant(_) => memory.address,
            _ => self.without_index(memory.address),
        }
    }

    /// The address of each lane in turn.
    pub(super) fn lane_address(
        &mut self,
        memory: &Memory,
        cursor: &mut Address,
        lane: usize,
    ) -> Address {
        match memory.spacing {
            Spacing::Constant(stride) => self.advance(*cursor, stride.wrapping_mul(lane as i64)),
            Spacing::Variable(_) if lane == 0 => *cursor,
            Spacing::Variable(stride) if lane % 2 == 1 => {
                Address { index: Some((stride, 1)), ..*cursor }
            }
            Spacing::Variable(stride) => {
                *cursor = self.without_index(Address { index: Some((stride, 2)), ..*cursor });
                *cursor
            }
            Spacing::Indexed(ref indices, scale) => {
                let index = self.extract(indices, lane);
                Address { index: Some((self.scalar_to(index, I64), scale)), ..*cursor }
            }
        }
    }
}
