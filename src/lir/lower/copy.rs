//! Copies and fills arrays.

use super::arrays::Array;
use super::scalars::Lanes;
use super::tasks::Job;
use super::{Binding, Lowering};
use crate::lir::abi::{CONTEXT_BYTES_COPIED, RuntimeCall};
use crate::lir::{Type, ValueId};
use crate::primitive::Op;

/// The constant length up to which a dimension is copied without a loop or a call.
const UNROLLED: i64 = 8;
/// How many rows of a transposed array are copied side by side, to use whole cache lines.
const TILE: u8 = 8;

impl Lowering<'_, '_> {
    pub(super) fn copied(&mut self, array: &Array, may_escape: bool) -> Array {
        let copy = self.allocate(array.elem, array.dims.clone(), may_escape);
        self.copy(&copy, array);
        copy
    }

    /// The array itself if `condition` holds, and otherwise a dense copy.
    pub(super) fn copied_unless(&mut self, condition: ValueId, array: &Array) -> Array {
        let side = |this: &mut Self, holds| {
            vec![if holds { array.clone() } else { this.copied(array, true) }.into()]
        };
        self.choose(condition, side)[0].array().clone()
    }

    /// Overwrites `to` with `from`, which has the same shape and other storage.
    pub(super) fn copy(&mut self, to: &Array, from: &Array) {
        if from.dims.iter().any(|&size| self.b.ty(size).is_vector()) {
            return self.repeat(from.dims[0], |this, row| {
                let [to, from] = [to, from].map(|array| this.row(array, row));
                this.copy(&to, &from);
            });
        }
        let bytes = self.size(&from.dims, from.elem.bytes() * usize::from(self.mode.lanes));
        let before = self.b.load(Type::I64, self.context, CONTEXT_BYTES_COPIED as usize);
        let after = self.b.binary(Op::Add, before, bytes);
        self.b.store(after, self.context, CONTEXT_BYTES_COPIED as usize);
        let is_needed = self.b.binary_int(Op::Ne, bytes, 0);
        self.when(is_needed, |this| this.copy_whole(to, from, true));
    }

    pub(super) fn size(&mut self, dims: &[ValueId], element: usize) -> ValueId {
        let element = self.b.int(element as i64);
        dims.iter().rev().fold(element, |size, &dim| self.b.binary(Op::Mul, dim, size))
    }

    fn copy_whole(&mut self, to: &Array, from: &Array, is_outermost: bool) {
        let Some(&rows) = from.dims.first() else {
            let element = self.read(from.clone());
            return self.write(to, &element);
        };
        if let (Some(rows @ ..=UNROLLED), 1) = (self.b.known_int(rows), from.dims.len()) {
            for row in 0..rows {
                let row = self.b.int(row);
                self.copy_row(to, from, Lanes::Plain(row));
            }
            return;
        }
        let is_block = if self.mode.lanes == 1 {
            let dense = [to, from].map(|array| self.is_dense(array));
            self.b.binary(Op::And, dense[0], dense[1])
        } else {
            self.b.bool(false)
        };
        self.choose(is_block, |this, is_block| {
            if is_block {
                let bytes = this.size(&from.dims, from.elem.bytes());
                this.runtime(RuntimeCall::Move, &[to.data, from.data, bytes]);
            } else if is_outermost && this.mode.lanes == 1 {
                this.copy_strided(to, from);
            } else {
                this.repeat(rows, |this, row| this.copy_row(to, from, Lanes::Plain(row)));
            }
            Vec::new()
        });
    }

    fn copy_strided(&mut self, to: &Array, from: &Array) {
        let is_transposed = from.dims.len() > 1
            && self.b.known_int(from.strides[0]) == Some(from.elem.bytes() as i64);
        let job = Job {
            len: from.dims[0],
            lanes: if is_transposed { TILE } else { 1 },
            cost: self.size(&from.dims[1..], 3),
            captures: Vec::new(),
            bindings: vec![to.clone().into(), from.clone().into()],
        };
        self.for_each_index(job, |this, arrays, row| {
            this.copy_row(arrays[0].array(), arrays[1].array(), row)
        });
    }

    fn copy_row(&mut self, to: &Array, from: &Array, row: Lanes) {
        let [to, from] = [to, from].map(|array| self.index(array, &[row]));
        self.copy_whole(&to, &from, false);
    }

    /// Writes `value` at every position of the outer `rank` dimensions.
    pub(super) fn fill(&mut self, array: &Array, rank: usize, value: &Binding) {
        if rank == 0 {
            return self.write(array, value);
        }
        let lanes = if array.dims.len() == 1 { self.register_lanes(array.elem) } else { 1 };
        let zero = self.b.int(0);
        self.strip((zero, array.dims[0]), lanes, |this, index| {
            let row = this.index(array, &[index]);
            this.fill(&row, rank - 1, value);
        });
    }
}
