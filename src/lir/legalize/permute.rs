//! Moves lanes: by a constant pattern, or up to each other in memory.

use itertools::Itertools;

use super::Legalizer;
use super::builder::{Builder, at};
use super::split::Split;
use crate::lir::{Address, ValueId, VectorOp};
use crate::primitive::{Op, PrimType};

impl Legalizer<'_> {
    pub(super) fn shuffle(&mut self, args: [ValueId; 2], picks: &[u8]) -> Split {
        let elem = self.splits[args[0]].elem;
        if !self.builder.ty(args[0]).is_mask() {
            return self.builder.pick_lanes(&args.map(|arg| self.splits[arg].clone()), picks);
        }
        let vectors = args.map(|arg| {
            let mask = self.mask(arg, elem);
            self.builder.as_vector(&mask)
        });
        let picked = self.builder.pick_lanes(&vectors, picks);
        self.builder.map([&picked], |builder, [lanes]| builder.as_mask(elem, lanes))
    }
}

impl Builder<'_> {
    fn pick_lanes(&mut self, vectors: &[Split; 2], picks: &[u8]) -> Split {
        let (elem, lanes, stride) = (vectors[0].elem, vectors[0].lanes, vectors[0].stride());
        let full = usize::from(self.register_type(elem).lanes);
        let place = |&pick: &u8| {
            let (vector, lane) = (&vectors[usize::from(pick) / lanes], usize::from(pick) % lanes);
            (vector.registers[lane / stride], lane % stride)
        };
        let register = |picks: &[u8]| self.collect(elem, picks.iter().map(place).collect());
        Split { elem, lanes: picks.len(), registers: picks.chunks(full).map(register).collect() }
    }

    /// A register that starts with the given lanes of other registers.
    fn collect(&mut self, elem: PrimType, mut places: Vec<(ValueId, usize)>) -> ValueId {
        let full = usize::from(self.register_type(elem).lanes);
        loop {
            let (first, second) = {
                let mut sources = places.iter().map(|place| place.0).unique();
                (sources.next().expect("a vector has lanes"), sources.next())
            };
            if second.is_none() && places.iter().enumerate().all(|(to, place)| place.1 == to) {
                return first;
            }
            let pair = [first, second.unwrap_or(first)];
            let source = |to: usize| {
                let &(register, lane) = places.get(to)?;
                Some(pair.iter().position(|&it| it == register)? * full + lane)
            };
            let merged = self.shuffle(elem, pair, source);
            for (to, place) in places.iter_mut().enumerate() {
                if pair.contains(&place.0) {
                    *place = (merged, to);
                }
            }
        }
    }

    /// Compresses each register and stores it whole, since some processors are very slow to
    /// compress straight into memory. Narrow lanes are widened for that.
    pub(super) fn store_packed(&mut self, mut address: Address, mask: &Split, vector: &Split) {
        let elem = vector.elem;
        let wide = if elem.bytes() < 4 { PrimType::I32 } else { elem };
        if !self.has(VectorOp::Compress, wide) {
            return self.pack_lane_by_lane(address, mask, vector);
        }
        let (vector, mask) = (self.resize(vector, wide), self.resize_mask(mask, wide));
        for (&register, &mask) in vector.registers.iter().zip(&mask.registers) {
            let compressed = self.vector(VectorOp::Compress, wide, &[mask, register]);
            let part = self.resize(&self.repeat(compressed, wide, vector.stride()), elem);
            self.store_split(address, &part);
            let bits = self.vector(VectorOp::SignBits, wide.signed(), &[mask]);
            let count = self.scalar(Op::Popc, PrimType::U64, &[bits]);
            let count = self.scalar_to(count, PrimType::U32);
            let index = Some((self.scalar_to(count, PrimType::I64), elem.bytes() as u8));
            address = Address { index, ..self.without_index(address) };
        }
    }

    /// Stores each lane after the active ones before it, so that the next overwrites one that
    /// is not active itself.
    fn pack_lane_by_lane(&mut self, address: Address, mask: &Split, vector: &Split) {
        let (start, active) = (self.pointer(address), self.mask_bits(mask));
        let stashed = self.stash(&[vector])[0];
        let stashed = self.load_split(stashed.address, vector.elem, vector.lanes);
        let scalars = (0..vector.lanes).map(|lane| self.extract(&stashed, lane)).collect_vec();
        for (lane, scalar) in scalars.into_iter().enumerate() {
            let earlier = self.scalar_with(Op::And, active, (1 << lane) - 1);
            let count = self.scalar(Op::Popc, PrimType::U64, &[earlier]);
            let index = Some((self.scalar_to(count, PrimType::I64), vector.elem.bytes() as u8));
            self.store(Address { index, ..at(start) }, scalar);
        }
    }
}
