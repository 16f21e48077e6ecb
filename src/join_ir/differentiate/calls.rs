//! Derived functions, for the calls that are not inlined.
//!
//! A derived function starts as one derivative of its original's body, and is then expanded like
//! any other function. It takes the original's arguments and then the seed, and consumes none.
//! In forward mode it gives the results and their tangents; in reverse mode it runs the original
//! again, and gives only the adjoints of the arguments that vary.

use indexmap::IndexSet;
use itertools::Itertools;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::FxBuildHasher;

use super::activity::masked;
use crate::join_ir::passes::build::{Build, Builder};
use crate::join_ir::passes::rewrite::{Rewriter, Rule, rewrite};
use crate::join_ir::passes::{edit_stmts, observable_functions};
use crate::join_ir::{Atom, Function, Operation, Program, Stmt, StmtKind, captures};
use crate::mir::{FuncId, Mode, Signature, SiteId};

pub(super) struct Calls {
    /// For each original function, the parameters that it consumes.
    consumes: Vec<Vec<bool>>,
    observable: Vec<bool>,
    /// These functions follow the originals, in this order.
    requests: IndexSet<Request, FxBuildHasher>,
    /// A call that has asked for each.
    sites: Vec<SiteId>,
    /// How many have been started. The last of them is being expanded.
    started: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Request {
    original: FuncId,
    mode: Mode,
    varies: Vec<bool>,
}

impl Calls {
    pub(super) fn new(program: &Program) -> Self {
        let consumes = program.functions.iter().map(|it| it.signature.consumes.clone()).collect();
        let (observable, requests) = (observable_functions(program), IndexSet::default());
        Self { consumes, observable, requests, sites: Vec::new(), started: 0 }
    }

    pub(super) fn consumes(&self, callee: FuncId, position: usize) -> bool {
        self.consumes.get(callee.0).is_some_and(|consumes| consumes[position])
    }

    pub(super) fn is_observable(&self, callee: FuncId) -> bool {
        self.observable[callee.0]
    }

    /// A derivative of `original` with respect to at least the arguments in `varies`, and the
    /// arguments that it is with respect to.
    pub(super) fn derived(
        &mut self,
        original: FuncId,
        mode: Mode,
        mut varies: Vec<bool>,
        site: SiteId,
    ) -> (FuncId, Vec<bool>) {
        // The set only grows along a recursion, so derived functions never call each other in
        // a circle.
        if let Some(current) = self.started.checked_sub(1).map(|last| &self.requests[last])
            && (current.original, current.mode) == (original, mode)
        {
            varies.iter_mut().zip(&current.varies).for_each(|(new, old)| *new |= old);
        }
        let (at, is_new) =
            self.requests.insert_full(Request { original, mode, varies: varies.clone() });
        if is_new {
            self.sites.push(site);
            self.observable.push(self.observable[original.0]);
        }
        (FuncId(self.consumes.len() + at), varies)
    }

    /// The next function that has been asked for, which is yet to be expanded.
    pub(super) fn next_derived(&mut self, program: &Program) -> Option<Function> {
        let request = self.requests.get_index(self.started)?;
        let original = &program[request.original];
        let stub = stub(original, request, self.sites[self.started]);
        self.started += 1;
        let mut function = rewrite(&stub, Unfold(Some(original)));
        captures::recompute_captures(&mut function);
        Some(function)
    }
}

/// The derived function, with a call in place of the original's body.
fn stub(original: &Function, request: &Request, site: SiteId) -> Function {
    let (Request { mode, varies, .. }, signature) = (request, &original.signature);
    let params = original.body.params.iter().map(|&param| original.values[param].ty).collect_vec();
    let (values, varying) = (&signature.results, &masked(&params, varies));
    let (from, to) = if *mode == Mode::Forward { (varying, values) } else { (values, varying) };

    let mut out = Builder::new(0);
    let [args, seed] =
        [&params, from].map(|types| types.iter().map(|&ty| out.param(ty)).collect_vec());
    let (operands, types) = ([masked(&args, varies), seed], [&values[..], to].concat());
    let mut results = out.derivative(*mode, operands, site, &types, |out, mut point| {
        let passed = (0..args.len()).map(|at| {
            let arg = if varies[at] { point.split_off_first().copied() } else { None };
            let arg = arg.unwrap_or(args[at]);
            if signature.consumes[at] { out.detach(arg) } else { arg }
        });
        let passed = passed.collect();
        out.call(request.original, passed, site, values)
    });
    if *mode == Mode::Reverse {
        results.drain(..values.len());
    }
    let signature = Signature {
        name: format!("{}.{mode}", signature.name).into(),
        consumes: vec![false; params.len() + from.len()],
        results: results.iter().map(|&result| out.type_of(result)).collect(),
        inline: signature.inline,
    };
    out.finish(signature, results)
}

/// Replaces the first call by this function's body.
struct Unfold<'a>(Option<&'a Function>);

impl<'a> Rule<'a> for Unfold<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let StmtKind::Call { args, .. } = &stmt.kind else { return None };
        let callee = r.rule.0.take()?;
        Some(r.apply_function(callee, &r.atoms(args)))
    }

    fn keeps_branches(&self) -> bool {
        true
    }
}

/// Renumbers the functions so that each follows those that it needs.
pub(super) fn put_callees_first(program: &mut Program) {
    let mut needs = DiGraph::<(), (), usize>::default();
    let nodes = program.functions.iter().map(|_| needs.add_node(())).collect_vec();
    for (&node, function) in nodes.iter().zip(&program.functions) {
        function.for_each_stmt(|stmt| {
            let needed = match stmt.kind {
                StmtKind::Call { callee, .. } => callee,
                StmtKind::Operation(Operation::Global(id)) => program.globals[id].definition,
                _ => return,
            };
            needs.update_edge(node, NodeIndex::new(needed.0), ());
        });
    }
    let (mut search, mut order) = (DfsPostOrder::empty(&needs), Vec::new());
    for node in nodes {
        search.move_to(node);
        order.extend((&mut search).iter(&needs).map(NodeIndex::index));
    }
    let mut ids = vec![FuncId(0); order.len()];
    order.iter().enumerate().for_each(|(new, &old)| ids[old] = FuncId(new));

    let functions = std::mem::take(&mut program.functions).into_iter().zip(&ids);
    program.functions = functions.sorted_by_key(|(_, id)| **id).map(|(it, _)| it).collect();
    program.entries.iter_mut().for_each(|entry| entry.function = ids[entry.function.0]);
    program.globals.values_mut().for_each(|global| global.definition = ids[global.definition.0]);
    for function in &mut program.functions {
        edit_stmts(function, |kind| {
            if let StmtKind::Call { callee, .. } = kind {
                *callee = ids[callee.0];
            }
        });
    }
}
