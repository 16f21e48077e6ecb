//! Module expressions: structures, ascription, functors and their application.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Checker;
use super::copy::Copier;
use super::decl::Level;
use super::env::{Env, Lazy, Module, Shape, Signature, Term};
use super::error::Kind;
use crate::ast::{self, ModuleExprKind};
use crate::diagnostics::Span;
use crate::hir::{AbstractKind, Application, FunctorId, FunctorKind, Item, Link, Part, ValueKind};

impl<'a> Checker<'a> {
    /// `module name params : signature = body`
    pub(super) fn module_binding(
        &mut self,
        name: &ast::Name,
        params: &'a [ast::ModuleParam],
        signature: Option<&'a ast::Signature>,
        body: &'a ast::ModuleExpr,
    ) -> Module {
        let first_type = self.program.abstracts.len();
        let module = self.parametric(params, signature, body, name.span);
        for ty in self.program.abstracts.values_mut().skip(first_type) {
            let is_template = matches!(ty.kind, AbstractKind::Linked(Link::Spec));
            if ty.home.owner == self.place.owner
                && !is_template
                && !matches!(ty.kind, AbstractKind::Intrinsic)
            {
                ty.name = format!("{name}.{}", ty.name).into();
            }
        }
        module
    }

    pub(super) fn module_expr(&mut self, expr: &'a ast::ModuleExpr) -> Module {
        let module = match &*expr.kind {
            ModuleExprKind::Name(name) => match self.module(name) {
                Some(Module::Structure(env)) if env.is_intrinsics => {
                    self.wrong_kind(expr.span, Kind::Intrinsics, Kind::Module)
                }
                module => module,
            },
            &ModuleExprKind::Import(import) => Some(Module::Structure(self.imported(import))),
            ModuleExprKind::Decls(decls) => {
                let read = |checker: &mut Self| checker.declarations(decls, Level::Module);
                Some(Module::Structure(self.with_layer(Env::default(), read)))
            }
            ModuleExprKind::Apply { function, arg } => {
                match (self.module_expr(function), self.module_expr(arg)) {
                    (Module::Functor(functor), module) => {
                        Some(self.apply(functor, &module, arg.span))
                    }
                    (Module::Structure(_), _) => {
                        self.wrong_kind(function.span, Kind::Module, Kind::Functor)
                    }
                    (Module::Broken, _) => None,
                }
            }
            ModuleExprKind::Ascribe { module, signature } => {
                Some(self.parametric(&[], Some(signature), module, module.span))
            }
            ModuleExprKind::Lambda { param, result, body } => {
                Some(self.parametric(std::slice::from_ref(param), result.as_ref(), body, expr.span))
            }
        };
        module.unwrap_or(Module::Broken)
    }

    /// `\params : signature -> body`, where there may be neither parameters nor a signature.
    fn parametric(
        &mut self,
        params: &'a [ast::ModuleParam],
        signature: Option<&'a ast::Signature>,
        body: &'a ast::ModuleExpr,
        site: Span,
    ) -> Module {
        if let [param, rest @ ..] = params {
            let functor =
                self.new_functor(site, FunctorKind::Defined { results: FxHashMap::default() });
            let result =
                |checker: &mut Self| checker.parametric(rest, signature, body, site).into();
            self.shape_functor(functor, Some(&param.name), &param.signature, result);
            return Module::Functor(functor);
        }
        let module = self.module_expr(body);
        let Some(signature) = signature else { return module };
        let signature = self.signature(signature);
        self.ascribe(&module, &signature, site);
        signature.module
    }

    /// Gives `functor` its type. `result` runs inside it, with the parameter in scope.
    pub(super) fn shape_functor(
        &mut self,
        functor: FunctorId,
        name: Option<&ast::Name>,
        param: &'a ast::Signature,
        result: impl FnOnce(&mut Self) -> Signature,
    ) {
        let outer = self.place.owner.replace(functor);
        let param = self.signature(param);
        self.mark_as_parameter(&param);
        let mut layer = Env::default();
        if let Some(name) = name {
            self.qualify(&param, &name.text);
            layer.terms.insert(name.text.clone(), Lazy::Ready(Term::Module(param.module.clone())));
        }
        let result = self.with_layer(layer, result);
        self.place.owner = outer;
        self.shapes.insert(functor, Rc::new(Shape { param, result }));
    }

    pub(super) fn mark_as_parameter(&mut self, signature: &Signature) {
        let program = &mut self.program;
        for &part in &signature.declared {
            match part {
                Part::Value(id) => program.values[id].kind = ValueKind::Linked(Link::Param),
                Part::Type(id) => program.abstracts[id].kind = AbstractKind::Linked(Link::Param),
                Part::Functor(id) => program.functors[id].kind = FunctorKind::Linked(Link::Param),
            }
        }
    }

    /// Applies `functor` to the module that stands at `site`.
    pub(super) fn apply(&mut self, functor: FunctorId, argument: &Module, site: Span) -> Module {
        let shape = self.shapes[&functor].clone();
        let types = self.realise(argument, &shape.param, site);
        let mut arguments = IndexMap::default();
        for spec in &shape.param.abstracts {
            let (name, kind) = (
                self.program[spec.id].name.clone(),
                AbstractKind::Defined(types[&spec.id].clone()),
            );
            let given = self.new_abstract(name, site, spec.def.liftedness, kind);
            arguments.insert(Part::Type(self.program[spec.id].home.key), Part::Type(given));
        }

        let mut copier = Copier::of_signature(self, &shape.param, types);
        let param = copier.signature(&shape.param);
        let copies = copier.into_copies();
        self.supply(argument, &param, site);
        let others = shape.param.declared.iter().filter(|part| !matches!(part, Part::Type(_)));
        let keys = others.map(|&part| self.program.home(part).key);
        // A `val` that a later one hides has no argument.
        let is_supplied = |&(_, part): &_| self.program.link(part).is_none();
        arguments.extend(keys.zip(param.declared).filter(is_supplied));

        let application =
            self.program.applications.alloc(Application { functor, arguments, span: site });
        self.program.order.push(Item::Application(application));
        Copier::of_result(self, copies, application).module(&shape.result.module)
    }
}
