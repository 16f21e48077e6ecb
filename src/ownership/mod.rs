//! The ownership path: lowering inputs from the nesting of MIR's scopes.
//!
//! Every local has one owner, the scope that declares it; a loop owns its parameters. A scope
//! that writes a local of an ancestor *relays* the write to that owner, and one that only
//! reads it *captures* it. That is all the builder needs, and it takes no control-flow graph
//! and no fixed point.
//!
//! Invariants of a plan, checked before it is used:
//! - Its owned, relayed and captured locals are disjoint.
//! - Its condition captures are among its captures.
//! - A relay's owner is a proper ancestor that owns the local, and its path leads there from
//!   the plan's own scope.

mod analyzer;
mod conditions;
mod plan;
mod plan_to_lowering;
pub(crate) mod report;
#[cfg(test)]
mod tests;

use analyzer::OwnershipAnalyzer;

use crate::join_ir::inputs::LoweringInputs;
use crate::mir::Function;

pub(crate) fn lowering_inputs(function: &Function) -> LoweringInputs {
    plan_to_lowering::plans_to_inputs(function, &OwnershipAnalyzer::analyze(function))
}
