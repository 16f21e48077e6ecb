//! What a scope owns, relays and captures, and the check that this hangs together.

use std::ops::Range;

use la_arena::ArenaMap;
use thiserror::Error;

use crate::diagnostics::Span;
use crate::mir::{Function, LocalId, ScopeId};

/// A plan for each scope of a function.
pub(super) type Plans = ArenaMap<ScopeId, OwnershipPlan>;

/// Each list is in ascending order of local, and covers the scopes inside this one too.
#[derive(Clone, Debug)]
pub(super) struct OwnershipPlan {
    pub(super) scope: ScopeId,
    pub(super) parent: Option<ScopeId>,
    /// How many ancestors it has.
    pub(super) depth: usize,
    /// Its own position among the scopes in the order of the text, then its descendants'.
    pub(super) extent: Range<usize>,
    pub(super) kind: ScopeKind,
    pub(super) owned_vars: Vec<OwnedVar>,
    pub(super) relay_writes: Vec<RelayVar>,
    /// The locals of ancestors that it reads and never writes.
    pub(super) captures: Vec<LocalId>,
    /// The captures that it reads in a condition.
    pub(super) condition_captures: Vec<LocalId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScopeKind {
    Function,
    /// The body or an operator of a sweep or a scan.
    Task,
    Loop {
        span: Span,
        patterns: Patterns,
    },
    /// The condition of a `while` loop.
    Condition,
    /// `rejoins` tells whether control can reach the end of the arm.
    Then {
        otherwise: ScopeId,
        rejoins: bool,
    },
    Else {
        rejoins: bool,
    },
}

/// The shapes of control in a loop, leaving out the loops inside it. With no jump it is P1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Patterns {
    /// P2.
    pub(super) breaks: bool,
    /// P3: state is updated under an `if`.
    pub(super) joins: bool,
    /// P4.
    pub(super) continues: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct OwnedVar {
    pub(super) local: LocalId,
    pub(super) origin: Origin,
    /// Whether it is assigned in more than the one place that defines it.
    pub(super) is_written: bool,
    /// Whether conditions depend on it, and no result does.
    pub(super) is_condition_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// A parameter of a loop, whose final value goes to `result`.
    LoopParam {
        result: LocalId,
        is_result_read: bool,
    },
    /// A loop's counter, or a parameter of a lambda: it is given, and never carried.
    Pinned,
    Declared,
}

#[derive(Clone, Debug)]
pub(super) struct RelayVar {
    pub(super) local: LocalId,
    pub(super) owner: ScopeId,
    pub(super) path: ScopePath,
    pub(super) is_condition_only: bool,
    /// Whether anything after the scope may read it, later rounds of enclosing loops included.
    pub(super) is_read_after: bool,
}

/// The relaying scope, then each ancestor below the owner. They are not listed, because each of
/// them has a path too, and deep nesting would cost the square of its depth.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScopePath {
    pub(super) start: ScopeId,
    pub(super) len: usize,
}

impl ScopePath {
    pub(super) fn scopes(self, plans: &Plans) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.start), |&scope| plans[scope].parent).take(self.len)
    }
}

/// An invariant that a plan breaks for some local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub(super) enum PlanError {
    #[error("is more than one of owned, relayed and captured")]
    NotDisjoint,
    #[error("is a condition capture, but not a capture")]
    StrayConditionCapture,
    #[error("is relayed along a path that does not start at the scope")]
    PathStart,
    #[error("is relayed along a path that does not lead up to a proper ancestor")]
    NotAnAncestor,
    #[error("is relayed to a scope that does not own it")]
    WrongOwner,
}

/// Stops the compiler, naming the local, if a plan breaks an invariant.
pub(super) fn assert_well_formed(function: &Function, plans: &Plans) {
    for plan in plans.values() {
        if let Err((local, error)) = plan.check(plans) {
            let (function, local) = (&function.signature.name, local_name(function, local));
            panic!("malformed ownership plan in `{function}`: `{local}` {error}");
        }
    }
}

pub(super) fn local_name(function: &Function, local: LocalId) -> String {
    let name = function.locals[local].name.as_ref();
    name.map_or_else(|| format!("%{}", local.into_raw()), ToString::to_string)
}

impl OwnershipPlan {
    pub(super) fn check(&self, plans: &Plans) -> Result<(), (LocalId, PlanError)> {
        let require = |holds: bool, local, error| if holds { Ok(()) } else { Err((local, error)) };
        let is_captured = |local| self.captures.binary_search(&local).is_ok();
        for &local in &self.captures {
            require(!self.owns(local), local, PlanError::NotDisjoint)?;
        }
        for &local in &self.condition_captures {
            require(is_captured(local), local, PlanError::StrayConditionCapture)?;
        }
        for &RelayVar { local, owner, path, .. } in &self.relay_writes {
            require(!self.owns(local) && !is_captured(local), local, PlanError::NotDisjoint)?;
            require(path.start == self.scope, local, PlanError::PathStart)?;
            let is_ancestor =
                owner != self.scope && plans[owner].extent.contains(&self.extent.start);
            let arrives = plans[owner].depth + path.len == self.depth;
            require(is_ancestor && arrives, local, PlanError::NotAnAncestor)?;
            require(plans[owner].owns(local), local, PlanError::WrongOwner)?;
        }
        Ok(())
    }

    fn owns(&self, local: LocalId) -> bool {
        self.owned_vars.binary_search_by_key(&local, |owned| owned.local).is_ok()
    }
}
