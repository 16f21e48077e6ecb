//! The sizes in `do` blocks.
//!
//! A `var` keeps its type. One that is declared with `[]` is *resizable*: it gets new unknown
//! sizes at each assignment and wherever paths meet after one. A stretch of code with the same
//! sizes opens with a `let _ = x` that binds them, if anything in it reads `x`.

use itertools::Itertools;

use super::hide::Locals;
use super::{Meaning, Sizer};
use crate::diagnostics::Span;
use crate::hir::check::error::{Role, Source};
use crate::hir::{
    Binding, Expr, ExprId, ExprKind, NewSize, Pat, PatKind, Program, Step, Stmt, StmtKind, TypeId,
    VarId,
};

/// The sizes that a resizable `var` has at this point.
#[derive(Clone)]
pub(super) struct Resizable {
    ty: TypeId,
    unknowns: Vec<VarId>,
    /// A position in [`Sizer::stretches`].
    stretch: usize,
}

/// A stretch that starts before the statement at `position`.
struct Stretch {
    position: usize,
    var: VarId,
    sizes: Resizable,
    span: Span,
}

impl Sizer<'_, '_> {
    pub(super) fn do_block(
        &mut self,
        expr: ExprId,
        stmts: &mut Box<[Stmt]>,
        result: ExprId,
    ) -> TypeId {
        let since = self.clock;
        let mut exits = Vec::new();
        self.statements(stmts, Vec::new(), &mut exits, |sizer, exits| {
            exits.push(sizer.expr(result))
        });
        let exits = exits.into_iter().map(|ty| self.unfold_definitions(ty, since)).collect_vec();
        let [only] = exits[..] else { return self.join(expr, &exits, since) };
        let ty = self.hide_or_report(only, &Locals::new(since, &[]), self.span_of(result));
        self.result(expr, ty)
    }

    /// Checks a list of statements and then runs `after` in their scope. `exits` collects the types
    /// that are returned.
    fn statements(
        &mut self,
        stmts: &mut Box<[Stmt]>,
        mut stretches: Vec<Stretch>,
        exits: &mut Vec<TypeId>,
        after: impl FnOnce(&mut Self, &mut Vec<TypeId>),
    ) {
        for (index, stmt) in stmts.iter_mut().enumerate() {
            let resized = self.statement(stmt, exits);
            stretches.extend(resized.into_iter().map(|var| self.resize(var, index + 1, stmt.span)));
        }
        after(self, exits);
        stretches.retain(|stretch| self.stretches[stretch.sizes.stretch]);
        if stretches.is_empty() {
            return;
        }
        let openings =
            stretches.into_iter().map(|stretch| (stretch.position, self.opening(stretch)));
        let written = std::mem::take(stmts).into_iter().enumerate();
        *stmts = openings.merge_by(written, |a, b| a.0 <= b.0).map(|pair| pair.1).collect();
    }

    /// Checks one statement and gives the variables that have new sizes after it.
    fn statement(&mut self, stmt: &mut Stmt, exits: &mut Vec<TypeId>) -> Vec<VarId> {
        let mut resized = Vec::new();
        if !self.resizable.is_empty() {
            self.collect_resized(stmt, &mut resized);
        }
        match &mut stmt.kind {
            StmtKind::Let(binding) => self.binding(binding),
            &mut StmtKind::Var { var, annotation: None, value } => {
                let ty = self.expr(value);
                self.bind(var, ty, Meaning::Mutable);
            }
            StmtKind::Var { var, annotation: Some(annotation), value } => {
                let ty = self.annotation(annotation);
                self.check(*value, ty, Role::Annotated(annotation.span));
                self.bind(*var, ty, Meaning::Mutable);
                resized.extend(self.checker.hides_sizes(ty).then_some(*var));
            }
            &mut StmtKind::Assign { var, value } => {
                self.check(
                    value,
                    self.checker.program[var].ty,
                    Role::Assigned(self.checker.program[var].span),
                );
            }
            StmtKind::Loop(form, body) => {
                if let Some(operand) = form.operand() {
                    self.expr(operand);
                }
                let stretches = resized.iter().map(|&var| self.resize(var, 0, stmt.span)).collect();
                self.loop_head(*form);
                self.statements(body, stretches, exits, |_, _| ());
            }
            StmtKind::If { condition, then, otherwise } => {
                self.expr(*condition);
                let before =
                    resized.iter().map(|&var| (var, self.resizable[&var].clone())).collect_vec();
                self.statements(then, Vec::new(), exits, |_, _| ());
                self.resizable.extend(before);
                self.statements(otherwise, Vec::new(), exits, |_, _| ());
            }
            StmtKind::Break | StmtKind::Continue => {}
            &mut StmtKind::Return(value) => exits.push(self.expr(value)),
        }
        resized
    }

    /// Adds the resizable variables from outside `stmt` that it may give other sizes.
    fn collect_resized(&self, stmt: &Stmt, resized: &mut Vec<VarId>) {
        match &stmt.kind {
            &StmtKind::Assign { var, value }
                if self.resizable.contains_key(&var) && !resized.contains(&var) =>
            {
                resized
                    .extend((!writes_elements(&self.checker.program, var, value)).then_some(var));
            }
            StmtKind::Loop(_, body) => {
                body.iter().for_each(|stmt| self.collect_resized(stmt, resized))
            }
            StmtKind::If { then, otherwise, .. } => {
                then.iter().chain(otherwise).for_each(|stmt| self.collect_resized(stmt, resized));
            }
            _ => {}
        }
    }

    /// Gives `var` new unknown sizes because of the statement at `span`.
    fn resize(&mut self, var: VarId, position: usize, span: Span) -> Stretch {
        let mut unknowns = Vec::new();
        let ty = self.open_with(self.checker.program[var].ty, |sizer, _| {
            unknowns.push(sizer.invent(TypeId::I64, Source::Resizable, span));
            sizer.types().var(unknowns[unknowns.len() - 1])
        });
        let sizes = Resizable { ty, unknowns, stretch: self.stretches.len() };
        self.stretches.push(false);
        self.resizable.insert(var, sizes.clone());
        Stretch { position, var, sizes, span }
    }

    /// The type of `expr`, which reads `var`, if that is resizable.
    pub(super) fn read_resizable(&mut self, var: VarId, expr: ExprId) -> Option<TypeId> {
        let Resizable { ty, unknowns, stretch } = self.resizable.get(&var)?.clone();
        self.stretches[stretch] = true;
        unknowns.into_iter().for_each(|unknown| self.learns(expr, NewSize::Shape(unknown)));
        Some(ty)
    }

    fn opening(&mut self, Stretch { var, sizes, span, .. }: Stretch) -> Stmt {
        let (program, ty) = (&mut self.checker.program, sizes.ty);
        let value = program.exprs.alloc(Expr { kind: ExprKind::Var(var), ty, span });
        let pat = program.pats.alloc(Pat { kind: PatKind::Wildcard, ty, span });
        sizes.unknowns.into_iter().for_each(|unknown| self.learns(value, NewSize::Shape(unknown)));
        Stmt { kind: StmtKind::Let(Binding::Value { sizes: Box::default(), pat, value }), span }
    }

    pub(super) fn finish_statements(&mut self, stmts: &mut [Stmt]) {
        for stmt in stmts {
            match &mut stmt.kind {
                StmtKind::Let(binding) => self.finish_binding(binding),
                StmtKind::Loop(_, body) => self.finish_statements(body),
                StmtKind::If { then, otherwise, .. } => {
                    self.finish_statements(then);
                    self.finish_statements(otherwise);
                }
                _ => {}
            }
        }
    }
}

/// Whether `value` is `var with [i] = ...`, which has the sizes of `var`.
fn writes_elements(program: &Program, var: VarId, value: ExprId) -> bool {
    let ExprKind::Update { source, path, .. } = &program[value].kind else { return false };
    matches!(program[*source].kind, ExprKind::Var(own) if own == var)
        && path.iter().any(|step| matches!(step, Step::Index(_)))
}
