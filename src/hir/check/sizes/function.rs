//! Functions, patterns, annotations and bindings.

use std::iter::zip;
use std::sync::Arc;

use itertools::Itertools;

use super::hide::Locals;
use super::term::{has_marks, is_marked};
use super::variables::{Hiding, Sort, TypeVar};
use super::{Callable, Changing, Meaning, Sizer};
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, Role, Source};
use crate::hir::fold::Fold;
use crate::hir::intern::{Has, Node};
use crate::hir::{
    Annotation, Arguments, Binding, ExprId, ExprKind, Function, Liftedness, Name, PatId, PatKind,
    Scheme, Size, SizeId, Target, Type, TypeId, TypeParam, Types, ValueId, Var, VarId,
};

impl Sizer<'_, '_> {
    /// Finds the type of a function whose written parameters are those of `written`. If it is
    /// recursive, `itself` has its value, and the sizes that its calls of itself may change.
    pub(super) fn named_function(
        &mut self,
        written: &Scheme,
        function: &Function,
        itself: Option<(ValueId, Changing)>,
    ) -> Scheme {
        let since = self.clock;
        written.sizes.iter().for_each(|&size| self.bind(size, TypeId::I64, Meaning::Itself));
        self.parameters(&function.params, None);
        let mut sizes = written.sizes.to_vec();
        if let Some((_, Changing::AllSizes)) = itself {
            for &param in &function.params {
                sizes.extend(self.quantify(self.checker.program[param].ty, since));
            }
        }
        let written = Scheme { sizes: sizes.into(), ..written.clone() };
        let declared = function.result.as_ref().map(|annotation| self.annotation(annotation));
        if let (Some(declared), Some(annotation)) = (declared, &function.result)
            && let Some(size) =
                self.local_in(declared, &Locals::new(u32::MAX, &self.unnameable(&function.params)))
        {
            self.report_inaccessible(size, annotation.span);
        }
        if let Some((value, _)) = itself {
            let result = declared.unwrap_or_else(|| self.any_sizes(self.type_of(function.body)));
            let scheme = Scheme { ty: self.arrows(&function.params, result), ..written.clone() };
            self.functions.insert(
                Target::Value(value),
                Callable {
                    scheme,
                    arity: function.params.len(),
                    added: Vec::new(),
                    is_pure: false,
                },
            );
        }
        Scheme { ty: self.body(function, declared), ..written }
    }

    /// Makes a parameter of each size in `written` that was born since `since` and is undecided.
    pub(super) fn generalise(&mut self, written: Scheme, since: u32) -> Scheme {
        let sizes = [&written.sizes[..], &self.quantify(written.ty, since)].concat();
        let ty = self.resolve(written.ty);
        for &size in &*written.sizes {
            if self.is_sound && !self.types().mentions(ty, size) {
                let Var { name, span, .. } = self.checker.program[size].clone();
                self.report(span, Problem::UnusedSize { name });
            }
        }
        Scheme { types: written.types, sizes: sizes.into(), ty }
    }

    /// Solves each undecided size in `ty` that was born since `since` with a variable of its own.
    fn quantify(&mut self, ty: TypeId, since: u32) -> Vec<VarId> {
        let ty = self.expander(since).ty(ty);
        let params = self.flexible_in(ty, since).into_iter().map(|var| {
            let param =
                self.invent(TypeId::I64, Source::Anonymous, self.size_vars[var as usize].span);
            let size = self.types().var(param);
            self.assume(var, size);
            param
        });
        params.collect()
    }

    /// Makes a lifted type parameter of the result of each function that a local function takes, if
    /// it only passes that result on. Its callers may then give functions with any sizes there.
    /// Returns the skeletons of those parameters.
    fn generalise_results(&mut self, scheme: &mut Scheme, since: u32) -> Vec<TypeId> {
        let (mut params, mut skeletons) = (Vec::new(), Vec::new());
        let ty = self.resolve(scheme.ty);
        for (_, param) in self.types().arrows(ty).0 {
            let (arguments, result) = self.types().arrows(param);
            let Type::Infer(var) = self.types()[result] else { continue };
            let TypeVar { solution, skeleton, born, hiding, span, .. } =
                self.type_vars[var as usize];
            if !arguments.is_empty()
                && solution.is_none()
                && born >= since
                && hiding != Hiding::Never
            {
                let program = &mut self.checker.program;
                let liftedness = program.liftedness(skeleton).max(Liftedness::SizeLifted);
                let param = program.type_params.alloc(TypeParam {
                    name: format!("r{}", params.len() + 1).into(),
                    liftedness,
                    span,
                });
                self.type_vars[var as usize].solution =
                    Some(program.types.intern(Type::Param(param)));
                params.push(param);
                skeletons.push(skeleton);
            }
        }
        scheme.types = params.into();
        skeletons
    }

    /// The size variables in a resolved node that were born at or after `since`.
    pub(super) fn flexible_in(&self, node: impl Into<Node>, since: u32) -> Vec<u32> {
        let mut vars = Vec::new();
        self.checker.program.types.visit(node, Has::INFER, &mut |node| {
            let Node::Size(size) = node else { return };
            vars.extend(
                self.flexible(size).filter(|&var| self.size_vars[var as usize].born >= since),
            );
        });
        vars.into_iter().unique().collect()
    }

    /// The existential type with this skeleton that says least.
    fn any_sizes(&mut self, skeleton: TypeId) -> TypeId {
        let since = self.clock;
        let ty = self.fresh(skeleton, Sort::Free, Span::default());
        let ty = self.expander(since).ty(ty);
        let binders = self.flexible_in(ty, since).into_iter().map(|var| {
            let binder = self.checker.new_var(Name::default(), TypeId::I64, Span::default());
            let size = self.types().var(binder);
            self.assume(var, size);
            binder
        });
        let binders = binders.collect();
        let ty = self.resolve(ty);
        self.types().exists(binders, ty)
    }

    /// Gives the recursive uses the inferred size parameters as they are, and checks that the
    /// type at which they were read still holds.
    pub(super) fn complete_recursion(&mut self, uses: &[ExprId], scheme: &Scheme) {
        let own = self.types().own_arguments(&[], &scheme.sizes).sizes;
        for &expr in uses {
            let ExprKind::Instance(instance) = &mut self.checker.program.exprs[expr].kind else {
                unreachable!("a recursive use is a name")
            };
            let written = &instance.args.sizes;
            instance.args.sizes = written.iter().chain(&own[written.len()..]).copied().collect();
            let args = instance.args.clone();
            let ty = self.types().instantiate(scheme, &args);
            if self.is_sound {
                self.expect_type(ty, self.type_of(expr), Role::RecursiveResult, self.span_of(expr));
            }
        }
    }

    /// `expected` is the type of the place where the lambda stands, if that is known.
    pub(super) fn lambda(&mut self, function: &Function, expected: Option<TypeId>) -> TypeId {
        self.parameters(&function.params, expected);
        let declared = function.result.as_ref().map(|annotation| self.annotation(annotation));
        self.body(function, declared)
    }

    fn parameters(&mut self, params: &[PatId], mut expected: Option<TypeId>) {
        for &param in params {
            let ty = self.parameter(param);
            let arrow = expected.take().map(|ty| self.checker.program[self.shallow(ty)].clone());
            let Some(Type::Function { name, param: given, result }) = arrow else { continue };
            // A misfit is reported when the whole function is compared.
            let given = self.resolve(given);
            if !self.types().has(given, Has::EXISTS) {
                _ = self.fit(given, ty);
            }
            expected = match (name, self.checker.program.pattern_name(param)) {
                (None, _) => Some(result),
                (Some(name), Some(var)) => {
                    let size = self.types().var(var);
                    Some(self.types().substitute(result, &[(name, size)]))
                }
                (Some(_), None) => None,
            };
        }
    }

    /// Binds the parameter of a function or a loop with open sizes, and gives its type.
    pub(super) fn parameter(&mut self, pat: PatId) -> TypeId {
        let ty = self.fresh(
            self.checker.program[pat].ty,
            Sort::Parameter,
            self.checker.program[pat].span,
        );
        self.pattern(pat, ty, &Sort::Parameter);
        self.checker.program[pat].ty
    }

    /// The type of a function whose parameters are bound.
    fn body(&mut self, function: &Function, declared: Option<TypeId>) -> TypeId {
        let since = self.clock;
        let result = match (declared, &function.result) {
            (Some(declared), Some(annotation)) => {
                let result = self.open_as(declared, &Sort::Free);
                self.check(function.body, result, Role::Result(annotation.span));
                result
            }
            _ => self.expr(function.body),
        };
        // A caller could not compute a size from an argument that the call has consumed.
        let program = &self.checker.program;
        let mut hidden = self.unnameable(&function.params);
        let consumed = function.params.iter().filter(|&&param| is_marked(program, param));
        let consumed = consumed.filter_map(|&param| program.pattern_name(param));
        hidden.extend(consumed.filter(|&var| {
            program.types.has(program[var].ty, Has::SIZE | Has::INFER)
                && declared.is_none_or(|declared| !program.types.mentions(declared, var))
        }));
        let result = self.hide_or_report(
            result,
            &Locals::new(since, &hidden),
            self.checker.value_span(function.body),
        );
        self.arrows(&function.params, result)
    }

    /// The variables that are only parts of parameters, which a function type cannot name.
    fn unnameable(&self, params: &[PatId]) -> Vec<VarId> {
        let program = &self.checker.program;
        let mut vars = Vec::new();
        for &param in params.iter().filter(|&&param| program.pattern_name(param).is_none()) {
            program.walk_pattern(param, &mut |pat| {
                if let PatKind::Var(var) = pat.kind {
                    vars.push(var);
                }
            });
        }
        vars
    }

    /// The type of a function from `params` to `result`.
    fn arrows(&mut self, params: &[PatId], result: TypeId) -> TypeId {
        let unnameable = self.unnameable(params);
        let mut result = self.resolve(result);
        for &pat in params.iter().rev() {
            let param = self.resolve(self.checker.program[pat].ty);
            if let Some(size) =
                self.local_in(param, &Locals::new(u32::MAX, &unnameable)).filter(|_| self.is_sound)
            {
                self.report_inaccessible(size, self.checker.program[pat].span);
            }
            let var = self
                .checker
                .program
                .pattern_name(pat)
                .filter(|&var| self.types().mentions(result, var));
            // The type gets its own name, which the arguments of a recursive call cannot capture.
            let name = var.map(|var| {
                let vars = &mut self.checker.program.vars;
                let name = vars.alloc(vars[var].clone());
                let size = self.types().var(name);
                result = self.types().substitute(result, &[(var, size)]);
                name
            });
            result = self.types().intern(Type::Function { name, param, result });
        }
        result
    }

    /// A use of `scheme` whose type arguments have these skeletons.
    pub(super) fn instantiate(
        &mut self,
        scheme: &Scheme,
        skeletons: &[TypeId],
        span: Span,
    ) -> (Arguments, TypeId) {
        let types = scheme.types.iter().zip(skeletons).map(|(&param, &skeleton)| {
            match self.checker.program[param].liftedness {
                Liftedness::Unlifted => self.fresh(skeleton, Sort::Free, span),
                Liftedness::SizeLifted | Liftedness::Lifted => self.fresh_lifted(skeleton, span),
            }
        });
        let types = types.collect();
        let args = Arguments {
            types,
            sizes: scheme.sizes.iter().map(|_| self.fresh_size(Sort::Free, span)).collect(),
        };
        let ty = self.types().instantiate(scheme, &args);
        (args, ty)
    }

    /// Binds `pat` to a value of type `ty`. The `[]`s in it become variables of this sort.
    pub(super) fn pattern(&mut self, pat: PatId, mut ty: TypeId, sort: &Sort) {
        match self.checker.program[pat].kind.clone() {
            PatKind::Wildcard | PatKind::Literal(_) => {}
            PatKind::Var(var) => self.bind(var, ty, Meaning::Itself),
            PatKind::Record(fields) => {
                let types = self.expose(ty).components();
                fields.iter().zip(types).for_each(|(field, ty)| self.pattern(field.1, ty, sort));
            }
            PatKind::Construct(name, payload) => {
                let types = self.payload(ty, &name);
                payload.iter().zip(&*types).for_each(|(&part, &ty)| self.pattern(part, ty, sort));
            }
            PatKind::Annotated(inner, annotation) => {
                let declared = self.annotation(&annotation);
                let declared = self.open_as(declared, sort);
                self.expect_type(
                    ty,
                    declared,
                    Role::Annotated(annotation.span),
                    self.checker.program[inner].span,
                );
                ty = declared;
                self.pattern(inner, ty, sort);
            }
        }
        self.checker.program.pats[pat].ty = ty;
    }

    pub(super) fn payload(&mut self, sum: TypeId, name: &Name) -> Arc<[TypeId]> {
        let Type::Sum(variants) = self.expose(sum) else {
            unreachable!("a constructor has a sum type")
        };
        let position = variants.binary_search_by(|variant| variant.0.cmp(name));
        variants[position.expect("a sum has its constructors")].1.clone()
    }

    pub(super) fn binding(&mut self, binding: &mut Binding) {
        match binding {
            Binding::Value { sizes, pat, value } => {
                let ty = self.expr(*value);
                for (var, size) in sizes {
                    *size = self.fresh_size(Sort::Free, self.checker.program[*var].span);
                    self.bind(*var, TypeId::I64, Meaning::Size(*size));
                }
                self.pattern(*pat, ty, &Sort::Free);
                let is_scalar = matches!(self.checker.program[ty], Type::Prim(_));
                if let Some(var) = self.checker.program.pattern_name(*pat).filter(|_| is_scalar) {
                    self.bind(var, ty, Meaning::Defined(*value));
                }
            }
            Binding::Function { name, scheme, function } => {
                let since = self.clock;
                *scheme = self.named_function(scheme, function, None);
                let added = if scheme.types.is_empty() {
                    self.generalise_results(scheme, since)
                } else {
                    Vec::new()
                };
                *scheme = self.generalise(scheme.clone(), since);
                self.bind(*name, scheme.ty, Meaning::Itself);
                let is_pure = !has_marks(&self.checker.program, function);
                self.functions.insert(
                    Target::Local(*name),
                    Callable {
                        scheme: scheme.clone(),
                        arity: function.params.len(),
                        added,
                        is_pure,
                    },
                );
            }
        }
    }

    pub(super) fn finish_binding(&mut self, binding: &mut Binding) {
        match binding {
            Binding::Value { sizes, .. } => {
                sizes.iter_mut().for_each(|(_, size)| *size = self.settler().size(*size))
            }
            Binding::Function { scheme, .. } => scheme.ty = self.settler().ty(scheme.ty),
        }
    }

    /// The type that `annotation` stands for, with its `[]`s still existential.
    pub(super) fn annotation(&mut self, annotation: &Annotation) -> TypeId {
        let ty = self.written(annotation);
        self.types().without_marks(ty)
    }

    /// Like [`Self::annotation`], with the marks.
    pub(super) fn written(&mut self, annotation: &Annotation) -> TypeId {
        let mut reader = Reader { sizer: self, read: Vec::new() };
        let ty = reader.ty(annotation.written);
        annotation.sizes.iter().for_each(|&expr| _ = reader.read(expr));
        self.resolve(ty)
    }

    /// The type of `value :> annotation`. A `[]` there keeps the size that the value has.
    pub(super) fn coercion(&mut self, value: ExprId, annotation: &Annotation) -> TypeId {
        let (found, since) = (self.expr(value), self.clock);
        let declared = self.annotation(annotation);
        let ty = self.open_as(declared, &Sort::Free);
        let mut pairs = Vec::new();
        self.pair_sizes(found, ty, &mut pairs);
        for (own, size) in pairs {
            let size = self.resolve_size(size);
            if self.flexible(size).is_some_and(|var| self.size_vars[var as usize].born >= since) {
                _ = self.equate(own, size);
            }
        }
        // Nothing can check the sizes of a function at run time.
        if self.types().has(ty, Has::FUNCTION) {
            self.fit_functions(found, ty, Role::Annotated(annotation.span), self.span_of(value));
        }
        ty
    }

    fn fit_functions(&mut self, found: TypeId, expected: TypeId, role: Role, span: Span) {
        match (self.expose(found), self.expose(expected)) {
            (Type::Function { .. }, _) => self.expect_type(found, expected, role, span),
            (a, b) => zip(a.components(), b.components())
                .for_each(|(a, b)| self.fit_functions(a, b, role, span)),
        }
    }
}

/// Turns the expressions in a written type into sizes.
struct Reader<'s, 'c, 'a> {
    sizer: &'s mut Sizer<'c, 'a>,
    read: Vec<(ExprId, SizeId)>,
}

impl Reader<'_, '_, '_> {
    fn read(&mut self, expr: ExprId) -> SizeId {
        if let Some(&(_, size)) = self.read.iter().find(|pair| pair.0 == expr) {
            return size;
        }
        self.sizer.expr(expr);
        let size = self.sizer.written_term(expr).unwrap_or_else(|| {
            let span = self.sizer.span_of(expr);
            self.sizer.report(span, Problem::InvalidSize);
            self.sizer.fresh_size(Sort::Free, span)
        });
        self.read.push((expr, size));
        size
    }
}

impl Fold for Reader<'_, '_, '_> {
    fn types(&mut self) -> &mut Types {
        self.sizer.types()
    }

    fn forms(&self) -> Has {
        Has::WRITTEN | Has::VAR
    }

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        let Type::Function { name: Some(name), param, result } = self.types()[ty] else {
            return self.inside_type(ty);
        };
        let param = self.ty(param);
        self.sizer.checker.program.vars[name].ty = self.types().without_marks(param);
        let result = self.ty(result);
        self.types().intern(Type::Function { name: Some(name), param, result })
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        match self.types()[size] {
            Size::Written(expr) => self.read(expr),
            Size::Var(var) => match self.sizer.vars.get(&var).map(|bound| bound.meaning) {
                Some(Meaning::Size(size)) => size,
                _ => size,
            },
            _ => self.inside_size(size),
        }
    }
}
