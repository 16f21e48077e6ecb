//! What the checker can find wrong with a program. [`super::wording`] puts it into words.
//!
//! Types and sizes are held as text, since they may be only partly inferred when they are found.

use crate::diagnostics::Span;
use crate::hir::{Liftedness, Name};
use crate::primitive::PrimType;

/// An error or a warning, without the place where it is found.
#[derive(Debug)]
pub(super) enum Problem {
    UnknownName {
        space: Namespace,
        name: Name,
        module: Option<Name>,
        similar: Option<Name>,
    },
    /// A name that starts with `_` is used.
    UnderscoreUsed {
        name: Name,
    },
    Duplicate {
        name: Name,
        first: Span,
    },
    /// A name or a module expression is not the sort of thing that its place needs.
    WrongKind {
        found: Kind,
        expected: Kind,
    },
    ReservedOperator {
        name: Name,
    },
    Mismatch {
        role: Role,
        expected: String,
        found: String,
        clash: Clash,
    },
    /// Something is applied to more than the `takes` arguments that its type allows.
    NotAFunction {
        ty: String,
        takes: usize,
        function: Span,
    },
    AmbiguousType {
        known: String,
    },
    LiteralOutOfRange {
        literal: String,
        ty: PrimType,
    },
    Unmatched {
        example: String,
    },
    Refutable {
        example: String,
    },
    /// A loop without `= init` has a pattern that is not made of names.
    NoInitialValue,
    TypeArguments {
        name: Name,
        params: String,
    },
    /// An abbreviation hides more than its keyword allows.
    NeedsLifting {
        name: Name,
        needed: Liftedness,
    },
    UnusedSize {
        name: Name,
    },
    /// A size must be read from a value, but no array has exactly that size.
    UnreadableSize {
        name: Option<Name>,
    },
    InvalidSize,
    SizeMentionsVar {
        name: Name,
        declared: Span,
    },
    SizeMismatch {
        role: Role,
        expected: String,
        found: String,
        sizes: [String; 2],
        origins: Vec<Origin>,
    },
    /// A size that differs from call to call meets one that must be the same in all.
    VaryingSize {
        role: Role,
        expected: String,
        found: String,
    },
    AmbiguousSize,
    /// A size is needed where it is not yet computed, or no longer in scope.
    Causality {
        origin: Option<Origin>,
    },
    /// A function's type would mention a variable that its callers cannot name.
    InaccessibleSize {
        origin: Option<Origin>,
    },
    /// A constant has both size parameters and unknown sizes.
    PolymorphicConstant {
        name: Name,
    },
    Recursion {
        name: Name,
        fault: RecursionFault,
    },
    NotAssignable {
        name: Name,
        declared: Span,
        is_var: bool,
    },
    ModuleMismatch {
        path: Name,
        spec: Span,
        definition: Option<Span>,
        fault: MatchFault,
    },
    /// `with` names something that is not an abstract type with those parameters.
    Refinement {
        name: Name,
        params: Option<String>,
    },
    EntryPoint {
        name: Name,
        fault: EntryFault,
    },
    TypeTooLarge,
    ModulesTooLarge,
    TooManyConstructors,
    UnusedName {
        name: Name,
    },
    DefaultedType {
        ty: PrimType,
    },
    Hole {
        ty: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    /// Values and modules.
    Term,
    Type,
    Signature,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Value,
    Module,
    Functor,
    Intrinsics,
}

/// Why a type is expected of something. A span is that of what sets the expectation.
#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    Argument(Span),
    Operand,
    RightOperand(Span),
    Annotated(Span),
    Result(Span),
    RecursiveResult,
    Branch(Span),
    Element(Span),
    Condition,
    Indexed,
    Projected,
    Subscript,
    Bound,
    Size,
    Pattern,
    LoopInit(Span),
    LoopBody(Span),
    Assigned(Span),
    Updated(Span),
}

/// The reason that two types do not unify.
#[derive(Debug)]
pub(super) enum Clash {
    Different,
    Infinite,
    NoField {
        name: Name,
        similar: Option<Name>,
    },
    NoConstructor {
        name: Name,
        similar: Option<Name>,
    },
    Payload {
        name: Name,
        counts: [usize; 2],
    },
    /// `part` is more lifted than `by` allows.
    Lifted {
        part: String,
        is: Liftedness,
        by: Restriction,
    },
    NoEquality {
        part: String,
    },
    /// A type parameter would be needed outside the function that declares it.
    Escapes {
        param: Name,
        declared: Span,
    },
}

/// What limits the liftedness of a type.
#[derive(Clone, Debug)]
pub(super) enum Restriction {
    Element,
    Branch,
    Loop,
    Var,
    Param(Name, Liftedness),
}

/// Where a size comes from.
#[derive(Debug)]
pub(super) struct Origin {
    pub size: String,
    pub source: Source,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Variable,
    Constant,
    /// The `[]` of a parameter, or a size that is still to be inferred.
    Anonymous,
    Result,
    Argument,
    Slice,
    Range,
    Branches,
    Loop,
    /// The size of a `var` that may change it.
    Resizable,
    /// Stands for any size while two function types are compared.
    EachCall,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum RecursionFault {
    ReturnsFunction,
    NotFullyApplied,
    FunctionChanged { param: Span },
}

#[derive(Debug)]
pub(super) enum MatchFault {
    Missing {
        space: Namespace,
        similar: Option<Name>,
    },
    Kind {
        found: Kind,
        expected: Kind,
    },
    Parameters {
        expected: String,
        found: String,
    },
    Lifted(Liftedness),
    UnreadableSize(Name),
    Definition {
        expected: String,
        found: String,
    },
    Type {
        expected: String,
        found: String,
    },
    /// A constant's type is a size-lifted type that has been replaced by its definition.
    SizeLiftedConstant,
}

#[derive(Debug)]
pub(super) enum EntryFault {
    Nested,
    Polymorphic(String),
    HigherOrder(String),
    /// No argument has exactly this size.
    UnreadableSize {
        size: String,
        ty: String,
    },
}

impl Problem {
    pub(super) fn is_warning(&self) -> bool {
        matches!(self, Self::UnusedName { .. } | Self::DefaultedType { .. } | Self::Hole { .. })
    }
}

impl Restriction {
    /// The most lifted type that it allows.
    pub(super) fn limit(&self) -> Liftedness {
        match self {
            Self::Element => Liftedness::Unlifted,
            Self::Branch | Self::Loop | Self::Var => Liftedness::SizeLifted,
            Self::Param(_, liftedness) => *liftedness,
        }
    }
}

/// The candidate that `name` is most likely a misspelling of. The first wins a tie.
pub(super) fn similar<'a>(name: &str, candidates: impl Iterator<Item = &'a Name>) -> Option<Name> {
    let limit = name.chars().count() / 3;
    let near = candidates.filter(|candidate| candidate.len().abs_diff(name.len()) <= limit);
    let lowercase = name.to_lowercase();
    let distance = |candidate: &Name| strsim::osa_distance(&lowercase, &candidate.to_lowercase());
    let scored = near.map(|candidate| (distance(candidate), candidate));
    scored
        .filter(|&(distance, _)| distance <= limit)
        .min_by_key(|pair| pair.0)
        .map(|pair| pair.1.clone())
}
