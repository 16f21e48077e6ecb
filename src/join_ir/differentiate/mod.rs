//! Automatic differentiation: replaces each [`Derivative`] by ordinary JoinIR.
//!
//! It runs ahead of the optimiser, so what it writes is fused, threaded and vectorised like any
//! other code. It expands the innermost derivatives first, and so differentiates plain code
//! only. Assumes that no sweeps have been fused yet.
//!
//! [`activity`] finds the values that need a derivative, [`normalise`] leaves few forms for
//! them to pass through, and [`forward`] or [`reverse`] writes the derivative. A call that is
//! not inlined goes to a derived function, which [`calls`] provides.

mod activity;
mod calls;
mod forms;
mod forward;
mod linear;
mod normalise;
mod reverse;
#[cfg(test)]
mod tests;

use activity::Activity;
use calls::Calls;

use super::passes::rewrite::{Rewriter, Rule, rewrite};
use super::passes::{Profiles, inline_with, remove_dead_code, remove_unused};
use super::{Atom, BlockId, Derivative, Function, Program, Stmt, StmtKind};
use crate::mir::{FuncId, Inline, Mode};

/// Tells whether there was anything to do.
pub(crate) fn differentiate(program: &mut Program) -> bool {
    if !program.functions.iter().any(has_derivative) {
        return false;
    }
    expose_updates(program);
    inline_with(program, true);
    let mut calls = Calls::new(program);
    let mut id = FuncId(0);
    while id.0 < program.functions.len() {
        expand(&mut program[id], &mut calls);
        id.0 += 1;
        if id.0 == program.functions.len() {
            let derived = calls.next_derived(program);
            program.functions.extend(derived);
        }
    }
    // A custom derivative has to stay until every caller has been differentiated.
    for function in program.functions.iter_mut().filter(|function| has_derivative(function)) {
        *function = cleaned(rewrite(function, DropCustom), &calls);
    }
    calls::put_callees_first(program);
    remove_unused(program);
    true
}

/// Asks for each function that consumes an array under a derivative to be inlined. A derived
/// function runs the original again, for which its caller would have to keep the whole array.
fn expose_updates(program: &mut Program) {
    let mut is_reached = vec![false; program.functions.len()];
    for (id, function) in program.functions.iter_mut().enumerate().rev() {
        let mut pending = vec![(function.body.block, is_reached[id])];
        while let Some((block, is_inside)) = pending.pop() {
            for stmt in &function.blocks[block].stmts {
                if let StmtKind::Call { callee, .. } = stmt.kind {
                    is_reached[callee.0] |= is_inside;
                }
                let is_inside = is_inside || matches!(stmt.kind, StmtKind::Derivative(_));
                pending.extend(stmt.kind.blocks().into_iter().map(|inner| (inner, is_inside)));
            }
        }
        if is_reached[id] && function.signature.consumes.contains(&true) {
            function.signature.inline = Inline::Always;
        }
    }
}

fn has_derivative(function: &Function) -> bool {
    let mut found = false;
    function.for_each_stmt(|stmt| found |= matches!(stmt.kind, StmtKind::Derivative(_)));
    found
}

/// Replaces the forward and reverse derivatives of a function.
fn expand(function: &mut Function, calls: &mut Calls) {
    while let Some(targets) = Targets::innermost(function) {
        let rewritten = normalise::normalise(&targets).unwrap_or_else(|| match targets.mode {
            Mode::Forward => forward::expand(&targets, calls),
            _ => reverse::expand(&targets, calls),
        });
        *function = cleaned(rewritten, calls);
    }
}

fn cleaned(mut function: Function, calls: &Calls) -> Function {
    let profiles = Profiles::of(&function, &|callee| calls.is_observable(callee));
    remove_dead_code(&mut function, &profiles);
    function
}

/// The derivatives that are expanded together: all of one mode, and none with another inside.
struct Targets<'a> {
    function: &'a Function,
    mode: Mode,
    derivatives: Vec<&'a Derivative>,
    /// The blocks of their lambdas, at any depth.
    blocks: Vec<BlockId>,
    activity: Activity,
}

impl<'a> Targets<'a> {
    fn innermost(function: &'a Function) -> Option<Self> {
        let mut derivatives = Vec::new();
        find_innermost(function, function.body.block, &mut derivatives);
        let mode = derivatives.first()?.mode;
        derivatives.retain(|derivative| derivative.mode == mode);
        derivatives.sort_by_key(|derivative| derivative.function.block);

        let mut blocks: Vec<_> = derivatives.iter().map(|of| of.function.block).collect();
        let mut visited = 0;
        while let Some(&block) = blocks.get(visited) {
            blocks.extend(function.blocks[block].stmts.iter().flat_map(|stmt| stmt.kind.blocks()));
            visited += 1;
        }
        let activity = Activity::of(function, mode, &derivatives);
        Some(Self { function, mode, derivatives, blocks, activity })
    }

    fn stmts(&self) -> impl Iterator<Item = &'a Stmt> {
        self.blocks.iter().flat_map(|&block| &self.function.blocks[block].stmts)
    }

    /// The derivative of a statement, if it is one of these.
    fn find(&self, stmt: &Stmt) -> Option<&'a Derivative> {
        let StmtKind::Derivative(derivative) = &stmt.kind else { return None };
        let found = self
            .derivatives
            .binary_search_by_key(&derivative.function.block, |of| of.function.block);
        Some(self.derivatives[found.ok()?])
    }

    /// Whether a derivative passes through a statement.
    fn is_active(&self, stmt: &Stmt) -> bool {
        stmt.results.iter().any(|&result| self.activity.has(result))
            || forms::sinks_of(self.function, stmt).any(|sink| self.activity.has(sink))
    }
}

fn find_innermost<'a>(function: &'a Function, block: BlockId, found: &mut Vec<&'a Derivative>) {
    for stmt in &function.blocks[block].stmts {
        let before = found.len();
        stmt.kind.blocks().into_iter().for_each(|inner| find_innermost(function, inner, found));
        if let StmtKind::Derivative(derivative) = &stmt.kind
            && derivative.mode != Mode::Custom
            && found.len() == before
        {
            found.push(derivative);
        }
    }
}

struct DropCustom;

impl<'a> Rule<'a> for DropCustom {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let StmtKind::Derivative(custom) = &stmt.kind else { return None };
        Some(r.atoms(&custom.seed))
    }
}
