//! Merges sweeps of equal width in one block into one sweep with all of their outputs.
//!
//! A consumer that reads a producer's array at its own index takes the row from the producer's
//! body instead, and an output that nothing else needs is then dead. Merging two nests puts
//! their inner sweeps side by side, so each round fuses one more level.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LIGHT;
use super::graph::{Dependences, Node};
use crate::join_ir::passes::analysis::{HEAVY, Point, Profile};
use crate::join_ir::passes::build::Build;
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Function, Output, Program, Stmt, Sweep, ValueId};

/// How many levels of a nest are fused.
const ROUNDS: usize = 6;
/// The most sweeps that one round makes one of.
const MAX_MEMBERS: usize = 64;
/// How many earlier sweeps of its width a sweep is tried with as a sibling.
const MAX_SIBLINGS: usize = 6;
/// Siblings with more statements or outputs than these would compete for registers.
const MAX_SIBLING_SIZE: usize = 400;
const MAX_SIBLING_OUTPUTS: usize = 12;

/// Merges producers with their consumers.
pub(crate) fn fuse_producers(program: &mut Program) {
    transform(program, ROUNDS, |subject| merge(subject, false));
}

/// Also merges sweeps that do not depend on each other.
pub(crate) fn fuse_siblings(program: &mut Program) {
    transform(program, ROUNDS, |subject| merge(subject, true));
}

fn merge(subject: &Subject<'_>, takes_siblings: bool) -> Option<Function> {
    let outline = subject.outline();
    let widths = outline.sweeps().map(|(point, _, sweep)| (outline.block(point), sweep.width));
    let mut merger = Merger::default();
    for block in widths.duplicates().map(|(block, _)| block).unique() {
        let mut grouping = Grouping::new(subject);
        outline.children(block).for_each(|(point, stmt)| grouping.add(point, stmt, takes_siblings));
        merger.plan(block, &grouping.graph);
    }
    (!merger.groups.is_empty()).then(|| subject.rewrite(merger))
}

/// Decides which sweeps of a block are worth merging.
struct Grouping<'a> {
    subject: &'a Subject<'a>,
    graph: Dependences<'a>,
    sweeps: FxHashMap<Node, Candidate<'a>>,
    of_width: FxHashMap<Atom, Vec<Node>>,
    /// The sweeps whose work a scan in their group waits for.
    feed_scans: FxHashSet<Node>,
}

struct Candidate<'a> {
    point: Point,
    sweep: &'a Sweep,
    body: &'a Profile,
}

impl<'a> Grouping<'a> {
    fn new(subject: &'a Subject<'a>) -> Self {
        let (sweeps, of_width, feed_scans) = Default::default();
        Self { subject, graph: Dependences::new(subject), sweeps, of_width, feed_scans }
    }

    fn add(&mut self, point: Point, stmt: &'a Stmt, takes_siblings: bool) {
        let node = self.graph.push(point, stmt);
        let Some(sweep) = stmt.kind.as_sweep() else { return };
        let body = self.subject.profiles().block(sweep.body.block);
        if body.is_observable {
            return;
        }
        self.sweeps.insert(node, Candidate { point, sweep, body });
        self.feed_scans.extend(body.scans.then_some(node));
        self.graph.producers(node).into_iter().for_each(|producer| self.try_join(producer, node));
        if takes_siblings {
            let earlier = self.of_width.entry(sweep.width).or_default();
            let recent = earlier.iter().rev().take(MAX_SIBLINGS).copied().collect_vec();
            earlier.push(node);
            for sibling in recent {
                if self.suit_as_siblings(sibling, node) {
                    self.try_join(sibling, node);
                }
            }
        }
    }

    fn try_join(&mut self, a: Node, b: Node) {
        let (Some(first), second) = (self.sweeps.get(&a), &self.sweeps[&b]) else { return };
        let mut around = self.subject.outline().around(first.point);
        let is_compatible = self.graph.leader(a) != self.graph.leader(b)
            && first.sweep.width == second.sweep.width
            && self.graph.group(a).len() + self.graph.group(b).len() <= MAX_MEMBERS
            && (first.sweep.sequential == second.sweep.sequential
                || around.any(|(.., stmt)| stmt.kind.as_sweep().is_some()));
        if !is_compatible {
            return;
        }
        let mut feeders = Vec::new();
        for (from, to) in [(a, b), (b, a)] {
            let Some(readers) = self.graph.readers_in_step(from, to) else { return };
            if readers.iter().any(|reader| self.feed_scans.contains(reader)) {
                let cost: u64 = self.members(from).map(|member| u64::from(member.body.cost)).sum();
                if cost > LIGHT.into() || self.members(from).any(|member| member.body.scans) {
                    return;
                }
                feeders.extend(self.graph.group(from));
            }
        }
        self.feed_scans.extend(feeders.into_iter().copied().collect_vec());
        self.graph.join(a, b);
    }

    /// Siblings gain by reading an array once, or by starting one light loop for two. They
    /// lose if one must keep its order, or write to shared memory, and the other need not.
    fn suit_as_siblings(&self, a: Node, b: Node) -> bool {
        let both = || self.members(a).chain(self.members(b));
        let outputs = || both().flat_map(|member| &member.sweep.outputs);
        let is_light = |member: &Candidate<'_>| member.body.cost < HEAVY;
        let is_plain = |node| {
            self.members(node).all(|member| {
                let is_unordered = |output: &Output| match output {
                    Output::Collect { .. } => true,
                    Output::Reduce(monoid) => monoid.commutative,
                    Output::Filter { .. } | Output::Sink { .. } => false,
                };
                member.body.is_pure() && member.sweep.outputs.iter().all(is_unordered)
            })
        };
        let shares_input = || {
            let inputs = self.members(a).flat_map(|member| self.inputs(member)).collect_vec();
            self.members(b).flat_map(|member| self.inputs(member)).any(|of| inputs.contains(&of))
        };
        both().map(|member| member.body.size).sum::<usize>() <= MAX_SIBLING_SIZE
            && outputs().map(Output::gives).sum::<usize>() <= MAX_SIBLING_OUTPUTS
            && match (is_plain(a), is_plain(b)) {
                (true, true) => both().all(is_light) || shares_input(),
                (false, false) => shares_input(),
                _ => both().all(is_light) && shares_input(),
            }
    }

    fn members(&self, node: Node) -> impl Iterator<Item = &Candidate<'a>> {
        self.graph.group(node).iter().map(|member| &self.sweeps[member])
    }

    /// The arrays that a sweep reads at its own index.
    fn inputs(&self, of: &Candidate<'a>) -> impl Iterator<Item = ValueId> {
        let outline = self.subject.outline();
        outline.extent(of.point).filter_map(|point| outline.read_in_step(point, of.sweep))
    }
}

#[derive(Default)]
struct Merger<'a> {
    orders: FxHashMap<BlockId, Vec<&'a Stmt>>,
    /// Each group, by the body of its first sweep.
    groups: FxHashMap<BlockId, Vec<(&'a Stmt, &'a Sweep)>>,
}

impl<'a> Merger<'a> {
    fn plan(&mut self, block: BlockId, graph: &Dependences<'a>) {
        let (leaders, before) = (graph.schedule(), self.groups.len());
        for group in
            leaders.iter().map(|&leader| graph.group(leader)).filter(|group| group.len() > 1)
        {
            let stmts = group.iter().map(|&member| graph.stmt(member));
            let sweeps = stmts.filter_map(|stmt| Some((stmt, stmt.kind.as_sweep()?))).collect_vec();
            self.groups.insert(sweeps[0].1.body.block, sweeps);
        }
        if self.groups.len() > before {
            self.orders.insert(block, leaders.into_iter().map(|node| graph.stmt(node)).collect());
        }
    }
}

impl<'a> Rule<'a> for Merger<'a> {
    fn stmts(&self, block: BlockId) -> Option<Vec<&'a Stmt>> {
        self.orders.get(&block).cloned()
    }

    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let first = stmt.kind.as_sweep()?;
        let group = r.rule.groups.remove(&first.body.block)?;
        let outputs = group.iter().flat_map(|(_, sweep)| &sweep.outputs);
        let outputs = outputs.map(|output| r.output(output)).collect();
        // What is left of a chain is best known by its last link.
        let mut head = r.head_with(group[group.len() - 1].1, outputs);
        group[..group.len() - 1].iter().for_each(|(_, sweep)| head.absorb(sweep));
        head.sequential = group.iter().any(|(_, sweep)| sweep.sequential);

        let results = r.sweep(head, |r, params| {
            let (index, mut sinks) = (&params[..1], &params[1..]);
            let (mut rows, mut made) = (Vec::new(), Vec::new());
            for &(stmt, sweep) in &group {
                let own = sinks.split_off(..sweep.body.params.len() - 1).expect("it has its sinks");
                let values = r.with_rows(&rows, |r| r.apply(&sweep.body, &[index, own].concat()));
                rows.extend(sweep.collected(&stmt.results, &values));
                made.extend(values);
            }
            made
        });
        r.bind(group.iter().flat_map(|(stmt, _)| &stmt.results), &results);
        Some(results)
    }
}
