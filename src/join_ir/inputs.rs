//! What the builder must be told about a MIR function: which locals each loop, branch and
//! lambda carries and captures. The legacy path and the ownership path both end here.
//!
//! Inputs may list more than is needed, but never less.

use la_arena::ArenaMap;
use serde::Serialize;
use strum::Display;

use crate::mir::{LocalId, LocalKind, ScopeId};

/// Keyed by the body of a loop, the first arm of an `if`, or the scope of a sweep's or a
/// scan's lambda.
pub(crate) type LoweringInputs = ArenaMap<ScopeId, ScopeInputs>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ScopeInputs {
    /// The locals whose new values must reach a join, in ascending order.
    pub(crate) carriers: Vec<CarrierVar>,
    /// The locals from outside that a loop or a lambda only reads.
    pub(crate) captures: Vec<LocalId>,
    /// Those captures that are known to steer control. They come first in an environment.
    pub(crate) condition_captures: Vec<LocalId>,
}

/// A local that becomes a parameter of a join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CarrierVar {
    pub(crate) local: LocalId,
    pub(crate) role: CarrierRole,
    pub(crate) init: CarrierInit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
pub(crate) enum CarrierRole {
    /// Its final value leaves the loop.
    LoopState,
    /// Nothing after the loop reads it, so it is left out of the exit.
    ConditionOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
pub(crate) enum CarrierInit {
    /// It starts with its value outside.
    FromHost,
    /// A flag that the compiler made, which starts as `false`.
    BoolConst,
    /// It has no value outside, and starts as a placeholder that is never read.
    LoopLocalZero,
}

impl CarrierInit {
    /// How a local of this kind starts as a carrier of a loop.
    pub(crate) fn in_loop(kind: LocalKind) -> Self {
        match kind {
            LocalKind::Plain => Self::FromHost,
            LocalKind::Flag => Self::BoolConst,
            LocalKind::Slot => Self::LoopLocalZero,
        }
    }
}
