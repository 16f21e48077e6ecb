//! Matches a module against a module type.
//!
//! The abstract types are looked up first. Each other specification is then compared, with
//! those types put in, to what the module gives under the same name.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Checker;
use super::copy::Copier;
use super::env::{AbstractSpec, Env, Lazy, Module, Signature, Term, TypeDef};
use super::error::{MatchFault, Namespace, Problem, similar};
use crate::diagnostics::Span;
use crate::hir::fold::Hidden;
use crate::hir::show::Show;
use crate::hir::{
    AbstractId, AbstractKind, FunctorId, FunctorKind, Instance, Item, Name, Scheme, Target, TypeId,
    ValueId, ValueKind,
};

pub(super) type Definitions = FxHashMap<AbstractId, Scheme>;

/// A specification, and what the module gives for it.
enum Pair {
    Types(Rc<TypeDef>, Rc<TypeDef>),
    Values(ValueId, ValueId),
    Functors(FunctorId, FunctorId),
}

impl Checker<'_> {
    /// Makes the parts of `signature` stand for those of `module`, which is written at `site`.
    pub(super) fn ascribe(&mut self, module: &Module, signature: &Signature, site: Span) {
        let definitions = self.realise(module, signature, site);
        for spec in &signature.abstracts {
            let definition = self.reveal(&definitions[&spec.id]);
            self.program.abstracts[spec.id].kind = AbstractKind::Defined(definition.clone());
            self.revealed.insert(spec.id, definition);
        }
        self.supply(module, signature, site);
        for spec in &signature.abstracts {
            self.revealed.remove(&spec.id);
        }
    }

    /// What `module` gives for each abstract type of `signature`.
    pub(super) fn realise(
        &mut self,
        module: &Module,
        signature: &Signature,
        site: Span,
    ) -> Definitions {
        let definition = |spec: &AbstractSpec| {
            let unknown = Scheme { ty: TypeId::ERROR, ..spec.def.scheme.clone() };
            // A missing type is reported with the other missing parts.
            let Some(given) = self.type_at(module, &spec.path) else { return (spec.id, unknown) };
            let Some(fault) = self.realisation_fault(&spec.def, &given) else {
                return (spec.id, self.types().plain(&given.scheme));
            };
            let (path, definition) = (spec.path.join(".").into(), Some(given.span));
            self.report(
                site,
                Problem::ModuleMismatch { path, spec: spec.def.span, definition, fault },
            );
            (spec.id, unknown)
        };
        signature.abstracts.iter().map(definition).collect()
    }

    fn type_at(&mut self, module: &Module, path: &[Name]) -> Option<Rc<TypeDef>> {
        let (Module::Structure(env), [name, rest @ ..]) = (module, path) else { return None };
        if rest.is_empty() {
            return env.types.get(name).cloned();
        }
        let Term::Module(inner) = self.force_term(env.terms.get(name)?.clone()) else {
            return None;
        };
        self.type_at(&inner, rest)
    }

    fn realisation_fault(&self, spec: &TypeDef, given: &TypeDef) -> Option<MatchFault> {
        if self.is_broken(given.scheme.ty) {
            return None;
        }
        if !self.takes_parameters_of(given, spec) {
            return Some(self.parameters_fault(spec, given));
        }
        if given.liftedness > spec.liftedness {
            return Some(MatchFault::Lifted(given.liftedness));
        }
        // Users of an abstract type read its sizes from its values.
        let is_shown = |size| self.program.types.shows(given.scheme.ty, size, Hidden::Skip);
        let &hidden = given.scheme.sizes.iter().find(|&&size| !is_shown(size))?;
        Some(MatchFault::UnreadableSize(self.program[hidden].name.clone()))
    }

    /// Whether `given` accepts all the arguments that `spec` does.
    pub(super) fn takes_parameters_of(&self, given: &TypeDef, spec: &TypeDef) -> bool {
        let mut params = given.scheme.types.iter().zip(&*spec.scheme.types);
        given.is_size == spec.is_size
            && params.all(|(&given, &spec)| {
                self.program[given].liftedness >= self.program[spec].liftedness
            })
    }

    fn parameters_fault(&self, spec: &TypeDef, given: &TypeDef) -> MatchFault {
        MatchFault::Parameters {
            expected: self.show_parameters(spec),
            found: self.show_parameters(given),
        }
    }

    pub(super) fn show_parameters(&self, def: &TypeDef) -> String {
        let mut sizes = def.scheme.sizes.iter().map(|&var| format!("[{}]", self.program[var].name));
        let types = def.scheme.types.iter().map(|&param| &self.program[param]);
        let mut types = types.map(|param| format!("'{}{}", param.liftedness.mark(), param.name));
        def.is_size
            .iter()
            .filter_map(|&is_size| if is_size { sizes.next() } else { types.next() })
            .join(" ")
    }

    /// Makes the values and functors of `signature` stand for those of `module`.
    pub(super) fn supply(&mut self, module: &Module, signature: &Signature, site: Span) {
        let mut pairs = Vec::new();
        let (spec, given) = (Term::Module(signature.module.clone()), Term::Module(module.clone()));
        self.pair_terms(Name::default(), spec, given, site, &mut pairs);
        // Any type may mention any value, so all are identified before a type is compared.
        for (_, pair) in &pairs {
            if let &Pair::Values(spec, given) = pair {
                self.same_as.insert(spec, self.original(given));
            }
        }
        for (path, pair) in pairs {
            let (fault, spec, definition) = match pair {
                Pair::Types(spec, given) => (self.type_fault(&spec, &given), spec.span, given.span),
                Pair::Values(spec, given) => {
                    let fault = self.forward(spec, given, site).err();
                    (fault, self.program[spec].span, self.program[given].span)
                }
                Pair::Functors(spec, given) => {
                    self.wrap(spec, given, site);
                    continue;
                }
            };
            if let Some(fault) = fault {
                self.report(
                    site,
                    Problem::ModuleMismatch { path, spec, definition: Some(definition), fault },
                );
            }
        }
    }

    fn pair_terms(
        &mut self,
        path: Name,
        spec: Term,
        given: Term,
        site: Span,
        pairs: &mut Vec<(Name, Pair)>,
    ) {
        match (spec, given) {
            (Term::Module(Module::Broken), _) | (_, Term::Module(Module::Broken)) => {}
            (Term::Value(spec), Term::Value(given)) => {
                pairs.push((path, Pair::Values(spec, given)))
            }
            (Term::Module(Module::Functor(spec)), Term::Module(Module::Functor(given))) => {
                pairs.push((path, Pair::Functors(spec, given)));
            }
            (Term::Module(Module::Structure(spec)), Term::Module(Module::Structure(given))) => {
                self.pair_structures(&path, &spec, &given, site, pairs);
            }
            (spec, given) if path.is_empty() => {
                _ = self.wrong_kind::<()>(site, given.kind(), spec.kind())
            }
            (spec, given) => {
                let fault = MatchFault::Kind { found: given.kind(), expected: spec.kind() };
                let spec = self.span_of(&spec);
                self.report(site, Problem::ModuleMismatch { path, spec, definition: None, fault });
            }
        }
    }

    fn pair_structures(
        &mut self,
        prefix: &str,
        specs: &Env,
        given: &Env,
        site: Span,
        pairs: &mut Vec<(Name, Pair)>,
    ) {
        let path_to = |name: &Name| {
            if prefix.is_empty() { name.clone() } else { format!("{prefix}.{name}").into() }
        };
        let missing = |checker: &mut Self, space, name: &Name, spec| {
            if !given.is_broken {
                let unasked =
                    given.names(space).filter(|&other| !specs.names(space).contains(other));
                let fault = MatchFault::Missing { space, similar: similar(name, unasked) };
                checker.report(
                    site,
                    Problem::ModuleMismatch { path: path_to(name), spec, definition: None, fault },
                );
            }
        };
        for (name, spec) in &specs.types {
            match given.types.get(name) {
                Some(def) => pairs.push((path_to(name), Pair::Types(spec.clone(), def.clone()))),
                None => missing(self, Namespace::Type, name, spec.span),
            }
        }
        for (name, spec) in &specs.terms {
            let Lazy::Ready(spec) = spec else { unreachable!("a specification is never deferred") };
            match given.terms.get(name) {
                Some(term) => {
                    let term = self.force_term(term.clone());
                    self.pair_terms(path_to(name), spec.clone(), term, site, pairs);
                }
                None => missing(self, Namespace::Term, name, self.span_of(spec)),
            }
        }
    }

    fn span_of(&self, term: &Term) -> Span {
        match *term {
            Term::Value(value) => self.program[value].span,
            Term::Module(Module::Functor(functor)) => self.program[functor].span,
            Term::Module(_) => Span::default(),
        }
    }

    /// `scheme` without marks, and with the types that are being matched put in.
    fn reveal(&mut self, scheme: &Scheme) -> Scheme {
        let definitions = std::mem::take(&mut self.revealed);
        let mut copier = Copier::revealing(self, definitions);
        let scheme = copier.scheme(scheme);
        self.revealed = copier.into_copies().definitions;
        self.types().plain(&scheme)
    }

    fn type_fault(&mut self, spec: &TypeDef, given: &TypeDef) -> Option<MatchFault> {
        let expected = self.reveal(&spec.scheme);
        let found = self.reveal(&given.scheme);
        if self.is_broken(expected.ty) || self.is_broken(found.ty) {
            return None;
        }
        if spec.is_size != given.is_size {
            return Some(self.parameters_fault(spec, given));
        }
        let args = self.types().own_arguments(&expected.types, &expected.sizes);
        let found = self.types().instantiate(&found, &args);
        if self.are_same_types(expected.ty, found) {
            return None;
        }
        let mut show = Show::new(&self.program);
        Some(MatchFault::Definition { expected: show.ty(expected.ty), found: show.ty(found) })
    }

    fn forward(&mut self, spec: ValueId, given: ValueId, site: Span) -> Result<(), MatchFault> {
        let declared = self.program[spec].scheme.clone();
        let (expected, found) =
            (self.reveal(&declared), self.reveal(&self.program[given].scheme.clone()));
        if self.is_broken(expected.ty) || self.is_broken(found.ty) {
            return Ok(());
        }
        if self.hides_sizes(expected.ty) && !self.hides_sizes(declared.ty) {
            return Err(MatchFault::SizeLiftedConstant);
        }
        let types = self.infer_type_arguments(&found, expected.ty);
        let Some(args) = types.and_then(|types| self.size_arguments(&found, &types, expected.ty))
        else {
            let mut show = Show::new(&self.program);
            return Err(MatchFault::Type {
                expected: show.scheme(&expected),
                found: show.scheme(&found),
            });
        };
        let instance = Instance { target: Target::Value(given), args };
        self.program.values[spec].kind = ValueKind::Forward { instance, site };
        self.program.order.push(Item::Value(spec));
        Ok(())
    }

    /// Whether a value of this type has sizes that the type does not tell.
    pub(super) fn hides_sizes(&mut self, ty: TypeId) -> bool {
        self.types().open(ty, &mut |types, var| types.var(var)) != ty
    }

    /// Makes `spec` a functor that applies `given` to its parameter and ascribes the result.
    fn wrap(&mut self, spec: FunctorId, given: FunctorId, site: Span) {
        let shape = self.shapes[&spec].clone();
        let outer = self.place.owner.replace(spec);
        self.mark_as_parameter(&shape.param);
        let result = self.apply(given, &shape.param.module, site);
        self.ascribe(&result, &shape.result, site);
        self.place.owner = outer;
        let results = shape.result.declared.iter().map(|&part| (self.program.home(part).key, part));
        self.program.functors[spec].kind = FunctorKind::Defined { results: results.collect() };
    }
}
