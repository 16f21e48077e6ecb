//! Array literals, ranges and size coercions.

use itertools::Itertools;

use super::Specialiser;
use super::builder::Contents;
use super::error::Result;
use super::shape::Shape;
use super::value::{Leaf, Sum, Value};
use crate::hir::{Name, RangeKind};
use crate::mir::{Operand, Operation};
use crate::primitive::{Op, PrimType, Scalar};
use crate::value::{Array, Fault};

impl Specialiser<'_> {
    /// The array of one or more scalars.
    pub(super) fn scalars(&mut self, scalars: &[Scalar]) -> Value {
        let data =
            Array::from_scalars(scalars[0].ty(), vec![scalars.len()], scalars.iter().copied());
        Value::Leaf(self.literal(data))
    }

    /// The array of one or more rows.
    pub(super) fn stack(&mut self, rows: &[Value]) -> Value {
        let mut columns = vec![Vec::with_capacity(rows.len()); rows[0].leaves().len()];
        for row in rows {
            columns
                .iter_mut()
                .zip(row.leaves())
                .for_each(|(column, leaf)| column.push(leaf.operand));
        }
        rows[0].zip_leaves(columns, |first, rows| match self.as_data(first, &rows) {
            Some(data) => self.literal(data),
            None => {
                let array = first.reshaped(0, &[Operand::i64(rows.len() as i64)]);
                self.builder.operation(&array, Operation::Stack { rows })
            }
        })
    }

    /// The array of `rows`, if they are all constants.
    fn as_data(&self, first: &Leaf, rows: &[Operand]) -> Option<Array> {
        let (mut elements, mut row_shape) = (Vec::new(), None);
        // A literal that is used twice stays one, or doubling it would fill the compiler's memory.
        if !rows.iter().filter_map(|row| row.local()).all_unique() {
            return None;
        }
        for row in rows {
            match (row, self.builder.contents.get(row)) {
                (Operand::Const(scalar), _) => elements.push(*scalar),
                (Operand::Local(local), Some(Contents::Data(data)))
                    if self.builder.locals[*local].name.is_none() =>
                {
                    // Shapes differ only after a coercion that is bound to fail.
                    if *row_shape.get_or_insert(data.shape()) != data.shape() {
                        return None;
                    }
                    elements.extend(data.scalars());
                }
                _ => return None,
            }
        }
        let shape = [&[rows.len()], row_shape.unwrap_or_default()].concat();
        Some(Array::from_scalars(first.elem, shape, elements))
    }

    fn literal(&mut self, data: Array) -> Leaf {
        self.builder.work += data.len();
        let dims = data.shape().iter().map(|&size| Operand::i64(size as i64)).collect();
        let like = Leaf { operand: Operand::i64(0), elem: data.elem(), dims };
        let array = self.builder.operation(&like, Operation::Data(data.clone())).operand;
        let copy = self.builder.operation(&like, Operation::Copy { array });
        self.builder.contents.insert(copy.operand, Contents::Data(data));
        copy
    }

    pub(super) fn range(
        &mut self,
        first: &Leaf,
        second: Option<Operand>,
        end: Operand,
        kind: RangeKind,
    ) -> Value {
        let (ty, start, b) = (first.elem, first.operand, &mut self.builder);
        let default_step = Scalar::int(ty, if kind == RangeKind::DownTo { -1 } else { 1 });
        let step =
            second.map_or(Operand::Const(default_step), |it| b.op(Op::Sub, ty, &[it, start]));
        let [rises, falls] = match second {
            Some(second) => [Op::Lt, Op::Gt].map(|op| b.op(op, ty, &[start, second])),
            None => [kind != RangeKind::DownTo, kind == RangeKind::DownTo].map(Operand::bool),
        };
        let [ends_above, ends_below] = [[start, end], [end, start]].map(|it| b.op(Op::Le, ty, &it));
        let (upwards, downwards) = (b.all(&[rises, ends_above]), b.all(&[falls, ends_below]));
        let (is_valid, falls) = match kind {
            RangeKind::UpTo => (upwards, Operand::bool(false)),
            RangeKind::DownTo => (downwards, Operand::bool(true)),
            RangeKind::Inclusive => (b.either(upwards, downwards), falls),
        };

        let [from, to] = [start, end].map(|bound| b.widen(&first.at(bound)));
        let next = match second {
            Some(second) => b.widen(&first.at(second)),
            None => b.index_op(
                Op::Add,
                from,
                Operand::i64(if kind == RangeKind::DownTo { -1 } else { 1 }),
            ),
        };
        let mut distance_to = |point| {
            let [back, forth] =
                [[from, point], [point, from]].map(|it| b.op(Op::Sub, PrimType::I64, &it));
            b.op(Op::Select, PrimType::I64, &[falls, back, forth])
        };
        let distance = distance_to(to);
        let stride = if second.is_some() { distance_to(next) } else { Operand::i64(1) };
        let len = self.strides(distance, stride, kind == RangeKind::Inclusive);

        let is_signed = ty.is_signed();
        if [from, next] == [0, 1].map(Operand::i64) && kind == RangeKind::UpTo && is_signed {
            self.check_size(len);
        } else {
            self.check(is_valid, Fault::Range { is_signed }, &[from, next, to]);
            // The count of all 64-bit numbers wraps to zero.
            self.check_has_not_wrapped(len, (kind == RangeKind::Inclusive).into());
        }
        let iota = Operation::Iota { len, start, step };
        let array = self.builder.operation(&first.reshaped(0, &[len]), iota);
        self.builder.contents.insert(array.operand, Contents::Range { start, step });
        Value::Leaf(array)
    }

    /// How many multiples of `stride` are below `distance`, or at most that. Both are unsigned.
    fn strides(&mut self, distance: Operand, stride: Operand, inclusive: bool) -> Operand {
        let b = &mut self.builder;
        if stride == Operand::i64(1) {
            return b.index_op(Op::Add, distance, Operand::i64(inclusive.into()));
        }
        let unsigned =
            [distance, stride].map(|it| b.op(Op::Convert(PrimType::U64), PrimType::I64, &[it]));
        let [whole, rest] = [Op::Quot, Op::Rem].map(|op| {
            let result = b.op(op, PrimType::U64, &unsigned);
            b.op(Op::Convert(PrimType::I64), PrimType::U64, &[result])
        });
        let has_rest = b.index_op(Op::Ne, rest, Operand::i64(0));
        let has_more = b.either(has_rest, Operand::bool(inclusive));
        let more = b.widen(&Leaf::scalar(has_more, PrimType::Bool));
        b.index_op(Op::Add, whole, more)
    }

    /// Fails unless `value` has the sizes of `shape`.
    pub(super) fn coerce(&mut self, value: &Value, shape: &Shape) -> Result<Value> {
        match (shape, value) {
            _ if !value.has_arrays() => Ok(value.clone()),
            (Shape::Record(shapes), Value::Record(fields)) => {
                let fields = shapes.iter().zip(fields.iter()).map(|((name, shape), (_, field))| {
                    Ok((name.clone(), self.coerce(field, shape)?))
                });
                Ok(Value::Record(fields.try_collect()?))
            }
            (Shape::Sum(variants), Value::Sum(sum)) => self.coerce_variants(sum, variants, 0),
            _ => self.check_sizes(value, shape),
        }
    }

    pub(super) fn copy(&mut self, value: &Value) -> Value {
        value.map_leaves(&mut |leaf| match leaf.is_array() {
            true => self.builder.operation(leaf, Operation::Copy { array: leaf.operand }),
            false => leaf.clone(),
        })
    }

    /// Like [`Self::coerce`], but the payloads of all constructors must have the right sizes.
    pub(super) fn check_sizes(&mut self, value: &Value, shape: &Shape) -> Result<Value> {
        let checked = self.map_extents(shape, value, &mut |this, extent| {
            let size = this.size_of(extent.dim)?.unwrap_or(extent.size);
            Ok(if extent.in_payload { this.valid_size(size, true) } else { size })
        })?;
        for (actual, expected) in value.leaves().iter().zip(checked.leaves()) {
            self.check_shape(&actual.dims, &expected.dims);
        }
        Ok(checked)
    }

    /// Coerces a sum whose constructor is at `position` or after it. Only the chosen payload is
    /// checked; the others are made anew.
    fn coerce_variants(
        &mut self,
        sum: &Sum,
        variants: &[(Name, Vec<Shape>)],
        position: usize,
    ) -> Result<Value> {
        let is_last = position + 1 == variants.len();
        let is_chosen = if is_last { Operand::bool(true) } else { self.is_chosen(sum, position) };
        self.branch(is_chosen, |this, holds| {
            if !holds {
                return this.coerce_variants(sum, variants, position + 1);
            }
            let parts = sum.variants[position].1.iter().zip(&variants[position].1);
            let payload = parts.map(|(part, shape)| this.coerce(part, shape)).try_collect()?;
            this.sum_of(variants, position, payload)
        })
    }
}
