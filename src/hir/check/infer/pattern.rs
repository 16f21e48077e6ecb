//! Patterns, and the bindings of `let`.

use rustc_hash::FxHashMap;

use super::Infer;
use super::literal::PendingLiteral;
use super::names::Sort;
use super::unify::Form;
use super::written::Context;
use crate::ast::{self, BindingKind};
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, Role};
use crate::hir::fold::Hidden;
use crate::hir::{
    Arguments, Binding, ExprId, ExprKind, Name, Pat, PatId, PatKind, Scheme, SizeId, TypeId, VarId,
    field_order,
};

impl<'a> Infer<'_, 'a> {
    /// Reads one `let` and leaves its names in scope.
    pub(super) fn binding(&mut self, binding: &'a BindingKind, span: Span) -> Binding {
        match binding {
            BindingKind::Value { sizes, pat, value } => {
                let value = self.expr(*value);
                let first = self.locals.len();
                let sizes: Vec<_> =
                    sizes.iter().map(|name| self.declare_size(name, first)).collect();
                let ty = self.fresh_for(*pat, value);
                let pat = self.irrefutable(*pat, ty, first);
                self.expect_bound(value, pat);
                if !sizes.is_empty() {
                    self.check_sizes_are_used(&sizes, first);
                    let written = self.annotations(pat);
                    self.check_sizes_are_shown(&sizes, &written, Hidden::Skip);
                }
                let sizes = sizes.into_iter().map(|var| (var, SizeId::ANY)).collect();
                Binding::Value { sizes, pat, value }
            }
            BindingKind::Function(function) => self.local_function(function),
            BindingKind::Update { name, path, value } => {
                let source = self.name(&name.clone().into());
                let value = self.update(source, path, *value, span);
                let (var, pat) =
                    self.var_pattern(name.text.clone(), self.type_of(value), name.span);
                self.declare(var, Sort::Plain, self.locals.len());
                Binding::Value { sizes: Box::default(), pat, value }
            }
        }
    }

    /// The type at which to read a pattern for `value`. If the pattern has an annotation, that is
    /// read on its own, so that a mismatch is blamed on the value.
    pub(super) fn fresh_for(&mut self, pat: ast::PatId, value: ExprId) -> TypeId {
        let ast::Pat { kind, span } = &self.ast[pat];
        if let ast::PatKind::Ascribe { .. } = kind {
            self.fresh(*span)
        } else {
            self.type_of(value)
        }
    }

    pub(super) fn expect_bound(&mut self, value: ExprId, pat: PatId) {
        if let Pat { kind: PatKind::Annotated(_, annotation), ty, .. } = &self.checker.program[pat]
        {
            self.expect(value, *ty, Role::Annotated(annotation.span));
        }
    }

    fn annotations(&self, pat: PatId) -> Vec<TypeId> {
        let mut written = Vec::new();
        self.checker.program.walk_pattern(pat, &mut |pat| {
            if let PatKind::Annotated(_, annotation) = &pat.kind {
                written.push(annotation.written);
            }
        });
        written
    }

    fn local_function(&mut self, function: &'a ast::Function) -> Binding {
        let (first, first_type) = (self.locals.len(), self.locals.types.len());
        self.level += 1;
        let written = self.type_parameters(&function.type_params);
        let (code, ty) =
            self.function(first, &function.params, function.result, function.body, None);
        self.level -= 1;
        self.locals.types.truncate(first_type);
        // What is still unknown of the type is the same at every use.
        let unquantified = self.resolve(ty);
        let units = vec![TypeId::UNIT; written.types.len()].into();
        let args = Arguments { types: units, ..Default::default() };
        let shared =
            self.types().instantiate(&Scheme { ty: unquantified, ..written.clone() }, &args);
        if let Err(clash) = self.adopt(shared, None, self.level) {
            let [found] = self.describe([ty]);
            let (role, expected) = (Role::Pattern, found.clone());
            self.report(function.name.span, Problem::Mismatch { role, expected, found, clash });
        }
        let scheme = Scheme { ty: unquantified, ..written };
        let name = self.new_var(&function.name, ty);
        self.declare(name, Sort::Function(scheme.clone()), self.locals.len());
        Binding::Function { name, scheme, function: Box::new(code) }
    }

    /// A new variable, which is not in scope, and the pattern that binds it.
    pub(super) fn var_pattern(&mut self, name: Name, ty: TypeId, span: Span) -> (VarId, PatId) {
        let var = self.checker.new_var(name, ty, span);
        (var, self.checker.program.pats.alloc(Pat { kind: PatKind::Var(var), ty, span }))
    }

    /// Like [`Self::pattern`], for a pattern that must match every value.
    pub(super) fn irrefutable(&mut self, pat: ast::PatId, ty: TypeId, first: usize) -> PatId {
        let pat = self.pattern(pat, ty, first);
        if self.checker.program.pattern_name(pat).is_none() {
            self.covers.push((None, vec![pat]));
        }
        pat
    }

    /// Reads a pattern for a value of type `ty` and leaves its names in scope. They must differ
    /// from the locals from `first` on.
    pub(super) fn pattern(&mut self, pat: ast::PatId, ty: TypeId, first: usize) -> PatId {
        let mut vars = Vec::new();
        let pat = self.subpattern(pat, ty, &mut vars);
        vars.into_iter().for_each(|var| self.declare(var, Sort::Plain, first));
        pat
    }

    fn subpattern(&mut self, pat: ast::PatId, mut ty: TypeId, vars: &mut Vec<VarId>) -> PatId {
        let ast::Pat { ref kind, span } = self.ast[pat];
        let lowered = match kind {
            ast::PatKind::Wildcard => PatKind::Wildcard,
            ast::PatKind::Name(name) => {
                vars.push(self.new_var(name, ty));
                PatKind::Var(vars[vars.len() - 1])
            }
            ast::PatKind::Literal(literal) => {
                let own = self.literal_type(literal, span);
                self.expect_type(own, ty, Role::Pattern, span);
                PatKind::Wildcard
            }
            ast::PatKind::Tuple(parts) => {
                let fields =
                    parts.iter().enumerate().map(|(index, &part)| (tuple_field(index), part));
                self.record_pattern(fields.collect(), ty, span, vars)
            }
            ast::PatKind::Record(fields) => {
                let fields = self.distinct(fields);
                self.record_pattern(fields, ty, span, vars)
            }
            ast::PatKind::Constructor { name, payload } => {
                let types: Vec<_> =
                    payload.iter().map(|&part| self.fresh(self.ast[part].span)).collect();
                let own = self.fresh_with(
                    Form::Sum([(name.text.clone(), types.clone().into())].into()),
                    span,
                );
                self.expect_type(own, ty, Role::Pattern, span);
                let payload =
                    payload.iter().zip(types).map(|(&part, ty)| self.subpattern(part, ty, vars));
                PatKind::Construct(name.text.clone(), payload.collect())
            }
            ast::PatKind::Ascribe { pat, ty: written } => {
                let (annotation, _) = self.written(*written, Context::Annotation);
                let own = self.types().skeleton(annotation.written);
                self.expect_type(own, ty, Role::Pattern, span);
                ty = own;
                PatKind::Annotated(self.subpattern(*pat, ty, vars), annotation)
            }
            ast::PatKind::Attributed { pat, .. } => return self.subpattern(*pat, ty, vars),
        };
        let id = self.checker.program.pats.alloc(Pat { kind: lowered, ty, span });
        if let ast::PatKind::Literal(literal) = kind {
            self.literals.push(PendingLiteral::Pattern(id, literal));
        }
        id
    }

    fn record_pattern(
        &mut self,
        fields: Vec<(Name, ast::PatId)>,
        ty: TypeId,
        span: Span,
        vars: &mut Vec<VarId>,
    ) -> PatKind {
        let types =
            fields.iter().map(|(name, part)| (name.clone(), self.fresh(self.ast[*part].span)));
        let types: Vec<_> = types.collect();
        let own = self.types().record(types.clone());
        self.expect_type(own, ty, Role::Pattern, span);
        let fields = fields.into_iter().zip(types);
        let mut fields: Vec<_> =
            fields.map(|((name, part), (_, ty))| (name, self.subpattern(part, ty, vars))).collect();
        fields.sort_by(|a, b| field_order(&a.0, &b.0));
        PatKind::Record(fields.into())
    }

    /// `parts` without those whose names have come before, which are reported.
    pub(super) fn distinct<T: Clone>(&mut self, parts: &[(ast::Name, T)]) -> Vec<(Name, T)> {
        let mut seen = FxHashMap::default();
        let distinct =
            parts.iter().filter_map(|(name, part)| match seen.insert(&name.text, name.span) {
                Some(first) => {
                    self.report(name.span, Problem::Duplicate { name: name.text.clone(), first });
                    None
                }
                None => Some((name.text.clone(), part.clone())),
            });
        distinct.collect()
    }

    /// The initial value of a loop that has no `= init`: the pattern, read as an expression.
    pub(super) fn pattern_as_expr(&mut self, pat: ast::PatId) -> ExprId {
        let ast::Pat { ref kind, span } = self.ast[pat];
        let fields = match kind {
            ast::PatKind::Name(name) => return self.name(&name.clone().into()),
            ast::PatKind::Ascribe { pat, .. } | ast::PatKind::Attributed { pat, .. } => {
                return self.pattern_as_expr(*pat);
            }
            ast::PatKind::Tuple(parts) => parts
                .iter()
                .enumerate()
                .map(|(index, &part)| (tuple_field(index), self.pattern_as_expr(part)))
                .collect(),
            ast::PatKind::Record(fields) => fields
                .iter()
                .map(|(name, part)| (name.text.clone(), self.pattern_as_expr(*part)))
                .collect(),
            ast::PatKind::Wildcard
            | ast::PatKind::Literal(_)
            | ast::PatKind::Constructor { .. } => {
                self.report(span, Problem::NoInitialValue);
                return self.alloc(ExprKind::Hole, TypeId::ERROR, span);
            }
        };
        self.record(fields, span)
    }
}

pub(super) fn tuple_field(index: usize) -> Name {
    match "0123456789".get(index..=index) {
        Some(digit) => Name::new_inline(digit),
        None => index.to_string().into(),
    }
}
