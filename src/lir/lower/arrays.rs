//! Arrays as a pointer, sizes and strides, and the loads and stores of their elements.
//!
//! An array that is made on vector lanes is *private*: each element is a whole vector, so
//! lanes that use the same index read it with one plain load.

use smallvec::SmallVec;

use super::scalars::{Affine, Lanes};
use super::{Binding, Lowering};
use crate::join_ir as ir;
use crate::lir::{Access, Inst, Spread, Type, ValueId};
use crate::primitive::{Op, PrimType};

pub(super) type Sizes = SmallVec<[ValueId; 3]>;

/// An array in each lane, or with no dimensions the place of one element.
#[derive(Clone)]
pub(super) struct Array {
    pub(super) elem: PrimType,
    /// Absent if it is known to be borrowed.
    pub(super) owner: Option<ValueId>,
    pub(super) data: ValueId,
    pub(super) dims: Sizes,
    /// In bytes.
    pub(super) strides: Sizes,
    pub(super) placement: Placement,
}

/// Where each lane's array lies, relative to `data`. By default they are all the same one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Placement {
    /// Bytes from one lane's array to the next one's.
    pub(super) step: Option<ValueId>,
    /// A vector of further distances, and the bytes that each counts in.
    scattered: Option<(ValueId, u8)>,
    /// Whether the lanes lie side by side in memory that inactive ones have too.
    pub(super) is_private: bool,
    /// The mask under which it was made. Lanes outside that hold nothing worth keeping.
    pub(super) made_under: Option<ValueId>,
}

impl Placement {
    pub(super) fn is_uniform(self) -> bool {
        self.step.is_none() && self.scattered.is_none()
    }
}

impl Array {
    /// The scalars that describe it, apart from its owner.
    pub(super) fn parts(&self) -> impl Iterator<Item = ValueId> {
        std::iter::once(&self.data).chain(&self.dims).chain(&self.strides).copied()
    }

    pub(super) fn parts_mut(&mut self) -> impl Iterator<Item = &mut ValueId> {
        std::iter::once(&mut self.data).chain(&mut self.dims).chain(&mut self.strides)
    }
}

impl Lowering<'_, '_> {
    /// A borrowed row-major array that all lanes share.
    pub(super) fn dense_array(&mut self, elem: PrimType, data: ValueId, dims: Sizes) -> Array {
        let strides = self.dense_strides(&dims, elem.bytes());
        Array { elem, owner: None, data, dims, strides, placement: Placement::default() }
    }

    /// A row-major array for each lane of the current mode.
    pub(super) fn private_array(&mut self, elem: PrimType, data: ValueId, dims: Sizes) -> Array {
        let mut array = self.dense_array(elem, data, dims);
        if self.mode.lanes > 1 {
            array.strides =
                self.dense_strides(&array.dims, elem.bytes() * usize::from(self.mode.lanes));
            let (step, made_under) = (Some(self.b.int(elem.bytes() as i64)), Some(self.mode.mask));
            array.placement = Placement { step, scattered: None, is_private: true, made_under };
        }
        array
    }

    pub(super) fn dense_strides(&mut self, dims: &[ValueId], element: usize) -> Sizes {
        let mut strides: Sizes =
            std::iter::repeat_n(self.b.int(element as i64), dims.len()).collect();
        for dim in (1..dims.len()).rev() {
            strides[dim - 1] = self.b.binary(Op::Mul, dims[dim], strides[dim]);
        }
        strides
    }

    /// Whether an array is row-major with no gaps.
    pub(super) fn is_dense(&mut self, array: &Array) -> ValueId {
        let dense = self.dense_strides(&array.dims, array.elem.bytes());
        array.strides.iter().zip(dense).fold(self.b.bool(true), |all, (&stride, dense)| {
            let same = self.b.binary(Op::Eq, stride, dense);
            self.b.binary(Op::And, all, same)
        })
    }

    pub(super) fn sizes(&mut self, sizes: &[ir::Atom]) -> Sizes {
        sizes.iter().map(|&size| self.scalar(size)).collect()
    }

    pub(super) fn view(&mut self, array: &Array, view: &ir::View) -> Array {
        let start: SmallVec<[_; 3]> = view.start.iter().map(|&index| self.lanes(index)).collect();
        let mut viewed = self.index(array, &start);
        for axis in &view.axes {
            let step = self.scalar(axis.step);
            viewed.dims.push(self.scalar(axis.len));
            viewed.strides.push(self.b.binary(Op::Mul, step, array.strides[axis.along]));
        }
        viewed
    }

    pub(super) fn row(&mut self, array: &Array, index: ValueId) -> Array {
        self.index(array, &[Lanes::Plain(index)])
    }

    /// What remains of an array once its outer dimensions are fixed.
    pub(super) fn index(&mut self, array: &Array, indices: &[Lanes]) -> Array {
        let mut rest = array.clone();
        rest.dims.drain(..indices.len());
        rest.strides.drain(..indices.len());
        for (&index, &stride) in indices.iter().zip(&array.strides) {
            let placement = &mut rest.placement;
            placement.is_private &= self.as_uniform(index).is_some();
            match index {
                Lanes::Affine(Affine { base, step, .. }) => {
                    let before = placement.step.unwrap_or_else(|| self.b.int(0));
                    placement.step = Some(self.b.advance(before, step, stride));
                    rest.data = self.b.advance(rest.data, base, stride);
                }
                Lanes::Plain(index) if self.b.ty(index).is_vector() => {
                    placement.scattered = Some(self.scatter_by(placement.scattered, index, stride));
                }
                Lanes::Plain(index) => rest.data = self.b.advance(rest.data, index, stride),
            }
        }
        rest
    }

    /// Adds `index * stride` bytes to a vector of distances.
    fn scatter_by(
        &mut self,
        before: Option<(ValueId, u8)>,
        index: ValueId,
        stride: ValueId,
    ) -> (ValueId, u8) {
        match (before, self.b.known_int(stride)) {
            (None, Some(scale @ (1 | 2 | 4 | 8))) => (self.narrowed(index), scale as u8),
            (None, _) => (self.b.binary(Op::Mul, index, stride), 1),
            (Some((distances, scale)), _) => {
                let distances = self.b.convert(distances, PrimType::I64);
                let bytes = self.b.binary_int(Op::Mul, distances, scale.into());
                (self.b.advance(bytes, index, stride), 1)
            }
        }
    }

    /// An index as an `i32`, if it was widened from a type that fits one.
    fn narrowed(&mut self, index: ValueId) -> ValueId {
        match self.b.definition(index) {
            Some(&Inst::Op { op: Op::Convert(_), ty, ref args })
                if ty == PrimType::I32 || (ty.is_int() && ty.bytes() < 4) =>
            {
                let narrow = args[0];
                self.b.convert(narrow, PrimType::I32)
            }
            _ => index,
        }
    }

    /// The element at a place, or the array itself if it has dimensions left.
    pub(super) fn read(&mut self, place: Array) -> Binding {
        if !place.dims.is_empty() {
            return place.into();
        }
        let (access, ty) = self.access(&place);
        self.b.load_from(access, ty).into()
    }

    /// Overwrites an element or a whole array.
    pub(super) fn write(&mut self, place: &Array, value: &Binding) {
        if let Binding::Array(source) = value {
            return self.copy(place, source);
        }
        let (access, ty) = self.access(place);
        let mut value = self.spread(value.lanes(), ty.lanes);
        let Placement { is_private, made_under, .. } = place.placement;
        if let Some(mask) =
            self.partial_mask().filter(|&mask| is_private && Some(mask) != made_under)
        {
            let old = self.b.load_from(access, ty);
            let blended = self.b.select(mask, value, old);
            value = self.b.splat(blended, ty.lanes);
        }
        self.b.store_to(access, value);
    }

    fn access(&mut self, place: &Array) -> (Access, Type) {
        let Placement { step, scattered, is_private, .. } = place.placement;
        let spread = match (step, scattered) {
            (None, None) => Spread::Contiguous,
            (Some(step), None) if self.b.known_int(step) == Some(place.elem.bytes() as i64) => {
                Spread::Contiguous
            }
            (Some(step), None) => Spread::Strided(step),
            (None, Some((distances, scale))) => Spread::Indexed(distances, scale),
            (Some(step), Some(_)) => {
                let zero = self.b.int(0);
                let numbers = self.consecutive(zero);
                let numbers = self.plain(numbers);
                Spread::Indexed(self.scatter_by(scattered, numbers, step).0, 1)
            }
        };
        let spread = match spread {
            Spread::Indexed(distances, scale) => {
                Spread::Indexed(self.b.splat(distances, self.mode.lanes), scale)
            }
            _ => spread,
        };
        let is_uniform = place.placement.is_uniform();
        let mask = self.partial_mask().filter(|_| !is_uniform && !is_private);
        let lanes = if is_uniform { 1 } else { self.mode.lanes };
        (
            Access { address: self.b.address(place.data), spread, mask },
            Type { elem: place.elem, lanes },
        )
    }

    /// The mask, unless all lanes are known to be active.
    pub(super) fn partial_mask(&self) -> Option<ValueId> {
        Some(self.mode.mask).filter(|&mask| self.b.ty(mask).is_vector())
    }
}
