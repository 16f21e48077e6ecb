//! Checks that each size is decided, and is known at the point where it is needed.
//!
//! The walk follows the order of evaluation and keeps the set of variables that are bound.
//! It enforces the note "When sizes are known" of [`crate::hir`].

use rustc_hash::FxHashSet;

use super::Sizer;
use super::variables::Sort;
use crate::diagnostics::Span;
use crate::hir::check::error::Problem;
use crate::hir::fold::Fold;
use crate::hir::intern::{Has, Node};
use crate::hir::show::Show;
use crate::hir::{
    Binding, ExprId, ExprKind, Function, Instance, LoopForm, NewSize, Notation, PatId, PatKind,
    Scheme, Size, SizeId, Step, Stmt, StmtKind, TypeId, VarId,
};

struct Walk<'s, 'c, 'a> {
    sizer: &'s mut Sizer<'c, 'a>,
    known: FxHashSet<VarId>,
    /// The same variables, in the order in which they were bound.
    bound: Vec<VarId>,
}

impl Sizer<'_, '_> {
    pub(super) fn check_causality(&mut self, scheme: &Scheme, function: &Function) {
        Walk { sizer: self, known: FxHashSet::default(), bound: Vec::new() }
            .function(&scheme.sizes, function);
    }

    /// Checks a type that stands outside any expression.
    pub(super) fn check_is_known(&mut self, ty: TypeId, span: Span) {
        Walk { sizer: self, known: FxHashSet::default(), bound: Vec::new() }.need(ty, span);
    }
}

impl Walk<'_, '_, '_> {
    fn bind(&mut self, var: VarId) {
        if self.known.insert(var) {
            self.bound.push(var);
        }
    }

    fn scope(&mut self, inside: impl FnOnce(&mut Self)) {
        let outside = self.bound.len();
        inside(self);
        self.bound.drain(outside..).for_each(|var| _ = self.known.remove(&var));
    }

    /// Reports what stands at `span` if a size in `node` is not known here. One report is enough.
    fn need(&mut self, node: impl Into<Node>, span: Span) {
        let node = match node.into() {
            _ if !self.sizer.is_sound => return,
            Node::Type(ty) => Node::Type(self.sizer.expander(0).ty(ty)),
            Node::Size(size) => Node::Size(self.sizer.expander(0).size(size)),
        };
        let program = &self.sizer.checker.program;
        let is_known = |var| self.known.contains(&var) || !self.sizer.vars.contains_key(&var);
        let mut problem = None;
        program.types.visit(node, Has::VAR | Has::INFER, &mut |node| {
            let (Node::Size(size), None) = (node, &problem) else { return };
            let var = match program[size] {
                Size::Infer(var)
                    if let Sort::Join { var, .. } = self.sizer.size_vars[var as usize].sort =>
                {
                    Some(var)
                }
                Size::Infer(_) => return problem = Some(Problem::AmbiguousSize),
                _ => program.types.as_var(node),
            };
            if !var.is_none_or(is_known) {
                problem = Some(Problem::Causality {
                    origin: self.sizer.origin(size, &mut Show::new(program)),
                });
            }
        });
        if let Some(problem) = problem {
            self.sizer.report(span, problem);
        }
    }

    fn pattern(&mut self, pat: PatId) {
        let mut vars = Vec::new();
        self.sizer.checker.program.walk_pattern(pat, &mut |pat| {
            if let PatKind::Var(var) = pat.kind {
                vars.push(var);
            }
        });
        vars.into_iter().for_each(|var| self.bind(var));
    }

    fn parameter(&mut self, pat: PatId) {
        let pattern = &self.sizer.checker.program[pat];
        self.need(pattern.ty, pattern.span);
        self.pattern(pat);
    }

    fn function(&mut self, sizes: &[VarId], function: &Function) {
        self.scope(|walk| {
            sizes.iter().for_each(|&size| walk.bind(size));
            function.params.iter().for_each(|&param| walk.parameter(param));
            walk.expr(function.body);
        });
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn branch(&mut self, expr: ExprId) {
        self.scope(|walk| walk.expr(expr));
    }

    fn expr(&mut self, expr: ExprId) {
        let (ty, span) = (self.sizer.type_of(expr), self.sizer.span_of(expr));
        let mut kind =
            std::mem::replace(&mut self.sizer.checker.program.exprs[expr].kind, ExprKind::Hole);
        if let ExprKind::Instance(Instance { args, .. }) = &mut kind
            && !args.sizes.is_empty()
        {
            args.sizes = args.sizes.iter().map(|&size| self.argument(size)).collect();
        }
        match &kind {
            ExprKind::Literal(_) | ExprKind::Scalars(_) | ExprKind::Var(_) => {}
            ExprKind::Hole => self.need(ty, span),
            ExprKind::Instance(instance) => {
                instance.args.nodes().for_each(|node| self.need(node, span))
            }
            ExprKind::Record(fields) => self.exprs(fields.iter().map(|field| field.1)),
            ExprKind::Construct(_, parts) | ExprKind::Array(parts) => {
                self.exprs(parts.iter().copied());
                self.need(ty, span);
            }
            &ExprKind::Range { start, second, end, .. } => {
                self.exprs([start].into_iter().chain(second).chain([end]))
            }
            ExprKind::Access(base, step) => self.exprs([*base].into_iter().chain(step.operands())),
            ExprKind::Update { source, path, value } => {
                self.exprs(path.iter().flat_map(Step::operands).chain([*value, *source]))
            }
            ExprKind::Op(_, operands) => self.exprs(operands.iter().copied()),
            ExprKind::Apply { function, args, notation } => match notation {
                Notation::Prefix => self.exprs(args.iter().rev().chain([function]).copied()),
                Notation::Infix => self.exprs(args.iter().chain([function]).copied()),
                Notation::Section => self.exprs([function].into_iter().chain(args).copied()),
            },
            ExprKind::Lambda(function) => self.function(&[], function),
            ExprKind::Let(bindings, body) => {
                bindings.iter().for_each(|binding| self.binding(binding));
                self.expr(*body);
            }
            &ExprKind::If { condition, then, otherwise } => {
                self.expr(condition);
                self.branch(then);
                self.branch(otherwise);
            }
            ExprKind::Match(scrutinee, cases) => {
                self.expr(*scrutinee);
                for &(pat, body) in cases {
                    self.scope(|walk| {
                        walk.pattern(pat);
                        walk.expr(body);
                    });
                }
            }
            ExprKind::Loop(repeat) => {
                self.expr(repeat.init);
                let state = |walk: &mut Self| {
                    repeat.sizes.iter().for_each(|&size| walk.bind(size));
                    walk.parameter(repeat.pat);
                };
                self.repeat(repeat.form, state, |walk| walk.expr(repeat.body));
            }
            ExprKind::Do(stmts, result) => self.scope(|walk| {
                walk.statements(stmts);
                walk.expr(*result);
            }),
            &ExprKind::Coerce(inner, _) => {
                self.expr(inner);
                self.need(ty, span);
            }
            &ExprKind::Ascribe(inner, _) | &ExprKind::Attributed(_, inner) => self.expr(inner),
            &ExprKind::Assert { condition, body } => self.exprs([condition, body]),
        }
        self.sizer.checker.program.exprs[expr].kind = kind;
        for size in self.sizer.checker.program.new_sizes(expr).to_vec() {
            match size {
                NewSize::Shape(var) => self.bind(var),
                NewSize::Value(size) => self
                    .sizer
                    .types()
                    .as_var(size.into())
                    .into_iter()
                    .for_each(|var| self.bind(var)),
            }
        }
    }

    /// A size argument, or [`Size::Any`] if the function is to read it at each call.
    fn argument(&mut self, size: SizeId) -> SizeId {
        let size = self.sizer.resolve_size(size);
        if self.sizer.is_varying(size) { SizeId::ANY } else { size }
    }

    fn repeat(
        &mut self,
        form: LoopForm,
        state: impl FnOnce(&mut Self),
        body: impl FnOnce(&mut Self),
    ) {
        self.exprs(form.operand());
        self.scope(|walk| {
            state(walk);
            match form {
                LoopForm::For { counter, .. } => walk.bind(counter),
                LoopForm::ForIn { pat, .. } => walk.pattern(pat),
                LoopForm::While(condition) => walk.branch(condition),
            }
            body(walk);
        });
    }

    fn binding(&mut self, binding: &Binding) {
        match binding {
            Binding::Value { sizes, pat, value } => {
                self.expr(*value);
                self.pattern(*pat);
                for &(var, size) in sizes {
                    self.need(size, self.sizer.checker.program[var].span);
                }
            }
            Binding::Function { name, scheme, function } => {
                self.function(&scheme.sizes, function);
                self.bind(*name);
            }
        }
    }

    fn statements(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            match &stmt.kind {
                StmtKind::Let(binding) => self.binding(binding),
                &StmtKind::Var { value, .. }
                | &StmtKind::Assign { value, .. }
                | &StmtKind::Return(value) => self.expr(value),
                StmtKind::Loop(form, body) => {
                    self.repeat(*form, |_| (), |walk| walk.statements(body))
                }
                StmtKind::If { condition, then, otherwise } => {
                    self.expr(*condition);
                    self.scope(|walk| walk.statements(then));
                    self.scope(|walk| walk.statements(otherwise));
                }
                StmtKind::Break | StmtKind::Continue => {}
            }
        }
    }
}
