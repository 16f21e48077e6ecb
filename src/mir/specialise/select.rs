//! Indexing, slicing and updating, with their checks.

use itertools::Itertools;

use super::Specialiser;
use super::builder::Contents;
use super::env::EnvId;
use super::error::Result;
use super::value::{Leaf, Value};
use crate::hir::{self, ExprId, PathStep};
use crate::mir::{Axis, Operand, Operation, View};
use crate::primitive::{Op, PrimType};
use crate::value::Fault;

const ZERO: Operand = Operand::i64(0);
const ONE: Operand = Operand::i64(1);

/// A [`hir::Step`] whose operands have run.
pub(super) enum Step<'a> {
    Field(&'a str),
    Index(Vec<Subscript>),
}

#[derive(Clone, Copy)]
pub(super) enum Subscript {
    At(Operand),
    Slice { start: Option<Operand>, end: Option<Operand>, stride: Option<Operand> },
}

/// The part of an array that subscripts select: a view of its leading dimensions, to which
/// each leaf adds the whole of its others.
pub(super) type Selection = View<Operand>;

impl Specialiser<'_> {
    pub(super) fn step<'s>(&mut self, step: &'s hir::Step, env: EnvId) -> Result<Step<'s>> {
        let subscripts = match step {
            hir::Step::Field(name) => return Ok(Step::Field(name)),
            hir::Step::Index(subscripts) => subscripts,
        };
        let mut index = |expr: ExprId| -> Result<Operand> {
            let index = self.expr(expr, env)?;
            Ok(self.builder.widen(index.leaf()))
        };
        let subscripts = subscripts.iter().map(|subscript| match *subscript {
            hir::Subscript::At(at) => Ok(Subscript::At(index(at)?)),
            hir::Subscript::Slice { start, end, stride } => {
                let [start, end, stride] =
                    [start, end, stride].map(|e| e.map(&mut index).transpose());
                Ok(Subscript::Slice { start: start?, end: end?, stride: stride? })
            }
        });
        subscripts.try_collect().map(Step::Index)
    }

    /// The steps of a path in a size, with their `operands` put in.
    pub(super) fn steps<'p>(&mut self, path: &'p [PathStep], operands: &[Value]) -> Vec<Step<'p>> {
        let mut operands = operands.iter().map(|operand| self.builder.widen(operand.leaf()));
        let mut next = |is_there: bool| is_there.then(|| operands.next()).flatten();
        let mut subscript = |bounds: &Option<[bool; 3]>| match bounds.map(|it| it.map(&mut next)) {
            Some([start, end, stride]) => Subscript::Slice { start, end, stride },
            None => Subscript::At(next(true).expect("each subscript has its operands")),
        };
        let step = |step: &'p PathStep| match step {
            PathStep::Field(name) => Step::Field(name),
            PathStep::Index(all) => Step::Index(all.iter().map(&mut subscript).collect()),
        };
        path.iter().map(step).collect()
    }

    pub(super) fn follow(&mut self, base: &Value, path: &[PathStep], operands: &[Value]) -> Value {
        self.steps(path, operands).iter().fold(base.clone(), |part, step| self.access(&part, step))
    }

    pub(super) fn access(&mut self, base: &Value, step: &Step) -> Value {
        match step {
            Step::Field(name) => base.field(name).clone(),
            Step::Index(subscripts) => self.index(base, subscripts),
        }
    }

    pub(super) fn index(&mut self, array: &Value, subscripts: &[Subscript]) -> Value {
        let selection = self.narrow(everything(), array, subscripts);
        self.select(array, &selection)
    }

    /// The row of `array` at an index that is known to be in bounds.
    pub(super) fn row(&mut self, array: &Value, index: Operand) -> Value {
        self.select(array, &View { start: [index].into_iter().collect(), axes: Vec::new() })
    }

    pub(super) fn select(&mut self, array: &Value, selection: &Selection) -> Value {
        array.map_leaves(&mut |leaf| {
            let view = completed(selection, leaf);
            let dims = view.axes.iter().map(|axis| axis.len).collect();
            let (array, part) = (leaf.operand, Leaf { dims, ..*leaf });
            if part.is_array() {
                let is_whole = view == completed(&everything(), leaf);
                let view = Operation::View { array, view };
                return if is_whole { part } else { self.builder.operation(&part, view) };
            }
            if let Some(&Contents::Range { start, step }) = self.builder.contents.get(&array) {
                let index = self.builder.op(Op::Convert(leaf.elem), PrimType::I64, &view.start);
                let offset = self.builder.op(Op::Mul, leaf.elem, &[index, step]);
                return part.at(self.builder.op(Op::Add, leaf.elem, &[start, offset]));
            }
            self.builder.operation(&part, Operation::Index { array, indices: view.start })
        })
    }

    /// `source with path = value`, in place.
    pub(super) fn update(&mut self, source: &Value, path: &[Step], value: Value) -> Value {
        self.update_inside(source, everything(), path, value)
    }

    fn update_inside(
        &mut self,
        source: &Value,
        at: Selection,
        path: &[Step],
        value: Value,
    ) -> Value {
        match path.split_first() {
            Some((Step::Field(name), rest)) => {
                source.with_field(name, self.update_inside(source.field(name), at, rest, value))
            }
            Some((Step::Index(subscripts), rest)) => {
                let at = self.narrow(at, source, subscripts);
                self.update_inside(source, at, rest, value)
            }
            None if at.start.is_empty() => value,
            None => {
                // Types have settled every size but those of the slices.
                let sliced = at.axes.iter().map(|axis| axis.len).collect_vec();
                self.check_shape(&value.dims()[..sliced.len()], &sliced);
                self.overwrite(source, &at, &value)
            }
        }
    }

    /// Consumes `array` and writes `value`, which has the right shape, over a part of it.
    pub(super) fn overwrite(&mut self, array: &Value, part: &Selection, value: &Value) -> Value {
        array.zip_leaves(value.operands(), |leaf, value| {
            let update =
                Operation::Update { array: leaf.operand, view: completed(part, leaf), value };
            self.builder.operation(leaf, update)
        })
    }

    /// Applies `subscripts` to the part of `array` that `outer` selects, and checks them.
    fn narrow(&mut self, outer: Selection, array: &Value, subscripts: &[Subscript]) -> Selection {
        let View { mut start, mut axes } = outer;
        while axes.len() < subscripts.len() {
            axes.push(Axis { along: start.len(), len: array.dims()[start.len()], step: ONE });
            start.push(ZERO);
        }
        let (mut indices, mut bounds, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for (&subscript, axis) in subscripts.iter().zip(&axes) {
            let first = match subscript {
                Subscript::At(index) => {
                    indices.push(index);
                    bounds.push(axis.len);
                    index
                }
                Subscript::Slice { start, end, stride } => {
                    let stride = stride.unwrap_or(ONE);
                    let (first, len) = self.slice(start, end, stride, axis.len);
                    let step = self.builder.index_op(Op::Mul, axis.step, stride);
                    kept.push(Axis { along: axis.along, len, step });
                    first
                }
            };
            let offset = self.builder.index_op(Op::Mul, first, axis.step);
            start[axis.along] = self.builder.index_op(Op::Add, start[axis.along], offset);
        }
        let pairs = indices.iter().zip(&bounds);
        let inside =
            pairs.map(|(&at, &len)| self.builder.index_op(Op::InBounds, at, len)).collect_vec();
        let condition = self.builder.all(&inside);
        let fault = Fault::Index { indices: indices.len() as u8 };
        self.check(condition, fault, &[indices, bounds].concat());
        kept.extend(&axes[subscripts.len()..]);
        View { start, axes: kept }
    }

    /// Checks a slice of a dimension of `size`, and gives its first index and its length. An
    /// empty slice may lie anywhere.
    fn slice(
        &mut self,
        start: Option<Operand>,
        end: Option<Operand>,
        stride: Operand,
        size: Operand,
    ) -> (Operand, Operand) {
        let b = &mut self.builder;
        let last = b.index_op(Op::Sub, size, ONE);
        if start.is_none() && end.is_none() && stride == Operand::i64(-1) {
            return (last, size);
        }
        let backwards = b.index_op(Op::Lt, stride, ZERO);
        let mut by_direction =
            |back, forth| b.op(Op::Select, PrimType::I64, &[backwards, back, forth]);
        let start = start.unwrap_or_else(|| by_direction(last, ZERO));
        let end = end.unwrap_or_else(|| by_direction(Operand::i64(-1), size));
        let (len, fits) = if stride == ONE {
            let order = [(ZERO, start), (start, end), (end, size)];
            (
                b.index_op(Op::Sub, end, start),
                order.map(|(low, high)| b.index_op(Op::Le, low, high)),
            )
        } else {
            // Division rounds down, so this rounds the number of strides up.
            let distance = b.index_op(Op::Sub, start, end);
            let strides = b.index_op(Op::Div, distance, stride);
            let len = b.index_op(Op::Sub, ZERO, strides);
            let steps = b.index_op(Op::Sub, len, ONE);
            let reach = b.index_op(Op::Mul, steps, stride);
            let last = b.index_op(Op::Add, start, reach);
            let ends = [start, last].map(|index| b.index_op(Op::InBounds, index, size));
            (len, [b.index_op(Op::Lt, ZERO, len), ends[0], ends[1]])
        };
        let (is_empty, fits) = (b.index_op(Op::Eq, len, ZERO), b.all(&fits));
        let conditions = [b.index_op(Op::Ne, stride, ZERO), b.either(is_empty, fits)];
        let condition = b.all(&conditions);
        self.check(condition, Fault::Slice, &[start, end, stride, size]);
        (start, len)
    }
}

fn everything() -> Selection {
    View { start: Default::default(), axes: Vec::new() }
}

fn completed(selection: &Selection, leaf: &Leaf) -> View<Operand> {
    let mut view = selection.clone();
    for (along, &len) in leaf.dims.iter().enumerate().skip(selection.start.len()) {
        view.start.push(ZERO);
        view.axes.push(Axis { along, len, step: ONE });
    }
    view
}
