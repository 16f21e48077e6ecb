//! Adds operations on arrays: forwards sizes, composes views, and folds reads.
//!
//! Afterwards no view has a view as its source, and no element is read through one.

use std::rc::Rc;

use super::{Atoms, Builder, Def, MAX_TINY, ONE, ZERO, natural};
use crate::join_ir::{Atom, Operation, StmtKind, View, slot};
use crate::mir::{Axis, Type};
use crate::primitive::{Op, PrimType};
use crate::value::Array;

/// The longest array of scalars that is read by comparing the index with each position.
const MAX_SELECTED: usize = 4;
/// How many operations a read looks through for the scalar that was stored.
const MAX_LOOKBACK: u32 = 48;

impl Builder {
    pub(crate) fn size(&self, array: Atom, dim: usize) -> Atom {
        let array = array.value().expect("an array is a value");
        self.canonical(self.known[slot(array)].shape[dim])
    }

    /// Empty for a scalar, and for `undef`.
    pub(crate) fn shape(&self, atom: Atom) -> Atoms {
        let sizes = atom.value().map_or(&[][..], |value| &self.known[slot(value)].shape);
        sizes.iter().map(|&size| self.canonical(size)).collect()
    }

    /// The element or the row at some outer indices. With none, it is `array` itself.
    pub(crate) fn index(&mut self, array: Atom, indices: &[Atom]) -> Atom {
        let shape = self.shape(array);
        if indices.is_empty() {
            array
        } else if indices.len() == shape.len() {
            self.element(array, indices)
        } else {
            self.view(array, row_view(indices, &shape))
        }
    }

    /// Swaps the outer two dimensions.
    pub(crate) fn transpose(&mut self, array: Atom) -> Atom {
        let mut view = row_view(&[], &self.shape(array));
        view.axes.swap(0, 1);
        self.view(array, view)
    }

    pub(crate) fn view(&mut self, array: Atom, view: View) -> Atom {
        if view == row_view(&[], &self.shape(array)) {
            return array;
        }
        match self.array_def(array).as_deref() {
            Some(Operation::View { array: source, view: inner }) => {
                let start = self.locate(inner, &view.start);
                let axes = view.axes.iter().map(|axis| {
                    let Axis { along, step, .. } = inner.axes[axis.along];
                    Axis { along, len: axis.len, step: self.binary(Op::Mul, axis.step, step) }
                });
                let view = View { start, axes: axes.collect() };
                return self.view(*source, view);
            }
            Some(&Operation::Iota { step, .. }) if view.axes.len() == 1 => {
                let start = self.element(array, &view.start);
                let stride = self.convert(view.axes[0].step, self.type_of(step).elem());
                let step = self.binary(Op::Mul, step, stride);
                return self.array_operation(Operation::Iota {
                    len: view.axes[0].len,
                    start,
                    step,
                });
            }
            Some(&Operation::Flatten { array: source }) if self.unflattens(&view, source) => {
                return source;
            }
            _ => {}
        }
        let shape = view.axes.iter().map(|axis| axis.len).collect();
        self.push_array(self.type_of(array).elem(), shape, Operation::View { array, view })
    }

    pub(crate) fn flatten(&mut self, array: Atom) -> Atom {
        let mut shape = self.shape(array);
        let rows = shape.remove(0);
        shape[0] = self.binary(Op::Mul, rows, shape[0]);
        if let Some(Operation::View { array: source, view }) = self.array_def(array).as_deref()
            && let [outer, inner, ..] = view.axes[..]
            && outer.along == inner.along
            && self.binary(Op::Mul, inner.len, inner.step) == self.canonical(outer.step)
        {
            let mut view = view.clone();
            view.axes.splice(..2, [Axis { len: shape[0], ..inner }]);
            return self.view(*source, view);
        }
        match self.flattened.get(&array) {
            Some(&flat) if self.is_visible(flat) => flat,
            _ => {
                let flat = self.push_array(
                    self.type_of(array).elem(),
                    shape,
                    Operation::Flatten { array },
                );
                self.flattened.insert(array, flat);
                flat
            }
        }
    }

    pub(crate) fn copy(&mut self, array: Atom) -> Atom {
        match self.array_def(array).as_deref() {
            Some(iota @ Operation::Iota { .. }) => self.array_operation(iota.clone()),
            _ => self.push_like(array, Operation::Copy { array }),
        }
    }

    /// A new array of the given shape, from its elements in row-major order.
    pub(crate) fn stack(&mut self, elem: PrimType, rows: Vec<Atom>, row_shape: &[Atom]) -> Atom {
        let shape = [&[Atom::i64(rows.len() as i64)], row_shape].concat();
        if rows.is_empty() {
            return self.array_operation(Operation::Blank { elem, shape });
        }
        if let Some(scalars) = rows.iter().map(|row| row.constant()).collect::<Option<Vec<_>>>() {
            let data = Array::from_scalars(elem, vec![rows.len()], scalars);
            let data = self.array_operation(Operation::Data(data));
            return self.copy(data);
        }
        self.push_array(elem, shape.into(), Operation::Stack { rows })
    }

    pub(crate) fn concat(&mut self, arrays: Vec<Atom>) -> Atom {
        let (elem, mut shape) = (self.type_of(arrays[0]).elem(), self.shape(arrays[0]));
        for &array in &arrays[1..] {
            shape[0] = self.binary(Op::Add, shape[0], self.size(array, 0));
        }
        if let [len] = shape[..]
            && let Some(len @ ..=MAX_TINY) = natural(len)
            && let Some(elements) = (0..len as i64)
                .map(|at| self.recall_joined(&arrays, &[Atom::i64(at)], MAX_LOOKBACK))
                .collect()
        {
            return self.stack(elem, elements, &[]);
        }
        self.push_array(elem, shape, Operation::Concat { arrays })
    }

    pub(super) fn array_operation(&mut self, operation: Operation) -> Atom {
        match operation {
            Operation::Size { array, dim } => self.size(array, dim),
            Operation::Index { array, indices } => self.element(array, &indices),
            Operation::View { array, view } => self.view(array, view),
            Operation::Flatten { array } => self.flatten(array),
            Operation::Copy { array } => self.copy(array),
            Operation::Stack { rows } => {
                let (elem, row_shape) = (self.type_of(rows[0]).elem(), self.shape(rows[0]));
                self.stack(elem, rows, &row_shape)
            }
            Operation::Opaque { value } => {
                let result = self.value(self.type_of(value), Def::Unknown, self.shape(value));
                self.push(&[result], StmtKind::Operation(operation));
                result.into()
            }
            Operation::Data(ref data) => {
                let shape = data.shape().iter().map(|&size| Atom::i64(size as i64)).collect();
                let ty = Type::of(data.elem(), data.shape().len());
                let result = self.value(ty, Def::Array(Rc::new(operation.clone())), shape);
                self.push_hoisted(result, operation);
                result.into()
            }
            Operation::Iota { len, start, .. } => {
                self.push_array(self.type_of(start).elem(), [len][..].into(), operation)
            }
            Operation::Concat { arrays } => self.concat(arrays),
            Operation::Blank { elem, ref shape } => {
                self.push_array(elem, shape[..].into(), operation)
            }
            Operation::Update { array, .. } => self.push_like(array, operation),
            _ => panic!("{operation:?} is no operation on arrays"),
        }
    }

    fn element(&mut self, array: Atom, indices: &[Atom]) -> Atom {
        let indices: Atoms = indices.iter().map(|&index| self.canonical(index)).collect();
        if let Some(known) = self.recall(array, &indices, MAX_LOOKBACK) {
            return known;
        }
        match self.array_def(array).as_deref() {
            Some(Operation::View { array: source, view }) => {
                let indices = self.locate(view, &indices);
                return self.element(*source, &indices);
            }
            Some(&Operation::Flatten { array: source }) => {
                if let Some((row, column)) = self.split(indices[0], self.size(source, 1)) {
                    return self.element(source, &[&[row, column], &indices[1..]].concat());
                }
            }
            Some(&Operation::Copy { array: source })
                if matches!(self.array_def(source).as_deref(), Some(Operation::Data(_))) =>
            {
                return self.element(source, &indices);
            }
            _ => {}
        }
        let ty = Type::Scalar(self.type_of(array).elem());
        let result = self.value(ty, Def::Unknown, Atoms::new());
        self.loads.insert((array, indices.clone()), result);
        self.push(&[result], StmtKind::Operation(Operation::Index { array, indices }));
        result.into()
    }

    /// An element, if it can be had without reading memory. That is right even if `array` has
    /// been consumed since.
    fn recall(&mut self, array: Atom, indices: &[Atom], fuel: u32) -> Option<Atom> {
        if let Some(&loaded) = self.loads.get(&(array, indices.into()))
            && self.is_visible(loaded.into())
        {
            return Some(self.canonical(loaded.into()));
        }
        let fuel = fuel.checked_sub(1)?;
        match &*self.array_def(array)? {
            &Operation::Iota { start, step, .. } => {
                let position = self.convert(indices[0], self.type_of(start).elem());
                let offset = self.binary(Op::Mul, position, step);
                Some(self.binary(Op::Add, start, offset))
            }
            Operation::Data(data) => {
                let position =
                    indices.iter().zip(data.shape()).try_fold(0, |at, (&index, &size)| {
                        Some(at * size + natural(index).filter(|&index| index < size)?)
                    })?;
                Some(Atom::Const(data.get(position)))
            }
            &Operation::Copy { array } => self.recall(array, indices, fuel),
            Operation::Stack { rows } => self.recall_stacked(rows, indices, fuel),
            Operation::Concat { arrays } => self.recall_joined(arrays, indices, fuel),
            Operation::Update { array, view, value } if view.axes.is_empty() => {
                let differ =
                    |(&a, &b): (&Atom, &Atom)| natural(a).and(natural(b)).is_some() && a != b;
                if view.start[..] == *indices {
                    Some(*value)
                } else if view.start.iter().zip(indices).any(differ) {
                    self.recall(*array, indices, fuel)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    fn recall_joined(&mut self, parts: &[Atom], indices: &[Atom], fuel: u32) -> Option<Atom> {
        let mut position = natural(indices[0])?;
        for &part in parts {
            let size = natural(self.size(part, 0))?;
            if position < size {
                let indices = [&[Atom::i64(position as i64)], &indices[1..]].concat();
                return self.recall(part, &indices, fuel);
            }
            position -= size;
        }
        None
    }

    fn recall_stacked(&mut self, rows: &[Atom], indices: &[Atom], fuel: u32) -> Option<Atom> {
        let (&index, rest) = indices.split_first()?;
        if let Some(position) = natural(index) {
            let row = *rows.get(position)?;
            return if rest.is_empty() { Some(row) } else { self.recall(row, rest, fuel) };
        }
        let (&last, others) = rows.split_last()?;
        (rest.is_empty() && rows.len() <= MAX_SELECTED).then(|| {
            others.iter().enumerate().rfold(last, |later, (position, &row)| {
                let is_here = self.binary(Op::Eq, index, Atom::i64(position as i64));
                self.select(is_here, row, later)
            })
        })
    }

    /// The row and the column of a flat index, if they are known without dividing.
    fn split(&self, index: Atom, width: Atom) -> Option<(Atom, Atom)> {
        match (natural(index), natural(width)) {
            (_, Some(1)) => Some((index, ZERO)),
            (Some(index), Some(width @ 1..)) => {
                Some((Atom::i64((index / width) as i64), Atom::i64((index % width) as i64)))
            }
            _ => self.split_index(index, width),
        }
    }

    /// The position in a view's source of a position in the view.
    fn locate(&mut self, view: &View, indices: &[Atom]) -> Atoms {
        let mut position = view.start.clone();
        for (axis, &index) in view.axes.iter().zip(indices) {
            let offset = self.binary(Op::Mul, index, axis.step);
            position[axis.along] = self.binary(Op::Add, position[axis.along], offset);
        }
        position
    }

    /// Whether a view of `flatten source` is `source` again.
    fn unflattens(&self, view: &View, source: Atom) -> bool {
        let shape = self.shape(source);
        let mut whole = row_view(&[], &shape[1..]);
        whole.axes.insert(0, Axis { along: 0, len: shape[0], step: shape[1] });
        *view == whole
    }

    fn array_def(&self, array: Atom) -> Option<Rc<Operation>> {
        if let Def::Array(operation) = self.def(array) { Some(operation.clone()) } else { None }
    }

    /// Adds an operation whose result has the type and the shape of `array`.
    fn push_like(&mut self, array: Atom, operation: Operation) -> Atom {
        self.push_array(self.type_of(array).elem(), self.shape(array), operation)
    }

    fn push_array(&mut self, elem: PrimType, shape: Atoms, operation: Operation) -> Atom {
        let def = Def::Array(Rc::new(operation.clone()));
        let result = self.value(Type::of(elem, shape.len()), def, shape);
        self.push(&[result], StmtKind::Operation(operation));
        result.into()
    }
}

/// The view that fixes the outer indices of an array of this shape, and keeps the rest whole.
pub(crate) fn row_view(indices: &[Atom], shape: &[Atom]) -> View {
    let start = (0..shape.len()).map(|dim| indices.get(dim).copied().unwrap_or(ZERO));
    let axes =
        (indices.len()..shape.len()).map(|along| Axis { along, len: shape[along], step: ONE });
    View { start: start.collect(), axes: axes.collect() }
}
