//! The functions of `prelude/intrinsics.fut`, whose parameters are in the order given there.

use itertools::Itertools;

use super::Specialiser;
use super::error::Result;
use super::select::Selection;
use super::shape::{Dim, Shape};
use super::soac::Operator;
use super::value::{Generics, Value};
use crate::hir::Intrinsic;
use crate::mir::{Axis, Mode, Operand, Operation, View};
use crate::primitive::{Op, PrimType, Scalar};
use crate::value::Fault;

const ZERO: Operand = Operand::i64(0);
const ONE: Operand = Operand::i64(1);

impl Specialiser<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        generics: &Generics,
        args: &[Value],
    ) -> Result<Value> {
        let operator = |at: usize, commutative| Operator {
            function: &args[at],
            neutral: &args[at + 1],
            commutative,
        };
        let size = |at: usize| args[at].dims()[0];
        Ok(match intrinsic {
            Intrinsic::Tabulate => {
                self.tabulate(args[0].operand(), &args[1], &generics.types[0])?
            }
            Intrinsic::Reduce | Intrinsic::ReduceComm => {
                let operator = operator(0, intrinsic == Intrinsic::ReduceComm);
                self.reduce(size(2), operator, |this, index| Ok(this.row(&args[2], index)))?
            }
            Intrinsic::Scan => self.scan(operator(0, false), &args[2])?,
            Intrinsic::Filter => self.partition(&args[..1], &args[1], false)?.remove(0),
            Intrinsic::Partition => Value::tuple(self.partition(&args[..1], &args[1], true)?),
            Intrinsic::Partition2 => Value::tuple(self.partition(&args[..2], &args[2], true)?),
            Intrinsic::Scatter => self.scatter(&args[0], None, &args[1], &args[2])?,
            Intrinsic::Hist => {
                self.scatter(&args[0], Some(operator(1, true)), &args[3], &args[4])?
            }
            Intrinsic::ScatterStream => self.stream(&args[0], None, &args[1], &args[2])?,
            Intrinsic::HistStream => {
                self.stream(&args[0], Some(operator(1, true)), &args[3], &args[4])?
            }
            Intrinsic::AccWrite => {
                let Value::Accumulator(sink) = args[0] else {
                    panic!("the type is an accumulator")
                };
                self.emit(sink, &args[1], &args[2]);
                args[0].clone()
            }
            Intrinsic::Jvp2 => self.derivative(Mode::Forward, &args[0], &args[1], &args[2])?,
            Intrinsic::Vjp2 => self.derivative(Mode::Reverse, &args[0], &args[1], &args[2])?,
            Intrinsic::WithVjp => self.with_adjoint(&args[0], &args[1], &args[2])?,
            Intrinsic::InRecursion => Scalar::bool(self.context.in_recursion).into(),
            Intrinsic::IsConstant => Scalar::bool(args[0].operand().local().is_none()).into(),
            Intrinsic::Blank => {
                let row = generics.types[0].clone().into();
                self.placeholder(&Shape::Array(Dim::Known(args[0].operand()), row), false)?
            }
            Intrinsic::Copy => self.copy(&args[0]),
            Intrinsic::Opaque => self.opaque(&args[0]),
            Intrinsic::Zip | Intrinsic::Unzip => args[0].clone(),
            Intrinsic::Concat => {
                let total = self.builder.index_op(Op::Add, size(0), size(1));
                self.check_has_not_wrapped(total, 0);
                args[0].zip_leaves(args[1].operands(), |left, right| {
                    let arrays = vec![left.operand, right];
                    self.builder
                        .operation(&left.reshaped(1, &[total]), Operation::Concat { arrays })
                })
            }
            Intrinsic::Flatten => {
                let total = self.product(size(0), args[0].dims()[1]);
                args[0].map_leaves(&mut |leaf| {
                    let flatten = Operation::Flatten { array: leaf.operand };
                    self.builder.operation(&leaf.reshaped(2, &[total]), flatten)
                })
            }
            Intrinsic::Unflatten => self.unflatten(args[0].operand(), args[1].operand(), &args[2]),
            Intrinsic::Transpose => {
                let axis = |along: usize| Axis { along, len: args[0].dims()[along], step: ONE };
                self.select(
                    &args[0],
                    &View { start: vec![ZERO; 2].into(), axes: vec![axis(1), axis(0)] },
                )
            }
            Intrinsic::FlatIndex => {
                let axes = args[2..].iter().map(Value::operand).tuples().collect_vec();
                axes.iter().for_each(|&(len, _)| self.check_size(len));
                let selection = self.flat_slice(size(0), args[1].operand(), &axes);
                self.select(&args[0], &selection)
            }
            Intrinsic::FlatUpdate => {
                let (value, steps) = args[2..].split_last().expect("there is a new value");
                let axes = value
                    .dims()
                    .iter()
                    .copied()
                    .zip(steps.iter().map(Value::operand))
                    .collect_vec();
                let selection = self.flat_slice(size(0), args[1].operand(), &axes);
                self.builder.consumed.extend(args[0].operands());
                self.overwrite(&args[0], &selection, value)
            }
        })
    }

    pub(super) fn opaque(&mut self, value: &Value) -> Value {
        value.map_leaves(&mut |leaf| {
            self.builder.operation(leaf, Operation::Opaque { value: leaf.operand })
        })
    }

    /// Calls `function` with an accumulator for `dest` and each row of `array`.
    fn stream(
        &mut self,
        dest: &Value,
        combine: Option<Operator>,
        function: &Value,
        array: &Value,
    ) -> Result<Value> {
        self.sink(dest, 1, combine, array.dims()[0], |this, index, sink| {
            let row = this.row(array, index);
            this.apply(function, &[Value::Accumulator(sink), row]).map(drop)
        })
    }

    /// The type says that `array` has size `rows * columns`, but that product may have wrapped.
    fn unflatten(&mut self, rows: Operand, columns: Operand, array: &Value) -> Value {
        self.check_size(rows);
        self.check_size(columns);
        self.product(rows, columns);
        self.select(array, &along_outer(ZERO, &[(rows, columns), (columns, ONE)]))
    }

    /// The product of two sizes, checked not to overflow.
    fn product(&mut self, rows: Operand, columns: Operand) -> Operand {
        let [low, high] = [Op::Mul, Op::MulHi].map(|op| self.builder.index_op(op, rows, columns));
        let sign = self.builder.index_op(Op::Shr, low, Operand::i64(63));
        let excess = self.builder.index_op(Op::Or, high, sign);
        let fits = self.builder.index_op(Op::Eq, excess, ZERO);
        self.check(fits, Fault::OutOfMemory, &[Operand::i64(-1)]);
        low
    }

    /// Checks a slice of a dimension of `size` that has a length and a step for each axis.
    fn flat_slice(
        &mut self,
        size: Operand,
        offset: Operand,
        axes: &[(Operand, Operand)],
    ) -> Selection {
        let b = &mut self.builder;
        let (mut ends, mut is_empty) = ([offset; 2], Operand::bool(false));
        for &(len, step) in axes {
            let steps = b.index_op(Op::Sub, len, ONE);
            let reach = b.index_op(Op::Mul, steps, step);
            for (end, op) in ends.iter_mut().zip([Op::Min, Op::Max]) {
                let further = b.index_op(op, reach, ZERO);
                *end = b.index_op(Op::Add, *end, further);
            }
            let has_none = b.index_op(Op::Eq, len, ZERO);
            is_empty = b.either(is_empty, has_none);
        }
        let inside = ends.map(|end| b.index_op(Op::InBounds, end, size));
        let worst = b.op(Op::Select, PrimType::I64, &[inside[0], ends[1], ends[0]]);
        let fits = b.all(&inside);
        let condition = b.either(is_empty, fits);
        self.check(condition, Fault::Index { indices: 1 }, &[worst, size]);
        along_outer(offset, axes)
    }
}

/// Selects from the outer dimension, with a length and a step for each axis.
fn along_outer(start: Operand, axes: &[(Operand, Operand)]) -> Selection {
    let axes = axes.iter().map(|&(len, step)| Axis { along: 0, len, step });
    View { start: vec![start].into(), axes: axes.collect() }
}
