//! `if`, `match` and `loop`.

use itertools::Itertools;

use super::Specialiser;
use super::env::EnvId;
use super::error::Result;
use super::value::{Leaf, Value};
use crate::hir::{self, ExprId, PatId};
use crate::mir::{LocalId, Loop, LoopForm, LoopParam, Operand, ScopeId, Stmt, Type};
use crate::primitive::PrimType;

/// A [`hir::LoopForm`] whose bound or array has run.
pub(super) enum Rounds {
    Count(hir::VarId, Leaf),
    Each(PatId, Value),
    While(ExprId),
}

impl Specialiser<'_> {
    /// The value of `arm` for `true` or for `false`, as `condition` turns out.
    pub(super) fn branch(
        &mut self,
        condition: Operand,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        if let Operand::Const(known) = condition {
            return arm(self, known.as_bool());
        }
        let mut scoped = |holds| -> Result<(Value, ScopeId)> {
            self.builder.open();
            Ok((arm(self, holds)?, self.builder.close()))
        };
        let ((left, then), (right, otherwise)) = (scoped(true)?, scoped(false)?);
        let condition = self.builder.current(condition);
        self.builder.push(Stmt::If { condition, then, otherwise });

        // What is the same in both arms comes from outside them, and needs no join.
        let (mut targets, mut sources) = (Vec::new(), [Vec::new(), Vec::new()]);
        let mut sizes = Vec::new();
        let joined = left.zip_leaves(right.leaves(), |left, right| {
            sizes.push(right.dims);
            if left.operand == right.operand {
                return left.clone();
            }
            targets.push(self.builder.local(left.ty()));
            sources[0].push(left.operand);
            sources[1].push(right.operand);
            left.at(Operand::Local(targets[targets.len() - 1]))
        });
        for (scope, sources) in [then, otherwise].into_iter().zip(sources) {
            self.builder.reopen(scope);
            self.builder.assign(targets.clone(), &sources);
            self.builder.close();
        }
        Ok(joined.zip_leaves(sizes, |leaf, others| {
            let size = |(dim, (&size, other))| {
                if size == other { size } else { self.builder.size(leaf.operand, dim) }
            };
            Leaf { dims: leaf.dims.iter().zip(others).enumerate().map(size).collect(), ..*leaf }
        }))
    }

    pub(super) fn cases(
        &mut self,
        value: &Value,
        cases: &[(PatId, ExprId)],
        env: EnvId,
    ) -> Result<Value> {
        let (&(pat, body), rest) = cases.split_first().expect("the cases cover every value");
        let matches = if rest.is_empty() { Operand::bool(true) } else { self.matches(pat, value) };
        self.branch(matches, |this, holds| {
            if !holds {
                return this.cases(value, rest, env);
            }
            this.bind(pat, value, env)?;
            this.expr(body, env)
        })
    }

    pub(super) fn loop_expr(&mut self, looped: &hir::Loop, env: EnvId) -> Result<Value> {
        let ty = self.hir[looped.pat].ty;
        let mut init = self.expr(looped.init, env)?;
        if looped.sizes.is_empty() {
            init = self.settle(init, ty, env)?;
        }
        let rounds = self.rounds(looped.form, env)?;
        self.builder.require_alive(&init.operands());
        let leaves = init.leaves();
        let locals = leaves.iter().map(|leaf| self.builder.param(leaf.ty())).collect_vec();
        self.builder.pinned.extend(&locals);
        let state = init.at(locals.iter().copied().map(Operand::Local));
        let bind_state = |this: &mut Self| {
            let state = this.builder.measure_all(&state);
            this.witness(&looped.sizes, &state, ty, env)?;
            this.bind(looped.pat, &state, env)
        };

        let form = self.open_loop(&rounds, env, bind_state)?;
        let next = self.expr(looped.body, env)?;
        self.builder.assign(locals.clone(), &next.operands());
        let body = self.builder.close();

        let param = |(&local, init): (&LocalId, &Leaf)| LoopParam {
            local,
            init: self.builder.current(init.operand),
            result: self.builder.local(init.ty()),
        };
        let params = locals.iter().zip(&leaves).map(param).collect_vec();
        let result = init.at(params.iter().map(|param| Operand::Local(param.result)));
        self.builder.push(Stmt::Loop(Box::new(Loop {
            span: self.context.span,
            params,
            form,
            body,
        })));
        Ok(self.builder.measure_all(&result))
    }

    pub(super) fn rounds(&mut self, form: hir::LoopForm, env: EnvId) -> Result<Rounds> {
        Ok(match form {
            hir::LoopForm::For { counter, bound } => {
                Rounds::Count(counter, self.expr(bound, env)?.leaf().clone())
            }
            hir::LoopForm::ForIn { pat, array } => Rounds::Each(pat, self.expr(array, env)?),
            hir::LoopForm::While(condition) => Rounds::While(condition),
        })
    }

    /// Opens the body of a loop and binds its variable. `enter` runs first in the body, and in
    /// the condition.
    pub(super) fn open_loop(
        &mut self,
        rounds: &Rounds,
        env: EnvId,
        enter: impl Fn(&mut Self) -> Result<()>,
    ) -> Result<LoopForm> {
        self.builder.open();
        enter(self)?;
        Ok(match rounds {
            Rounds::Count(var, bound) => {
                let counter = self.builder.param(bound.ty());
                let index = Value::Leaf(bound.at(Operand::Local(counter)));
                self.name(&index, *var);
                self.define(*var, index, env);
                LoopForm::For { counter, bound: bound.operand }
            }
            Rounds::Each(pat, array) => {
                let counter = self.builder.param(Type::Scalar(PrimType::I64));
                let element = self.row(array, Operand::Local(counter));
                self.bind(*pat, &element, env)?;
                LoopForm::For { counter, bound: array.dims()[0] }
            }
            Rounds::While(condition) => {
                let holds = self.scalar(*condition, env)?;
                let condition = self.builder.close_lambda(Vec::new(), &[holds]);
                self.builder.open();
                enter(self)?;
                let is_trivial = self.builder.scopes[condition.scope].stmts.is_empty();
                if is_trivial && holds == Operand::bool(true) {
                    LoopForm::Forever
                } else {
                    LoopForm::While(condition)
                }
            }
        })
    }
}
