//! Types as written.

use serde::{Deserialize, Serialize};

use super::{ExprId, Name, QualName, TypeId};
use crate::diagnostics::Span;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Type {
    pub kind: TypeKind,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TypeKind {
    /// `i32`, `m.t`, or `vec [n] f32`.
    Name {
        name: QualName,
        args: Vec<TypeArg>,
    },
    Array {
        size: Size,
        element: TypeId,
    },
    Tuple(Vec<TypeId>),
    Record(Vec<(Name, TypeId)>),
    /// At least one constructor, each with its payload.
    Sum(Vec<(Name, Vec<TypeId>)>),
    /// `(name: param) -> result`, or `param -> result`.
    Function {
        name: Option<Name>,
        param: TypeId,
        result: TypeId,
    },
    /// `?[n][m].body`, with at least one size.
    Exists {
        sizes: Vec<Name>,
        body: TypeId,
    },
    /// `*t`: consumed as a parameter, fresh as a result.
    Unique(TypeId),
    /// `@t`: a result that may alias the arguments, also under `#![results(fresh)]`.
    Aliasing(TypeId),
}

/// `[expr]`, or the anonymous size `[]`. The span includes the brackets.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Size {
    pub expr: Option<ExprId>,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TypeArg {
    Size(Size),
    Type(TypeId),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TypeParam {
    /// `[n]`
    Size(Name),
    /// `'t`, `'~t` or `'^t`
    Type(Name, Liftedness),
}

/// What a type may hide. Each level allows all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Liftedness {
    Unlifted,
    /// `~`: existential sizes.
    SizeLifted,
    /// `^`: functions too.
    Lifted,
}

impl Liftedness {
    /// What follows `type` or `'` in the source.
    pub(crate) fn mark(self) -> &'static str {
        match self {
            Self::Unlifted => "",
            Self::SizeLifted => "~",
            Self::Lifted => "^",
        }
    }
}
