//! The source as written, with spans.
//!
//! [`load`] reads a root file and all that it imports. Each [`File`] keeps its expressions,
//! patterns, types and statements in arenas, and is indexed by their IDs.
//!
//! Invariants:
//! - A file is a tree: no node has two parents.
//! - Parentheses leave no node, and a tuple never has exactly one component.
//! - A chain of `let`s is one node. A chain of operators is as deep as it is long.
//! - `break` and `continue` are inside a loop of their own `do` block.
//! - A list whose documentation says "at least one" is not empty.

mod bundle;
mod decl;
mod error;
mod expr;
mod id;
pub(crate) mod json;
mod lexer;
mod literal;
mod load;
mod parser;
mod pattern;
mod print;
#[cfg(test)]
mod tests;
mod types;

use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

pub use self::bundle::Bundle;
pub(crate) use self::decl::*;
pub(crate) use self::expr::*;
pub(crate) use self::id::{ExprId, Id, ImportId, Nodes, PatId, StmtId, TypeId};
pub(crate) use self::literal::{Literal, Number};
pub use self::load::Root;
pub(crate) use self::load::{Intrinsics, Program, load};
pub(crate) use self::parser::is_declarations;
pub(crate) use self::pattern::*;
pub(crate) use self::types::*;
use crate::diagnostics::Span;

/// How deeply constructs may nest. Later phases recurse over the tree, and their stack is finite.
const MAX_NESTING: u32 = 10_000;

/// How tall a tree may grow through chains such as `a + b + c`, which the parser reads in a loop.
const MAX_HEIGHT: u32 = 100_000;

/// One parsed source file.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct File {
    /// Whether the file starts with `#![results(fresh)]`.
    pub fresh_results: bool,
    pub decls: Vec<Decl>,
    pub imports: Nodes<Import>,
    pub exprs: Nodes<Expr>,
    pub pats: Nodes<Pat>,
    pub types: Nodes<Type>,
    pub stmts: Nodes<Stmt>,
}

/// An identifier, an operator, a constructor without its `#`, or a field such as `x` or `0`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Name {
    pub text: SmolStr,
    #[serde(default)]
    pub span: Span,
}

/// `a.b.c`. In an expression, only resolution can tell where modules end and fields begin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct QualName {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub qualifiers: Vec<Name>,
    #[serde(flatten)]
    pub name: Name,
}

/// What stands in `#[...]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attr {
    /// An identifier or a decimal number.
    #[serde(flatten)]
    pub name: Name,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Attr>,
}

impl QualName {
    pub(crate) fn span(&self) -> Span {
        self.qualifiers.first().unwrap_or(&self.name).span.to(self.name.span)
    }
}

impl From<Name> for QualName {
    fn from(name: Name) -> Self {
        Self { qualifiers: Vec::new(), name }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for QualName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.qualifiers.iter().try_for_each(|qualifier| write!(f, "{qualifier}."))?;
        self.name.fmt(f)
    }
}
