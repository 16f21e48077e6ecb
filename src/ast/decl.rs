//! Declarations, modules and module types.

use serde::{Deserialize, Serialize};

use super::{Attr, ExprId, ImportId, Liftedness, Name, PatId, QualName, TypeId, TypeParam};
use crate::diagnostics::Span;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decl {
    pub kind: DeclKind,
    #[serde(default)]
    pub is_local: bool,
    #[serde(default)]
    pub attrs: Vec<Attr>,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DeclKind {
    /// `def`, or a top-level `let`.
    Def(Function),
    Entry(Function),
    Type(TypeBinding),
    /// `module name (p: sig)... : signature = body`
    Module {
        name: Name,
        params: Vec<ModuleParam>,
        signature: Option<Signature>,
        body: ModuleExpr,
    },
    /// `module type name = signature`
    Signature {
        name: Name,
        signature: Signature,
    },
    Open(ModuleExpr),
    /// `import "path"`, which means `local open import "path"`.
    Import(ImportId),
}

/// A named function, or a constant if it has no parameters. `def x + y` has the name `+`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Function {
    pub name: Name,
    pub type_params: Vec<TypeParam>,
    pub params: Vec<PatId>,
    pub result: Option<TypeId>,
    pub body: ExprId,
}

/// `type name params = definition`
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TypeBinding {
    pub name: Name,
    pub liftedness: Liftedness,
    pub params: Vec<TypeParam>,
    pub definition: TypeId,
}

/// The path of an `import`, as written.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Import {
    pub path: String,
    #[serde(default)]
    pub span: Span,
}

/// `(name: signature)`
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModuleParam {
    pub name: Name,
    pub signature: Signature,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModuleExpr {
    pub kind: Box<ModuleExprKind>,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ModuleExprKind {
    Name(QualName),
    Import(ImportId),
    /// `{ decls }`
    Decls(Vec<Decl>),
    Apply {
        function: ModuleExpr,
        arg: ModuleExpr,
    },
    Ascribe {
        module: ModuleExpr,
        signature: Signature,
    },
    /// `\(param: sig) : result -> body`. Several parameters nest.
    Lambda {
        param: ModuleParam,
        result: Option<Signature>,
        body: ModuleExpr,
    },
}

/// A module type.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signature {
    pub kind: Box<SignatureKind>,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SignatureKind {
    Name(QualName),
    /// `{ specs }`
    Specs(Vec<Spec>),
    /// `base with name params = definition`
    With {
        base: Signature,
        name: QualName,
        params: Vec<TypeParam>,
        definition: TypeId,
    },
    /// `(name: param) -> result`, or `param -> result`.
    Arrow {
        name: Option<Name>,
        param: Signature,
        result: Signature,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spec {
    pub kind: SpecKind,
    #[serde(default)]
    pub attrs: Vec<Attr>,
    #[serde(default)]
    pub span: Span,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SpecKind {
    Val {
        name: Name,
        type_params: Vec<TypeParam>,
        ty: TypeId,
    },
    /// `type name params`
    AbstractType {
        name: Name,
        liftedness: Liftedness,
        params: Vec<TypeParam>,
    },
    Type(TypeBinding),
    Module {
        name: Name,
        signature: Signature,
    },
    Include(Signature),
}
