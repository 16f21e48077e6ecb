//! `do` blocks.

use super::Infer;
use super::names::Sort;
use super::written::Context;
use crate::ast;
use crate::diagnostics::Span;
use crate::hir::check::error::{Restriction, Role};
use crate::hir::{ExprKind, Stmt, StmtKind, TypeId};

/// The `do` block whose statements are being read.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// The number of locals outside it. Its `var`s are those from there on.
    pub outside: usize,
    ty: TypeId,
    first_return: Option<Span>,
}

impl Infer<'_, '_> {
    pub(super) fn do_block(
        &mut self,
        stmts: &[ast::StmtId],
        result: ast::ExprId,
        span: Span,
    ) -> (ExprKind, TypeId) {
        let (outside, ty) = (self.locals.len(), self.fresh(span));
        let mut block = Block { outside, ty, first_return: None };
        let stmts = self.statements(stmts, &mut block);
        let result = self.check(result, ty, Role::Branch(block.first_return.unwrap_or(span)));
        self.leave(outside);
        (ExprKind::Do(stmts, result), ty)
    }

    fn statements(&mut self, stmts: &[ast::StmtId], block: &mut Block) -> Box<[Stmt]> {
        stmts.iter().filter_map(|&stmt| self.statement(stmt, block)).collect()
    }

    fn scope(&mut self, stmts: &[ast::StmtId], block: &mut Block) -> Box<[Stmt]> {
        let first = self.locals.len();
        let stmts = self.statements(stmts, block);
        self.leave(first);
        stmts
    }

    fn statement(&mut self, stmt: ast::StmtId, block: &mut Block) -> Option<Stmt> {
        let ast::Stmt { ref kind, span } = self.ast[stmt];
        let kind = match kind {
            ast::StmtKind::Let(binding) => StmtKind::Let(self.binding(binding, span)),
            ast::StmtKind::Var { name, ty, value } => {
                let value = self.expr(*value);
                let annotation = ty.map(|ty| self.written(ty, Context::Annotation).0);
                let mut ty = self.type_of(value);
                if let Some(annotation) = &annotation {
                    ty = self.types().skeleton(annotation.written);
                    self.expect(value, ty, Role::Annotated(annotation.span));
                }
                self.demand(ty, Restriction::Var, Role::Pattern, name.span);
                let var = self.new_var(name, ty);
                self.declare(var, Sort::Var, self.locals.len());
                StmtKind::Var { var, annotation, value }
            }
            ast::StmtKind::Assign { name, path, value } => {
                let var = self.assignable(name, block);
                let value = if path.is_empty() || var.is_none() {
                    self.expr(*value)
                } else {
                    let source = self.name(&name.clone().into());
                    self.update(source, path, *value, span)
                };
                let declared = &self.checker.program[var?];
                self.expect(value, declared.ty, Role::Assigned(declared.span));
                StmtKind::Assign { var: var?, value }
            }
            ast::StmtKind::Loop { form, body } => {
                let first = self.locals.len();
                let ((), form) = self.loop_form(form, |_| ());
                let body = self.statements(body, block);
                self.leave(first);
                StmtKind::Loop(form, body)
            }
            ast::StmtKind::If { condition, then, otherwise } => StmtKind::If {
                condition: self.check(*condition, TypeId::BOOL, Role::Condition),
                then: self.scope(then, block),
                otherwise: self.scope(otherwise, block),
            },
            ast::StmtKind::Break => StmtKind::Break,
            ast::StmtKind::Continue => StmtKind::Continue,
            &ast::StmtKind::Return(value) => {
                let span = self.ast[value].span;
                let role = Role::Branch(*block.first_return.get_or_insert(span));
                let value = self.check(value, block.ty, role);
                self.demand(block.ty, Restriction::Branch, role, span);
                StmtKind::Return(value)
            }
        };
        Some(Stmt { kind, span })
    }
}
