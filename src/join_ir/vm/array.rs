//! The VM's arrays: a shared buffer, seen through an offset, sizes and strides.

use std::cell::Cell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Outcome, Trap};
use crate::mir::View;
use crate::primitive::{PrimType, Scalar};
use crate::value;

pub(super) type Shape = SmallVec<[i64; 4]>;

#[derive(Clone)]
pub(super) struct Array {
    buffer: Rc<Buffer>,
    pub(super) layout: Rc<Layout>,
    /// The generation of the buffer that this handle belongs to.
    generation: u64,
}

pub(super) struct Layout {
    offset: i64,
    dims: SmallVec<[Dim; 3]>,
}

#[derive(Clone, Copy)]
struct Dim {
    len: i64,
    stride: i64,
}

struct Buffer {
    elem: PrimType,
    contents: Contents,
    /// Advances at each consumption, but only in the sharing mode.
    generation: Cell<u64>,
    /// How many constants and observed arguments of active calls lie in it.
    observers: Cell<usize>,
    /// For a copy that stands in for a view, the buffer whose fate it shares.
    original: Option<Rc<Buffer>>,
}

enum Contents {
    /// The bits of each element.
    Cells(Vec<Cell<u64>>),
    /// An argument, a constant or data of the program.
    Foreign(value::Array),
    /// An `iota`, which takes no room.
    Counting { start: u64, step: u64 },
}

impl Array {
    /// `cells` are the elements in row-major order.
    pub(super) fn new(elem: PrimType, shape: &[i64], cells: Vec<Cell<u64>>) -> Self {
        Self::dense(Buffer::new(elem, Contents::Cells(cells)), shape)
    }

    pub(super) fn foreign(array: &value::Array) -> Self {
        let shape: Shape = array.shape().iter().map(|&len| len as i64).collect();
        Self::dense(Buffer::new(array.elem(), Contents::Foreign(array.clone())), &shape)
    }

    pub(super) fn counting(len: i64, start: Scalar, step: Scalar) -> Self {
        let contents = Contents::Counting { start: start.bits(), step: step.bits() };
        Self::dense(Buffer::new(start.ty(), contents), &[len])
    }

    fn dense(buffer: Buffer, shape: &[i64]) -> Self {
        let mut dims: SmallVec<[Dim; 3]> =
            shape.iter().map(|&len| Dim { len, stride: 1 }).collect();
        for dim in (1..dims.len()).rev() {
            dims[dim - 1].stride = dims[dim].stride.wrapping_mul(dims[dim].len);
        }
        Self { buffer: Rc::new(buffer), layout: Rc::new(Layout { offset: 0, dims }), generation: 0 }
    }

    pub(super) fn elem(&self) -> PrimType {
        self.buffer.elem
    }

    pub(super) fn shape(&self) -> Shape {
        self.layout.dims.iter().map(|dim| dim.len).collect()
    }

    /// Reads nothing, so it cannot fail: a pass may move a view above the check for it.
    pub(super) fn view(&self, view: &View<i64>) -> Self {
        let dims = view.axes.iter().map(|axis| Dim {
            len: axis.len,
            stride: self.layout.dims[axis.along].stride.wrapping_mul(axis.step),
        });
        let offset = self.layout.advance(view.start.iter().copied());
        self.with_layout(Layout { offset, dims: dims.collect() })
    }

    /// What lies at an index into the outer dimensions.
    pub(super) fn part(&self, indices: &[i64]) -> Self {
        let offset = self.layout.advance(indices.iter().copied());
        self.with_layout(Layout { offset, dims: self.layout.dims[indices.len()..].into() })
    }

    /// The outer two dimensions as one, if a single stride steps through both.
    pub(super) fn merged(&self) -> Option<Self> {
        let (outer, inner) = (self.layout.dims[0], self.layout.dims[1]);
        let stride = if inner.len == 1 { outer.stride } else { inner.stride };
        let merges = outer.len <= 1 || outer.stride == stride.wrapping_mul(inner.len);
        let merged = Dim { len: outer.len.wrapping_mul(inner.len), stride };
        let dims = std::iter::once(merged).chain(self.layout.dims[2..].iter().copied()).collect();
        merges.then(|| self.with_layout(Layout { offset: self.layout.offset, dims }))
    }

    /// Makes a new array count as a view of `source`, for the traps of the sharing mode.
    pub(super) fn stand_in_for(&mut self, source: &Self) {
        let buffer = Rc::get_mut(&mut self.buffer).expect("a new array has one holder");
        buffer.original =
            Some(Rc::clone(source.buffer.original.as_ref().unwrap_or(&source.buffer)));
        self.generation = source.generation;
    }

    fn with_layout(&self, layout: Layout) -> Self {
        Self {
            buffer: Rc::clone(&self.buffer),
            layout: Rc::new(layout),
            generation: self.generation,
        }
    }

    pub(super) fn contains(&self, indices: &[i64]) -> bool {
        self.layout.dims.iter().zip(indices).all(|(dim, index)| (0..dim.len).contains(index))
    }

    /// The element at an index into every dimension.
    pub(super) fn get(&self, indices: &[i64]) -> Outcome<Scalar> {
        self.require_current()?;
        Ok(Scalar::from_bits(self.elem(), self.buffer.get(self.position(indices)?)?))
    }

    /// Assumes that the array [is writable](Self::is_writable).
    pub(super) fn set(&self, indices: &[i64], value: Scalar) -> Outcome {
        self.buffer.set(self.position(indices)?, value.bits())
    }

    fn position(&self, indices: &[i64]) -> Outcome<i64> {
        Trap::OutOfBounds.unless(self.contains(indices))?;
        Ok(self.layout.advance(indices.iter().copied()))
    }

    /// Appends the elements in row-major order.
    pub(super) fn append_to(&self, cells: &mut Vec<Cell<u64>>) -> Outcome {
        self.require_current()?;
        self.layout.for_each_position(&mut |position| {
            cells.push(Cell::new(self.buffer.get(position)?));
            Ok(())
        })
    }

    /// Overwrites the elements in row-major order. Assumes that the array is writable.
    pub(super) fn overwrite(&self, cells: &[Cell<u64>]) -> Outcome {
        let mut cells = cells.iter();
        self.layout.for_each_position(&mut |position| {
            self.buffer.set(position, cells.next().expect("the shapes are equal").get())
        })
    }

    /// Whether each element has a cell of its own.
    pub(super) fn is_writable(&self) -> bool {
        let repeats = self.layout.dims.iter().any(|dim| dim.stride == 0 && dim.len > 1);
        matches!(self.buffer.contents, Contents::Cells(_)) && !repeats
    }

    pub(super) fn is_only_holder(&self) -> bool {
        Rc::strong_count(&self.buffer) == 1
    }

    pub(super) fn require_current(&self) -> Outcome {
        Trap::StaleRead.unless(self.buffer.original().generation.get() == self.generation)
    }

    /// Outdates every other handle on the buffer.
    pub(super) fn consume(&mut self) -> Outcome {
        self.require_current()?;
        let buffer = self.buffer.original();
        Trap::ConsumedObserved.unless(buffer.observers.get() == 0)?;
        self.generation += 1;
        buffer.generation.set(self.generation);
        Ok(())
    }

    /// Forbids consuming the buffer, or takes one such ban back.
    pub(super) fn set_observed(&self, is_observed: bool) {
        self.buffer.original().observers.update(|n| if is_observed { n + 1 } else { n - 1 });
    }
}

impl Layout {
    pub(super) fn len(&self, dim: usize) -> i64 {
        self.dims[dim].len
    }

    fn advance(&self, indices: impl Iterator<Item = i64>) -> i64 {
        let steps =
            self.dims.iter().zip(indices).map(|(dim, index)| dim.stride.wrapping_mul(index));
        steps.fold(self.offset, i64::wrapping_add)
    }

    fn for_each_position(&self, visit: &mut impl FnMut(i64) -> Outcome) -> Outcome {
        fn walk(at: i64, dims: &[Dim], visit: &mut impl FnMut(i64) -> Outcome) -> Outcome {
            let Some((dim, inner)) = dims.split_first() else { return visit(at) };
            let mut starts = (0..dim.len).map(|i| at.wrapping_add(dim.stride.wrapping_mul(i)));
            starts.try_for_each(
                |at| if inner.is_empty() { visit(at) } else { walk(at, inner, visit) },
            )
        }
        let is_empty = self.dims.iter().any(|dim| dim.len <= 0);
        if is_empty { Ok(()) } else { walk(self.offset, &self.dims, visit) }
    }
}

impl Buffer {
    fn new(elem: PrimType, contents: Contents) -> Self {
        Self { elem, contents, generation: Cell::new(0), observers: Cell::new(0), original: None }
    }

    fn original(&self) -> &Self {
        self.original.as_deref().unwrap_or(self)
    }

    /// The bits of an element. Those above its width are arbitrary.
    fn get(&self, position: i64) -> Outcome<u64> {
        let at = position as usize;
        let bits = match &self.contents {
            Contents::Cells(cells) => cells.get(at).map(Cell::get),
            Contents::Foreign(array) => (at < array.len()).then(|| array.get(at).bits()),
            Contents::Counting { start, step } => {
                Some(start.wrapping_add(step.wrapping_mul(position as u64)))
            }
        };
        bits.ok_or_else(|| Trap::OutOfBounds.into())
    }

    fn set(&self, position: i64, bits: u64) -> Outcome {
        let Contents::Cells(cells) = &self.contents else { panic!("the array is not writable") };
        cells.get(position as usize).ok_or(Trap::OutOfBounds)?.set(bits);
        Ok(())
    }
}
