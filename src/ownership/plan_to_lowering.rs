//! Turns plans into the builder's inputs.
//!
//! A loop carries its written parameters and the locals that it relays. Its counter is
//! pinned, and the locals of its body stay in the body. Patterns differ in the edges that the
//! carriers travel along, not in which locals travel, so they all share one conversion.

use super::plan::{Origin, OwnershipPlan, Plans, ScopeKind, assert_well_formed};
use crate::join_ir::inputs::{CarrierInit, CarrierRole, CarrierVar, LoweringInputs, ScopeInputs};
use crate::mir::{Function, LocalId};

pub(super) type P2LoweringInputs = ScopeInputs;
pub(super) type P3LoweringInputs = ScopeInputs;
pub(super) type P4LoweringInputs = ScopeInputs;

pub(super) fn plans_to_inputs(function: &Function, plans: &Plans) -> LoweringInputs {
    assert_well_formed(function, plans);
    let inputs = plans.iter().filter_map(|(scope, plan)| {
        let inputs = match plan.kind {
            ScopeKind::Loop { patterns, .. } if patterns.continues => {
                plan_to_p4_inputs(function, plan)
            }
            ScopeKind::Loop { .. } => plan_to_p2_inputs(function, plan),
            ScopeKind::Then { otherwise, .. } => {
                plan_to_p3_inputs(function, [plan, &plans[otherwise]])
            }
            // A task writes nothing outside itself, so its captures are its whole environment.
            ScopeKind::Task => convert(function, plan),
            ScopeKind::Function | ScopeKind::Condition | ScopeKind::Else { .. } => return None,
        };
        Some((scope, inputs))
    });
    inputs.collect()
}

/// For a loop with one back edge: P2, or P1 if it has no `break`.
pub(super) fn plan_to_p2_inputs(function: &Function, plan: &OwnershipPlan) -> P2LoweringInputs {
    let fits = matches!(plan.kind, ScopeKind::Loop { patterns, .. } if !patterns.continues);
    assert!(fits, "the plan of {:?} is lowered as P2", plan.kind);
    convert(function, plan)
}

/// For the join after an `if`, which takes what the arms that reach it relay. An arm shares
/// the values around it, so it captures nothing.
pub(super) fn plan_to_p3_inputs(
    function: &Function,
    arms: [&OwnershipPlan; 2],
) -> P3LoweringInputs {
    let rejoining = arms.into_iter().filter(|arm| match arm.kind {
        ScopeKind::Then { rejoins, .. } | ScopeKind::Else { rejoins } => rejoins,
        kind => panic!("the plan of {kind:?} is lowered as P3"),
    });
    ScopeInputs { carriers: carriers(function, rejoining), ..ScopeInputs::default() }
}

/// For a loop with `continue`, each of whose back edges passes every carrier.
pub(super) fn plan_to_p4_inputs(function: &Function, plan: &OwnershipPlan) -> P4LoweringInputs {
    let fits = matches!(plan.kind, ScopeKind::Loop { patterns, .. } if patterns.continues);
    assert!(fits, "the plan of {:?} is lowered as P4", plan.kind);
    convert(function, plan)
}

fn convert(function: &Function, plan: &OwnershipPlan) -> ScopeInputs {
    ScopeInputs {
        carriers: carriers(function, [plan]),
        captures: plan.captures.clone(),
        condition_captures: plan.condition_captures.clone(),
    }
}

fn carriers<'a>(
    function: &Function,
    plans: impl IntoIterator<Item = &'a OwnershipPlan>,
) -> Vec<CarrierVar> {
    let mut carriers = Vec::new();
    for plan in plans {
        let is_loop = matches!(plan.kind, ScopeKind::Loop { .. });
        let mut carry = |local: LocalId, stays_inside: bool| {
            let role = match stays_inside && is_loop {
                true => CarrierRole::ConditionOnly,
                false => CarrierRole::LoopState,
            };
            let kind = function.locals[local].kind;
            let init = if is_loop { CarrierInit::in_loop(kind) } else { CarrierInit::FromHost };
            carriers.push(CarrierVar { local, role, init });
        };
        for owned in plan.owned_vars.iter().filter(|owned| owned.is_written) {
            if let Origin::LoopParam { is_result_read, .. } = owned.origin {
                carry(owned.local, owned.is_condition_only && !is_result_read);
            }
        }
        for relay in &plan.relay_writes {
            carry(relay.local, relay.is_condition_only && !relay.is_read_after);
        }
    }
    carriers.sort_unstable_by_key(|carrier| carrier.local);
    carriers.dedup();
    carriers
}
