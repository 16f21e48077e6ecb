//! Definitions, and what is left of modules.
//!
//! Code names the values and abstract types of modules directly, by ID, so a plain module leaves
//! no trace. What remains is:
//!
//! - **Ascription.** `m : sig` makes a [`ValueKind::Forward`] for each `val` of `sig`, and an
//!   [`AbstractKind::Defined`] for each abstract type.
//! - **Parametric modules**, called functors here. The body is checked and stored once. What it
//!   and its parameter declare has the functor as [`Home::owner`], and means something else
//!   in each application. A [`super::Linker`] says what.
//! - **Application.** The argument is ascribed to the parameter's module type, with its types
//!   left visible, and each part of the result gets a new ID that is [`Link::Applied`].

use indexmap::IndexMap;
use la_arena::Idx;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Attr, Function, Instance, Intrinsic, Liftedness, Name, Scheme, TypeId};
use crate::diagnostics::Span;
use crate::primitive::{Member, Op};

pub(crate) type ValueId = Idx<Value>;
pub(crate) type AbstractId = Idx<AbstractType>;
pub(crate) type FunctorId = Idx<Functor>;
pub(crate) type ApplicationId = Idx<Application>;

/// A function or a constant of a module.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub name: Name,
    pub span: Span,
    pub home: Home<ValueId>,
    pub scheme: Scheme,
    /// If a `val` declares the value: the type of `scheme`, with its marks.
    pub written: Option<TypeId>,
    pub kind: ValueKind,
}

#[derive(Clone, Debug)]
pub(crate) enum ValueKind {
    /// Its body runs when it has all its written parameters. Without any, it is a constant:
    /// one for each frame and each choice of type and size arguments.
    Definition(Box<Definition>),
    Intrinsic(Intrinsic),
    /// A value of a numeric module. A fold has one size parameter.
    Member(Member),
    /// A built-in operator as a function of two arguments, like [`super::ExprKind::Op`] at its
    /// one type argument. `(&&)` and `(||)` are `And` and `Or`, also with a type argument.
    Operator(Op),
    /// A size of this constant that only running it can tell. The constant has no type or
    /// size parameters, and in its type this value stands alone as a size.
    SizeOf(ValueId),
    /// A `val`, and the value that a module gives for it. The arguments of `instance`
    /// mention the parameters of this value's scheme. `site` is the module's expression.
    Forward {
        instance: Instance,
        site: Span,
    },
    Linked(Link<ValueId>),
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub function: Function,
    pub attrs: Box<[Attr]>,
    /// Whether it mentions itself. It then passes on its own type parameters, and those of
    /// its parameters that may hold functions, unchanged.
    pub is_recursive: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct AbstractType {
    /// With the modules that it is known by: `m.t`.
    pub name: Name,
    pub span: Span,
    pub home: Home<AbstractId>,
    pub liftedness: Liftedness,
    pub kind: AbstractKind,
}

#[derive(Clone, Debug)]
pub(crate) enum AbstractKind {
    /// What an ascription hides, or what an application gives for a parameter. It has no marks.
    Defined(Scheme),
    /// Declared in `prelude/intrinsics.fut`, under the last part of its name.
    Intrinsic,
    Linked(Link<AbstractId>),
}

#[derive(Clone, Debug)]
pub(crate) struct Functor {
    pub span: Span,
    pub home: Home<FunctorId>,
    pub kind: FunctorKind,
}

#[derive(Clone, Debug)]
pub(crate) enum FunctorKind {
    /// Ascribing a functor makes another, whose body applies it. `results` then has the part
    /// of its result for each [`Home::key`]; a key that is missing stands for itself.
    Defined {
        results: FxHashMap<Part, Part>,
    },
    Linked(Link<FunctorId>),
}

/// Where a part of a module is declared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Home<Id> {
    /// The innermost functor whose parameter or body declares it.
    pub owner: Option<FunctorId>,
    /// What the owner and all its copies call it. Usually the part itself.
    pub key: Id,
}

/// A part of a module that stands for another.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Link<Id> {
    /// Declared by the parameter of its owner.
    Param,
    /// `inner` as it is in this application of the functor that declares it, perhaps in
    /// a nested functor. The type is that of `inner` with the arguments put in.
    Applied { application: ApplicationId, inner: Id },
    /// Declared by a module type, like the result of a functor that is itself a parameter.
    /// Code never names it, though it may be the `inner` of a part that code names.
    Spec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Value(ValueId),
    Type(AbstractId),
    Functor(FunctorId),
}

/// The application of a functor to a module.
#[derive(Clone, Debug)]
pub(crate) struct Application {
    pub functor: FunctorId,
    /// For the [`Home::key`] of each part of the parameter: a forward, a defined type or a
    /// defined functor, all with the same owner as the application's results.
    pub arguments: IndexMap<Part, Part, FxBuildHasher>,
    pub span: Span,
}

/// A step in checking a program from top to bottom. The bodies of functors are among them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Item {
    /// A definition or a forward.
    Value(ValueId),
    /// It follows the forwards of its arguments.
    Application(ApplicationId),
}

/// A definition that can be called from outside.
///
/// Its parameters are all the arrows of its type, written or not, and neither they nor the
/// result hold functions. It has no type parameters. Each size parameter stands alone as a size
/// of some parameter; the other sizes of the parameters must be checked against the arguments.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: Name,
    pub value: ValueId,
    /// For each arrow, the name of the parameter if it has one, and its type.
    pub params: Box<[(Option<Name>, TypeId)]>,
    pub result: TypeId,
}
