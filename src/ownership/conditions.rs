//! Finds the locals that only conditions need.
//!
//! MIR computes a condition through temporaries, so this follows the flow of values: a local
//! is *condition-only* if it flows into the test of an `if` or a `while`, and into no result,
//! emission or trace. Checks count as neither.

use la_arena::ArenaMap;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, VisitMap};

use crate::mir::{Function, Lambda, LocalId, LoopForm, Operand, Operation, Rvalue, Stmt};

pub(super) fn condition_only(function: &Function) -> ArenaMap<LocalId, bool> {
    let mut graph = DiGraph::with_capacity(function.locals.len() + 2, 2 * function.locals.len());
    function.locals.iter().for_each(|_| _ = graph.add_node(()));
    let (conditions, results) = (graph.add_node(()), graph.add_node(()));
    let mut flow = Flow { graph, conditions, results };
    flow.needs_results(results, &function.body);
    function.scopes.values().flat_map(|scope| &scope.stmts).for_each(|stmt| flow.stmt(stmt));

    let [steers, matters] = [conditions, results].map(|root| {
        let mut search = Dfs::new(&flow.graph, root);
        while search.next(&flow.graph).is_some() {}
        search.discovered
    });
    let only_steers = |local| steers.is_visited(&node(local)) && !matters.is_visited(&node(local));
    function.locals.iter().map(|(local, _)| (local, only_steers(local))).collect()
}

/// An edge leads to what its source is computed from. The first nodes are the locals.
struct Flow {
    graph: DiGraph<(), ()>,
    conditions: NodeIndex,
    results: NodeIndex,
}

impl Flow {
    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Assign { targets, value } => self.assign(targets, value),
            Stmt::If { condition, .. } => self.needs(self.conditions, *condition),
            Stmt::Loop(looped) => {
                for param in &looped.params {
                    self.needs(node(param.local), param.init);
                    self.needs(node(param.result), Operand::Local(param.local));
                }
                match &looped.form {
                    LoopForm::For { counter, bound } => {
                        self.needs(self.conditions, *bound);
                        self.needs(node(*counter), *bound);
                    }
                    LoopForm::While(condition) => self.needs_results(self.conditions, condition),
                    LoopForm::Forever => {}
                }
            }
            Stmt::Break | Stmt::Continue => {}
        }
    }

    fn assign(&mut self, targets: &[LocalId], value: &Rvalue) {
        if let Rvalue::Use(operands) = value {
            return targets
                .iter()
                .zip(operands)
                .for_each(|(&to, &from)| self.needs(node(to), from));
        }
        let user = match (targets, value) {
            (_, Rvalue::Operation(Operation::Check(_))) => return,
            ([], _) => self.results,
            ([target], _) => node(*target),
            _ => {
                let all = self.graph.add_node(());
                targets.iter().for_each(|&target| _ = self.graph.add_edge(node(target), all, ()));
                all
            }
        };
        value.for_each_operand(|operand| self.needs(user, operand));
        value.lambdas().for_each(|lambda| self.needs_results(user, lambda));
    }

    fn needs_results(&mut self, user: NodeIndex, lambda: &Lambda) {
        lambda.results.iter().for_each(|&result| self.needs(user, result));
    }

    fn needs(&mut self, user: NodeIndex, operand: Operand) {
        if let Operand::Local(local) = operand {
            self.graph.add_edge(user, node(local), ());
        }
    }
}

fn node(local: LocalId) -> NodeIndex {
    local.into_raw().into_u32().into()
}
