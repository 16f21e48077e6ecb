//! Types and sizes.
//!
//! Both are interned, so equal IDs mean equal structure. The converse fails: the checker takes
//! `[n+1]` for `[1+n]`, and the names that function types and `?[n].` bind do not matter.

use std::cmp::Ordering;
use std::sync::Arc;

use la_arena::Idx;

use super::{AbstractId, Liftedness, Name, ValueId, VarId};
use crate::ast::RangeKind;
use crate::diagnostics::Span;
use crate::primitive::{Op, PrimType, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SizeId(pub(super) u32);

pub(crate) type TypeParamId = Idx<TypeParam>;

/// The most constructors that a sum may have, so that a tag fits in a byte.
pub(crate) const MAX_CONSTRUCTORS: usize = 256;

/// A constructor's name and payload.
pub(crate) type Variant = (Name, Arc<[TypeId]>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Prim(PrimType),
    Array(SizeId, TypeId),
    /// Sorted by [`field_order`]. A tuple has the fields `0`, `1` and so on.
    Record(Arc<[(Name, TypeId)]>),
    /// Sorted by name. A constructor's tag is its position.
    Sum(Arc<[Variant]>),
    /// `name` is there if sizes in `result` mention the argument. It is bound by this type
    /// alone, even if some function has a parameter with the same ID.
    Function {
        name: Option<VarId>,
        param: TypeId,
        result: TypeId,
    },
    /// `?[k].t`: each value has its own sizes. It stands in function types, in the arguments
    /// of abstract types, for lifted type parameters, for size-lifted abstract types, and as
    /// the type of a `var` that may change its size. A placeholder for such a value, like
    /// the payload of a constructor that was not chosen, may take zero for them.
    Exists(Arc<[VarId]>, TypeId),
    Param(TypeParamId),
    /// An abstract type, with an argument for each parameter of its [`Scheme`].
    Abstract(AbstractId, Arguments),
    /// `*t` or `@t`. Found only in written types: [`super::Annotation::written`] and
    /// [`super::Value::written`]. A leaf has the innermost mark around it, and marks do not
    /// reach into a function type. Under `#![results(fresh)]` the checker has put a `*`
    /// around each written result type that is not a function type.
    Marked(Mark, TypeId),
    /// Only inside the checker: a type that is being inferred.
    Infer(u32),
    /// Only inside the checker: the type of something that has been reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    /// `*`: consumed as a parameter, fresh as a result.
    Unique,
    /// `@`: a result that may alias the arguments.
    Aliasing,
}

/// A size is an expression without binders, whose value is an `i64`. Its parts may have any
/// type. Evaluating it consumes nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Size {
    Literal(Scalar),
    Var(VarId),
    Instance(Instance),
    Node(SizeOp, Arc<[SizeId]>),
    /// The last part of a node whose other parts do not tell its type.
    Type(TypeId),
    /// A size that is different at each call, and is read from the function's arguments.
    /// Found only in the arguments of an [`Instance`], and in written types.
    Any,
    /// Only inside the checker: a size that is being inferred.
    Infer(u32),
    /// Only inside the checker: an expression in a written type, before its own sizes are known.
    Written(super::ExprId),
}

/// How a size is computed from its parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SizeOp {
    Prim(Op, PrimType),
    /// The first part, applied to the others.
    Apply,
    /// One part for each field, in [`field_order`].
    Record(Arc<[Name]>),
    Project(Name),
    /// The elements, or the type if there are none.
    Array,
    /// The first part, indexed by the others.
    Index(Subscripts),
    /// `a with path = v`, from `a`, `v` and the operands of the path. It updates a copy.
    Update(Path),
    /// The payload, and the type.
    Construct(Name),
    /// The value, and the type.
    Coerce,
    /// The start, perhaps the second element, and the end.
    Range(RangeKind),
    /// A built-in operator as a function. It has no parts.
    Operator(Op),
    /// `(op y)`, from the operator and `y`.
    Section,
    /// `(.a[i])`, from the operands of the path.
    Selector(Path),
    /// The condition and the two branches.
    If,
}

/// The steps to a part of a value, without their operands, which are integers of any type.
pub(crate) type Path = Arc<[PathStep]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PathStep {
    Field(Name),
    Index(Subscripts),
}

/// An index has one operand. A slice says which of its start, end and stride are operands.
pub(crate) type Subscripts = Arc<[Option<[bool; 3]>]>;

impl PathStep {
    pub(crate) fn operand_count(&self) -> usize {
        let Self::Index(subscripts) = self else { return 0 };
        let count = |bounds: [bool; 3]| bounds.into_iter().filter(|&is_there| is_there).count();
        subscripts.iter().map(|subscript| subscript.map_or(1, count)).sum()
    }
}

/// A use of a name that has a [`Scheme`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    pub target: Target,
    pub args: Arguments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Value(ValueId),
    /// The variable of a [`super::Binding::Function`].
    Local(VarId),
}

/// What the parameters of a [`Scheme`] stand for, in the same order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Arguments {
    pub types: Arc<[TypeId]>,
    pub sizes: Arc<[SizeId]>,
}

/// A type with type and size parameters, written or inferred: the type of a polymorphic value,
/// or the meaning of a type constructor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Scheme {
    pub types: Arc<[TypeParamId]>,
    pub sizes: Arc<[VarId]>,
    pub ty: TypeId,
}

#[derive(Clone, Debug)]
pub(crate) struct TypeParam {
    pub name: Name,
    pub liftedness: Liftedness,
    pub span: Span,
}

impl From<TypeId> for Scheme {
    fn from(ty: TypeId) -> Self {
        Self { types: Arc::default(), sizes: Arc::default(), ty }
    }
}

/// The order of a record's fields: numbers by value, then names alphabetically.
pub(crate) fn field_order(a: &str, b: &str) -> Ordering {
    let rank = |name: &str| match name.as_bytes().first() {
        Some(b'0'..=b'9') => name.len(),
        _ => usize::MAX,
    };
    (rank(a), a).cmp(&(rank(b), b))
}

/// The position of a field among the sorted fields of a record.
pub(crate) fn field_position<T>(fields: &[(Name, T)], name: &str) -> Option<usize> {
    fields.binary_search_by(|(field, _)| field_order(field, name)).ok()
}

/// Whether sorted fields are those of a tuple.
pub(crate) fn is_tuple<T>(fields: &[(Name, T)]) -> bool {
    fields.len() != 1 && fields.iter().enumerate().all(|(i, (name, _))| name.parse() == Ok(i))
}
