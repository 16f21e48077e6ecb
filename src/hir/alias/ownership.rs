//! What may be consumed, and what consumption ends: the rules Owned, Dead and Held.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::{Conflict, Demand};
use super::fix::Site;
use super::functor::Need;
use super::graph::{Cause, Origin, Root, Set, Tangle};
use super::layout::Slot;
use super::signature::{Arrow, Pin, Release};
use super::{Aliases, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{ExprId, TypeId, ValueId};

/// Code that may run many times, and so may consume only what it has allocated itself.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub first_set: Set,
    pub boundary: Boundary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Boundary {
    Function,
    LoopBody,
    LoopCondition,
    Size,
}

/// A leaf at a place in the source.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub set: Set,
    pub span: Span,
    /// Where a `copy` would replace it by a fresh one.
    pub site: Option<Site>,
}

pub(super) struct Consumption {
    pub consumed: Use,
    /// The number of uses before it.
    pub time: usize,
    /// The error that it has led to, and the set that was used there.
    pub reported: Option<(usize, Set)>,
}

/// How far a leaf satisfies Owned.
#[derive(Default)]
pub(super) struct Claim {
    /// The roots that were allocated inside the scope.
    pub roots: SmallVec<[Set; 4]>,
    pub pins: Vec<(Pin, Set)>,
    pub global: Option<(ValueId, Set)>,
    /// The functions of a functor's parameter without whose cleanness it has `self`.
    pub if_clean: Vec<ValueId>,
    /// What else stands in the way.
    pub fault: Option<Fault>,
}

/// A reason why a leaf is not owned, and the ancestor of its set that shows it.
pub(super) type Fault = (Obstacle, Set);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    Observed,
    Constant(ValueId),
    Pinned(ValueId),
    Outside(Boundary),
    /// The set has the element `self`.
    Tangled,
    /// A loop's parameter is annotated without `*`.
    Unstarred,
}

/// Two leaves of one value, by position, and a root that they share.
pub(super) type Overlap = (usize, usize, Set);

impl Checker<'_> {
    /// The rule Fresh: a new root for each leaf.
    pub(super) fn fresh(&mut self, ty: TypeId, span: Span) -> Aliases {
        let slots = self.layouts.slots(ty);
        slots.iter().map(|slot| self.fresh_leaf(slot, span)).collect()
    }

    pub(super) fn fresh_leaf(&mut self, slot: &Slot, span: Span) -> Leaf {
        Leaf::new(self.body.graph.root(Root::Owned, span), Arrow::plain(&self.layouts, slot.ty))
    }

    /// Runs `check` in a scope that starts with `first_set`.
    pub(super) fn within<T>(
        &mut self,
        boundary: Boundary,
        first_set: Set,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.body.scope, Scope { first_set, boundary });
        let result = check(self);
        self.body.scope = outer;
        result
    }

    /// Checks an expression that may consume nothing from outside itself.
    pub(super) fn isolated(&mut self, boundary: Boundary, expr: ExprId) {
        self.within(boundary, self.body.graph.next_set(), |checker| checker.expr(expr));
    }

    /// The rule Dead. Says whether the leaf is alive.
    pub(super) fn require_alive(&mut self, used: Use, conflict: Conflict) -> bool {
        let is_alive = !self.body.graph.is_dead(used.set);
        if !is_alive {
            self.report_dead(used, conflict);
        } else if used.set != Set::EMPTY {
            self.body.uses.push(used);
        }
        is_alive
    }

    /// The leaves of the value of `expr`, each at its place in the source.
    pub(super) fn uses_of(&self, expr: ExprId, aliases: &[Leaf]) -> SmallVec<[Use; 2]> {
        let place = |(leaf, &Leaf { set, .. })| {
            let site = Site::leaf_of(self.program, &self.layouts, expr, leaf);
            Use { set, span: site.value(self.program).0, site: Some(site) }
        };
        aliases.iter().enumerate().map(place).collect()
    }

    /// Requires all of an operand's value to be alive.
    pub(super) fn hold(&mut self, expr: ExprId, aliases: &[Leaf], conflict: Conflict) {
        for used in self.uses_of(expr, aliases) {
            self.require_alive(used, conflict);
        }
    }

    /// The rule Held: runs `exprs` in order, and each must still be alive after the last.
    pub(super) fn operands(
        &mut self,
        exprs: impl Iterator<Item = ExprId>,
    ) -> Vec<(ExprId, Aliases)> {
        let consumptions = self.body.consumptions.len();
        let operands: Vec<_> = exprs.map(|expr| (expr, self.expr(expr))).collect();
        if self.body.consumptions.len() > consumptions {
            for (expr, aliases) in &operands {
                self.hold(*expr, aliases, Conflict::Held);
            }
        }
        operands
    }

    /// Consumes the leaves of one value that are `Some`. They must be owned and disjoint.
    /// `time` is the number of uses that come before the consumption.
    pub(super) fn consume(
        &mut self,
        leaves: &[Option<Use>],
        slots: &[Slot],
        time: usize,
        conflict: Conflict,
    ) {
        let claim = |(leaf, slot): (&Option<Use>, _)| match *leaf {
            Some(leaf) if self.require_alive_untimed(leaf, conflict) => {
                let claim = self.claim(leaf.set, slot, self.body.scope);
                let is_owned = self.require_owned(&claim, leaf, Demand::Consume);
                if is_owned { claim.roots } else { SmallVec::new() }
            }
            _ => SmallVec::new(),
        };
        let roots: SmallVec<[_; 2]> = leaves.iter().zip(slots).map(claim).collect();
        if let Some(&(first, second, root)) = overlaps(&roots, slots).first()
            && let (Some(first), Some(second)) = (leaves[first], leaves[second])
        {
            self.report_overlap(first, second, root, conflict);
        }
        for (&leaf, roots) in leaves.iter().zip(roots) {
            let Some(consumed) = leaf else { continue };
            let cause: Cause = self.body.consumptions.len();
            self.body.consumptions.push(Consumption { consumed, time, reported: None });
            roots.into_iter().for_each(|root| self.body.graph.kill(root, cause));
        }
    }

    /// Like [`Self::require_alive`], for a leaf whose own consumption must not count against it.
    fn require_alive_untimed(&mut self, used: Use, conflict: Conflict) -> bool {
        let time = self.body.uses.len();
        let is_alive = self.require_alive(used, conflict);
        self.body.uses.truncate(time);
        is_alive
    }

    /// The rule Owned, for a leaf of the kind `slot`.
    pub(super) fn claim(&mut self, set: Set, slot: &Slot, scope: Scope) -> Claim {
        let graph = &mut self.body.graph;
        // An older set is of interest only for its pins and constants.
        let oldest = if graph.has_lasting_roots() { Set::EMPTY } else { scope.first_set };
        let ancestors = graph.ancestors([set], |set, _| set >= oldest);
        let outside = Obstacle::Outside(scope.boundary);
        let mut claim = Claim {
            fault: ancestors.frontier.first().map(|&set| (outside, set)),
            ..Claim::default()
        };
        for set in ancestors.roots {
            match graph[set].origin {
                Origin::Root(Root::Global(constant)) => claim.global = Some((constant, set)),
                Origin::Root(Root::Pin(pin)) => claim.pins.push((pin, set)),
                _ if set < scope.first_set => claim.fault = Some((outside, set)),
                Origin::Root(Root::Observed) => claim.fault = Some((Obstacle::Observed, set)),
                _ => claim.roots.push(set),
            }
        }
        if claim.fault.is_none() && self.may_overlap_itself(slot.kind) {
            for (set, tangle) in self.body.graph.tangles([set], |set, _| set >= oldest) {
                match tangle {
                    Tangle::Unless(function) => claim.if_clean.push(function),
                    _ => _ = claim.fault.get_or_insert((Obstacle::Tangled, set)),
                }
            }
        }
        claim
    }

    /// Reports what stands in the way of `claim`. What the application of a functor may
    /// remove becomes a requirement instead. Says whether the leaf is owned.
    pub(super) fn require_owned(&mut self, claim: &Claim, leaf: Use, demand: Demand) -> bool {
        let global = claim.global.map(|(constant, set)| (Obstacle::Constant(constant), set));
        let mut lasting = claim.pins.iter().filter(|(pin, _)| pin.release == Release::Never);
        let pinned = lasting.next().map(|&(pin, set)| (Obstacle::Pinned(pin.value), set));
        if let Some(fault) = global.or(pinned).or(claim.fault) {
            self.report_unowned(leaf, fault, demand);
            return false;
        }
        for &(pin, _) in &claim.pins {
            self.require(Need::Released(pin), leaf.span);
        }
        for &function in &claim.if_clean {
            self.require(Need::Clean(function), leaf.span);
        }
        true
    }
}

/// The pairs of leaves that share one of their `roots`.
/// Leaves under different constructors of one sum do not count.
pub(super) fn overlaps(roots: &[SmallVec<[Set; 4]>], slots: &[Slot]) -> Vec<Overlap> {
    let mut overlaps = Vec::new();
    if roots.len() < 2 {
        return overlaps;
    }
    let mut holders: FxHashMap<Set, SmallVec<[usize; 2]>> = FxHashMap::default();
    for (leaf, roots) in roots.iter().enumerate() {
        for &root in roots {
            let holders = holders.entry(root).or_default();
            let others = holders.iter().filter(|&&other| !slots[other].excludes(leaf - other));
            overlaps.extend(others.map(|&other| (other, leaf, root)));
            holders.push(leaf);
        }
    }
    overlaps
}
