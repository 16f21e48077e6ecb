//! Types as they are written.
//!
//! Each `[]` becomes a variable, bound by a `?[k].` at the nearest function result that shows
//! it, or else around the whole type. The second stage infers the sizes of that outermost one.

use std::rc::Rc;
use std::sync::Arc;

use super::Infer;
use super::names::Sort;
use super::pattern::tuple_field;
use crate::ast::{self, TypeArg, TypeKind};
use crate::diagnostics::Span;
use crate::hir::check::env::TypeDef;
use crate::hir::check::error::{Clash, Problem, Restriction, Role};
use crate::hir::fold::Hidden;
use crate::hir::{
    Annotation, Arguments, ExprId, ExprKind, Liftedness, MAX_CONSTRUCTORS, Mark, Name, Size,
    SizeId, Type, TypeId, TypeParam, Var, VarId,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// An abbreviation or a `val`.
    Declaration,
    /// In an expression or a pattern, where the sizes of a size-lifted type are inferred like `[]`.
    Annotation,
    /// The annotation on a function's result.
    Result,
}

struct Writing {
    context: Context,
    anonymous: Vec<VarId>,
    sizes: Vec<ExprId>,
    /// The first local that names a parameter of the function type that is being read.
    first_parameter: Option<usize>,
}

/// A type, and how lifted its spelling makes it.
type Written = (TypeId, Liftedness);

impl Infer<'_, '_> {
    pub(super) fn written(
        &mut self,
        ty: ast::TypeId,
        context: Context,
    ) -> (Annotation, Liftedness) {
        let mut writing =
            Writing { context, anonymous: Vec::new(), sizes: Vec::new(), first_parameter: None };
        let (mut written, mut liftedness) = self.part(ty, &mut writing);
        if context == Context::Result {
            written = self.as_result(written);
        }
        if !writing.anonymous.is_empty() {
            liftedness = liftedness.max(Liftedness::SizeLifted);
        }
        let written = self.types().exists(writing.anonymous, written);
        (Annotation { written, sizes: writing.sizes.into(), span: self.ast[ty].span }, liftedness)
    }

    /// Applies `#![results(fresh)]`.
    fn as_result(&mut self, ty: TypeId) -> TypeId {
        let is_function = matches!(self.types()[ty], Type::Function { .. });
        if self.ast.fresh_results && !is_function {
            self.types().intern(Type::Marked(Mark::Unique, ty))
        } else {
            ty
        }
    }

    fn part(&mut self, ty: ast::TypeId, writing: &mut Writing) -> Written {
        let ast::Type { ref kind, span } = self.ast[ty];
        let first_parameter = writing.first_parameter.take();
        let mut liftedness = Liftedness::Unlifted;
        let mut component = |infer: &mut Self, ty| {
            let (ty, own) = infer.part(ty, writing);
            liftedness = liftedness.max(own);
            ty
        };
        let ty = match kind {
            TypeKind::Name { name, args } => {
                return self.type_application(name, args, span, writing);
            }
            TypeKind::Function { name, param, result } => {
                let first = first_parameter.unwrap_or(self.locals.len());
                return (
                    self.function_type(name.as_ref(), *param, *result, first, writing),
                    Liftedness::Lifted,
                );
            }
            TypeKind::Exists { sizes, body } => return self.existential(sizes, *body, writing),
            TypeKind::Array { size, element } => {
                let size = self.size(size, writing);
                let written = self.part(*element, writing);
                self.check_lifted(written, *element, Restriction::Element);
                self.types().array(size, written.0)
            }
            TypeKind::Tuple(parts) => {
                let fields = parts
                    .iter()
                    .enumerate()
                    .map(|(index, &part)| (tuple_field(index), component(self, part)));
                let fields = fields.collect();
                self.types().record(fields)
            }
            TypeKind::Record(fields) => {
                let fields = self
                    .distinct(fields)
                    .into_iter()
                    .map(|(name, part)| (name, component(self, part)));
                let fields = fields.collect();
                self.types().record(fields)
            }
            TypeKind::Sum(variants) => {
                if variants.len() > MAX_CONSTRUCTORS {
                    self.report(span, Problem::TooManyConstructors);
                }
                let mut variants: Vec<(Name, Arc<[TypeId]>)> =
                    (self.distinct(variants).into_iter())
                        .map(|(name, payload)| {
                            (name, payload.into_iter().map(|part| component(self, part)).collect())
                        })
                        .collect();
                variants.sort_by(|a, b| a.0.cmp(&b.0));
                self.types().intern(Type::Sum(variants.into()))
            }
            &TypeKind::Unique(inner) | &TypeKind::Aliasing(inner) => {
                let mark =
                    if let TypeKind::Unique(_) = kind { Mark::Unique } else { Mark::Aliasing };
                let marked = Type::Marked(mark, component(self, inner));
                self.types().intern(marked)
            }
        };
        (ty, liftedness)
    }

    fn check_lifted(&mut self, (ty, is): Written, source: ast::TypeId, by: Restriction) {
        if is > by.limit() {
            let found = match &self.ast[source].kind {
                TypeKind::Name { name, args } if args.is_empty() => name.to_string(),
                _ => self.checker.program.show(ty),
            };
            let clash = Clash::Lifted { part: found.clone(), is, by };
            let problem =
                Problem::Mismatch { role: Role::Pattern, expected: found.clone(), found, clash };
            self.report(self.ast[source].span, problem);
        }
    }

    fn size(&mut self, size: &ast::Size, writing: &mut Writing) -> SizeId {
        let Some(expr) = size.expr else {
            let var = self.checker.new_var(Name::default(), TypeId::I64, size.span);
            writing.anonymous.push(var);
            return self.types().var(var);
        };
        let outer = self.in_size.replace(self.locals.len());
        let expr = self.check(expr, TypeId::I64, Role::Size);
        self.in_size = outer;
        writing.sizes.push(expr);
        match self.checker.program[expr].kind {
            ExprKind::Var(var) => self.types().var(var),
            _ => self.types().size(Size::Written(expr)),
        }
    }

    /// `(name: param) -> result`. The locals from `first` on name the earlier parameters.
    fn function_type(
        &mut self,
        name: Option<&ast::Name>,
        param: ast::TypeId,
        result: ast::TypeId,
        first: usize,
        writing: &mut Writing,
    ) -> TypeId {
        let (param, _) = self.part(param, writing);
        let (outside, before) = (self.locals.len(), writing.anonymous.len());
        let name = name.map(|name| {
            let skeleton = self.types().skeleton(param);
            let var = self.new_var(name, skeleton);
            self.declare(var, Sort::Optional, first);
            var
        });
        writing.first_parameter = Some(first);
        let (result, _) = self.part(result, writing);
        let name = name.filter(|_| self.locals.is_used(outside));
        self.leave(outside);
        let types = &self.checker.program.types;
        let (own, outer): (Vec<_>, Vec<_>) = writing
            .anonymous
            .drain(before..)
            .partition(|&var| types.shows(result, var, Hidden::Count));
        writing.anonymous.extend(outer);
        let result = self.as_result(result);
        let result = self.types().exists(own, result);
        self.types().intern(Type::Function { name, param, result })
    }

    fn existential(
        &mut self,
        sizes: &[ast::Name],
        body: ast::TypeId,
        writing: &mut Writing,
    ) -> Written {
        let first = self.locals.len();
        let mut vars: Vec<_> = sizes.iter().map(|name| self.declare_size(name, first)).collect();
        let (body, liftedness) = self.part(body, writing);
        self.leave(first);
        self.check_sizes_are_shown(&vars, &[body], Hidden::Count);
        if writing.context != Context::Declaration {
            writing.anonymous.append(&mut vars);
        }
        (self.types().exists(vars, body), liftedness.max(Liftedness::SizeLifted))
    }

    /// In an annotation, treats the existential sizes of `ty` like `[]`.
    fn loosen(&mut self, ty: TypeId, writing: &mut Writing) -> TypeId {
        if writing.context == Context::Declaration {
            return ty;
        }
        let program = &mut self.checker.program;
        program.types.open(ty, &mut |types, var| {
            let copy = program.vars.alloc(program.vars[var].clone());
            writing.anonymous.push(copy);
            types.var(copy)
        })
    }

    /// Reports each of `sizes` that cannot be read from a value of any of `types`.
    pub(super) fn check_sizes_are_shown(
        &mut self,
        sizes: &[VarId],
        types: &[TypeId],
        hidden: Hidden,
    ) {
        for &var in sizes {
            let program = &self.checker.program;
            if self.is_sound && !types.iter().any(|&ty| program.types.shows(ty, var, hidden)) {
                let Var { name, span, .. } = program[var].clone();
                self.report(
                    span,
                    Problem::UnreadableSize { name: Some(name).filter(|name| !name.is_empty()) },
                );
            }
        }
    }

    fn type_application(
        &mut self,
        name: &ast::QualName,
        args: &[TypeArg],
        span: Span,
        writing: &mut Writing,
    ) -> Written {
        let Some(def) = self.type_named(name) else { return (self.broken(), Liftedness::Unlifted) };
        if !def.is_size.iter().copied().eq(args.iter().map(|arg| matches!(arg, TypeArg::Size(_)))) {
            let params = self.checker.show_parameters(&def);
            self.report(span, Problem::TypeArguments { name: name.to_string().into(), params });
            return (TypeId::ERROR, Liftedness::Unlifted);
        }
        self.is_sound &= !self.checker.is_broken(def.scheme.ty);
        let mut liftedness = def.liftedness;
        let (mut types, mut sizes) = (Vec::new(), Vec::new());
        for arg in args {
            match arg {
                TypeArg::Size(size) => sizes.push(self.size(size, writing)),
                &TypeArg::Type(source) => {
                    let written = self.part(source, writing);
                    // An abstract type may keep its argument in an array.
                    if let Type::Abstract(..) = self.checker.program[def.scheme.ty]
                        && written.1 == Liftedness::Lifted
                    {
                        let param = &self.checker.program[def.scheme.types[types.len()]];
                        self.check_lifted(
                            written,
                            source,
                            Restriction::Param(param.name.clone(), param.liftedness),
                        );
                    }
                    liftedness = liftedness.max(written.1);
                    types.push(written.0);
                }
            }
        }
        let ty = match args {
            [] => def.scheme.ty,
            _ => self
                .types()
                .instantiate(&def.scheme, &Arguments { types: types.into(), sizes: sizes.into() }),
        };
        (self.loosen(ty, writing), liftedness)
    }

    fn type_named(&mut self, name: &ast::QualName) -> Option<Rc<TypeDef>> {
        let local = self
            .locals
            .types
            .iter()
            .rfind(|pair| name.qualifiers.is_empty() && pair.0 == name.name.text);
        let Some(&(_, param)) = local else { return self.checker.type_def(name) };
        let TypeParam { liftedness, span, .. } = self.checker.program[param];
        let scheme = self.types().intern(Type::Param(param)).into();
        Some(TypeDef { scheme, is_size: Default::default(), liftedness, span }.into())
    }
}
