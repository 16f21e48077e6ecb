//! Expressions.

use super::Infer;
use super::names::{Meaning, Sort};
use super::pattern::tuple_field;
use super::unify::{Form, Scalars};
use super::written::Context;
use crate::ast;
use crate::diagnostics::Span;
use crate::hir::check::builtin::{Overload, operator};
use crate::hir::check::error::{Problem, Restriction, Role};
use crate::hir::{
    Binding, ExprId, ExprKind, Function, Loop, LoopForm, Name, Notation, SizeId, Step, Subscript,
    Type, TypeId, ValueKind, field_position,
};
use crate::primitive::{Op, PrimType, Scalar};

impl<'a> Infer<'_, 'a> {
    pub(super) fn check(&mut self, expr: ast::ExprId, expected: TypeId, role: Role) -> ExprId {
        let expr = self.expr(expr);
        self.expect(expr, expected, role);
        expr
    }

    pub(super) fn expr(&mut self, expr: ast::ExprId) -> ExprId {
        let ast::Expr { ref kind, span } = self.ast[expr];
        let (kind, ty) = match kind {
            ast::ExprKind::Literal(literal) => return self.literal(literal, span),
            ast::ExprKind::String(text) => {
                let bytes = text.bytes().map(|byte| Scalar::int(PrimType::U8, byte.into()));
                (
                    ExprKind::Scalars(bytes.collect()),
                    self.types().array(SizeId::ANY, TypeId::prim(PrimType::U8)),
                )
            }
            ast::ExprKind::Name(name) => return self.name(name),
            ast::ExprKind::Hole => {
                let ty = self.fresh(span);
                let hole = self.alloc(ExprKind::Hole, ty, span);
                self.holes.push(hole);
                return hole;
            }
            ast::ExprKind::Tuple(parts) => {
                let fields = parts
                    .iter()
                    .enumerate()
                    .map(|(index, &part)| (tuple_field(index), self.expr(part)));
                let fields = fields.collect();
                return self.record(fields, span);
            }
            ast::ExprKind::Record(fields) => {
                let fields = self
                    .distinct(fields)
                    .into_iter()
                    .map(|(name, part)| (name, self.expr(part)))
                    .collect();
                return self.record(fields, span);
            }
            ast::ExprKind::Array(elements) => match self.literal_array(elements, span) {
                Some(array) => return array,
                None => self.array(elements, span),
            },
            &ast::ExprKind::Range { start, second, end, kind } => {
                let start = self.integer(start, Role::Bound);
                let (ty, role) = (self.type_of(start), Role::RightOperand(self.span_of(start)));
                let second = second.map(|second| self.check(second, ty, role));
                let end = self.check(end, ty, role);
                (ExprKind::Range { start, second, end, kind }, self.types().array(SizeId::ANY, ty))
            }
            ast::ExprKind::Constructor { name, payload } => {
                let payload: Box<[_]> = payload.iter().map(|&part| self.expr(part)).collect();
                let types = payload.iter().map(|&part| self.type_of(part)).collect();
                let ty = self.fresh_with(Form::Sum([(name.text.clone(), types)].into()), span);
                (ExprKind::Construct(name.text.clone(), payload), ty)
            }
            ast::ExprKind::Access { base, step } => {
                let base = self.expr(*base);
                return self.access(base, step, span);
            }
            ast::ExprKind::Update { base, path, value } => {
                let source = self.expr(*base);
                return self.update(source, path, *value, span);
            }
            ast::ExprKind::Apply { function, args } => {
                let function = self.expr(*function);
                let args = args.iter().map(|&arg| self.expr(arg)).collect();
                return self.apply(function, args, Notation::Prefix, span);
            }
            &ast::ExprKind::Binary { ref op, left, right } => {
                let (left, right) = (self.expr(left), self.expr(right));
                return self.binary(op, left, right, span);
            }
            &ast::ExprKind::Negate(operand) => self.unary(Op::Neg, Scalars::NUMBERS, operand),
            &ast::ExprKind::Not(operand) => self.unary(Op::Not, Scalars::BITS, operand),
            ast::ExprKind::LeftSection { op, left } => {
                let (function, left) = (self.name(op), self.expr(*left));
                return self.apply(function, [left].into(), Notation::Section, span);
            }
            ast::ExprKind::RightSection { op, right } => {
                return self.right_section(op, *right, span);
            }
            ast::ExprKind::AccessSection(steps) => {
                let body = |infer: &mut Self, x| {
                    steps.iter().fold(x, |base, step| infer.access(base, step, span))
                };
                return self.section(body, span);
            }
            ast::ExprKind::Lambda { params, result, body } => {
                let (function, ty) = self.function(self.locals.len(), params, *result, *body, None);
                (ExprKind::Lambda(Box::new(function)), ty)
            }
            &ast::ExprKind::Ascribe { expr, ty } | &ast::ExprKind::Coerce { expr, ty } => {
                let (annotation, _) = self.written(ty, Context::Annotation);
                let ty = self.types().skeleton(annotation.written);
                let expr = self.check(expr, ty, Role::Annotated(annotation.span));
                let node = if let ast::ExprKind::Coerce { .. } = kind {
                    ExprKind::Coerce
                } else {
                    ExprKind::Ascribe
                };
                (node(expr, Box::new(annotation)), ty)
            }
            ast::ExprKind::Let { bindings, body } => {
                let first = self.locals.len();
                let bindings = bindings
                    .iter()
                    .map(|binding| self.binding(&binding.kind, binding.span))
                    .collect();
                let body = self.expr(*body);
                self.leave(first);
                (ExprKind::Let(bindings, body), self.type_of(body))
            }
            &ast::ExprKind::If { condition, then, otherwise } => {
                let condition = self.check(condition, TypeId::BOOL, Role::Condition);
                let (then, otherwise) = (self.expr(then), self.expr(otherwise));
                (ExprKind::If { condition, then, otherwise }, self.branches(&[then, otherwise]))
            }
            ast::ExprKind::Match { scrutinee, cases } => self.cases(*scrutinee, cases, span),
            &ast::ExprKind::Loop { pat, init, ref form, body } => {
                self.loop_expr(pat, init, form, body)
            }
            ast::ExprKind::Do { stmts, result } => self.do_block(stmts, *result, span),
            &ast::ExprKind::Assert { condition, body } => {
                let condition = self.check(condition, TypeId::BOOL, Role::Condition);
                let body = self.expr(body);
                (ExprKind::Assert { condition, body }, self.type_of(body))
            }
            ast::ExprKind::Open { module, body } => return self.open(module, *body),
            ast::ExprKind::Attributed { attr, expr } => {
                let expr = self.expr(*expr);
                (ExprKind::Attributed(Box::new(attr.clone()), expr), self.type_of(expr))
            }
        };
        self.alloc(kind, ty, span)
    }

    pub(super) fn record(&mut self, fields: Box<[(Name, ExprId)]>, span: Span) -> ExprId {
        let types = fields.iter().map(|(name, part)| (name.clone(), self.type_of(*part))).collect();
        let ty = self.types().record(types);
        self.alloc(ExprKind::Record(fields), ty, span)
    }

    fn array(&mut self, elements: &[ast::ExprId], span: Span) -> (ExprKind, TypeId) {
        let element = self.fresh_with(Restriction::Element, span);
        let role = Role::Element(elements.first().map_or(span, |&first| self.ast[first].span));
        let elements = elements.iter().map(|&expr| self.check(expr, element, role)).collect();
        (ExprKind::Array(elements), self.types().array(SizeId::ANY, element))
    }

    fn integer(&mut self, expr: ast::ExprId, role: Role) -> ExprId {
        let expr = self.expr(expr);
        self.demand(self.type_of(expr), Scalars::INTEGERS, role, self.span_of(expr));
        expr
    }

    /// The type of a field of the record at `span`.
    pub(super) fn field(&mut self, record: TypeId, field: &ast::Name, span: Span) -> TypeId {
        let record = self.shallow(record);
        if let Type::Record(fields) = &self.types()[record]
            && let Some(position) = field_position(fields, &field.text)
        {
            return fields[position].1;
        }
        let ty = self.fresh(field.span);
        let form = Form::Record([(field.text.clone(), [ty].into())].into());
        if self.demand(record, form, Role::Projected, span.to(field.span)) {
            ty
        } else {
            TypeId::ERROR
        }
    }

    /// The type of the elements `rank` dimensions into the array at `span`.
    fn element(&mut self, array: TypeId, rank: usize, span: Span) -> TypeId {
        let known = (0..rank).try_fold(array, |ty, _| {
            let ty = self.shallow(ty);
            if let Type::Array(_, element) = self.types()[ty] { Some(element) } else { None }
        });
        known.unwrap_or_else(|| {
            let element = self.fresh_with(Restriction::Element, span);
            let expected = (0..rank).fold(element, |ty, _| self.types().array(SizeId::ANY, ty));
            if self.expect_type(array, expected, Role::Indexed, span) {
                element
            } else {
                TypeId::ERROR
            }
        })
    }

    fn access(&mut self, base: ExprId, step: &ast::Step, span: Span) -> ExprId {
        let (step, ty) = self.step(self.type_of(base), step, self.span_of(base));
        self.alloc(ExprKind::Access(base, step), ty, span)
    }

    /// Takes a step from a value of type `base` at `span`, and gives the type that it leads to.
    fn step(&mut self, base: TypeId, step: &ast::Step, span: Span) -> (Step, TypeId) {
        let subscripts = match step {
            ast::Step::Field(name) => {
                return (Step::Field(name.text.clone()), self.field(base, name, span));
            }
            // `a[]` is all of `a`.
            ast::Step::Index(subscripts) if subscripts.is_empty() => {
                &[ast::Subscript::Slice { start: None, end: None, stride: None }][..]
            }
            ast::Step::Index(subscripts) => subscripts,
        };
        let mut ty = self.element(base, subscripts.len(), span);
        let subscripts = subscripts.iter().map(|subscript| match *subscript {
            ast::Subscript::At(index) => Subscript::At(self.integer(index, Role::Subscript)),
            ast::Subscript::Slice { start, end, stride } => {
                let [start, end, stride] = [start, end, stride]
                    .map(|bound| Some(self.check(bound?, TypeId::I64, Role::Subscript)));
                ty = self.types().array(SizeId::ANY, ty);
                Subscript::Slice { start, end, stride }
            }
        });
        (Step::Index(subscripts.collect()), ty)
    }

    pub(super) fn update(
        &mut self,
        source: ExprId,
        path: &[ast::Step],
        value: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let (mut target, source_span) = (self.type_of(source), self.span_of(source));
        let path = path.iter().map(|written| {
            let step;
            (step, target) = self.step(target, written, source_span);
            step
        });
        let path = path.collect();
        let value = self.check(value, target, Role::Updated(source_span));
        self.alloc(ExprKind::Update { source, path, value }, self.type_of(source), span)
    }

    fn apply(
        &mut self,
        function: ExprId,
        args: Box<[ExprId]>,
        notation: Notation,
        span: Span,
    ) -> ExprId {
        let (mut ty, function_span) = (self.type_of(function), self.span_of(function));
        for (takes, &arg) in args.iter().enumerate() {
            let Some((param, result)) = self.as_function(ty, function_span) else {
                let [described] = self.describe([self.type_of(function)]);
                self.report(
                    self.span_of(arg),
                    Problem::NotAFunction { ty: described, takes, function: function_span },
                );
                ty = TypeId::ERROR;
                break;
            };
            self.expect(arg, param, Role::Argument(function_span));
            ty = result;
        }
        let call = self.alloc(ExprKind::Apply { function, args, notation }, ty, span);
        self.note_call(function, call);
        call
    }

    fn as_function(&mut self, ty: TypeId, span: Span) -> Option<(TypeId, TypeId)> {
        let ty = self.shallow(ty);
        match self.checker.program[ty] {
            Type::Function { param, result, .. } => Some((param, result)),
            Type::Error => Some((ty, ty)),
            Type::Infer(var) if matches!(self.vars[var as usize].demands.form, Form::Any) => {
                let (param, result) = (self.fresh(span), self.fresh(span));
                let function = self.types().function(param, result);
                self.expect_type(function, ty, Role::Operand, span);
                Some((param, result))
            }
            _ => None,
        }
    }

    fn unary(&mut self, op: Op, scalars: Scalars, operand: ast::ExprId) -> (ExprKind, TypeId) {
        let operand = self.expr(operand);
        let fits =
            self.demand(self.type_of(operand), scalars, Role::Operand, self.span_of(operand));
        (
            ExprKind::Op(op, [operand].into()),
            if fits { self.type_of(operand) } else { TypeId::ERROR },
        )
    }

    fn binary(&mut self, name: &ast::QualName, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (op, overload) = match self.meaning(name) {
            (Meaning::Value(value), _)
                if matches!(self.checker.program[value].kind, ValueKind::Operator(_)) =>
            {
                operator(&name.name.text)
            }
            (meaning, parts) => {
                let function = self.named(meaning, name, parts);
                return self.apply(function, [left, right].into(), Notation::Infix, span);
            }
        };
        if overload == Overload::Booleans {
            self.expect(left, TypeId::BOOL, Role::Operand);
            self.expect(right, TypeId::BOOL, Role::Operand);
            let decided = self.alloc(
                ExprKind::Literal(Scalar::bool(op == Op::Or)),
                TypeId::BOOL,
                name.span(),
            );
            let (then, otherwise) = if op == Op::Or { (decided, right) } else { (right, decided) };
            return self.alloc(
                ExprKind::If { condition: left, then, otherwise },
                TypeId::BOOL,
                span,
            );
        }
        let (operand, left_span) = (self.type_of(left), self.span_of(left));
        let fits = self.demand(operand, overload, Role::Operand, left_span)
            && self.expect(right, operand, Role::RightOperand(left_span));
        let ty = match () {
            () if op.is_comparison() => TypeId::BOOL,
            () if fits => operand,
            () => TypeId::ERROR,
        };
        self.alloc(ExprKind::Op(op, [left, right].into()), ty, span)
    }

    fn right_section(&mut self, op: &ast::QualName, right: ast::ExprId, span: Span) -> ExprId {
        let is_literal = matches!(self.ast[right].kind, ast::ExprKind::Literal(_));
        let value = self.expr(right);
        if is_literal || matches!(self.checker.program[value].kind, ExprKind::Var(_)) {
            return self.section(|infer, left| infer.binary(op, left, value, span), span);
        }
        let (ty, value_span) = (self.type_of(value), self.span_of(value));
        let (var, pat) = self.var_pattern(Name::default(), ty, value_span);
        let right = self.alloc(ExprKind::Var(var), ty, value_span);
        let lambda = self.section(|infer, left| infer.binary(op, left, right, span), span);
        let binding = Binding::Value { sizes: Box::default(), pat, value };
        self.alloc(ExprKind::Let([binding].into(), lambda), self.type_of(lambda), span)
    }

    /// `\x -> body x`
    fn section(&mut self, body: impl FnOnce(&mut Self, ExprId) -> ExprId, span: Span) -> ExprId {
        let param = self.fresh(span);
        let (var, pat) = self.var_pattern(Name::default(), param, span);
        let argument = self.alloc(ExprKind::Var(var), param, span);
        let body = body(self, argument);
        let result = self.type_of(body);
        let ty = self.types().function(param, result);
        self.alloc(
            ExprKind::Lambda(Box::new(Function { params: [pat].into(), result: None, body })),
            ty,
            span,
        )
    }

    /// The common type of one or more branches.
    fn branches(&mut self, branches: &[ExprId]) -> TypeId {
        let (ty, span) = (self.type_of(branches[0]), self.checker.value_span(branches[0]));
        let mut agree = self.demand(ty, Restriction::Branch, Role::Branch(span), span);
        for &branch in &branches[1..] {
            agree &= self.expect(branch, ty, Role::Branch(span));
        }
        if agree { ty } else { TypeId::ERROR }
    }

    fn cases(
        &mut self,
        scrutinee: ast::ExprId,
        cases: &[(ast::PatId, ast::ExprId)],
        span: Span,
    ) -> (ExprKind, TypeId) {
        let scrutinee = self.expr(scrutinee);
        let cases = cases.iter().map(|&(pat, body)| {
            let first = self.locals.len();
            let case = (self.pattern(pat, self.type_of(scrutinee), first), self.expr(body));
            self.leave(first);
            case
        });
        let cases: Box<[_]> = cases.collect();
        let (pats, bodies): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
        self.covers.push((Some(span.to(self.span_of(scrutinee))), pats));
        (ExprKind::Match(scrutinee, cases), self.branches(&bodies))
    }

    fn loop_expr(
        &mut self,
        pat: ast::PatId,
        init: Option<ast::ExprId>,
        form: &ast::LoopForm,
        body: ast::ExprId,
    ) -> (ExprKind, TypeId) {
        let init = match init {
            Some(init) => self.expr(init),
            None => self.pattern_as_expr(pat),
        };
        let (first, span) = (self.locals.len(), self.ast[pat].span);
        let (pat, form) = self.loop_form(form, |infer| {
            let ty = infer.fresh_for(pat, init);
            infer.irrefutable(pat, ty, first)
        });
        self.expect_bound(init, pat);
        let ty = self.checker.program[pat].ty;
        self.demand(ty, Restriction::Loop, Role::Pattern, span);
        let body = self.check(body, ty, Role::LoopBody(span));
        self.leave(first);
        (ExprKind::Loop(Box::new(Loop { sizes: Box::default(), pat, init, form, body })), ty)
    }

    /// Reads `form` and leaves its names in scope. `state` declares the loop's own names, which
    /// a condition sees but a bound or an array does not.
    pub(super) fn loop_form<T>(
        &mut self,
        form: &ast::LoopForm,
        state: impl FnOnce(&mut Self) -> T,
    ) -> (T, LoopForm) {
        match *form {
            ast::LoopForm::For { ref counter, bound } => {
                let bound = self.integer(bound, Role::Bound);
                let state = state(self);
                let counter = self.new_var(counter, self.type_of(bound));
                self.declare(counter, Sort::Optional, self.locals.len());
                (state, LoopForm::For { counter, bound })
            }
            ast::LoopForm::ForIn { pat, array } => {
                let array = self.expr(array);
                let element = self.element(self.type_of(array), 1, self.span_of(array));
                let state = state(self);
                (
                    state,
                    LoopForm::ForIn {
                        pat: self.irrefutable(pat, element, self.locals.len()),
                        array,
                    },
                )
            }
            ast::LoopForm::While(condition) => {
                (state(self), LoopForm::While(self.check(condition, TypeId::BOOL, Role::Condition)))
            }
        }
    }
}
