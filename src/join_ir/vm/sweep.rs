//! Sweeps, with their outputs, sinks and scans, one index after another.

use std::cell::Cell;
use std::rc::Rc;

use itertools::Itertools;

use super::array::{Array, Shape};
use super::machine::{Frame, Machine, Slot};
use super::operations::{append_row, with_rows};
use super::{Outcome, Trap};
use crate::join_ir::{Atom, BlockId, Monoid, Output, Scan, Sweep, ValueId};
use crate::primitive::{PrimType, Scalar};

/// What each scan of a sweep has combined so far, by the body of its operator.
pub(super) type Accumulators = Vec<(BlockId, Vec<Slot>)>;

pub(super) struct Sink<'a> {
    arrays: Vec<Array>,
    combine: Option<&'a Monoid>,
}

/// An output in the making.
enum Partial<'a> {
    Collect(Rows),
    Reduce { monoid: &'a Monoid, total: Vec<Slot> },
    Filter { kept: i64, columns: Vec<Rows> },
    Sink(Rc<Sink<'a>>),
}

struct Rows {
    elem: PrimType,
    row_shape: Shape,
    cells: Vec<Cell<u64>>,
}

impl<'a> Machine<'a> {
    /// Leaves the results in `passed`.
    pub(super) fn sweep(
        &mut self,
        frame: &Frame<'a>,
        sweep: &'a Sweep,
        dying: &[ValueId],
    ) -> Outcome {
        let (width, first_sink) = (self.int(frame, sweep.width), self.sinks.len());
        Trap::BadShape.unless(width >= 0)?;
        let started = self.start_outputs(frame, sweep, width, dying);
        let mut outputs = started.map_err(|stop| self.unwind(stop, sweep.site))?;
        self.scans.push(Accumulators::new());
        let mut made = Vec::new();
        let is_empty = |output: &Partial| matches!(output, Partial::Collect(rows) if rows.row_shape.contains(&0));
        let is_idle = outputs.iter().all(is_empty) && frame.function.only_makes_rows(sweep);
        for index in 0..if is_idle { 0 } else { width } {
            self.passed.push(Slot::Scalar(Scalar::i64(index)));
            self.passed.extend((first_sink..self.sinks.len()).map(Slot::Sink));
            self.apply(frame, &sweep.body)?;
            std::mem::swap(&mut made, &mut self.passed);
            let mut rest = &made[..];
            for (partial, output) in outputs.iter_mut().zip(&sweep.outputs) {
                let taken = rest.split_off(..output.takes()).expect("the body makes enough");
                self.take(frame, partial, taken)?;
            }
            made.clear();
        }
        self.scans.pop();
        self.sinks.truncate(first_sink);
        outputs.into_iter().try_for_each(|output| self.finish(output, width))
    }

    fn start_outputs(
        &mut self,
        frame: &Frame<'a>,
        sweep: &'a Sweep,
        width: i64,
        dying: &[ValueId],
    ) -> Outcome<Vec<Partial<'a>>> {
        // Every operand is fetched first, so that the arrays of a sink have no other holder.
        let fetched = sweep.outputs.iter().map(|output| match output {
            Output::Reduce(Monoid { neutral: atoms, .. }) | Output::Sink { arrays: atoms, .. } => {
                atoms.iter().map(|&atom| self.fetch(frame, atom)).collect()
            }
            Output::Collect { .. } | Output::Filter { .. } => Vec::new(),
        });
        let fetched = fetched.collect_vec();
        self.release(frame, dying);

        let mut made = &frame.function.blocks[sweep.body.block].exit.args[..];
        let mut partials = Vec::new();
        for (output, operands) in sweep.outputs.iter().zip(fetched) {
            let taken = made.split_off(..output.takes()).expect("the body makes enough");
            partials.push(match output {
                Output::Collect { row_shape } => {
                    Partial::Collect(self.start_rows(frame, taken[0], row_shape, width)?)
                }
                Output::Reduce(monoid) => Partial::Reduce { monoid, total: operands },
                Output::Filter { row_shapes } => {
                    let columns = (taken[1..].iter().zip(row_shapes))
                        .map(|(&row, shape)| self.start_rows(frame, row, shape, width));
                    Partial::Filter { kept: 0, columns: columns.try_collect()? }
                }
                Output::Sink { combine, .. } => {
                    let arrays = operands.into_iter().map(|slot| slot.array().clone());
                    let arrays = arrays.map(|array| self.take_for_writing(array)).try_collect()?;
                    let sink = Rc::new(Sink { arrays, combine: combine.as_ref() });
                    self.sinks.push(Rc::clone(&sink));
                    Partial::Sink(sink)
                }
            });
        }
        Ok(partials)
    }

    fn start_rows(
        &mut self,
        frame: &Frame,
        row: Atom,
        shape: &[Atom],
        width: i64,
    ) -> Outcome<Rows> {
        let (elem, row_shape) = (frame.function.type_of(row).elem(), self.ints(frame, shape));
        Ok(Rows { elem, cells: self.allocate(elem, &with_rows(width, &row_shape))?, row_shape })
    }

    fn take(&mut self, frame: &Frame<'a>, output: &mut Partial<'a>, values: &[Slot]) -> Outcome {
        match output {
            Partial::Collect(rows) => rows.push(&values[0]),
            Partial::Reduce { monoid, total } => self.combine(frame, monoid, total, values),
            Partial::Filter { kept, columns } if values[0].scalar().as_bool() => {
                *kept += 1;
                columns.iter_mut().zip(&values[1..]).try_for_each(|(rows, row)| rows.push(row))
            }
            Partial::Filter { .. } | Partial::Sink(_) => Ok(()),
        }
    }

    fn finish(&mut self, output: Partial, width: i64) -> Outcome {
        match output {
            Partial::Collect(rows) => self.passed.push(rows.finish(width)),
            Partial::Reduce { total, .. } => self.pass_fresh(&total)?,
            Partial::Filter { kept, columns } => {
                self.passed.push(Slot::Scalar(Scalar::i64(kept)));
                self.passed.extend(columns.into_iter().map(|rows| rows.finish(kept)));
            }
            Partial::Sink(sink) => self.passed.extend(sink.arrays.iter().cloned().map(Slot::Array)),
        }
        Ok(())
    }

    /// Leaves the results in `passed`.
    pub(super) fn scan(&mut self, frame: &Frame<'a>, scan: &Scan) -> Outcome {
        let fetch =
            |atoms: &[Atom]| atoms.iter().map(|&atom| self.fetch(frame, atom)).collect_vec();
        let (values, key) = (fetch(&scan.values), scan.monoid.op.block);
        let sweep = self.scans.len() - 1;
        let mut total = match self.scans[sweep].iter().position(|(block, _)| *block == key) {
            Some(position) => self.scans[sweep].swap_remove(position).1,
            None => fetch(&scan.monoid.neutral),
        };
        self.combine(frame, &scan.monoid, &mut total, &values)?;
        self.pass_fresh(&total)?;
        // The body may go on to consume `values`, which the operator may have handed back.
        total.clear();
        total.append(&mut self.passed);
        self.pass_fresh(&total)?;
        self.scans[sweep].push((key, total));
        Ok(())
    }

    pub(super) fn emit(
        &mut self,
        frame: &Frame<'a>,
        sink: Atom,
        indices: &[Atom],
        values: &[Atom],
    ) -> Outcome {
        let &Slot::Sink(sink) = self.slot(frame, sink) else { panic!("the operand is not a sink") };
        let (sink, indices) = (Rc::clone(&self.sinks[sink]), self.ints(frame, indices));
        if !sink.arrays.iter().all(|array| array.contains(&indices)) {
            return Ok(());
        }
        let mut values = values.iter().map(|&atom| self.fetch(frame, atom)).collect_vec();
        if let Some(monoid) = sink.combine {
            let present = sink.arrays.iter().zip(&values).map(|(array, value)| match value {
                Slot::Scalar(_) => array.get(&indices).map(Slot::Scalar),
                _ => Ok(Slot::Array(array.part(&indices))),
            });
            let mut total = present.try_collect()?;
            self.combine(frame, monoid, &mut total, &values)?;
            // A result may be a view of a row that is about to be overwritten.
            self.pass_fresh(&total)?;
            values.clear();
            values.append(&mut self.passed);
        }
        sink.arrays.iter().zip(&values).try_for_each(|(array, value)| match value {
            Slot::Scalar(scalar) => array.set(&indices, *scalar),
            _ => self.write(&array.part(&indices), value.array()),
        })
    }

    /// Replaces `total` by its combination with `values`.
    fn combine(
        &mut self,
        frame: &Frame<'a>,
        monoid: &Monoid,
        total: &mut Vec<Slot>,
        values: &[Slot],
    ) -> Outcome {
        self.passed.append(total);
        self.passed.extend_from_slice(values);
        self.apply(frame, &monoid.op)?;
        total.append(&mut self.passed);
        Ok(())
    }

    /// Passes each value, with its own storage if it is an array.
    fn pass_fresh(&mut self, values: &[Slot]) -> Outcome {
        for value in values {
            let fresh = match value {
                Slot::Array(array) => Slot::Array(self.copy(array)?),
                scalar => scalar.clone(),
            };
            self.passed.push(fresh);
        }
        Ok(())
    }
}

impl Rows {
    fn push(&mut self, row: &Slot) -> Outcome {
        append_row(&mut self.cells, row, &self.row_shape)
    }

    fn finish(self, rows: i64) -> Slot {
        Slot::Array(Array::new(self.elem, &with_rows(rows, &self.row_shape), self.cells))
    }
}
