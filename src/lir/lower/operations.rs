//! The operations that hold no code.

use smallvec::{SmallVec, smallvec};

use super::arrays::{Array, Sizes};
use super::scalars::Lanes;
use super::tasks::Job;
use super::{Binding, Lowering};
use crate::join_ir::{self as ir, Atom, Operation};
use crate::lir::{Inst, Type};
use crate::primitive::{Op, PrimType};

impl Lowering<'_, '_> {
    pub(super) fn operation(&mut self, operation: &Operation, results: &[ir::ValueId]) {
        let binding = match *operation {
            Operation::Scalar { op, ty, ref args } => {
                let lanes: SmallVec<[_; 3]> = args.iter().map(|&arg| self.lanes(arg)).collect();
                let result = self.scalar_op(op, ty, &lanes);
                self.bind(results[0], Binding::Scalar(result));
                if matches!(result, Lanes::Plain(value) if self.b.ty(value).is_vector()) {
                    self.guess(results[0], op, ty, args);
                }
                return;
            }
            Operation::Size { array, dim } => self.array(array).dims[dim].into(),
            Operation::Index { array, ref indices } => {
                let (array, indices) = match self.packed_row(array, indices[0]) {
                    Some(row) => (row, &indices[1..]),
                    None => (self.array(array), &indices[..]),
                };
                self.at_indices(indices, |this, indices| {
                    let place = this.index(&array, indices);
                    this.read(place)
                })
            }
            Operation::View { array, ref view } => {
                let array = self.array(array);
                self.view(&array, view).into()
            }
            Operation::Flatten { array } => self.flatten(array).into(),
            Operation::Opaque { value } => self.binding(value),
            Operation::Global(global) => return self.global(global, results),
            Operation::Data(ref data) => {
                let dims = data.shape().iter().map(|&size| self.b.int(size as i64)).collect();
                let id = self.unit.module.data.alloc(data.clone());
                let address = self.b.pure(Inst::DataAddress(id), Type::I64);
                self.dense_array(data.elem(), address, dims).into()
            }
            Operation::Iota { len, start, step } => {
                self.iota(results[0], len, [start, step]).into()
            }
            Operation::Stack { ref rows } => self.stack(results[0], rows).into(),
            Operation::Concat { ref arrays } => self.concat(results[0], arrays).into(),
            Operation::Copy { array } => {
                let source = self.array(array);
                let copy = self.allocate_result(results[0], source.dims.clone());
                self.copy(&copy, &source);
                copy.into()
            }
            Operation::Blank { ref shape, .. } => {
                let dims = self.sizes(shape);
                self.allocate_result(results[0], dims).into()
            }
            Operation::Update { array, value, .. } if self.overwritten_slice(value).is_some() => {
                self.binding(array)
            }
            Operation::Update { array, ref view, value } => {
                let (array, value) = (self.array(array), self.binding(value));
                let place = self.view(&array, view);
                self.write(&place, &value);
                array.into()
            }
            Operation::Check(ref check) => return self.check(check),
            Operation::Emit { sink, ref indices, ref values } => {
                return self.emit(sink, indices, values);
            }
            Operation::Trace { ref label, value } => return self.trace(label, value),
        };
        self.bind_joined(results, vec![Some(binding)]);
    }

    fn flatten(&mut self, array: Atom) -> Array {
        let array = self.array(array);
        let spanned = self.b.binary(Op::Mul, array.dims[1], array.strides[1]);
        let merges = self.b.binary(Op::Eq, array.strides[0], spanned);
        let mut flat = if array.placement.is_uniform() {
            self.in_mode(1, None, |this| this.copied_unless(merges, &array))
        } else if array.placement.is_private || self.b.is_proved(merges) {
            self.copied_unless(merges, &array)
        } else {
            // A shared array and a private copy of it are laid out too differently to join.
            self.copied(&array, true)
        };
        let outer = flat.dims.remove(0);
        flat.strides.remove(0);
        flat.dims[0] = self.b.binary(Op::Mul, outer, flat.dims[0]);
        flat
    }

    fn iota(&mut self, result: ir::ValueId, len: Atom, terms: [Atom; 2]) -> Array {
        let len = self.scalar(len);
        let array = self.allocate_result(result, smallvec![len]);
        let mut bindings = self.bindings(&terms);
        bindings.push(array.clone().into());
        let job = Job {
            len,
            lanes: self.register_lanes(array.elem),
            cost: self.b.int(1),
            captures: Vec::new(),
            bindings,
        };
        let ty = array.elem;
        self.for_each_index(job, |this, bindings, index| {
            let count = this.scalar_op(Op::Convert(ty), PrimType::I64, &[index]);
            let distance = this.scalar_op(Op::Mul, ty, &[count, bindings[1].lanes()]);
            let element = this.scalar_op(Op::Add, ty, &[bindings[0].lanes(), distance]);
            let place = this.index(bindings[2].array(), &[index]);
            this.write(&place, &Binding::Scalar(element));
        });
        array
    }

    fn stack(&mut self, result: ir::ValueId, rows: &[Atom]) -> Array {
        let rows = self.bindings(rows);
        let mut dims: Sizes = smallvec![self.b.int(rows.len() as i64)];
        if let Binding::Array(first) = &rows[0] {
            dims.extend_from_slice(&first.dims);
        }
        let array = self.allocate_result(result, dims);
        for (position, row) in rows.iter().enumerate() {
            let position = self.b.int(position as i64);
            let place = self.row(&array, position);
            self.write(&place, row);
        }
        array
    }

    fn concat(&mut self, result: ir::ValueId, parts: &[Atom]) -> Array {
        let parts: Vec<_> = parts.iter().map(|&part| self.array(part)).collect();
        let mut dims = parts[0].dims.clone();
        dims[0] = parts[1..]
            .iter()
            .fold(dims[0], |rows, part| self.b.binary(Op::Add, rows, part.dims[0]));
        let array = self.allocate_result(result, dims);
        let mut rest = array.clone();
        for part in &parts {
            rest.dims[0] = part.dims[0];
            self.copy(&rest, part);
            rest.data = self.index(&rest, &[Lanes::Plain(part.dims[0])]).data;
        }
        array
    }
}
