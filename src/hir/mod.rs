//! Resolved, typed code with sizes. Modules and polymorphism are still there.
//!
//! [`check()`] makes it from the syntax tree. A [`Program`] is indexed by every ID in this
//! module: `program[expr]`, `program[ty]`. Start at [`item`] for definitions and modules, [`expr`]
//! for code, and [`types`] for types and sizes.
//!
//! Invariants:
//! - Every binder has its own [`VarId`], so nothing is shadowed. Code is a tree.
//! - Qualified names, `open`, imports and type abbreviations are gone.
//! - Every expression and pattern has a type without [`Type::Marked`]. No type or size is
//!   one of the forms that only the checker uses.
//! - Patterns outside `match` cannot fail, and the cases of a `match` cover every value.
//! - Arrays, branches, loop states and `var`s hold no functions.
//! - A size can be evaluated wherever it is needed: see the note "When sizes are known".
//!
//! # When sizes are known
//!
//! Operands run from left to right, with the exceptions that [`ExprKind::Apply`] and
//! [`ExprKind::Update`] state. A variable stays bound until the end of the innermost
//! function body, branch, loop body, loop condition or `do` block. A `let` does not end it, and
//! so the type of a `let` may mention its variables.
//!
//! A variable in a size is an ordinary one, a size parameter, or an *unknown size*. An unknown
//! size is bound by the expression for which [`Program::new_sizes`] lists it, or by
//! [`Loop::sizes`].
//!
//! The sizes in an [`Instance`], and in the type of a hole, an empty array, a constructor or a
//! coercion, mention only variables that are bound once the operands of that expression have
//! run. So do the sizes in the parameters of a function, given its earlier parameters.

pub(crate) mod alias;
mod check;
mod expr;
mod fold;
mod intern;
mod intrinsic;
mod item;
mod link;
mod print;
mod show;
mod types;

use std::ops::Index;

use la_arena::Arena;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::check::check;
pub(crate) use self::expr::*;
pub(crate) use self::intern::Types;
pub(crate) use self::intrinsic::Intrinsic;
pub(crate) use self::item::*;
pub(crate) use self::link::{Frame, Linker};
pub(crate) use self::types::*;
pub(crate) use crate::ast::{Attr, Liftedness, RangeKind};

/// An identifier, an operator, a field or a constructor, as the user wrote it.
pub(crate) type Name = smol_str::SmolStr;

/// A checked program. Of the prelude, it holds only what the program mentions.
#[derive(Debug, Default)]
pub(crate) struct Program {
    pub types: Types,
    pub exprs: Arena<Expr>,
    pub pats: Arena<Pat>,
    pub vars: Arena<Var>,
    pub type_params: Arena<TypeParam>,
    pub values: Arena<Value>,
    pub abstracts: Arena<AbstractType>,
    pub functors: Arena<Functor>,
    pub applications: Arena<Application>,
    /// Every definition, forward and application, each after all those that it mentions.
    pub order: Vec<Item>,
    /// The entry points of the root file, as they are declared.
    pub entries: Vec<Entry>,
    new_sizes: FxHashMap<ExprId, SmallVec<[NewSize; 2]>>,
}

impl Program {
    /// The sizes that become known when `expr` has run.
    pub(crate) fn new_sizes(&self, expr: ExprId) -> &[NewSize] {
        self.new_sizes.get(&expr).map_or(&[], |sizes| sizes)
    }

    /// The variable of a pattern that is only a name, perhaps with annotations.
    pub(crate) fn pattern_name(&self, pat: PatId) -> Option<VarId> {
        match self[pat].kind {
            PatKind::Var(var) => Some(var),
            PatKind::Annotated(inner, _) => self.pattern_name(inner),
            _ => None,
        }
    }

    /// Calls `each` on `pat` and every pattern inside it, parents first.
    pub(crate) fn walk_pattern(&self, pat: PatId, each: &mut impl FnMut(&Pat)) {
        each(&self[pat]);
        match &self[pat].kind {
            PatKind::Record(fields) => {
                fields.iter().for_each(|field| self.walk_pattern(field.1, each))
            }
            PatKind::Construct(_, payload) => {
                payload.iter().for_each(|&part| self.walk_pattern(part, each))
            }
            &PatKind::Annotated(inner, _) => self.walk_pattern(inner, each),
            PatKind::Wildcard | PatKind::Var(_) | PatKind::Literal(_) => {}
        }
    }

    /// What a value of type `ty` may hide.
    pub(crate) fn liftedness(&self, ty: TypeId) -> Liftedness {
        match &self[ty] {
            Type::Function { .. } => Liftedness::Lifted,
            // Rust 1.95 miscompiles `.max(constant)` on a recursive call in tail position.
            &Type::Exists(_, inner) => match self.liftedness(inner) {
                Liftedness::Lifted => Liftedness::Lifted,
                Liftedness::SizeLifted | Liftedness::Unlifted => Liftedness::SizeLifted,
            },
            &Type::Marked(_, inner) => self.liftedness(inner),
            &Type::Param(param) => self[param].liftedness,
            &Type::Abstract(id, _) => self[id].liftedness,
            other => {
                let parts = other.components().into_iter().map(|part| self.liftedness(part));
                parts.max().unwrap_or(Liftedness::Unlifted)
            }
        }
    }
}

macro_rules! index_program {
    ($($table:ident[$id:ty]: $node:ty),* $(,)?) => {$(
        impl Index<$id> for Program {
            type Output = $node;

            fn index(&self, id: $id) -> &$node {
                &self.$table[id]
            }
        }
    )*};
}

index_program! {
    types[TypeId]: Type,
    types[SizeId]: Size,
    exprs[ExprId]: Expr,
    pats[PatId]: Pat,
    vars[VarId]: Var,
    type_params[TypeParamId]: TypeParam,
    values[ValueId]: Value,
    abstracts[AbstractId]: AbstractType,
    functors[FunctorId]: Functor,
    applications[ApplicationId]: Application,
}
