//! `do` blocks.
//!
//! A `var` is a local for each of its leaves, and `break` and `continue` are MIR's own.
//!
//! `return` writes the block's slots and raises its flag. Inside loops it breaks, and each loop
//! around them breaks in turn if the flag is up. Outside loops, the rest of the block goes into
//! the arm that does not return, or else under a test of the flag.

use super::Specialiser;
use super::env::{Bound, EnvId};
use super::error::Result;
use super::value::Value;
use crate::diagnostics::Span;
use crate::hir::{self, ExprId, StmtKind, VarId};
use crate::mir::{LocalId, LocalKind, Loop, Operand, ScopeId, Stmt, Type};

/// The block whose statements are being evaluated.
struct Block {
    env: EnvId,
    scope: ScopeId,
    flag: LocalId,
    /// Where the result goes, once a `return` has been met.
    slots: Option<Value>,
    /// How many of its loops are around the current statement.
    loops: usize,
}

/// The ways in which statements can end.
#[derive(Clone, Copy)]
struct Flow {
    goes_on: bool,
    returns: bool,
}

const STRAIGHT: Flow = Flow { goes_on: true, returns: false };
const JUMP: Flow = Flow { goes_on: false, returns: false };

impl<'a> Specialiser<'a> {
    pub(super) fn do_block(
        &mut self,
        stmts: &'a [hir::Stmt],
        result: ExprId,
        env: EnvId,
    ) -> Result<Value> {
        let (scope, mutables) = (self.builder.scope(), self.envs[env].mutables.len());
        let flag = self.builder.declare(scope, Type::BOOL, LocalKind::Flag);
        self.builder.locals[flag].name = Some("returned".into());
        self.builder.assign(vec![flag], &[Operand::bool(false)]);
        let mut block = Block { env, scope, flag, slots: None, loops: 0 };

        let flow = self.statements(stmts, &mut block)?;
        let value = flow.goes_on.then(|| self.expr(result, env)).transpose()?;
        self.envs[env].mutables.truncate(mutables);
        let Some(slots) = block.slots else {
            return Ok(value.expect("only a `return` keeps a block from its end"));
        };
        if let Some(value) = value {
            self.builder.assign(locals_of(&slots), &value.operands());
        }
        self.close_down_to(scope);
        Ok(self.builder.measure_all(&slots))
    }

    /// The value that a `var` has now.
    pub(super) fn read_mutable(&mut self, locals: &Value) -> Value {
        let snapshots: Vec<_> =
            locals_of(locals).into_iter().map(|it| self.builder.snapshot(it)).collect();
        self.builder.measure_all(&locals.at(snapshots))
    }

    /// Leaves open the scope in which whatever follows `stmts` belongs.
    fn statements(&mut self, stmts: &'a [hir::Stmt], block: &mut Block) -> Result<Flow> {
        let mut flow = STRAIGHT;
        for stmt in stmts {
            let next = self.at(stmt.span, |this| this.statement(stmt, block))?;
            flow = Flow { goes_on: next.goes_on, returns: flow.returns || next.returns };
            if !flow.goes_on {
                break;
            }
        }
        Ok(flow)
    }

    fn statement(&mut self, stmt: &'a hir::Stmt, block: &mut Block) -> Result<Flow> {
        let env = block.env;
        match &stmt.kind {
            StmtKind::Let(binding) => self.binding(binding, env)?,
            StmtKind::Var { var, value, .. } => self.declare_mutable(*var, *value, env)?,
            StmtKind::Assign { var, value } => {
                let value = self.expr(*value, env)?;
                let Some(Bound::Mutable(locals)) = self.lookup(*var, env) else {
                    panic!("only a `var` is assigned")
                };
                self.builder.assign(locals_of(locals), &value.operands());
            }
            StmtKind::Loop(form, body) => {
                return self.loop_statement(*form, body, stmt.span, block);
            }
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.scalar(*condition, env)?;
                return self.if_statement(condition, [then, otherwise], block);
            }
            StmtKind::Break => return Ok(self.jump(Stmt::Break)),
            StmtKind::Continue => return Ok(self.jump(Stmt::Continue)),
            StmtKind::Return(value) => return self.return_statement(*value, block),
        }
        Ok(STRAIGHT)
    }

    fn jump(&mut self, jump: Stmt) -> Flow {
        self.builder.push(jump);
        JUMP
    }

    fn declare_mutable(&mut self, var: VarId, value: ExprId, env: EnvId) -> Result<()> {
        let value = self.expr(value, env)?;
        let locals =
            value.map_leaves(&mut |leaf| leaf.at(Operand::Local(self.builder.local(leaf.ty()))));
        self.name(&locals, var);
        self.builder.pinned.extend(locals_of(&locals));
        self.builder.assign(locals_of(&locals), &value.operands());
        self.envs[env].vars.insert(var, Bound::Mutable(locals));
        self.envs[env].mutables.push(var);
        Ok(())
    }

    fn return_statement(&mut self, value: ExprId, block: &mut Block) -> Result<Flow> {
        let value = self.expr(value, block.env)?;
        let slots = block.slots.get_or_insert_with(|| {
            let slots = value.map_leaves(&mut |leaf| {
                leaf.at(Operand::Local(self.builder.declare(
                    block.scope,
                    leaf.ty(),
                    LocalKind::Slot,
                )))
            });
            self.builder.name(&slots, "result");
            slots
        });
        self.builder.assign(locals_of(slots), &value.operands());
        self.builder.assign(vec![block.flag], &[Operand::bool(true)]);
        if block.loops > 0 {
            self.builder.push(Stmt::Break);
        }
        Ok(Flow { goes_on: false, returns: true })
    }

    fn if_statement(
        &mut self,
        condition: Operand,
        arms: [&'a [hir::Stmt]; 2],
        block: &mut Block,
    ) -> Result<Flow> {
        if let Operand::Const(known) = condition {
            return self.statements(arms[usize::from(!known.as_bool())], block);
        }
        let condition = self.builder.current(condition);
        self.builder.open();
        let (then, left) = self.finish_scope(arms[0], block)?;
        self.builder.open();
        let (otherwise, right) = self.finish_scope(arms[1], block)?;
        self.builder.push(Stmt::If { condition, then, otherwise });

        let flow =
            Flow { goes_on: left.goes_on || right.goes_on, returns: left.returns || right.returns };
        if block.loops == 0 && flow.goes_on && flow.returns {
            if !left.goes_on && !right.returns {
                self.builder.reopen(otherwise);
            } else if !right.goes_on && !left.returns {
                self.builder.reopen(then);
            } else {
                self.unless_returned(block);
            }
        }
        Ok(flow)
    }

    fn loop_statement(
        &mut self,
        form: hir::LoopForm,
        body: &'a [hir::Stmt],
        span: Span,
        block: &mut Block,
    ) -> Result<Flow> {
        let rounds = self.rounds(form, block.env)?;
        self.builder.forget_snapshots();
        let form = self.open_loop(&rounds, block.env, |_| Ok(()))?;
        block.loops += 1;
        let (body, Flow { returns, .. }) = self.finish_scope(body, block)?;
        block.loops -= 1;
        self.builder.push(Stmt::Loop(Box::new(Loop { span, params: Vec::new(), form, body })));
        if returns {
            self.unless_returned(block);
        }
        Ok(Flow { goes_on: true, returns })
    }

    /// Evaluates `stmts` in the scope that has just been opened, and closes it.
    fn finish_scope(
        &mut self,
        stmts: &'a [hir::Stmt],
        block: &mut Block,
    ) -> Result<(ScopeId, Flow)> {
        let (scope, mutables) = (self.builder.scope(), self.envs[block.env].mutables.len());
        let flow = self.statements(stmts, block)?;
        self.envs[block.env].mutables.truncate(mutables);
        self.close_down_to(scope);
        Ok((self.builder.close(), flow))
    }

    /// Sees to it that what follows runs only if the block has not returned.
    fn unless_returned(&mut self, block: &Block) {
        self.builder.open();
        if block.loops > 0 {
            self.builder.push(Stmt::Break);
        }
        let then = self.builder.close();
        self.builder.open();
        let otherwise = self.builder.close();
        self.builder.push(Stmt::If { condition: Operand::Local(block.flag), then, otherwise });
        if block.loops == 0 {
            self.builder.reopen(otherwise);
        }
    }

    fn close_down_to(&mut self, scope: ScopeId) {
        while self.builder.scope() != scope {
            self.builder.close();
        }
    }
}

fn locals_of(value: &Value) -> Vec<LocalId> {
    value.operands().into_iter().filter_map(Operand::local).collect()
}
