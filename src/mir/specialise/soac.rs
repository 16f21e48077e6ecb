//! The parallel combinators, each as one sweep in its simplest form. Fusing them comes later.

use itertools::Itertools;

use super::error::{Reason, Result};
use super::shape::Shape;
use super::value::{Callee, Closure, Leaf, Value};
use super::{Context, Specialiser};
use crate::mir::{Lambda, LocalId, Monoid, Operand, Operation, Output, Rvalue, Scan, Sweep, Type};
use crate::primitive::{Op, PrimType, Scalar};

type Outputs = Vec<Output<Operand, Lambda>>;

/// An operator, as a function value, with its neutral element.
#[derive(Clone, Copy)]
pub(super) struct Operator<'v> {
    pub(super) function: &'v Value,
    pub(super) neutral: &'v Value,
    pub(super) commutative: bool,
}

impl Specialiser<'_> {
    /// The array of `function` at each index below `width`, whose rows have the shape `row`.
    pub(super) fn tabulate(
        &mut self,
        width: Operand,
        function: &Value,
        row: &Shape,
    ) -> Result<Value> {
        self.check_size(width);
        // The sizes that are at hand come first, so that the body uses the same operands.
        self.map_extents(row, &row.skeleton(), &mut |this, extent| {
            let size = this.size_at_hand(extent.dim)?.unwrap_or(extent.size);
            Ok(this.valid_size(size, extent.in_payload))
        })?;
        let outside = self.builder.locals.len();
        let (body, made) =
            self.each(&[], |this, params| this.apply(function, &[Value::size(params[0])]))?;
        // The body does not run if there are no rows, so a size that it computes is of no use.
        let made = self.map_extents(row, &made, &mut |this, extent| {
            let is_inside = |local: LocalId| local.into_raw().into_u32() as usize >= outside;
            let is_inside = extent.size.local().is_some_and(is_inside);
            let size = match (is_inside, extent.in_payload) {
                (false, _) => extent.size,
                (true, false) => this.needed_size(extent.dim)?,
                (true, true) => {
                    this.payload_size(extent.dim)?.ok_or(this.refuse(Reason::UnknownSize))?
                }
            };
            Ok(this.valid_size(size, extent.in_payload))
        })?;
        Ok(self.collect(width, body, &made))
    }

    pub(super) fn reduce(
        &mut self,
        width: Operand,
        operator: Operator,
        element: impl FnOnce(&mut Self, Operand) -> Result<Value>,
    ) -> Result<Value> {
        let (body, _) = self.each(&[], |this, params| element(this, params[0]))?;
        let outputs = vec![Output::Reduce(self.monoid(operator)?)];
        Ok(self.sweep(width, body, outputs, operator.neutral))
    }

    /// A reduction with a commutative scalar operation.
    pub(super) fn fold(
        &mut self,
        width: Operand,
        op: Op,
        neutral: Scalar,
        element: impl FnOnce(&mut Self, Operand) -> Result<Value>,
    ) -> Result<Value> {
        let function = &Closure::new(Callee::Op(op, None), Default::default()).into();
        self.reduce(
            width,
            Operator { function, neutral: &neutral.into(), commutative: true },
            element,
        )
    }

    pub(super) fn scan(&mut self, operator: Operator, array: &Value) -> Result<Value> {
        let monoid = self.monoid(operator)?;
        let (body, made) = self.each(&[], |this, params| {
            let row = this.row(array, params[0]);
            let scan = Scan { monoid, values: row.operands() };
            Ok(this.builder.emit(&row, Rvalue::Scan(Box::new(scan))))
        })?;
        Ok(self.collect(array.dims()[0], body, &made))
    }

    /// For each test, the rows of `array` that pass it and no earlier one. If `keep_rest`, the
    /// rows that pass none follow.
    pub(super) fn partition(
        &mut self,
        tests: &[Value],
        array: &Value,
        keep_rest: bool,
    ) -> Result<Vec<Value>> {
        let (body, made) = self.each(&[], |this, params| {
            let row = this.row(array, params[0]);
            let (mut groups, mut is_left) = (Vec::new(), Operand::bool(true));
            for test in tests {
                let passes = this.branch(is_left, |this, is_left| match is_left {
                    true => this.apply(test, std::slice::from_ref(&row)),
                    false => Ok(Scalar::bool(false).into()),
                })?;
                let fails = this.builder.op(Op::Not, PrimType::Bool, &[passes.operand()]);
                is_left = this.builder.all(&[is_left, fails]);
                groups.push(passes);
            }
            groups.extend(keep_rest.then(|| Value::bool(is_left)));
            Ok(Value::tuple(groups.into_iter().map(|group| Value::tuple([group, row.clone()]))))
        })?;
        let groups = made.fields().len();
        let row_shapes = array.leaves().iter().map(|leaf| leaf.dims[1..].to_vec()).collect();
        let outputs = vec![Output::Filter { row_shapes }; groups];
        let group = Value::tuple([Value::size(Operand::i64(0)), array.clone()]);
        let results =
            self.sweep(array.dims()[0], body, outputs, &Value::tuple(vec![group; groups]));
        let sized = results.fields().iter().map(|(_, group)| {
            let count = group.field("0").operand();
            group.field("1").map_leaves(&mut |leaf| leaf.reshaped(1, &[count]))
        });
        Ok(sized.collect())
    }

    /// Writes each of `values` to `dest` at the corresponding one of `indices`.
    pub(super) fn scatter(
        &mut self,
        dest: &Value,
        combine: Option<Operator>,
        indices: &Value,
        values: &Value,
    ) -> Result<Value> {
        self.sink(dest, indices.leaves().len(), combine, indices.dims()[0], |this, index, sink| {
            let (indices, values) = (this.row(indices, index), this.row(values, index));
            this.emit(sink, &indices, &values);
            Ok(())
        })
    }

    /// Consumes `dest`, and runs `send` with an index and a sink for its outer `rank` dimensions.
    pub(super) fn sink(
        &mut self,
        dest: &Value,
        rank: usize,
        combine: Option<Operator>,
        width: Operand,
        send: impl FnOnce(&mut Self, Operand, Operand) -> Result<()>,
    ) -> Result<Value> {
        let (mut body, _) = self.each(&[Type::Sink], |this, params| {
            send(this, params[0], params[1]).map(|()| Value::unit())
        })?;
        body.results.clear();
        let combine = combine.map(|operator| self.monoid(operator)).transpose()?;
        let outputs = vec![Output::Sink { arrays: dest.operands(), rank, combine }];
        self.builder.consumed.extend(dest.operands());
        Ok(self.sweep(width, body, outputs, dest))
    }

    pub(super) fn emit(&mut self, sink: Operand, indices: &Value, values: &Value) {
        // The accumulator that a hole stands for has no sink.
        if sink.local().is_some() {
            let (indices, values) = (indices.operands().into(), values.operands());
            self.builder.perform(Vec::new(), Operation::Emit { sink, indices, values });
        }
    }

    /// The body of a sweep, which takes an index and `sinks`, and the value that it makes.
    fn each(
        &mut self,
        sinks: &[Type],
        body: impl FnOnce(&mut Self, &[Operand]) -> Result<Value>,
    ) -> Result<(Lambda, Value)> {
        self.lambda(&[&[Type::I64], sinks].concat(), body)
    }

    fn lambda(
        &mut self,
        params: &[Type],
        body: impl FnOnce(&mut Self, &[Operand]) -> Result<Value>,
    ) -> Result<(Lambda, Value)> {
        let params = params.iter().map(|&ty| self.builder.param(ty)).collect_vec();
        let operands = params.iter().copied().map(Operand::Local).collect_vec();
        self.builder.open();
        let context = Context { sequential: self.context.sequential_inside, ..self.context };
        let value = self.within(context, |this| body(this, &operands))?;
        Ok((self.builder.close_lambda(params, &value.operands()), value))
    }

    fn monoid(
        &mut self,
        Operator { function, neutral, commutative }: Operator,
    ) -> Result<Monoid<Operand, Lambda>> {
        let types = neutral.leaves().iter().map(Leaf::ty).collect_vec();
        let (op, _) = self.lambda(&types.repeat(2), |this, params| {
            let (left, right) = params.split_at(types.len());
            this.apply(function, &[left, right].map(|side| neutral.at(side.iter().copied())))
        })?;
        let commutes =
            matches!(function.closure().callee, Callee::Op(op, _) if op.is_commutative());
        Ok(Monoid { op, neutral: neutral.operands(), commutative: commutative || commutes })
    }

    /// The array of what `body` makes, which is like `row`.
    fn collect(&mut self, width: Operand, body: Lambda, row: &Value) -> Value {
        let collect = |leaf: &Leaf| Output::Collect { row_shape: leaf.dims.to_vec() };
        let array = row.map_leaves(&mut |leaf| leaf.reshaped(0, &[width]));
        self.sweep(width, body, row.leaves().iter().map(collect).collect(), &array)
    }

    /// Emits a sweep whose results are like the leaves of `like`.
    fn sweep(&mut self, width: Operand, body: Lambda, outputs: Outputs, like: &Value) -> Value {
        let (sequential, site) = (self.context.sequential, self.site());
        self.builder.emit(
            like,
            Rvalue::Sweep(Box::new(Sweep {
                width,
                body,
                outputs,
                sequential,
                site,
                merged: Vec::new(),
            })),
        )
    }
}
