//! The operations that hold no code, over operands of type `A`.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{GlobalId, SiteId};
use crate::primitive::{Op, PrimType};
use crate::value::{Array, Fault};

/// Indices and sizes are `i64`. Each operation has one result unless it says otherwise.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation<A> {
    Scalar {
        op: Op,
        ty: PrimType,
        args: SmallVec<[A; 3]>,
    },
    Size {
        array: A,
        dim: usize,
    },
    /// An element: there is an index for every dimension.
    Index {
        array: A,
        indices: SmallVec<[A; 3]>,
    },
    /// Part of an array, rearranged. The view has at least one axis.
    View {
        array: A,
        view: View<A>,
    },
    /// Merges the outer two dimensions. Native code copies if their strides do not merge,
    /// but the result counts as a view either way.
    Flatten {
        array: A,
    },
    /// The operand, hidden from the optimiser.
    Opaque {
        value: A,
    },
    /// The leaves of a constant, as one result each.
    Global(GlobalId),
    /// Read-only data, which is never consumed: a literal is a [`Copy`](Self::Copy) of it.
    Data(Array),
    /// `start`, `start + step` and so on, at the integer type of those two.
    Iota {
        len: A,
        start: A,
        step: A,
    },
    /// One or more scalars, or arrays of one shape, as the rows of a new array.
    Stack {
        rows: Vec<A>,
    },
    /// One or more arrays whose rows have one shape, joined in a new array.
    Concat {
        arrays: Vec<A>,
    },
    Copy {
        array: A,
    },
    /// A new array whose elements are unspecified.
    Blank {
        elem: PrimType,
        shape: Vec<A>,
    },
    /// Consumes `array` and writes `value` over the viewed part, in place. The value is a
    /// scalar if the view has no axes, and shares no storage with `array`.
    Update {
        array: A,
        view: View<A>,
        value: A,
    },
    /// No result. Ends the call with an error unless its condition holds.
    Check(Box<Check<A>>),
    /// No result. Sends a value for each array of `sink` to a position in it. A position
    /// out of bounds is ignored.
    Emit {
        sink: A,
        indices: SmallVec<[A; 3]>,
        values: Vec<A>,
    },
    /// No result. Prints a value on standard error.
    Trace {
        label: SmolStr,
        value: A,
    },
}

/// Maps the indices of a new array to those of a source array.
///
/// Position `j` is, in dimension `d` of the source, `start[d]` plus `j[k] * axes[k].step`
/// for each axis `k` that runs along `d`. This one form is a row, a slice, a
/// transposition, a reversal, an `unflatten`, and a restatement of an array's sizes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct View<A> {
    /// One index for each dimension of the source.
    pub(crate) start: SmallVec<[A; 3]>,
    /// One axis for each dimension of the result.
    pub(crate) axes: Vec<Axis<A>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Axis<A> {
    /// The dimension of the source that it runs along.
    pub(crate) along: usize,
    pub(crate) len: A,
    pub(crate) step: A,
}

/// A check stays until it is proved, or the statement around it is found unused. No pass
/// moves an [`Index`](Operation::Index) or an allocation above a check before it, unless
/// it knows the operation to be safe there.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Check<A> {
    pub(crate) condition: A,
    pub(crate) fault: Fault,
    /// The `i64` values that the error reports.
    pub(crate) facts: Vec<A>,
    pub(crate) site: SiteId,
}

/// Whose storage the array that an operation returns has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage<A> {
    /// It returns no array.
    None,
    Allocates,
    Views(A),
    Consumes(A),
    /// Storage that outlives the call and cannot be consumed.
    Static,
}

impl<A: Copy> Operation<A> {
    pub(crate) fn storage(&self) -> Storage<A> {
        match *self {
            Self::Scalar { .. } | Self::Size { .. } | Self::Index { .. } => Storage::None,
            Self::Check(_) | Self::Emit { .. } | Self::Trace { .. } => Storage::None,
            Self::View { array, .. } | Self::Flatten { array } => Storage::Views(array),
            Self::Opaque { value } => Storage::Views(value),
            Self::Global(_) | Self::Data(_) => Storage::Static,
            Self::Iota { .. } | Self::Stack { .. } | Self::Concat { .. } => Storage::Allocates,
            Self::Copy { .. } | Self::Blank { .. } => Storage::Allocates,
            Self::Update { array, .. } => Storage::Consumes(array),
        }
    }

    pub(crate) fn for_each_operand(&self, mut visit: impl FnMut(A)) {
        let mut all = |operands: &[A]| operands.iter().copied().for_each(&mut visit);
        match self {
            Self::Global(_) | Self::Data(_) => {}
            Self::Scalar { args, .. } => all(args),
            Self::Size { array, .. } | Self::Flatten { array } | Self::Copy { array } => {
                all(&[*array])
            }
            Self::Opaque { value } | Self::Trace { value, .. } => all(&[*value]),
            Self::Stack { rows: operands }
            | Self::Concat { arrays: operands }
            | Self::Blank { shape: operands, .. } => all(operands),
            Self::Iota { len, start, step } => all(&[*len, *start, *step]),
            Self::Index { array, indices } => {
                all(&[*array]);
                all(indices);
            }
            Self::View { array, view } | Self::Update { array, view, .. } => {
                all(&[*array]);
                all(&view.start);
                view.axes.iter().for_each(|axis| all(&[axis.len, axis.step]));
                if let Self::Update { value, .. } = self {
                    all(&[*value]);
                }
            }
            Self::Check(check) => {
                all(&[check.condition]);
                all(&check.facts);
            }
            Self::Emit { sink, indices, values } => {
                all(&[*sink]);
                all(indices);
                all(values);
            }
        }
    }

    /// The same operation on other operands.
    pub(crate) fn map<B>(&self, mut f: impl FnMut(A) -> B) -> Operation<B> {
        let f = &mut f;
        match *self {
            Self::Scalar { op, ty, ref args } => Operation::Scalar { op, ty, args: each(args, f) },
            Self::Size { array, dim } => Operation::Size { array: f(array), dim },
            Self::Index { array, ref indices } => {
                Operation::Index { array: f(array), indices: each(indices, f) }
            }
            Self::View { array, ref view } => {
                Operation::View { array: f(array), view: view.map(f) }
            }
            Self::Flatten { array } => Operation::Flatten { array: f(array) },
            Self::Opaque { value } => Operation::Opaque { value: f(value) },
            Self::Global(global) => Operation::Global(global),
            Self::Data(ref data) => Operation::Data(data.clone()),
            Self::Iota { len, start, step } => {
                Operation::Iota { len: f(len), start: f(start), step: f(step) }
            }
            Self::Stack { ref rows } => Operation::Stack { rows: each(rows, f) },
            Self::Concat { ref arrays } => Operation::Concat { arrays: each(arrays, f) },
            Self::Copy { array } => Operation::Copy { array: f(array) },
            Self::Blank { elem, ref shape } => Operation::Blank { elem, shape: each(shape, f) },
            Self::Update { array, ref view, value } => {
                Operation::Update { array: f(array), view: view.map(f), value: f(value) }
            }
            Self::Check(ref check) => Operation::Check(Box::new(Check {
                condition: f(check.condition),
                fault: check.fault.clone(),
                facts: each(&check.facts, f),
                site: check.site,
            })),
            Self::Emit { sink, ref indices, ref values } => Operation::Emit {
                sink: f(sink),
                indices: each(indices, f),
                values: each(values, f),
            },
            Self::Trace { ref label, value } => {
                Operation::Trace { label: label.clone(), value: f(value) }
            }
        }
    }
}

impl<A: Copy> View<A> {
    pub(crate) fn map<B>(&self, f: &mut impl FnMut(A) -> B) -> View<B> {
        let start = each(&self.start, f);
        let axis =
            |axis: &Axis<A>| Axis { along: axis.along, len: f(axis.len), step: f(axis.step) };
        View { start, axes: self.axes.iter().map(axis).collect() }
    }
}

pub(super) fn each<A: Copy, B, C: FromIterator<B>>(
    operands: &[A],
    f: &mut impl FnMut(A) -> B,
) -> C {
    operands.iter().copied().map(f).collect()
}
