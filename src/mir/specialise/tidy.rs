//! Removes the operations whose results a finished function does not use.
//!
//! The specialiser reads every leaf and size that it might need, and leaves it to this one
//! backward walk to drop the rest. Checks, calls, loops and sweeps all stay.

use la_arena::{Arena, ArenaMap};

use crate::mir::{
    FuncId, Lambda, LocalId, LoopForm, Operand, Operation, Rvalue, Scope, ScopeId, Stmt,
};

/// What a recursive function calls itself by until it has a place in the program.
pub(super) const ITSELF: FuncId = FuncId(usize::MAX);

/// Tidies the function `id`, and tells which of its parameters it needs. One that it only passes
/// on to itself is not needed, and its own calls lose that argument. The locals in `pinned` count
/// as used everywhere.
pub(super) fn tidy(
    id: FuncId,
    scopes: &mut Arena<Scope>,
    body: &Lambda,
    pinned: &[LocalId],
) -> Vec<bool> {
    let used = pinned.iter().map(|&local| (local, ())).collect();
    let mut tidier = Tidier { params: &body.params, scopes, used };
    tidier.lambda(body);
    let needed: Vec<_> = body.params.iter().map(|&it| tidier.used.contains_idx(it)).collect();
    for stmt in scopes.values_mut().flat_map(|scope| &mut scope.stmts) {
        if let Stmt::Assign { value: Rvalue::Call { callee: callee @ ITSELF, args, .. }, .. } = stmt
        {
            *callee = id;
            keep_needed(args, &needed);
        }
    }
    needed
}

/// Leaves out the parameters or arguments that a function does not need.
pub(super) fn keep_needed<T>(items: &mut Vec<T>, needed: &[bool]) {
    let mut needed = needed.iter();
    items.retain(|_| needed.next() == Some(&true));
}

struct Tidier<'a> {
    params: &'a [LocalId],
    scopes: &'a mut Arena<Scope>,
    /// The locals that later statements mention.
    used: ArenaMap<LocalId, ()>,
}

impl Tidier<'_> {
    fn lambda(&mut self, lambda: &Lambda) {
        lambda.results.iter().for_each(|&result| self.mention(result));
        self.scope(lambda.scope);
    }

    /// Gives whether any statement is left.
    fn scope(&mut self, id: ScopeId) -> bool {
        let Scope { mut locals, mut stmts } = std::mem::take(&mut self.scopes[id]);
        stmts.reverse();
        stmts.retain_mut(|stmt| self.keep(stmt));
        stmts.reverse();
        locals.retain(|&local| self.used.contains_idx(local));
        self.scopes[id] = Scope { locals, stmts };
        !self.scopes[id].stmts.is_empty()
    }

    fn keep(&mut self, stmt: &mut Stmt) -> bool {
        match stmt {
            Stmt::Assign { targets, value } => return self.assignment(targets, value),
            Stmt::If { condition, then, otherwise } => {
                if !(self.scope(*otherwise) | self.scope(*then)) {
                    return false;
                }
                self.mention(*condition);
            }
            Stmt::Loop(looped) => {
                self.scope(looped.body);
                match &looped.form {
                    LoopForm::For { bound, .. } => self.mention(*bound),
                    LoopForm::While(condition) => self.lambda(condition),
                    LoopForm::Forever => {}
                }
                for param in &looped.params {
                    self.mention(param.init);
                    self.mention(Operand::Local(param.result));
                }
            }
            Stmt::Break | Stmt::Continue => {}
        }
        true
    }

    fn assignment(&mut self, targets: &mut Vec<LocalId>, value: &mut Rvalue) -> bool {
        let is_used = |target: &LocalId| self.used.contains_idx(*target);
        match value {
            Rvalue::Use(operands) => {
                let pairs = targets.iter().zip(&*operands).filter(|(target, _)| is_used(target));
                (*targets, *operands) = pairs.map(|(&target, &operand)| (target, operand)).unzip();
                if targets.is_empty() {
                    return false;
                }
                operands.iter().for_each(|&operand| self.mention(operand));
            }
            Rvalue::Operation(operation) => {
                let has_effect = matches!(
                    operation,
                    Operation::Check(_) | Operation::Emit { .. } | Operation::Trace { .. }
                );
                if !has_effect && !targets.iter().any(is_used) {
                    return false;
                }
                operation.for_each_operand(|operand| self.mention(operand));
            }
            Rvalue::Call { callee: ITSELF, args, .. } => {
                let changed =
                    args.iter().zip(self.params).filter(|&(arg, &it)| arg.local() != Some(it));
                changed.for_each(|(&arg, _)| self.mention(arg));
            }
            Rvalue::Call { args, .. } => args.iter().for_each(|&arg| self.mention(arg)),
            Rvalue::Sweep(sweep) => {
                sweep.for_each_operand(|operand| self.mention(operand));
                sweep.lambdas().for_each(|lambda| self.lambda(lambda));
            }
            Rvalue::Derivative(derivative) => {
                derivative.for_each_operand(|operand| self.mention(operand));
                self.lambda(&derivative.function);
            }
            Rvalue::Scan(scan) => {
                scan.for_each_operand(|operand| self.mention(operand));
                self.lambda(&scan.monoid.op);
            }
        }
        targets.iter().for_each(|&target| self.mention(Operand::Local(target)));
        true
    }

    fn mention(&mut self, operand: Operand) {
        if let Operand::Local(local) = operand {
            self.used.insert(local, ());
        }
    }
}
