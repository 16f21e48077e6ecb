//! Runs code so that a check that fails abandons it, instead of ending the call.
//!
//! The code becomes the body of a loop of one round, and its checks become `break`s. No jump
//! leaves a lambda or a function, so a check in one of those still ends the call.

use la_arena::Arena;

use super::builder::Builder;
use crate::diagnostics::Span;
use crate::mir::{LocalId, Loop, LoopForm, Operand, Operation, Rvalue, Scope, ScopeId, Stmt, Type};

impl Builder {
    /// Emits the closed scope `body`. Gives the `size` that it computes, or zero if it fails.
    pub(super) fn zero_on_failure(&mut self, body: ScopeId, size: Operand, span: Span) -> Operand {
        let failed = self.local(Type::BOOL);
        if !break_at_checks(&mut self.scopes, body, failed) {
            let outside = self.scope();
            let Scope { locals, stmts } = std::mem::take(&mut self.scopes[body]);
            self.scopes[outside].locals.extend(locals);
            self.scopes[outside].stmts.extend(stmts);
            return size;
        }
        let result = self.local(Type::I64);
        self.assign(vec![result, failed], &[Operand::i64(0), Operand::bool(false)]);
        self.reopen(body);
        self.assign(vec![result], &[size]);
        self.push(Stmt::Break);
        self.close();
        let once = Loop { span, params: Vec::new(), form: LoopForm::Forever, body };
        self.push(Stmt::Loop(Box::new(once)));
        Operand::Local(result)
    }
}

/// Makes each check in `scope` raise `failed` and leave every loop up to the one around `scope`.
/// Tells whether there was any.
fn break_at_checks(scopes: &mut Arena<Scope>, scope: ScopeId, failed: LocalId) -> bool {
    let mut found = false;
    for stmt in std::mem::take(&mut scopes[scope].stmts) {
        let leaving = match &stmt {
            Stmt::Assign { value: Rvalue::Operation(Operation::Check(check)), .. } => {
                let value = Rvalue::Use(vec![Operand::bool(true)]);
                let raise = Stmt::Assign { targets: vec![failed], value };
                Some((check.condition, [Vec::new(), vec![raise, Stmt::Break]]))
            }
            Stmt::Loop(inner) if break_at_checks(scopes, inner.body, failed) => {
                scopes[scope].stmts.push(stmt);
                Some((Operand::Local(failed), [vec![Stmt::Break], Vec::new()]))
            }
            other => {
                if let &Stmt::If { then, otherwise, .. } = other {
                    for arm in [then, otherwise] {
                        found |= break_at_checks(scopes, arm, failed);
                    }
                }
                scopes[scope].stmts.push(stmt);
                None
            }
        };
        if let Some((condition, arms)) = leaving {
            let [then, otherwise] =
                arms.map(|stmts| scopes.alloc(Scope { locals: Vec::new(), stmts }));
            scopes[scope].stmts.push(Stmt::If { condition, then, otherwise });
            found = true;
        }
    }
    found
}
