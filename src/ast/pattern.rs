//! Patterns.

use serde::{Deserialize, Serialize};

use super::{Attr, Literal, Name, PatId, TypeId};
use crate::diagnostics::Span;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pat {
    pub kind: PatKind,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PatKind {
    Wildcard,
    /// An identifier, or an operator in parentheses.
    Name(Name),
    Literal(Literal),
    Tuple(Vec<PatId>),
    /// `{x}` is held as `{x = x}`, and `{x: t}` as `{x = x: t}`.
    Record(Vec<(Name, PatId)>),
    Constructor {
        name: Name,
        payload: Vec<PatId>,
    },
    Ascribe {
        pat: PatId,
        ty: TypeId,
    },
    Attributed {
        attr: Attr,
        pat: PatId,
    },
}
