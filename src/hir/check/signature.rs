//! Module types.
//!
//! Each use of a module type gets its own values, abstract types and functors. Ascription then
//! gives them their meaning where they are, and a functor makes them its parameter.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Checker;
use super::copy::Copier;
use super::decl::{Defined, which_are_sizes};
use super::env::{AbstractSpec, Env, Lazy, Module, Signature, Term, TypeDef};
use super::error::{Namespace, Problem};
use crate::ast::{self, SignatureKind, SpecKind};
use crate::hir::{
    AbstractId, AbstractKind, FunctorKind, Liftedness, Link, Name, Part, Scheme, Type, ValueId,
    ValueKind,
};

impl<'a> Checker<'a> {
    pub(super) fn signature(&mut self, signature: &'a ast::Signature) -> Signature {
        match &*signature.kind {
            SignatureKind::Name(name) => match self.named_signature(name) {
                Some(named) => {
                    Copier::of_signature(self, &named, FxHashMap::default()).signature(&named)
                }
                None => Module::Broken.into(),
            },
            SignatureKind::Specs(specs) => {
                self.with_layer(Env::default(), |checker| checker.specs(specs))
            }
            SignatureKind::With { base, name, params, definition } => {
                let base = self.signature(base);
                let def = self.type_definition(name.span(), params, *definition);
                self.refine(base, name, def)
            }
            SignatureKind::Arrow { name, param, result } => {
                let functor = self.new_functor(signature.span, FunctorKind::Linked(Link::Spec));
                self.shape_functor(functor, name.as_ref(), param, |checker| {
                    checker.signature(result)
                });
                Signature {
                    declared: vec![Part::Functor(functor)],
                    ..Module::Functor(functor).into()
                }
            }
        }
    }

    fn specs(&mut self, specs: &'a [ast::Spec]) -> Signature {
        let mut env = Env::default();
        let mut defined = Defined::default();
        let (mut declared, mut abstracts) = (Vec::new(), Vec::new());
        for spec in specs {
            let exports = Some(&mut env);
            match &spec.kind {
                SpecKind::Val { name, type_params, ty } => {
                    self.define(&mut defined, Namespace::Term, name);
                    let value = self.value_spec(name, type_params, *ty);
                    declared.push(Part::Value(value));
                    let term = Lazy::Ready(Term::Value(value));
                    self.bind(exports, |env| _ = env.terms.insert(name.text.clone(), term.clone()));
                }
                SpecKind::AbstractType { name, liftedness, params } => {
                    self.define(&mut defined, Namespace::Type, name);
                    let (id, def) = self.abstract_type(name, *liftedness, params);
                    self.bind(exports, |env| _ = env.types.insert(name.text.clone(), def.clone()));
                    declared.push(Part::Type(id));
                    abstracts.push(AbstractSpec { path: vec![name.text.clone()], id, def });
                }
                SpecKind::Type(binding) => {
                    self.define(&mut defined, Namespace::Type, &binding.name);
                    let def = self.abbreviation(binding);
                    self.bind(exports, |env| {
                        _ = env.types.insert(binding.name.text.clone(), def.clone())
                    });
                }
                SpecKind::Module { name, signature } => {
                    self.define(&mut defined, Namespace::Term, name);
                    let mut inner = self.signature(signature);
                    self.qualify(&inner, &name.text);
                    inner
                        .abstracts
                        .iter_mut()
                        .for_each(|spec| spec.path.insert(0, name.text.clone()));
                    declared.extend(inner.declared);
                    abstracts.extend(inner.abstracts);
                    let term = Lazy::Ready(Term::Module(inner.module));
                    self.bind(exports, |env| _ = env.terms.insert(name.text.clone(), term.clone()));
                }
                SpecKind::Include(signature) => {
                    let inner = self.signature(signature);
                    let included = self.structure(Term::Module(inner.module), signature.span);
                    let included = included.unwrap_or_else(Env::broken);
                    env.include(&included);
                    self.open(included);
                    declared.extend(inner.declared);
                    abstracts.extend(inner.abstracts);
                }
            }
        }
        Signature { module: Module::Structure(Rc::new(env)), declared, abstracts }
    }

    /// Puts `module` before the names of the abstract types of `signature`.
    pub(super) fn qualify(&mut self, signature: &Signature, module: &Name) {
        for spec in &signature.abstracts {
            let name = &mut self.program.abstracts[spec.id].name;
            *name = format!("{module}.{name}").into();
        }
    }

    /// `val name params : ty`
    pub(super) fn value_spec(
        &mut self,
        name: &ast::Name,
        params: &[ast::TypeParam],
        ty: ast::TypeId,
    ) -> ValueId {
        let (written, _) = self.written_scheme(params, ty);
        let scheme = self.types().plain(&written);
        let value =
            self.new_value(name.text.clone(), name.span, scheme, ValueKind::Linked(Link::Spec));
        self.program.values[value].written = Some(written.ty);
        value
    }

    /// `type name params`
    pub(super) fn abstract_type(
        &mut self,
        name: &ast::Name,
        liftedness: Liftedness,
        params: &[ast::TypeParam],
    ) -> (AbstractId, Rc<TypeDef>) {
        let scheme = self.infer_parameters(params);
        let id = self.new_abstract(
            name.text.clone(),
            name.span,
            liftedness,
            AbstractKind::Linked(Link::Spec),
        );
        let args = self.types().own_arguments(&scheme.types, &scheme.sizes);
        let scheme = Scheme { ty: self.types().intern(Type::Abstract(id, args)), ..scheme };
        (
            id,
            Rc::new(TypeDef {
                scheme,
                is_size: which_are_sizes(params),
                liftedness,
                span: name.span,
            }),
        )
    }

    /// `base with name = def`
    fn refine(&mut self, base: Signature, name: &ast::QualName, def: TypeDef) -> Signature {
        if let Module::Broken = base.module {
            return base;
        }
        let path: Vec<_> =
            name.qualifiers.iter().chain([&name.name]).map(|part| part.text.clone()).collect();
        let specs: Vec<_> = base.abstracts.iter().filter(|spec| spec.path == path).collect();
        let misfit = specs.iter().find(|spec| !self.takes_parameters_of(&def, &spec.def));
        if specs.is_empty() || misfit.is_some() {
            let params = misfit.map(|spec| self.show_parameters(&spec.def));
            self.report(name.span(), Problem::Refinement { name: name.to_string().into(), params });
            return Module::Broken.into();
        }
        let scheme = self.types().plain(&def.scheme);
        let types = specs.iter().map(|spec| (spec.id, scheme.clone())).collect();
        Copier::of_signature(self, &base, types).signature(&base)
    }
}
