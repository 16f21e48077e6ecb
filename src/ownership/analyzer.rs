//! Makes the plan of every scope of a function, in one walk.
//!
//! A scope notes what its own statements do to the locals of its ancestors. When it ends,
//! those notes become its plan and are handed to its parent, which keeps the ones that
//! concern its own ancestors. So a write is relayed by every scope below the owner.

use std::collections::BTreeMap;

use la_arena::ArenaMap;

use super::conditions::condition_only;
use super::plan::{Origin, OwnedVar, OwnershipPlan, Patterns, Plans, RelayVar};
use super::plan::{ScopeKind, ScopePath};
use crate::mir::{Function, Lambda, LocalId, Loop, LoopForm, Operand, Rvalue, ScopeId, Stmt};

pub(super) struct OwnershipAnalyzer<'a> {
    function: &'a Function,
    is_condition_only: ArenaMap<LocalId, bool>,
    locals: ArenaMap<LocalId, History>,
    open: Vec<OpenScope>,
    /// What has been seen of each open loop.
    loops: Vec<OpenLoop>,
    plans: Plans,
    /// Counts the scopes entered so far.
    entered: usize,
    /// Counts the reads so far.
    clock: u32,
    ended_at: ArenaMap<ScopeId, u32>,
}

#[derive(Clone, Copy)]
struct History {
    /// The position of its owner among the open scopes.
    owner: usize,
    /// How many of the enclosing loops start each round without its value.
    loops_outside: usize,
    assignments: u32,
    last_read: Option<u32>,
}

struct OpenScope {
    scope: ScopeId,
    position: usize,
    owned: Vec<(LocalId, Origin)>,
    accesses: BTreeMap<LocalId, Access>,
}

struct OpenLoop {
    /// The position of its body among the open scopes.
    body: usize,
    patterns: Patterns,
}

/// What a scope does to a local of an ancestor. The greatest access is the one that counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Read,
    ConditionRead,
    Write,
}

impl<'a> OwnershipAnalyzer<'a> {
    pub(super) fn analyze(function: &'a Function) -> Plans {
        let mut analyzer = Self {
            function,
            is_condition_only: condition_only(function),
            locals: ArenaMap::with_capacity(function.locals.len()),
            open: Vec::new(),
            loops: Vec::new(),
            plans: Plans::with_capacity(function.scopes.len()),
            entered: 0,
            clock: 0,
            ended_at: ArenaMap::with_capacity(function.scopes.len()),
        };
        analyzer.lambda(&function.body, ScopeKind::Function);

        // What is read after a scope is known only now.
        let Self { mut plans, locals, ended_at, .. } = analyzer;
        for plan in plans.values_mut() {
            for relay in &mut plan.relay_writes {
                relay.is_read_after |= locals[relay.local].last_read >= Some(ended_at[plan.scope]);
            }
            for owned in &mut plan.owned_vars {
                if let Origin::LoopParam { result, is_result_read } = &mut owned.origin {
                    *is_result_read = locals[*result].last_read.is_some();
                }
            }
        }
        plans
    }

    fn lambda(&mut self, lambda: &Lambda, kind: ScopeKind) {
        self.enter(lambda.scope);
        lambda.params.iter().for_each(|&param| self.declare(param, Origin::Pinned));
        // The branches in a lambda are no part of the pattern of a loop around it.
        let loops = std::mem::take(&mut self.loops);
        self.stmts(lambda.scope);
        self.loops = loops;
        lambda.results.iter().for_each(|&result| self.read(result, kind == ScopeKind::Condition));
        self.leave(kind);
    }

    /// Whether control can reach the end of the scope.
    fn stmts(&mut self, scope: ScopeId) -> bool {
        let scope = &self.function.scopes[scope];
        scope.locals.iter().for_each(|&local| self.declare(local, Origin::Declared));
        let mut rejoins = true;
        for stmt in &scope.stmts {
            match stmt {
                Stmt::Assign { targets, value } => self.assign(targets, value),
                Stmt::If { condition, then, otherwise } => {
                    self.read(*condition, true);
                    rejoins &= self.branch(*then, *otherwise);
                }
                Stmt::Loop(looped) => self.looped(looped),
                Stmt::Break | Stmt::Continue => {
                    let Patterns { breaks, continues, .. } =
                        &mut self.loops.last_mut().expect("a jump is in a loop").patterns;
                    *if matches!(stmt, Stmt::Break) { breaks } else { continues } = true;
                    rejoins = false;
                }
            }
        }
        rejoins
    }

    fn assign(&mut self, targets: &[LocalId], value: &Rvalue) {
        if let Rvalue::Use(operands) = value {
            for (&target, &operand) in targets.iter().zip(operands) {
                self.read(operand, self.is_condition_only[target]);
            }
        } else {
            let steers = targets.iter().any(|&target| self.is_condition_only[target]);
            value.for_each_operand(|operand| self.read(operand, steers));
            value.lambdas().for_each(|lambda| self.lambda(lambda, ScopeKind::Task));
        }
        targets.iter().for_each(|&target| self.write(target));
    }

    /// Whether either arm rejoins.
    fn branch(&mut self, then: ScopeId, otherwise: ScopeId) -> bool {
        let rejoins = [then, otherwise].map(|arm| {
            self.enter(arm);
            let rejoins = self.stmts(arm);
            let first = ScopeKind::Then { otherwise, rejoins };
            self.leave(if arm == then { first } else { ScopeKind::Else { rejoins } });
            if let Some(looped) = self.loops.last_mut().filter(|_| rejoins) {
                // A temporary that only joins the parts of a condition is not state.
                looped.patterns.joins |= self.plans[arm].relay_writes.iter().any(|relay| {
                    let history = self.locals[relay.local];
                    !relay.is_condition_only || history.owner < looped.body
                });
            }
            rejoins
        });
        rejoins.contains(&true)
    }

    fn looped(&mut self, looped: &Loop) {
        looped.params.iter().for_each(|param| self.read(param.init, false));
        if let LoopForm::For { bound, .. } = looped.form {
            self.read(bound, true);
        }
        let body = self.open.len();
        self.enter(looped.body);
        for param in &looped.params {
            let origin = Origin::LoopParam { result: param.result, is_result_read: true };
            self.declare(param.local, origin);
        }
        self.loops.push(OpenLoop { body, patterns: Patterns::default() });
        match &looped.form {
            LoopForm::For { counter, .. } => self.declare(*counter, Origin::Pinned),
            LoopForm::While(condition) => self.lambda(condition, ScopeKind::Condition),
            LoopForm::Forever => {}
        }
        self.stmts(looped.body);
        let patterns = self.loops.pop().expect("the loop is open").patterns;
        self.leave(ScopeKind::Loop { span: looped.span, patterns });
        looped.params.iter().for_each(|param| self.write(param.result));
    }

    fn enter(&mut self, scope: ScopeId) {
        let (owned, accesses) = Default::default();
        self.open.push(OpenScope { scope, position: self.entered, owned, accesses });
        self.entered += 1;
    }

    fn leave(&mut self, kind: ScopeKind) {
        let OpenScope { scope, position, mut owned, accesses } =
            self.open.pop().expect("a scope is open");
        owned.sort_unstable_by_key(|&(local, _)| local);
        let owned_var = |(local, origin)| OwnedVar {
            local,
            origin,
            is_written: self.locals[local].assignments > 1,
            is_condition_only: self.is_condition_only[local],
        };
        let mut plan = OwnershipPlan {
            scope,
            parent: self.open.last().map(|parent| parent.scope),
            depth: self.open.len(),
            extent: position..self.entered,
            kind,
            owned_vars: owned.into_iter().map(owned_var).collect(),
            relay_writes: Vec::new(),
            captures: Vec::new(),
            condition_captures: Vec::new(),
        };
        let least = if kind == ScopeKind::Condition { Access::ConditionRead } else { Access::Read };
        for (local, access) in accesses {
            let access = access.max(least);
            match access {
                Access::Write => plan.relay_writes.push(self.relay(local, scope)),
                Access::Read | Access::ConditionRead => plan.captures.push(local),
            }
            plan.condition_captures.extend((access == Access::ConditionRead).then_some(local));
            self.note(local, access);
        }
        self.plans.insert(scope, plan);
        self.ended_at.insert(scope, self.clock);
    }

    /// The relay of a scope that has just ended.
    fn relay(&self, local: LocalId, scope: ScopeId) -> RelayVar {
        let history = self.locals[local];
        RelayVar {
            local,
            owner: self.open[history.owner].scope,
            path: ScopePath { start: scope, len: self.open.len() - history.owner },
            is_condition_only: self.is_condition_only[local],
            is_read_after: self.loops.len() > history.loops_outside,
        }
    }

    fn declare(&mut self, local: LocalId, origin: Origin) {
        let (owner, loops_outside) = (self.open.len() - 1, self.loops.len());
        let assignments = u32::from(origin != Origin::Declared);
        self.locals.insert(local, History { owner, loops_outside, assignments, last_read: None });
        self.open[owner].owned.push((local, origin));
    }

    fn read(&mut self, operand: Operand, in_condition: bool) {
        let Operand::Local(local) = operand else { return };
        self.locals[local].last_read = Some(self.clock);
        self.clock += 1;
        self.note(local, if in_condition { Access::ConditionRead } else { Access::Read });
    }

    fn write(&mut self, local: LocalId) {
        self.locals[local].assignments += 1;
        self.note(local, Access::Write);
    }

    fn note(&mut self, local: LocalId, access: Access) {
        if let Some(scope) = self.open[self.locals[local].owner + 1..].last_mut() {
            let noted = scope.accesses.entry(local).or_insert(access);
            *noted = access.max(*noted);
        }
    }
}
