//! MIR: first-order, monomorphic, structured code with mutable locals.
//!
//! Records and sums are flattened, so every local holds one scalar or one array of
//! scalars, and sizes are ordinary `i64` values. [`Operation`], [`Sweep`] and the
//! description of a [`Program`] are shared with JoinIR.
//!
//! Invariants:
//! - Every local has one owner: the function or lambda whose parameter it is, the loop
//!   whose parameter or counter it is, or the scope that declares it. It is mentioned only
//!   inside its owner, and has no value until it is assigned.
//! - A lambda assigns only locals declared inside it, and no jump leaves it.
//! - `break` and `continue` end their scope and refer to the innermost loop.
//! - Operations check nothing: a [`Check`] before them has ruled out an index out of
//!   bounds, a negative size or unequal shapes.
//! - Nothing reads an array, or a view of it, after it is consumed. Only for the
//!   [`Function::size_reads`] is that left for `join_ir::stale_sizes` to prove.

mod derivative;
mod operation;
pub(crate) mod print;
mod program;
mod specialise;
mod sweep;
pub(crate) mod typing;
mod verify;

use la_arena::{Arena, Idx};
use smol_str::SmolStr;

pub(crate) use derivative::{Derivative, Mode};
pub(crate) use operation::{Axis, Check, Operation, Storage, View};
pub(crate) use program::{
    Entry, FuncId, Global, GlobalId, Inline, Program, Signature, Site, SiteId, Type,
};
pub(crate) use specialise::{SizeTiming, Tuning, specialise};
pub(crate) use sweep::{Monoid, Output, Scan, Sweep, Translate};
pub(crate) use verify::verify;

use crate::diagnostics::Span;
use crate::primitive::Scalar;

pub(crate) type LocalId = Idx<Local>;
pub(crate) type ScopeId = Idx<Scope>;

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) signature: Signature,
    pub(crate) locals: Arena<Local>,
    pub(crate) scopes: Arena<Scope>,
    pub(crate) body: Lambda,
    /// Where a size that is written in a type is computed by code that may read arrays.
    pub(crate) size_reads: Vec<Span>,
}

#[derive(Clone, Debug)]
pub(crate) struct Local {
    /// The user's name for it, with the path to the leaf, as in `z.re`.
    pub(crate) name: Option<SmolStr>,
    pub(crate) ty: Type,
    pub(crate) kind: LocalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LocalKind {
    Plain,
    /// The boolean that carries a `return` out of nested loops and branches. It is `false`
    /// whenever a loop that writes it starts. Once it is `true`, nothing reads the plain
    /// locals that those loops and branches write.
    Flag,
    /// Receives a value on the way out of a loop, and is not read before that.
    Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Local(LocalId),
    Const(Scalar),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    /// The locals that it declares.
    pub(crate) locals: Vec<LocalId>,
    pub(crate) stmts: Vec<Stmt>,
}

/// A scope with parameters and results. The results are read at the end of the scope.
#[derive(Clone, Debug)]
pub(crate) struct Lambda {
    pub(crate) params: Vec<LocalId>,
    pub(crate) scope: ScopeId,
    pub(crate) results: Vec<Operand>,
}

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    /// Computes `value`, then writes each of its results to a target.
    Assign {
        targets: Vec<LocalId>,
        value: Rvalue,
    },
    If {
        condition: Operand,
        then: ScopeId,
        otherwise: ScopeId,
    },
    Loop(Box<Loop>),
    Break,
    Continue,
}

#[derive(Clone, Debug)]
pub(crate) enum Rvalue {
    /// The operands themselves, all read before any target is written. No array is copied.
    Use(Vec<Operand>),
    Operation(Operation<Operand>),
    Call {
        callee: FuncId,
        args: Vec<Operand>,
        site: SiteId,
    },
    Sweep(Box<Sweep<Operand, Lambda>>),
    Scan(Box<Scan<Operand, Lambda>>),
    Derivative(Box<Derivative<Operand, Lambda>>),
}

/// Runs `body` again and again; reaching its end is a `continue`.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    #[cfg_attr(not(feature = "ownership"), expect(dead_code, reason = "only plans show it"))]
    pub(crate) span: Span,
    pub(crate) params: Vec<LoopParam>,
    pub(crate) form: LoopForm,
    pub(crate) body: ScopeId,
}

#[derive(Clone, Debug)]
pub(crate) struct LoopParam {
    pub(crate) local: LocalId,
    pub(crate) init: Operand,
    /// The local outside the loop that receives the final value.
    pub(crate) result: LocalId,
}

#[derive(Clone, Debug)]
pub(crate) enum LoopForm {
    /// `counter` runs from zero up to `bound`, an integer that is read once.
    For { counter: LocalId, bound: Operand },
    /// Before each round, runs a lambda with no parameters and one boolean result.
    While(Lambda),
    /// Ends only by `break`.
    Forever,
}

impl Operand {
    pub(crate) const fn i64(value: i64) -> Self {
        Self::Const(Scalar::i64(value))
    }

    pub(crate) const fn bool(value: bool) -> Self {
        Self::Const(Scalar::bool(value))
    }

    pub(crate) fn local(self) -> Option<LocalId> {
        if let Self::Local(local) = self { Some(local) } else { None }
    }

    pub(crate) fn constant(self) -> Option<Scalar> {
        if let Self::Const(scalar) = self { Some(scalar) } else { None }
    }

    pub(crate) fn ty(self, locals: &Arena<Local>) -> Type {
        match self {
            Self::Local(local) => locals[local].ty,
            Self::Const(scalar) => Type::Scalar(scalar.ty()),
        }
    }
}

impl Rvalue {
    /// Visits the operands outside its lambdas.
    pub(crate) fn for_each_operand(&self, visit: impl FnMut(Operand)) {
        match self {
            Self::Use(operands) | Self::Call { args: operands, .. } => {
                operands.iter().copied().for_each(visit);
            }
            Self::Operation(operation) => operation.for_each_operand(visit),
            Self::Sweep(sweep) => sweep.for_each_operand(visit),
            Self::Scan(scan) => scan.for_each_operand(visit),
            Self::Derivative(derivative) => derivative.for_each_operand(visit),
        }
    }

    pub(crate) fn lambdas(&self) -> impl Iterator<Item = &Lambda> {
        let (sweep, operator) = match self {
            Self::Sweep(sweep) => (Some(sweep), None),
            Self::Scan(scan) => (None, Some(&scan.monoid.op)),
            Self::Derivative(derivative) => (None, Some(&derivative.function)),
            Self::Use(_) | Self::Operation(_) | Self::Call { .. } => (None, None),
        };
        sweep.into_iter().flat_map(|sweep| sweep.lambdas()).chain(operator)
    }
}
