//! Proves that two arrays with a root in common never hold it at the same time.
//!
//! Roots cannot tell "either of these is `x`" from "both are": think of the payloads of a
//! sum, or of two buffers that a loop swaps. This search follows both arrays back through
//! the joins and calls that deliver them, edge by edge. It is slower than comparing roots,
//! so it is asked only before a complaint.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Aliases, Summary};
use crate::join_ir::{Atom, BlockId, Function, Loop, Program, StmtKind, Target, ValueId};
use crate::mir::{FuncId, Storage};

pub(crate) struct Separation<'a> {
    program: &'a Program,
    summaries: &'a [Summary],
    functions: FxHashMap<FuncId, Origins>,
}

impl<'a> Separation<'a> {
    pub(crate) fn new(program: &'a Program, summaries: &'a [Summary]) -> Self {
        Self { program, summaries, functions: FxHashMap::default() }
    }

    pub(crate) fn are_apart(&mut self, function: FuncId, a: Atom, b: Atom) -> bool {
        // A pair that comes up again holds by induction on rounds and on calls.
        let (mut pending, mut assumed) = (vec![(function, a, b)], FxHashSet::default());
        while let Some(pair @ (id, a, b)) = pending.pop() {
            let origins = self.functions.entry(id).or_insert_with(|| {
                Origins::of(&self.program[id], Aliases::of(id, &self.program[id], self.summaries))
            });
            if !origins.aliases.may_share(a, b) || !assumed.insert(pair) {
                continue;
            }
            let origins = &*origins;
            // The later of the two is replaced by what it may be.
            let (a, earlier) = if origins.find(a) > origins.find(b) { (a, b) } else { (b, a) };
            let (later, other) = (origins.find(a), origins.find(earlier));
            let Some((source, position)) = later.filter(|_| later != other) else { return false };
            let sibling = other.filter(|other| other.0 == source).map(|other| other.1);
            match &origins.sources[source] {
                Source::Edges(edges) => pending.extend(edges.iter().map(|edge| {
                    (id, edge[position], sibling.map_or(earlier, |sibling| edge[sibling]))
                })),
                Source::Call { callee, args, results } => {
                    let inside = |at: usize| {
                        let shares = move |arg: &Atom| origins.aliases.may_share(*arg, results[at]);
                        args.iter().copied().filter(shares).collect_vec()
                    };
                    let Some(sibling) = sibling else {
                        pending.extend(inside(position).into_iter().map(|arg| (id, arg, earlier)));
                        continue;
                    };
                    let function = &self.program[*callee];
                    let returned = &function.blocks[function.body.block].exit.args;
                    pending.push((*callee, returned[position], returned[sibling]));
                    let passed = inside(position).into_iter().cartesian_product(inside(sibling));
                    let is_one = |arg| args.iter().filter(|&&other| other == arg).count() == 1;
                    pending.extend(
                        passed.filter(|&(a, b)| a != b || !is_one(a)).map(|(a, b)| (id, a, b)),
                    );
                }
            }
        }
        true
    }
}

/// What delivers several values at once.
enum Source {
    Edges(Vec<Vec<Atom>>),
    Call { callee: FuncId, args: Vec<Atom>, results: Vec<Atom> },
}

struct Origins {
    aliases: Aliases,
    /// In the order of definition.
    sources: Vec<Source>,
    /// For a delivered value, or a view of one, its source and its position there.
    delivered: FxHashMap<ValueId, (usize, usize)>,
}

impl Origins {
    fn of(function: &Function, aliases: Aliases) -> Self {
        let mut origins = Self { aliases, sources: Vec::new(), delivered: FxHashMap::default() };
        origins.block(function, function.body.block);
        origins
    }

    fn find(&self, atom: Atom) -> Option<(usize, usize)> {
        self.delivered.get(&atom.value()?).copied()
    }

    fn block(&mut self, function: &Function, block: BlockId) {
        for stmt in &function.blocks[block].stmts {
            if let StmtKind::Loop(looped) = &stmt.kind {
                let inits = looped.carriers.iter().map(|carrier| carrier.init).collect();
                let mut edges = function.edges(looped.body, Target::Continue);
                edges.push(inits);
                self.add(looped.carriers.iter().map(|carrier| carrier.param), Source::Edges(edges));
            }
            stmt.kind.blocks().into_iter().for_each(|inner| self.block(function, inner));
            let source = match &stmt.kind {
                StmtKind::Operation(operation) => {
                    if let Storage::Views(array) = operation.storage() {
                        let origin = self.find(array).map(|origin| (stmt.results[0], origin));
                        self.delivered.extend(origin);
                    }
                    continue;
                }
                StmtKind::Call { callee, args, .. } => {
                    let results = stmt.results.iter().map(|&result| result.into()).collect();
                    Source::Call { callee: *callee, args: args.clone(), results }
                }
                StmtKind::If { then, otherwise, .. } => {
                    let exits = [then, otherwise].map(|&arm| &function.blocks[arm].exit);
                    let yields = exits.into_iter().filter(|exit| exit.target == Target::Yield);
                    Source::Edges(yields.map(|exit| exit.args.clone()).collect())
                }
                StmtKind::Loop(looped) => Source::Edges(loop_exits(function, looped)),
                StmtKind::Sweep(_) | StmtKind::Scan(_) | StmtKind::Derivative(_) => continue,
            };
            self.add(stmt.results.iter().copied(), source);
        }
    }

    fn add(&mut self, values: impl Iterator<Item = ValueId>, source: Source) {
        let index = self.sources.len();
        self.delivered.extend(values.enumerate().map(|(at, value)| (value, (index, at))));
        self.sources.push(source);
    }
}

/// For each way out of a loop, the atoms that become its results.
fn loop_exits(function: &Function, looped: &Loop) -> Vec<Vec<Atom>> {
    let mut edges = function.edges(looped.body, Target::Break);
    if looped.counter.is_some() {
        edges.push(looped.carriers.iter().map(|carrier| carrier.param.into()).collect());
    }
    edges.iter().map(|edge| looped.exiting(edge).copied().collect()).collect()
}

impl Function {
    /// The arguments of the jumps to `target` of the loop that has this body.
    fn edges(&self, body: BlockId, target: Target) -> Vec<Vec<Atom>> {
        let (mut edges, mut pending) = (Vec::new(), vec![body]);
        while let Some(block) = pending.pop() {
            let block = &self.blocks[block];
            edges.extend((block.exit.target == target).then(|| block.exit.args.clone()));
            let branches = block.stmts.iter().filter(|s| matches!(s.kind, StmtKind::If { .. }));
            pending.extend(branches.flat_map(|branch| branch.kind.blocks()));
        }
        edges
    }
}
