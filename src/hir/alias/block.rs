//! `do` blocks: the rule Do.
//!
//! Assigning binds a variable anew, so the state at any point is the current value of each
//! `var` and the roots that are dead. A jump records that state as a [`Path`] to its target.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::error::Conflict;
use super::fix::Site;
use super::graph::{Mark, Origin, Step};
use super::join::Path;
use super::loops::{BackEdge, Round, header};
use super::ownership::Use;
use super::{Aliases, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{ExprId, LoopForm, Stmt, StmtKind, VarId};

/// A block or a loop, and the jumps to it so far. Their paths start at `mark`.
pub(super) struct Target {
    mark: Mark,
    /// The variables that a loop assigns.
    state: Vec<VarId>,
    breaks: Vec<Path>,
    continues: Vec<BackEdge>,
    /// A `return` leaves one loop at a time, since each has its say in what the value aliases.
    returns: Vec<Path>,
}

impl Target {
    fn new(mark: Mark, state: Vec<VarId>) -> Self {
        Self { mark, state, breaks: Vec::new(), continues: Vec::new(), returns: Vec::new() }
    }
}

impl Checker<'_> {
    pub(super) fn block(&mut self, statements: &[Stmt], result: ExprId, span: Span) -> Aliases {
        let mark = self.body.graph.mark();
        let target = self.jumping_to(Target::new(mark, Vec::new()), |checker| {
            if checker.statements(statements) {
                checker.return_value(result);
            }
        });
        self.body.graph.revive_since(mark);
        self.join(target.returns, span)
    }

    fn jumping_to(&mut self, target: Target, check: impl FnOnce(&mut Self)) -> Target {
        self.body.targets.push(target);
        check(self);
        self.body.targets.pop().expect("the target was pushed")
    }

    fn target(&mut self) -> &mut Target {
        self.body.targets.last_mut().expect("a statement is inside a block")
    }

    /// Says whether control reaches the end.
    fn statements(&mut self, statements: &[Stmt]) -> bool {
        statements.iter().all(|statement| self.statement(statement))
    }

    fn statement(&mut self, &Stmt { ref kind, span }: &Stmt) -> bool {
        match kind {
            StmtKind::Let(binding) => self.binding(binding),
            &StmtKind::Var { var, ref annotation, value } => {
                annotation.iter().for_each(|annotation| self.sizes(annotation));
                let aliases = self.expr(value);
                self.name(var, &aliases, self.program[var].span, Some((value, 0)));
            }
            &StmtKind::Assign { var, value } => {
                let aliases = self.expr(value);
                self.name(var, &aliases, span, Some((value, 0)));
            }
            StmtKind::Loop(form, body) => self.loop_statement(*form, body, span),
            StmtKind::If { condition, then, otherwise } => {
                return self.branch(*condition, [then, otherwise], span);
            }
            StmtKind::Break => {
                let path = self.path_to_target();
                self.target().breaks.push(path);
            }
            StmtKind::Continue => self.next_round(span),
            &StmtKind::Return(value) => self.return_value(value),
        }
        !matches!(kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_))
    }

    fn return_value(&mut self, value: ExprId) {
        let (aliases, mark) = (self.expr(value), self.target().mark);
        let path = self.path(mark, aliases);
        self.target().returns.push(path);
    }

    fn path_to_target(&mut self) -> Path {
        let (mark, state) = (self.target().mark, self.target().state.clone());
        self.path(mark, self.values_of(&state))
    }

    fn next_round(&mut self, span: Span) {
        let path = self.path_to_target();
        let place = |&Leaf { set, .. }| match self.body.graph[set].origin {
            Origin::Step(Step::Name { site: site @ Some(_), .. }) => {
                Use { set, span: self.body.graph[set].span, site }
            }
            _ => Use { set, span, site: None },
        };
        let next = path.aliases.iter().map(place).collect();
        self.target().continues.push(BackEdge { path, next });
    }

    fn branch(&mut self, condition: ExprId, arms: [&[Stmt]; 2], span: Span) -> bool {
        self.expr(condition);
        let state = self.assigned(&arms);
        let before = self.values_of(&state);
        let paths = arms.into_iter().filter_map(|arm| {
            self.restore(&state, &before);
            self.arm(|checker| checker.statements(arm).then(|| checker.values_of(&state)))
        });
        let paths: Vec<_> = paths.collect();
        let continues = !paths.is_empty();
        if continues {
            let joined = self.join(paths, span);
            self.restore(&state, &joined);
        }
        continues
    }

    fn loop_statement(&mut self, form: LoopForm, body: &[Stmt], span: Span) {
        let header = header(form).map(|expr| self.expr(expr));
        let state = self.assigned(&[body]);
        let initial = state.iter().flat_map(|&var| {
            let site = Some(Site::BeforeLoop(var, span));
            self.body.vars[&var].iter().map(move |leaf| Use { set: leaf.set, span, site })
        });
        let slots = self.layouts.concatenate(state.iter().map(|&var| self.program[var].ty));
        let round = self.start_round(slots, initial.collect(), span);
        let target = self.jumping_to(Target::new(round.mark, state), |checker| {
            let (state, mut rest) = (checker.target().state.clone(), &round.placeholders[..]);
            for var in state {
                let own = rest
                    .split_off(..checker.body.vars[&var].len())
                    .expect("each leaf has a placeholder");
                checker.name(var, own, span, None);
            }
            checker.loop_form(form, header.as_ref());
            if checker.statements(body) {
                checker.next_round(span);
            }
        });
        let exits: Vec<_> = target.breaks.iter().chain(&target.returns).collect();
        let exhausted = self.finish_loop(&round, &[], &target.continues, &exits);

        let outer = self.target().mark;
        for exit in target.returns {
            let path = self.leave(&round, exit, outer);
            self.target().returns.push(path);
        }
        let here = self.body.graph.mark();
        let mut paths = vec![self.path(here, exhausted)];
        paths.extend(target.breaks.into_iter().map(|exit| self.leave(&round, exit, here)));
        let joined = self.join(paths, span);
        self.restore(&target.state, &joined);
    }

    /// Takes a way out of a finished loop again, as a path from `mark`. It may have consumed
    /// storage from outside the loop, and only now is it known which variables alias that.
    fn leave(&mut self, round: &Round, exit: Path, mark: Mark) -> Path {
        let here = self.body.graph.mark();
        for &(root, cause) in exit.kills.iter().filter(|kill| kill.0 < round.first_set) {
            let graph = &mut self.body.graph;
            graph.kill(root, cause);
            let placeholders = round.placeholders.iter().map(|leaf| leaf.set);
            let aliases: Vec<_> =
                placeholders.filter(|&set| graph[set].killed_by == Some(cause)).collect();
            graph.revive_since(here);
            if !aliases.is_empty() {
                aliases.into_iter().for_each(|set| graph.kill(set, cause));
                self.require_uses_alive(
                    self.body.consumptions[cause].time..exit.time,
                    Conflict::Later,
                );
                self.body.graph.revive_since(here);
            }
        }
        self.replay(&exit);
        let path = Path { time: exit.time, ..self.path(mark, exit.aliases) };
        self.body.graph.revive_since(here);
        path
    }

    /// The variables from outside `bodies` that they assign, if they have leaves.
    fn assigned(&self, bodies: &[&[Stmt]]) -> Vec<VarId> {
        fn collect(statements: &[Stmt], vars: &mut IndexSet<VarId, FxBuildHasher>) {
            for statement in statements {
                match &statement.kind {
                    &StmtKind::Assign { var, .. } => _ = vars.insert(var),
                    StmtKind::Loop(_, body) => collect(body, vars),
                    StmtKind::If { then, otherwise, .. } => {
                        [then, otherwise].iter().for_each(|arm| collect(arm, vars))
                    }
                    _ => {}
                }
            }
        }
        let mut vars = IndexSet::default();
        bodies.iter().for_each(|body| collect(body, &mut vars));
        // Code is checked once, so what is declared inside is not yet bound.
        vars.into_iter().filter(|var| self.body.vars.contains_key(var)).collect()
    }

    fn values_of(&self, vars: &[VarId]) -> Aliases {
        vars.iter().flat_map(|var| self.body.vars[var].iter().cloned()).collect()
    }

    /// The inverse of [`Self::values_of`].
    fn restore(&mut self, vars: &[VarId], values: &[Leaf]) {
        let mut values = values.iter();
        for var in vars {
            let leaves = self.body.vars.get_mut(var).expect("an assigned variable is bound");
            leaves.iter_mut().zip(values.by_ref()).for_each(|(leaf, value)| leaf.clone_from(value));
        }
    }
}
