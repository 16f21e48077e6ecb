//! The plans of a program's loops, as `othala plan` shows them: in text or in JSON.
//!
//! Loops of the prelude are left out. A function that is used at several types appears once
//! for each. A temporary has no name, and is shown as `%` and its number.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::OwnershipAnalyzer;
use super::plan::{OwnershipPlan, Patterns, Plans, ScopeKind, local_name};
use super::plan_to_lowering::plans_to_inputs;
use crate::diagnostics::{SourceMap, Span};
use crate::join_ir::inputs::{CarrierInit, CarrierRole, ScopeInputs};
use crate::mir::{Function, LocalId, Program, ScopeId};

#[derive(Serialize)]
pub(crate) struct PlanReport {
    loops: Vec<LoopReport>,
}

#[derive(Serialize)]
struct LoopReport {
    function: String,
    file: String,
    line: usize,
    column: usize,
    patterns: Vec<&'static str>,
    carriers: Vec<CarrierReport>,
    relays: Vec<RelayReport>,
    captures: Vec<String>,
    condition_captures: Vec<String>,
}

#[derive(Serialize)]
struct CarrierReport {
    name: String,
    role: CarrierRole,
    init: CarrierInit,
}

#[derive(Serialize)]
struct RelayReport {
    name: String,
    owner: String,
    path: Vec<String>,
}

impl PlanReport {
    /// The loops of each function are in the order of the source.
    pub(crate) fn of(program: &Program<Function>, sources: &SourceMap) -> Self {
        let mut loops = Vec::new();
        for function in &program.functions {
            let plans = &OwnershipAnalyzer::analyze(function);
            let (inputs, namer) =
                (plans_to_inputs(function, plans), Namer { function, plans, sources });
            let own = plans.values().filter_map(|plan| match plan.kind {
                ScopeKind::Loop { span, patterns } if !sources[span.file].is_builtin => {
                    Some((span, namer.report(plan, span, patterns, &inputs[plan.scope])))
                }
                _ => None,
            });
            loops.extend(own.sorted_by_key(|(span, _)| *span).map(|(_, report)| report));
        }
        Self { loops }
    }
}

struct Namer<'a> {
    function: &'a Function,
    plans: &'a Plans,
    sources: &'a SourceMap,
}

impl Namer<'_> {
    fn report(
        &self,
        plan: &OwnershipPlan,
        span: Span,
        patterns: Patterns,
        inputs: &ScopeInputs,
    ) -> LoopReport {
        let Patterns { breaks, joins, continues } = patterns;
        let patterns =
            [(!breaks && !continues, "P1"), (breaks, "P2"), (joins, "P3"), (continues, "P4")];
        let name = |local: &LocalId| local_name(self.function, *local);
        let carriers = inputs.carriers.iter().map(|carrier| CarrierReport {
            name: name(&carrier.local),
            role: carrier.role,
            init: carrier.init,
        });
        let relays = plan.relay_writes.iter().map(|relay| RelayReport {
            name: name(&relay.local),
            owner: self.scope(relay.owner),
            path: relay.path.scopes(self.plans).map(|scope| self.scope(scope)).collect(),
        });
        let (line, column) = self.sources[span.file].line_and_column(span.start);
        LoopReport {
            function: self.function.signature.name.to_string(),
            file: self.sources[span.file].path.display().to_string(),
            line,
            column,
            patterns: patterns.into_iter().filter_map(|(has, name)| has.then_some(name)).collect(),
            carriers: carriers.collect(),
            relays: relays.collect(),
            captures: inputs.captures.iter().map(name).collect(),
            condition_captures: inputs.condition_captures.iter().map(name).collect(),
        }
    }

    fn scope(&self, scope: ScopeId) -> String {
        match self.plans[scope].kind {
            ScopeKind::Function => format!("function {}", self.function.signature.name),
            ScopeKind::Loop { span, .. } => {
                let (line, column) = self.sources[span.file].line_and_column(span.start);
                format!("loop {line}:{column}")
            }
            ScopeKind::Task => "lambda".to_owned(),
            ScopeKind::Condition => "condition".to_owned(),
            ScopeKind::Then { .. } => "then".to_owned(),
            ScopeKind::Else { .. } => "else".to_owned(),
        }
    }
}

impl fmt::Display for PlanReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.loops.iter().format("\n"))
    }
}

impl fmt::Display for LoopReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, file, line, column, .. } = self;
        writeln!(f, "loop at {file}:{line}:{column} in {function}: {}", self.patterns.join(" "))?;
        for CarrierReport { name, role, init } in &self.carriers {
            writeln!(f, "  carrier {name}: {role}, {init}")?;
        }
        for RelayReport { name, owner, path } in &self.relays {
            writeln!(f, "  relay {name}: {} -> {owner}", path.join(" -> "))?;
        }
        let lists =
            [("captures", &self.captures), ("condition captures", &self.condition_captures)];
        let mut lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        lists.try_for_each(|(label, names)| writeln!(f, "  {label}: {}", names.join(", ")))
    }
}
