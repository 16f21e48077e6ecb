//! Expressions, and the statements of `do` blocks.

use serde::{Deserialize, Serialize};

use super::{Attr, ExprId, Function, Literal, Name, PatId, QualName, StmtId, TypeId};
use crate::diagnostics::Span;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ExprKind {
    /// A minus sign before a number is part of it, unless its suffix is unsigned.
    Literal(Literal),
    /// Stands for the array of its UTF-8 bytes.
    String(String),
    /// `x`, `m.x`, `r.field`, or an operator in parentheses such as `(+)` or `(m.+)`.
    Name(QualName),
    /// `???`
    Hole,
    Tuple(Vec<ExprId>),
    /// `{x}` is held as `{x = x}`.
    Record(Vec<(Name, ExprId)>),
    Array(Vec<ExprId>),
    /// `start..second...end`
    Range {
        start: ExprId,
        second: Option<ExprId>,
        end: ExprId,
        kind: RangeKind,
    },
    Constructor {
        name: Name,
        payload: Vec<ExprId>,
    },
    /// `base.field` or `base[i, j:k]`
    Access {
        base: ExprId,
        step: Step,
    },
    /// `base with [i].field = value`, with at least one step.
    Update {
        base: ExprId,
        path: Vec<Step>,
        value: ExprId,
    },
    /// At least one argument.
    Apply {
        function: ExprId,
        args: Vec<ExprId>,
    },
    /// Every infix operator, `&&`, `||` and names in backticks included.
    Binary {
        op: QualName,
        left: ExprId,
        right: ExprId,
    },
    Negate(ExprId),
    Not(ExprId),
    /// `(left op)`
    LeftSection {
        op: QualName,
        left: ExprId,
    },
    /// `(op right)`
    RightSection {
        op: QualName,
        right: ExprId,
    },
    /// `(.field[i])`, with at least one step.
    AccessSection(Vec<Step>),
    /// At least one parameter.
    Lambda {
        params: Vec<PatId>,
        result: Option<TypeId>,
        body: ExprId,
    },
    /// `expr : ty`
    Ascribe {
        expr: ExprId,
        ty: TypeId,
    },
    /// `expr :> ty`
    Coerce {
        expr: ExprId,
        ty: TypeId,
    },
    /// At least one binding, each in scope in those after it.
    Let {
        bindings: Vec<Binding>,
        body: ExprId,
    },
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// At least one case.
    Match {
        scrutinee: ExprId,
        cases: Vec<(PatId, ExprId)>,
    },
    /// Without `init`, the variables of `pat` start as those of the same names outside.
    Loop {
        pat: PatId,
        init: Option<ExprId>,
        form: LoopForm,
        body: ExprId,
    },
    /// `do { stmts result }`
    Do {
        stmts: Vec<StmtId>,
        result: ExprId,
    },
    Assert {
        condition: ExprId,
        body: ExprId,
    },
    /// `module.(body)`
    Open {
        module: QualName,
        body: ExprId,
    },
    Attributed {
        attr: Attr,
        expr: ExprId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RangeKind {
    /// `...`
    Inclusive,
    /// `..<`
    UpTo,
    /// `..>`
    DownTo,
}

/// One step from a value to a part of it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Field(Name),
    /// One subscript for each leading dimension. `a[]` has none.
    Index(Vec<Subscript>),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subscript {
    At(ExprId),
    /// `start:end:stride`
    Slice {
        start: Option<ExprId>,
        end: Option<ExprId>,
        stride: Option<ExprId>,
    },
}

/// One `let`, up to the end of its right-hand side.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub kind: BindingKind,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BindingKind {
    /// `let [n] pat = value`
    Value { sizes: Vec<Name>, pat: PatId, value: ExprId },
    /// `let f x = body`, with at least one parameter.
    Function(Function),
    /// `let name[i].field = value`, with at least one step.
    Update { name: Name, path: Vec<Step>, value: ExprId },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LoopForm {
    /// `for counter < bound`. The counter may be `_`.
    For {
        counter: Name,
        bound: ExprId,
    },
    /// `for pat in array`
    ForIn {
        pat: PatId,
        array: ExprId,
    },
    While(ExprId),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StmtKind {
    Let(BindingKind),
    /// `var name: ty = value;`
    Var {
        name: Name,
        ty: Option<TypeId>,
        value: ExprId,
    },
    /// `name[i].field := value;`. An empty path assigns the whole variable.
    Assign {
        name: Name,
        path: Vec<Step>,
        value: ExprId,
    },
    /// The body is a scope, whether or not it was written in braces.
    Loop {
        form: LoopForm,
        body: Vec<StmtId>,
    },
    /// Each arm is a scope. A missing `else` is an empty one.
    If {
        condition: ExprId,
        then: Vec<StmtId>,
        otherwise: Vec<StmtId>,
    },
    Break,
    Continue,
    Return(ExprId),
}
