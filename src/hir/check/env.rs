//! What names mean, and how they are looked up.
//!
//! A lookup that fails reports why and gives `None`.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::error::{Kind, Namespace, Problem, similar};
use super::{Checker, Place};
use crate::ast;
use crate::diagnostics::Span;
use crate::hir::{AbstractId, FunctorId, Liftedness, Name, Part, Scheme, ValueId};
use crate::primitive::PrimType;

/// After this many errors, no time is spent on looking for what a name may be a misspelling of.
const MAX_SUGGESTIONS: usize = 50;

type Names<T> = IndexMap<Name, T, FxBuildHasher>;

/// The names of a module, or one layer of a scope.
#[derive(Clone, Default)]
pub(super) struct Env {
    pub terms: Names<Lazy<Term>>,
    pub types: Names<Rc<TypeDef>>,
    pub signatures: Names<Lazy<Rc<Signature>>>,
    /// Whether it opens something that has been reported, and so may lack any name.
    pub is_broken: bool,
    pub is_intrinsics: bool,
}

#[derive(Clone)]
pub(super) enum Lazy<T> {
    Ready(T),
    /// A position in [`Checker::deferred`].
    Deferred(usize),
}

/// Something built in that is read when it is first mentioned.
#[derive(Clone)]
pub(super) enum Deferred<'a> {
    Definition { file: usize, decl: &'a ast::Decl, function: &'a ast::Function },
    Signature { file: usize, signature: &'a ast::Signature },
    Intrinsic(&'a ast::Spec),
    Operator(&'static str),
    Numeric(PrimType),
    ReadTerm(Term),
    ReadSignature(Rc<Signature>),
}

#[derive(Clone)]
pub(super) enum Term {
    Value(ValueId),
    Module(Module),
}

#[derive(Clone)]
pub(super) enum Module {
    Structure(Rc<Env>),
    Functor(FunctorId),
    /// It has been reported.
    Broken,
}

/// What the name of a type stands for.
#[derive(Clone)]
pub(super) struct TypeDef {
    /// The type has its marks.
    pub scheme: Scheme,
    /// For each parameter as written, whether it is a size.
    pub is_size: Rc<[bool]>,
    pub liftedness: Liftedness,
    pub span: Span,
}

/// A module type: a module whose `declared` parts are still to be given a meaning.
#[derive(Clone)]
pub(super) struct Signature {
    pub module: Module,
    pub declared: Vec<Part>,
    /// The abstract types among them, also those that a later specification hides.
    pub abstracts: Vec<AbstractSpec>,
}

#[derive(Clone)]
pub(super) struct AbstractSpec {
    /// The modules that lead to it, and its own name.
    pub path: Vec<Name>,
    pub id: AbstractId,
    pub def: Rc<TypeDef>,
}

/// The type of a functor. Only the result of a functor's module type declares anything.
pub(super) struct Shape {
    pub param: Signature,
    pub result: Signature,
}

impl Env {
    /// Adds the names of `other`, over any that are here.
    pub(super) fn include(&mut self, other: &Self) {
        self.terms.extend(other.terms.iter().map(|(name, term)| (name.clone(), term.clone())));
        self.types.extend(other.types.iter().map(|(name, def)| (name.clone(), def.clone())));
        self.signatures.extend(other.signatures.clone());
        self.is_broken |= other.is_broken;
    }

    pub(super) fn broken() -> Rc<Self> {
        Rc::new(Self { is_broken: true, ..Self::default() })
    }

    pub(super) fn names(&self, space: Namespace) -> Box<dyn Iterator<Item = &Name> + '_> {
        match space {
            Namespace::Term => Box::new(self.terms.keys()),
            Namespace::Type => Box::new(self.types.keys()),
            Namespace::Signature => Box::new(self.signatures.keys()),
        }
    }
}

impl Term {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Value(_) => Kind::Value,
            Self::Module(Module::Functor(_)) => Kind::Functor,
            Self::Module(_) => Kind::Module,
        }
    }
}

impl From<Module> for Signature {
    fn from(module: Module) -> Self {
        Self { module, declared: Vec::new(), abstracts: Vec::new() }
    }
}

impl<'a> Checker<'a> {
    /// The innermost layer of the scope.
    pub(super) fn innermost(&mut self) -> &mut Env {
        Rc::make_mut(self.place.scope.last_mut().expect("declarations push a layer"))
    }

    /// Runs `inside` with one more layer, and drops every layer that it adds.
    pub(super) fn with_layer<T>(&mut self, layer: Env, inside: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.place.scope.len();
        self.place.scope.push(Rc::new(layer));
        let result = inside(self);
        self.place.scope.truncate(depth);
        result
    }

    /// A value or a module of `module`, or of the scope. `locals` may serve as suggestions.
    pub(super) fn term(
        &mut self,
        module: Option<(&ast::Name, &Rc<Env>)>,
        name: &ast::Name,
        locals: &mut dyn Iterator<Item = &Name>,
    ) -> Option<Term> {
        let found = self.find(module, name, Namespace::Term, |env| &env.terms, locals)?;
        Some(self.force_term(found))
    }

    pub(super) fn module(&mut self, name: &ast::QualName) -> Option<Module> {
        let found = self.qualified(name, Namespace::Term, |env| &env.terms)?;
        match self.force_term(found) {
            Term::Module(module) => Some(module),
            Term::Value(_) => self.wrong_kind(name.span(), Kind::Value, Kind::Module),
        }
    }

    pub(super) fn type_def(&mut self, name: &ast::QualName) -> Option<Rc<TypeDef>> {
        self.qualified(name, Namespace::Type, |env| &env.types)
    }

    pub(super) fn named_signature(&mut self, name: &ast::QualName) -> Option<Rc<Signature>> {
        Some(match self.qualified(name, Namespace::Signature, |env| &env.signatures)? {
            Lazy::Ready(signature) => signature,
            Lazy::Deferred(index) => match self.force(index) {
                Deferred::ReadSignature(signature) => signature,
                _ => unreachable!("a module type is deferred as one"),
            },
        })
    }

    /// The names in `term`, which stands at `span`.
    pub(super) fn structure(&mut self, term: Term, span: Span) -> Option<Rc<Env>> {
        match term {
            Term::Module(Module::Structure(env)) => Some(env),
            Term::Module(Module::Broken) => None,
            other => self.wrong_kind(span, other.kind(), Kind::Module),
        }
    }

    pub(super) fn wrong_kind<T>(&mut self, span: Span, found: Kind, expected: Kind) -> Option<T> {
        self.report(span, Problem::WrongKind { found, expected });
        None
    }

    fn qualified<T: Clone>(
        &mut self,
        name: &ast::QualName,
        space: Namespace,
        table: fn(&Env) -> &Names<T>,
    ) -> Option<T> {
        let mut module: Option<(&ast::Name, Rc<Env>)> = None;
        for qualifier in &name.qualifiers {
            let outer = module.as_ref().map(|(name, env)| (*name, env));
            let term = self.term(outer, qualifier, &mut std::iter::empty())?;
            module = Some((qualifier, self.structure(term, qualifier.span)?));
        }
        let module = module.as_ref().map(|(name, env)| (*name, env));
        self.find(module, &name.name, space, table, &mut std::iter::empty())
    }

    fn find<T: Clone>(
        &mut self,
        module: Option<(&ast::Name, &Rc<Env>)>,
        name: &ast::Name,
        space: Namespace,
        table: fn(&Env) -> &Names<T>,
        locals: &mut dyn Iterator<Item = &Name>,
    ) -> Option<T> {
        let layers = module.map_or(&self.place.scope[..], |(_, env)| std::slice::from_ref(env));
        let found = layers.iter().rev().find_map(|env| table(env).get(&name.text));
        if found.is_some() || layers.iter().any(|env| env.is_broken) {
            return found.cloned();
        }
        let globals = layers.iter().rev().flat_map(|env| env.names(space));
        let wants_suggestion = self.errors.len() < MAX_SUGGESTIONS;
        let similar = wants_suggestion
            .then(|| similar(&name.text, locals.map(|local| local as &Name).chain(globals)))
            .flatten();
        let module = module.map(|(module, _)| module.text.clone());
        self.report(
            name.span,
            Problem::UnknownName { space, name: name.text.clone(), module, similar },
        );
        None
    }

    pub(super) fn defer<T>(&mut self, deferred: Deferred<'a>) -> Lazy<T> {
        self.deferred.push(deferred);
        Lazy::Deferred(self.deferred.len() - 1)
    }

    pub(super) fn force_term(&mut self, term: Lazy<Term>) -> Term {
        match term {
            Lazy::Ready(term) => term,
            Lazy::Deferred(index) => match self.force(index) {
                Deferred::ReadTerm(term) => term,
                _ => unreachable!("a value or a module is deferred as one"),
            },
        }
    }

    pub(super) fn force(&mut self, index: usize) -> Deferred<'a> {
        let value = |value| Deferred::ReadTerm(Term::Value(value));
        let read = match self.deferred[index].clone() {
            read @ (Deferred::ReadTerm(_) | Deferred::ReadSignature(_)) => return read,
            Deferred::Definition { file, decl, function } => {
                value(self.in_prelude(Some(file), |checker| checker.definition(decl, function)))
            }
            Deferred::Signature { file, signature } => {
                let read = self.in_prelude(Some(file), |checker| checker.signature(signature));
                Deferred::ReadSignature(Rc::new(read))
            }
            Deferred::Intrinsic(spec) => {
                value(self.in_prelude(None, |checker| checker.intrinsic(spec)))
            }
            Deferred::Operator(name) => {
                value(self.in_prelude(None, |checker| checker.operator(name)))
            }
            Deferred::Numeric(ty) => {
                let module = self.in_prelude(None, |checker| checker.numeric_module(ty));
                Deferred::ReadTerm(Term::Module(module))
            }
        };
        self.deferred[index] = read.clone();
        read
    }

    /// Runs `read` at the end of a file of the prelude.
    fn in_prelude<T>(&mut self, file: Option<usize>, read: impl FnOnce(&mut Self) -> T) -> T {
        let scope = match file {
            Some(file) => self.prelude_scopes.get(file).unwrap_or(&self.place.scope).clone(),
            None => self.intrinsics_scope(),
        };
        let outer = std::mem::replace(&mut self.place, Place { file, scope, owner: None });
        let result = read(self);
        self.place = outer;
        result
    }
}
