//! The rule Loop, for `loop` expressions and for the loops of `do` blocks.
//!
//! The body is checked once, with an owned placeholder for each leaf of the state. What it
//! does to the placeholders says which leaves the loop consumes. Those must then be owned and
//! disjoint at the start of every round, by induction. The placeholder of any other leaf becomes
//! the union of its initial and next values, which closes a cycle in the graph.

use smallvec::SmallVec;

use super::error::{Conflict, Demand};
use super::fix::Site;
use super::graph::{Cause, Mark, Origin, Set, Step};
use super::join::Path;
use super::layout::Slot;
use super::ownership::{Boundary, Obstacle, Scope, Use, overlaps};
use super::{Aliases, Checker};
use crate::diagnostics::Span;
use crate::hir::{ExprId, Loop, LoopForm};

/// A loop whose body is being checked.
pub(super) struct Round {
    pub span: Span,
    slots: Vec<Slot>,
    initial: SmallVec<[Use; 2]>,
    /// They are the first sets of the loop.
    pub placeholders: Aliases,
    pub first_set: Set,
    first_use: usize,
    /// The start of the body.
    pub mark: Mark,
}

/// A way from the start of a round to the start of the next.
pub(super) struct BackEdge {
    pub path: Path,
    /// The next value of each leaf.
    pub next: SmallVec<[Use; 2]>,
}

impl Checker<'_> {
    pub(super) fn loop_expr(&mut self, id: ExprId, code: &Loop) -> Aliases {
        let operands = self.operands([code.init].into_iter().chain(header(code.form)));
        let mut initial = self.uses_of(code.init, &operands[0].1);
        if self.program[code.init].span.start < self.program[code.pat].span.end {
            for used in &mut initial {
                if let Some(Site::Expr(var) | Site::Field(var)) = used.site {
                    used.site = Some(Site::ImplicitStart { code: id, var });
                }
            }
        }
        let slots = self.layouts.slots(self.program[code.pat].ty).to_vec();
        let round = self.start_round(slots, initial, self.program[id].span);
        let next = self.within(Boundary::LoopBody, round.first_set, |checker| {
            checker.bind(code.pat, &round.placeholders, None);
            checker.loop_form(code.form, operands.get(1).map(|operand| &operand.1));
            checker.expr(code.body)
        });
        let edge =
            BackEdge { next: self.uses_of(code.body, &next), path: self.path(round.mark, next) };
        let stars: Vec<_> =
            self.declared(code.pat).into_iter().map(|mode| Some(mode?.is_fresh)).collect();
        self.finish_loop(&round, &stars, &[edge], &[])
    }

    pub(super) fn start_round(
        &mut self,
        slots: Vec<Slot>,
        initial: SmallVec<[Use; 2]>,
        span: Span,
    ) -> Round {
        let (first_set, first_use) = (self.body.graph.next_set(), self.body.uses.len());
        let placeholders = slots.iter().map(|slot| self.fresh_leaf(slot, span)).collect();
        Round {
            span,
            slots,
            initial,
            placeholders,
            first_set,
            first_use,
            mark: self.body.graph.mark(),
        }
    }

    /// Checks what starts each round. `header` is the value of [`header`].
    pub(super) fn loop_form(&mut self, form: LoopForm, header: Option<&Aliases>) {
        match (form, header) {
            (LoopForm::ForIn { pat, array }, Some(aliases)) => {
                self.hold(array, aliases, Conflict::Held);
                let element =
                    self.view(aliases[0].set, self.program[pat].ty, self.program[array].span);
                self.bind(pat, &element, None);
            }
            (LoopForm::While(condition), _) => self.isolated(Boundary::LoopCondition, condition),
            _ => {}
        }
    }

    /// Goes back to the state before the loop, consumes what the loop does, and gives the
    /// state with which the loop runs out. `stars` says which leaves are annotated, and whether
    /// with `*`. `exits` are the other ways out.
    pub(super) fn finish_loop(
        &mut self,
        round: &Round,
        stars: &[Option<bool>],
        edges: &[BackEdge],
        exits: &[&Path],
    ) -> Aliases {
        self.body.graph.revive_since(round.mark);
        for &(root, cause) in edges.iter().flat_map(|edge| &edge.path.kills) {
            if root < round.first_set {
                self.report_repeated(cause, round.first_set);
            }
        }
        let paths = edges.iter().map(|edge| &edge.path).chain(exits.iter().copied());
        let kills = paths.flat_map(|path| &path.kills);
        let kills: Vec<_> =
            kills.filter_map(|&(root, cause)| Some((round.leaf_of(root)?, cause))).collect();
        let is_consumed = self.consumed_leaves(round, stars, edges, &kills);
        let is_stale = self.kill_stale_placeholders(round, edges, &kills);

        if is_consumed.contains(&true) {
            edges.iter().for_each(|edge| self.check_next_values(round, &is_consumed, edge));
            self.consume_initial_values(round, &is_consumed, stars);
            self.require_uses_alive(round.first_use..self.body.uses.len(), Conflict::LoopBody);
        }

        let mut result = round.placeholders.clone();
        for (leaf, result) in result.iter_mut().enumerate().filter(|&(leaf, _)| !is_stale[leaf]) {
            if is_consumed[leaf] {
                *result = self.fresh_leaf(&round.slots[leaf], round.span);
            } else {
                let next = edges.iter().map(|edge| edge.next[leaf].set);
                self.body.graph.substitute(result.set, next.chain([round.initial[leaf].set]));
            }
        }
        result
    }

    /// A `var` may start a round dead, as long as the round neither reads nor consumes that
    /// value. Says which leaves do. `kills` has the placeholders that the body consumes.
    fn kill_stale_placeholders(
        &mut self,
        round: &Round,
        edges: &[BackEdge],
        kills: &[(usize, Cause)],
    ) -> Vec<bool> {
        let kill = |leaf: usize| {
            let mut killers = edges.iter().map(|edge| edge.path.killers[leaf]);
            let cause = self.body.graph[round.initial[leaf].set]
                .killed_by
                .or(killers.find_map(|killer| killer));
            cause
                .inspect(|&cause| self.body.graph.kill(round.placeholders[leaf].set, cause))
                .is_some()
        };
        let is_stale: Vec<_> = (0..round.slots.len()).map(kill).collect();
        if is_stale.contains(&true) {
            self.require_uses_alive(round.first_use..self.body.uses.len(), Conflict::NextRound);
            // An inner loop consumes a variable without mentioning it.
            for &(_, cause) in kills.iter().filter(|kill| is_stale[kill.0]) {
                self.require_alive(self.body.consumptions[cause].consumed, Conflict::NextRound);
            }
        }
        is_stale
    }

    /// A leaf is consumed if the body kills its placeholder, if that reaches the next value of
    /// a consumed leaf, or if the leaf is annotated `*` and it reaches any next value.
    fn consumed_leaves(
        &mut self,
        round: &Round,
        stars: &[Option<bool>],
        edges: &[BackEdge],
        kills: &[(usize, Cause)],
    ) -> Vec<bool> {
        let count = round.slots.len();
        let mut pending: Vec<_> = kills.iter().map(|kill| kill.0).collect();
        let mut reaching = |leaves: &[usize]| {
            let next =
                edges.iter().flat_map(|edge| leaves.iter().filter_map(|&leaf| edge.alive(leaf)));
            let ancestors = self
                .body
                .graph
                .ancestors(next.map(|next| next.set), |set, _| set >= round.first_set);
            ancestors.roots.into_iter().filter_map(|root| round.leaf_of(root))
        };
        if stars.contains(&Some(true)) {
            pending.extend(
                reaching(&Vec::from_iter(0..count)).filter(|&leaf| stars[leaf] == Some(true)),
            );
        }
        let mut is_consumed = vec![false; count];
        while let Some(leaf) = pending.pop() {
            if !std::mem::replace(&mut is_consumed[leaf], true) {
                pending.extend(reaching(&[leaf]));
            }
        }
        is_consumed
    }

    /// The next value of a consumed leaf is owned, and overlaps no other next value.
    fn check_next_values(&mut self, round: &Round, is_consumed: &[bool], edge: &BackEdge) {
        let scope = Scope { first_set: round.first_set, boundary: Boundary::LoopBody };
        let roots = |(leaf, slot)| {
            let Some(next) = edge.alive(leaf) else { return SmallVec::new() };
            let claim = self.claim(next.set, slot, scope);
            if is_consumed[leaf] {
                self.require_owned(&claim, next, Demand::NextRound);
            }
            claim.roots
        };
        let roots: Vec<_> = round.slots.iter().enumerate().map(roots).collect();
        let mut overlaps = overlaps(&roots, &round.slots).into_iter();
        if let Some((first, second, root)) =
            overlaps.find(|&(a, b, _)| is_consumed[a] || is_consumed[b])
        {
            let (consumed, other) =
                if is_consumed[first] { (first, second) } else { (second, first) };
            self.report_overlap(edge.next[consumed], edge.next[other], root, Conflict::NextValues);
        }
    }

    /// The initial value of a consumed leaf is consumed, and overlaps no other initial value.
    fn consume_initial_values(
        &mut self,
        round: &Round,
        is_consumed: &[bool],
        stars: &[Option<bool>],
    ) {
        let alive = |&initial: &Use| (!self.body.graph.is_dead(initial.set)).then_some(initial);
        let mut initial: Vec<_> = round.initial.iter().map(alive).collect();
        let mut observed = Vec::new();
        for (leaf, initial) in initial.iter_mut().enumerate() {
            if !is_consumed[leaf] {
                observed.extend(initial.take());
            } else if stars.get(leaf) == Some(&Some(false)) {
                *initial = None;
                self.report_unstarred(round, leaf);
            }
        }
        self.consume(&initial, &round.slots, round.first_use, Conflict::InitialValues);
        for initial in observed {
            self.require_alive(initial, Conflict::InitialValues);
        }
    }

    fn report_unstarred(&mut self, round: &Round, leaf: usize) {
        let (graph, placeholder) = (&self.body.graph, round.placeholders[leaf].set);
        let is_its_name = |&set: &Set| {
            matches!(graph[set].origin, Origin::Step(Step::Name { .. }))
                && graph.descent(set, |set| set == placeholder).is_some()
        };
        let set =
            graph.sets().filter(|&set| set > placeholder).find(is_its_name).unwrap_or(placeholder);
        let parameter = Use { set, span: graph[set].span, site: None };
        self.report_unowned(parameter, (Obstacle::Unstarred, set), Demand::Consume);
    }

    pub(super) fn require_uses_alive(&mut self, times: std::ops::Range<usize>, conflict: Conflict) {
        for time in times {
            let used = self.body.uses[time];
            if self.body.graph.is_dead(used.set) {
                self.report_dead(used, conflict);
            }
        }
    }
}

impl Round {
    /// The leaf whose placeholder is `root`.
    fn leaf_of(&self, root: Set) -> Option<usize> {
        root.since(self.first_set).filter(|&leaf| leaf < self.slots.len())
    }
}

impl BackEdge {
    fn alive(&self, leaf: usize) -> Option<Use> {
        self.path.killers[leaf].is_none().then_some(self.next[leaf])
    }
}

/// The expression that runs once before a loop.
pub(super) fn header(form: LoopForm) -> Option<ExprId> {
    match form {
        LoopForm::For { bound: expr, .. } | LoopForm::ForIn { array: expr, .. } => Some(expr),
        LoopForm::While(_) => None,
    }
}
