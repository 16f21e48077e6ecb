//! The types of operations, sweeps and scans, for the verifiers of MIR and JoinIR.
//!
//! Each rule takes the types of the operands, and gives the types of the results or a
//! complaint. The statements inside a lambda are the verifier's own business.

use itertools::Itertools;

use super::{Derivative, GlobalId, Mode, Monoid, Operation, Output, Scan, Sweep, Type, View};
use crate::primitive::PrimType;

/// Says which rule is broken.
pub(crate) type Complaint = String;

/// What an [`Emit`](Operation::Emit) must send to a sink.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SinkType {
    pub(crate) rank: usize,
    pub(crate) values: Vec<Type>,
}

/// What an IR knows of its operands `A` and its lambdas `L`.
pub(crate) trait Typing<A, L> {
    fn operand(&self, operand: A) -> Type;
    /// The types of the parameters, and of the results.
    fn lambda(&self, lambda: &L) -> (Vec<Type>, Vec<Type>);
    fn global(&self, global: GlobalId) -> Vec<Type>;
    /// For a sink of an enclosing sweep, its entry of [`Sweep::sink_types`].
    fn sink(&self, sink: A) -> Option<SinkType>;
}

impl<A: Copy> Operation<A> {
    pub(crate) fn result_types<L>(&self, t: &impl Typing<A, L>) -> Result<Vec<Type>, Complaint> {
        let result = match self {
            Self::Scalar { op, ty, args } => {
                require(op.exists_at(*ty), || format!("there is no {op} at {ty}"))?;
                let params = op.params(*ty).into_iter().map(Type::Scalar).collect_vec();
                expect_types("the operands", &types(t, args), &params)?;
                Type::Scalar(op.result(*ty))
            }
            Self::Size { array, dim } => {
                let (_, rank) = array_type(t, *array)?;
                require(*dim < rank, || format!("rank {rank} has no dimension {dim}"))?;
                Type::I64
            }
            Self::Index { array, indices } => {
                let (elem, rank) = array_type(t, *array)?;
                expect_sizes(t, "the indices", indices, rank)?;
                Type::Scalar(elem)
            }
            Self::View { array, view } => {
                require(!view.axes.is_empty(), || "a view has no axis".into())?;
                viewed(t, *array, view)?
            }
            Self::Flatten { array } => {
                let (elem, rank) = array_type(t, *array)?;
                require(rank > 1, || "flatten needs two dimensions".into())?;
                Type::of(elem, rank - 1)
            }
            Self::Opaque { value } => data_type(t, *value)?,
            Self::Global(global) => return Ok(t.global(*global)),
            Self::Data(data) => Type::of(data.elem(), data.shape().len()),
            Self::Iota { len, start, step } => {
                let elem = data_type(t, *start)?.elem();
                require(elem.is_int(), || format!("there is no iota of {elem}"))?;
                let expected = [Type::I64, Type::Scalar(elem), Type::Scalar(elem)];
                expect_types("the operands", &types(t, &[*len, *start, *step]), &expected)?;
                Type::of(elem, 1)
            }
            Self::Stack { rows } => array_of(common_type(t, rows)?),
            Self::Concat { arrays } => {
                let ty = common_type(t, arrays)?;
                array_type(t, arrays[0])?;
                ty
            }
            Self::Copy { array } => {
                let (elem, rank) = array_type(t, *array)?;
                Type::of(elem, rank)
            }
            Self::Blank { elem, shape } => {
                expect_sizes(t, "the sizes", shape, shape.len().max(1))?;
                Type::of(*elem, shape.len())
            }
            Self::Update { array, view, value } => {
                expect_types("the new value", &[t.operand(*value)], &[viewed(t, *array, view)?])?;
                t.operand(*array)
            }
            Self::Check(check) => {
                expect_types("the condition", &[t.operand(check.condition)], &[Type::BOOL])?;
                expect_sizes(t, "the facts", &check.facts, check.facts.len())?;
                return Ok(Vec::new());
            }
            Self::Emit { sink, indices, values } => {
                let sink = t.sink(*sink).ok_or("emit needs the sink of an enclosing sweep")?;
                expect_sizes(t, "the indices", indices, sink.rank)?;
                expect_types("the emitted values", &types(t, values), &sink.values)?;
                return Ok(Vec::new());
            }
            Self::Trace { value, .. } => return data_type(t, *value).map(|_| Vec::new()),
        };
        Ok(vec![result])
    }
}

impl<A: Copy, L> Sweep<A, L> {
    pub(crate) fn result_types(&self, t: &impl Typing<A, L>) -> Result<Vec<Type>, Complaint> {
        expect_sizes(t, "the width", &[self.width], 1)?;
        let (params, made) = t.lambda(&self.body);
        let mut expected = vec![Type::I64];
        expected.extend(self.sink_types(t)?.iter().map(|_| Type::Sink));
        expect_types("the parameters of the body", &params, &expected)?;

        let wanted: usize = self.outputs.iter().map(Output::takes).sum();
        require(made.len() == wanted, || {
            format!("the body makes {} values, but the outputs take {wanted}", made.len())
        })?;
        let (mut made, mut results) = (made.as_slice(), Vec::new());
        for output in &self.outputs {
            let taken = made.split_off(..output.takes()).expect("the values are counted");
            match output {
                Output::Collect { row_shape } => results.push(collected(t, taken[0], row_shape)?),
                Output::Reduce(monoid) => {
                    monoid.expect_operands(t, taken)?;
                    results.extend(taken);
                }
                Output::Filter { row_shapes } => {
                    expect_types("the filter's condition", &taken[..1], &[Type::BOOL])?;
                    results.push(Type::I64);
                    for (&row, shape) in taken[1..].iter().zip(row_shapes) {
                        results.push(collected(t, row, shape)?);
                    }
                }
                Output::Sink { arrays, .. } => results.extend(types(t, arrays)),
            }
        }
        Ok(results)
    }

    /// One for each parameter of the body after the index.
    pub(crate) fn sink_types(&self, t: &impl Typing<A, L>) -> Result<Vec<SinkType>, Complaint> {
        let mut sinks = Vec::new();
        for output in &self.outputs {
            let &Output::Sink { ref arrays, rank, ref combine } = output else { continue };
            let mut values = Vec::new();
            for &array in arrays {
                let (elem, dims) = array_type(t, array)?;
                require((1..=dims).contains(&rank), || {
                    format!("a sink of rank {rank} has an array of rank {dims}")
                })?;
                values.push(Type::of(elem, dims - rank));
            }
            if let Some(monoid) = combine {
                monoid.expect_operands(t, &values)?;
            }
            sinks.push(SinkType { rank, values });
        }
        Ok(sinks)
    }
}

impl<A: Copy, L> Scan<A, L> {
    pub(crate) fn result_types(&self, t: &impl Typing<A, L>) -> Result<Vec<Type>, Complaint> {
        let values = types(t, &self.values);
        self.monoid.expect_operands(t, &values)?;
        Ok(values)
    }
}

impl<A: Copy, L> Derivative<A, L> {
    pub(crate) fn result_types(&self, t: &impl Typing<A, L>) -> Result<Vec<Type>, Complaint> {
        let (params, values) = t.lambda(&self.function);
        let (point, seed) = (types(t, &self.point), types(t, &self.seed));
        if self.mode == Mode::Custom {
            expect_types("the parameters of the adjoint", &params, &seed.repeat(2))?;
            expect_types("the results of the adjoint", &values, &point)?;
            return Ok(seed);
        }
        let (from, to) =
            if self.mode == Mode::Forward { (&point, &values) } else { (&values, &point) };
        expect_types("the point", &point, &params)?;
        expect_types("the seed", &seed, from)?;
        Ok([&values[..], to].concat())
    }
}

impl<A: Copy, L> Monoid<A, L> {
    fn expect_operands(&self, t: &impl Typing<A, L>, values: &[Type]) -> Result<(), Complaint> {
        let (params, results) = t.lambda(&self.op);
        expect_types("the neutral element", &types(t, &self.neutral), values)?;
        expect_types("the parameters of the operator", &params, &values.repeat(2))?;
        expect_types("the results of the operator", &results, values)
    }
}

pub(crate) fn require(holds: bool, complaint: impl FnOnce() -> Complaint) -> Result<(), Complaint> {
    if holds { Ok(()) } else { Err(complaint()) }
}

pub(crate) fn expect_types(what: &str, found: &[Type], expected: &[Type]) -> Result<(), Complaint> {
    require(found == expected, || {
        let (found, expected) = (found.iter().format(", "), expected.iter().format(", "));
        format!("{what}: expected ({expected}), found ({found})")
    })
}

fn types<A: Copy, L>(t: &impl Typing<A, L>, operands: &[A]) -> Vec<Type> {
    operands.iter().map(|&operand| t.operand(operand)).collect()
}

fn expect_sizes<A: Copy, L>(
    t: &impl Typing<A, L>,
    what: &str,
    operands: &[A],
    count: usize,
) -> Result<(), Complaint> {
    expect_types(what, &types(t, operands), &vec![Type::I64; count])
}

fn data_type<A, L>(t: &impl Typing<A, L>, operand: A) -> Result<Type, Complaint> {
    Some(t.operand(operand)).filter(|&ty| ty != Type::Sink).ok_or("a sink is not a value".into())
}

fn array_type<A, L>(t: &impl Typing<A, L>, array: A) -> Result<(PrimType, usize), Complaint> {
    match t.operand(array) {
        Type::Array(elem, rank) => Ok((elem, rank as usize)),
        other => Err(format!("expected an array, found {other}")),
    }
}

fn array_of(row: Type) -> Type {
    Type::of(row.elem(), row.rank() + 1)
}

fn common_type<A: Copy, L>(t: &impl Typing<A, L>, operands: &[A]) -> Result<Type, Complaint> {
    let first = data_type(t, *operands.first().ok_or("there is no operand")?)?;
    expect_types("the operands", &types(t, operands), &vec![first; operands.len()])?;
    Ok(first)
}

/// The type of the part of `array` that `view` selects.
fn viewed<A: Copy, L>(t: &impl Typing<A, L>, array: A, view: &View<A>) -> Result<Type, Complaint> {
    let (elem, rank) = array_type(t, array)?;
    expect_sizes(t, "the start of the view", &view.start, rank)?;
    for axis in &view.axes {
        require(axis.along < rank, || format!("rank {rank} has no dimension {}", axis.along))?;
        expect_sizes(t, "an axis", &[axis.len, axis.step], 2)?;
    }
    Ok(Type::of(elem, view.axes.len()))
}

fn collected<A: Copy, L>(t: &impl Typing<A, L>, row: Type, shape: &[A]) -> Result<Type, Complaint> {
    require(row != Type::Sink, || "a sink is not a value".into())?;
    expect_sizes(t, "the shape of a row", shape, row.rank())?;
    Ok(array_of(row))
}
