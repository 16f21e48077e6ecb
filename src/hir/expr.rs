//! Expressions, patterns and the statements of `do` blocks.
//!
//! Some forms of the source are spelled with others:
//!
//! | Source | Here |
//! |---|---|
//! | `a && b`, `a \|\| b` | `if a then b else false`, `if a then true else b` |
//! | `(x op)` | `op x`, as a [`Notation::Section`] |
//! | `(op y)` | `let v = y in \x -> x op v`, without the `let` if `y` is a variable or a literal |
//! | `(.a[i])` | `\x -> x.a[i]` |
//! | `let a[i] = v`, `a[i] := v` | `let a = a with [i] = v`, `a := a with [i] = v` |
//! | `loop (a, b) for ...` | `loop (a, b) = (a, b) for ...` |

use la_arena::Idx;

use super::{Attr, Instance, Name, RangeKind, Scheme, SizeId, TypeId};
use crate::diagnostics::Span;
use crate::primitive::{Op, Scalar};

pub(crate) type ExprId = Idx<Expr>;
pub(crate) type PatId = Idx<Pat>;
pub(crate) type VarId = Idx<Var>;

/// A local variable, a size parameter or an unknown size.
#[derive(Clone, Debug)]
pub(crate) struct Var {
    /// Empty if the checker made it up.
    pub name: Name,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Literal(Scalar),
    /// A string, or an array of scalar literals.
    Scalars(Box<[Scalar]>),
    /// `???`, which fails when it runs.
    Hole,
    Var(VarId),
    /// A value of a module, or a local function.
    Instance(Instance),
    /// The fields as they are written and run, which need not be the order of the type.
    Record(Box<[(Name, ExprId)]>),
    Construct(Name, Box<[ExprId]>),
    Array(Box<[ExprId]>),
    /// `start..second...end`, of any integer type.
    Range {
        start: ExprId,
        second: Option<ExprId>,
        end: ExprId,
        kind: RangeKind,
    },
    Access(ExprId, Step),
    /// `source with path = value`. The subscripts run first, then `value`, then `source`.
    /// The size of `value` must be checked at run time against that of a slice. If the path
    /// has only fields, the result takes its sizes from `value`.
    Update {
        source: ExprId,
        path: Box<[Step]>,
        value: ExprId,
    },
    /// A built-in operator with all its operands, at the type of the first. `Eq` and `Ne`
    /// also compare records, sums and arrays, whose sizes are equal.
    Op(Op, Box<[ExprId]>),
    /// At least one argument. The function runs last, except in a section.
    Apply {
        function: ExprId,
        args: Box<[ExprId]>,
        notation: Notation,
    },
    Lambda(Box<Function>),
    Let(Box<[Binding]>, ExprId),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Match(ExprId, Box<[(PatId, ExprId)]>),
    Loop(Box<Loop>),
    /// `do { statements result }`
    Do(Box<[Stmt]>, ExprId),
    /// `expr : type`, which does nothing at run time.
    Ascribe(ExprId, Box<Annotation>),
    /// `expr :> type`: fails unless the value has the sizes of this expression's type.
    Coerce(ExprId, Box<Annotation>),
    Assert {
        condition: ExprId,
        body: ExprId,
    },
    Attributed(Box<Attr>, ExprId),
}

/// How an application is written, which decides the order of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    /// `f a b`: the arguments run from right to left.
    Prefix,
    /// `a op b`: the arguments run from left to right.
    Infix,
    /// `(a op)`: the operator is a name whose sizes are known before its one argument runs.
    Section,
}

/// One step from a value to a part of it.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Field(Name),
    /// One subscript for each leading dimension, and at least one.
    Index(Box<[Subscript]>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Subscript {
    /// An integer of any type.
    At(ExprId),
    /// `start:end:stride`, each an `i64`.
    Slice { start: Option<ExprId>, end: Option<ExprId>, stride: Option<ExprId> },
}

/// A size that becomes known when an expression has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewSize {
    /// The expression is an argument that later sizes depend on, and this is what they call
    /// its value: an unknown size, which is bound here, or the expression itself as a size.
    /// Remembering the second kind saves computing it again from arrays that may since have
    /// been consumed.
    Value(SizeId),
    /// An unknown size that stands alone as a size in the expression's type, outside any
    /// function type, and is read from its value there. It is zero if an abstract type
    /// drops it. Each read of a `var` that may change its size binds that size anew.
    Shape(VarId),
}

/// A lambda, or the code of a named function or constant.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    /// The written parameters. The body may itself be a function.
    pub params: Box<[PatId]>,
    pub result: Option<Annotation>,
    pub body: ExprId,
}

/// A type as it is written.
#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    /// The type with its marks, also those inside abbreviations. Its sizes mean nothing.
    pub written: TypeId,
    /// The expressions written in its brackets. They never run: the types say what they mean.
    pub sizes: Box<[ExprId]>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Binding {
    /// `let [n] pat = value`. Once `pat` is bound, each of `sizes` takes the value beside it.
    Value { sizes: Box<[(VarId, SizeId)]>, pat: PatId, value: ExprId },
    /// A local function, which is not recursive. Each use is an [`Instance`] of `scheme`.
    Function { name: VarId, scheme: Scheme, function: Box<Function> },
}

/// `loop pat = init form do body`. `init` runs first, then the bound or array of `form`.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    /// The sizes that change between rounds. Each stands alone as a size in the type of
    /// `pat`, and is read from the state whenever `pat` is bound.
    pub sizes: Box<[VarId]>,
    pub pat: PatId,
    pub init: ExprId,
    pub form: LoopForm,
    pub body: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum LoopForm {
    /// `for counter < bound`, of any integer type.
    For {
        counter: VarId,
        bound: ExprId,
    },
    ForIn {
        pat: PatId,
        array: ExprId,
    },
    While(ExprId),
}

#[derive(Clone, Debug)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum StmtKind {
    Let(Binding),
    /// Declares a variable that can be assigned. No size mentions it.
    Var {
        var: VarId,
        annotation: Option<Annotation>,
        value: ExprId,
    },
    /// `var` belongs to the innermost `do` block.
    Assign {
        var: VarId,
        value: ExprId,
    },
    Loop(LoopForm, Box<[Stmt]>),
    If {
        condition: ExprId,
        then: Box<[Stmt]>,
        otherwise: Box<[Stmt]>,
    },
    Break,
    Continue,
    Return(ExprId),
}

#[derive(Clone, Debug)]
pub(crate) struct Pat {
    pub kind: PatKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum PatKind {
    Wildcard,
    Var(VarId),
    Literal(Scalar),
    /// Every field, in the order of the type.
    Record(Box<[(Name, PatId)]>),
    Construct(Name, Box<[PatId]>),
    Annotated(PatId, Annotation),
}

impl LoopForm {
    /// The bound or the array, which runs once before the first round.
    pub(crate) fn operand(self) -> Option<ExprId> {
        match self {
            Self::For { bound: operand, .. } | Self::ForIn { array: operand, .. } => Some(operand),
            Self::While(_) => None,
        }
    }
}

impl Step {
    /// The expressions in the step, in the order in which they run.
    pub(crate) fn operands(&self) -> impl Iterator<Item = ExprId> {
        let subscripts = match self {
            Self::Field(_) => &[][..],
            Self::Index(subscripts) => subscripts,
        };
        let operands = subscripts.iter().flat_map(|subscript| match *subscript {
            Subscript::At(index) => [Some(index), None, None],
            Subscript::Slice { start, end, stride } => [start, end, stride],
        });
        operands.flatten()
    }
}
