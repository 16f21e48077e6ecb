//! The operations that hold no code, and the allocation and writing of arrays.

use std::cell::Cell;

use super::array::{Array, Shape};
use super::machine::{Frame, Machine, Slot};
use super::{Mode, Outcome, Trap};
use crate::join_ir::{Atom, Operation, ValueId, View};
use crate::primitive::{self, PrimType, Scalar};
use crate::value::{self, Fault, Value};

/// The most elements in one array. Each takes eight bytes here, whatever its type.
const MAX_ELEMENTS: i64 = 1 << 29;

impl<'a> Machine<'a> {
    /// Runs the commonest operations itself, so that they pay for no large stack frame.
    pub(super) fn operation(
        &mut self,
        frame: &Frame<'a>,
        operation: &Operation,
        results: &[ValueId],
        dying: &[ValueId],
    ) -> Outcome {
        let result = match operation {
            Operation::Scalar { op, ty, args } => {
                let mut scalars = [Scalar::zero(*ty); 3];
                scalars.iter_mut().zip(args).for_each(|(to, &arg)| *to = self.scalar(frame, arg));
                primitive::evaluate(*op, *ty, &scalars[..args.len()])
            }
            Operation::Index { array, indices } => {
                self.slot(frame, *array).array().get(&self.ints(frame, indices))?
            }
            Operation::Size { array, dim } => Scalar::i64(match self.slot(frame, *array) {
                Slot::Released(layout) => layout.len(*dim),
                live => live.array().layout.len(*dim),
            }),
            Operation::Check(check) if self.scalar(frame, check.condition).as_bool() => {
                return Ok(());
            }
            _ => {
                self.other_operation(frame, operation, dying)?;
                self.receive(frame, results.iter().copied());
                return Ok(());
            }
        };
        self.set(frame, results[0], Slot::Scalar(result));
        Ok(())
    }

    /// Leaves the results in `passed`.
    #[inline(never)]
    fn other_operation(
        &mut self,
        frame: &Frame<'a>,
        operation: &Operation,
        dying: &[ValueId],
    ) -> Outcome {
        let array = match operation {
            Operation::View { array, view } => {
                self.slot(frame, *array).array().view(&view.map(&mut |atom| self.int(frame, atom)))
            }
            Operation::Flatten { array } => self.flatten(self.fetch(frame, *array).array())?,
            Operation::Data(data) => constant(Array::foreign(data)),
            Operation::Iota { len, start, step } => {
                let len = self.int(frame, *len);
                Trap::BadShape.unless(len >= 0)?;
                Array::counting(len, self.scalar(frame, *start), self.scalar(frame, *step))
            }
            Operation::Stack { rows } => self.stack(frame, rows)?,
            Operation::Concat { arrays } => self.concat(frame, arrays)?,
            Operation::Copy { array } => self.copy(self.fetch(frame, *array).array())?,
            Operation::Blank { elem, shape } => {
                let shape = self.ints(frame, shape);
                let mut cells = self.allocate(*elem, &shape)?;
                cells.resize(elements(&shape).unwrap_or_default() as usize, Cell::new(0));
                Array::new(*elem, &shape, cells)
            }
            Operation::Update { array, view, value } => {
                let (array, value) =
                    (self.slot(frame, *array).array().clone(), self.fetch(frame, *value));
                self.release(frame, dying);
                self.update(frame, array, view, &value)?
            }
            _ => return self.effect(frame, operation),
        };
        self.passed.push(Slot::Array(array));
        Ok(())
    }

    /// The operations that make no array of their own.
    fn effect(&mut self, frame: &Frame<'a>, operation: &Operation) -> Outcome {
        match operation {
            Operation::Opaque { value } => self.pass(frame, [*value].into_iter()),
            Operation::Global(global) => {
                self.passed.extend(self.vm.constants[*global].iter().map(
                    |leaf| match leaf.into() {
                        Slot::Array(array) => Slot::Array(constant(array)),
                        scalar => scalar,
                    },
                ));
            }
            Operation::Check(check) => {
                let facts = self.ints(frame, &check.facts).to_vec();
                return Err(self.error(check.fault.clone(), facts, Some(check.site)));
            }
            Operation::Emit { sink, indices, values } => {
                self.emit(frame, *sink, indices, values)?
            }
            Operation::Trace { label, value } => {
                let value = self.export(&self.fetch(frame, *value))?;
                if !self.vm.options.is_quiet {
                    eprintln!("{label}: {value}");
                }
            }
            _ => unreachable!("the operation has been run"),
        }
        Ok(())
    }

    fn flatten(&mut self, array: &Array) -> Outcome<Array> {
        if let Some(merged) = array.merged() {
            return Ok(merged);
        }
        let mut copy = self.copy(array)?;
        if self.vm.options.mode == Mode::Sharing {
            copy.stand_in_for(array);
        }
        Ok(copy.merged().expect("the strides of a dense array merge"))
    }

    fn stack(&mut self, frame: &Frame, rows: &[Atom]) -> Outcome<Array> {
        let row_shape = shape_of(&self.fetch(frame, rows[0]));
        let elem = frame.function.type_of(rows[0]).elem();
        let shape = with_rows(rows.len() as i64, &row_shape);
        let mut cells = self.allocate(elem, &shape)?;
        rows.iter()
            .try_for_each(|&row| append_row(&mut cells, &self.fetch(frame, row), &row_shape))?;
        Ok(Array::new(elem, &shape, cells))
    }

    fn concat(&mut self, frame: &Frame, arrays: &[Atom]) -> Outcome<Array> {
        let parts: Vec<Array> =
            arrays.iter().map(|&a| self.slot(frame, a).array().clone()).collect();
        let (elem, mut shape) = (parts[0].elem(), parts[0].shape());
        Trap::BadShape.unless(parts.iter().all(|part| part.shape()[1..] == shape[1..]))?;
        shape[0] = parts.iter().fold(0, |len, part| part.layout.len(0).saturating_add(len));
        let mut cells = self.allocate(elem, &shape)?;
        parts.iter().try_for_each(|part| part.append_to(&mut cells))?;
        self.stats.bytes_copied += (cells.len() * elem.bytes()) as u64;
        Ok(Array::new(elem, &shape, cells))
    }

    fn update(&mut self, frame: &Frame, array: Array, view: &View, value: &Slot) -> Outcome<Array> {
        let array = self.take_for_writing(array)?;
        match value {
            Slot::Scalar(scalar) => array.set(&self.ints(frame, &view.start), *scalar)?,
            _ => self
                .write(&array.view(&view.map(&mut |atom| self.int(frame, atom))), value.array())?,
        }
        Ok(array)
    }

    /// Consumes an array, and gives one with the same elements that may be written.
    pub(super) fn take_for_writing(&mut self, mut array: Array) -> Outcome<Array> {
        let may_write = match self.vm.options.mode {
            Mode::Values => array.is_only_holder(),
            Mode::Sharing => array.consume().map(|()| true)?,
        };
        if may_write && array.is_writable() { Ok(array) } else { self.copy(&array) }
    }

    pub(super) fn write(&mut self, to: &Array, from: &Array) -> Outcome {
        let shape = from.shape();
        Trap::BadShape.unless(to.shape() == shape)?;
        let mut cells = self.reserve(from.elem(), &shape)?;
        from.append_to(&mut cells)?;
        to.overwrite(&cells)
    }

    pub(super) fn copy(&mut self, array: &Array) -> Outcome<Array> {
        let (elem, shape) = (array.elem(), array.shape());
        let mut cells = self.allocate(elem, &shape)?;
        array.append_to(&mut cells)?;
        self.stats.bytes_copied += (cells.len() * elem.bytes()) as u64;
        Ok(Array::new(elem, &shape, cells))
    }

    pub(super) fn export(&mut self, slot: &Slot) -> Outcome<Value> {
        let Slot::Array(array) = slot else { return Ok(Value::Scalar(slot.scalar())) };
        let (elem, shape) = (array.elem(), array.shape());
        let mut cells = self.reserve(elem, &shape)?;
        array.append_to(&mut cells)?;
        let scalars = cells.iter().map(|cell| Scalar::from_bits(elem, cell.get()));
        let shape = shape.iter().map(|&len| len as usize).collect();
        Ok(Value::Array(value::Array::from_scalars(elem, shape, scalars)))
    }

    /// Room for the elements of a new array of the program.
    pub(super) fn allocate(&mut self, elem: PrimType, shape: &[i64]) -> Outcome<Vec<Cell<u64>>> {
        let cells = self.reserve(elem, shape)?;
        self.stats.allocations += 1;
        self.stats.bytes_allocated += (cells.capacity() * elem.bytes()) as u64;
        Ok(cells)
    }

    fn reserve(&mut self, elem: PrimType, shape: &[i64]) -> Outcome<Vec<Cell<u64>>> {
        Trap::BadShape.unless(shape.iter().all(|&len| len >= 0))?;
        let (count, mut cells) = (elements(shape), Vec::new());
        if let Some(count) = count.filter(|&count| count <= MAX_ELEMENTS) {
            self.spend(count as u64)?;
            if cells.try_reserve_exact(count as usize).is_ok() {
                return Ok(cells);
            }
        }
        let bytes = count.and_then(|count| count.checked_mul(elem.bytes() as i64));
        Err(self.error(Fault::OutOfMemory, vec![bytes.unwrap_or(-1)], None))
    }
}

pub(super) fn append_row(cells: &mut Vec<Cell<u64>>, row: &Slot, shape: &[i64]) -> Outcome {
    if let Slot::Scalar(scalar) = row {
        cells.push(Cell::new(scalar.bits()));
        return Ok(());
    }
    Trap::BadShape.unless(*shape_of(row) == *shape)?;
    row.array().append_to(cells)
}

pub(super) fn with_rows(rows: i64, row_shape: &[i64]) -> Shape {
    std::iter::once(rows).chain(row_shape.iter().copied()).collect()
}

fn shape_of(slot: &Slot) -> Shape {
    if let Slot::Array(array) = slot { array.shape() } else { Shape::new() }
}

/// `None` if the number overflows.
fn elements(shape: &[i64]) -> Option<i64> {
    if shape.contains(&0) { Some(0) } else { shape.iter().copied().try_fold(1, i64::checked_mul) }
}

fn constant(array: Array) -> Array {
    array.set_observed(true);
    array
}
