//! The dependences between the statements of one block, and the groups that they allow.
//!
//! Sweeps are grouped greedily, in the order of the block. Two groups join if every edge
//! between them is a read in step, and no path between them leads through anything else.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::join_ir::aliases::Root;
use crate::join_ir::passes::analysis::Point;
use crate::join_ir::passes::subject::Subject;
use crate::join_ir::{Operation, Output, Stmt, StmtKind, ValueId};

/// How many statements the search for a path may visit before it supposes that there is one.
const MAX_VISITS: usize = 1000;

/// A position in the block.
pub(super) type Node = NodeIndex;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependence {
    /// A sweep reads what another collects, and only at its own index.
    InStep,
    /// One statement must be finished before the other starts.
    Finished,
}

pub(super) struct Dependences<'a> {
    subject: &'a Subject<'a>,
    graph: DiGraph<&'a Stmt, Dependence>,
    /// The first member of each statement's group.
    leaders: Vec<Node>,
    /// For a leader, its group in order.
    members: Vec<SmallVec<[Node; 1]>>,
    /// The statements that use each root, if it is ever consumed.
    readers: FxHashMap<Root, Vec<Node>>,
    /// The last check or jump, which nothing that can fault may pass.
    barrier: Option<Node>,
    /// The last statement with any effect but an error of its own.
    effect: Option<Node>,
}

impl<'a> Dependences<'a> {
    pub(super) fn new(subject: &'a Subject<'a>) -> Self {
        let (graph, leaders, members, readers) = Default::default();
        Self { subject, graph, leaders, members, readers, barrier: None, effect: None }
    }

    /// Adds the block's next statement, in a group of its own.
    pub(super) fn push(&mut self, point: Point, stmt: &'a Stmt) -> Node {
        let node = self.graph.add_node(stmt);
        self.leaders.push(node);
        self.members.push([node].into());
        let mut edges = self.operand_edges(node, point, stmt);

        let (outline, aliases) = (self.subject.outline(), &self.subject.storage().aliases);
        let consumed = aliases.consumed_at(outline.block(point), node.index());
        let readers = consumed.iter().filter_map(|root| self.readers.remove(root)).flatten();
        let mut before: Vec<Node> = readers.filter(|&reader| reader != node).collect();

        if !matches!(stmt.kind, StmtKind::Operation(Operation::Scalar { .. })) {
            before.extend(self.barrier);
            let profile = self.subject.profiles().stmt(stmt);
            let is_barrier = profile.checks
                || profile.jumps
                || (profile.fails && stmt.results.is_empty() && profile.sinks.is_empty());
            if is_barrier || !profile.is_pure() {
                before.extend(self.effect.replace(node));
            }
            self.barrier = is_barrier.then_some(node).or(self.barrier);
        }
        edges.extend(before.into_iter().map(|from| (from, Dependence::Finished)));
        edges.sort_unstable_by_key(|&(from, dependence)| (from, Reverse(dependence)));
        edges.dedup_by_key(|&mut (from, _)| from);
        for (from, dependence) in edges {
            self.graph.add_edge(from, node, dependence);
        }
        node
    }

    fn operand_edges(&mut self, node: Node, point: Point, stmt: &Stmt) -> Vec<(Node, Dependence)> {
        let (outline, aliases) = (self.subject.outline(), &self.subject.storage().aliases);
        let (block, mut edges) = (outline.block(point), Vec::new());
        for inner in outline.extent(point) {
            outline.for_each_operand(inner, |value| {
                if aliases.is_ever_consumed(value.into()) {
                    let roots = aliases.roots(value.into()).iter();
                    roots.for_each(|&root| self.readers.entry(root).or_default().push(node));
                }
                if outline.home(value) == block
                    && let Some((defined, producer)) = outline.definition(value.into())
                {
                    let read = stmt.kind.as_sweep().and_then(|of| outline.read_in_step(inner, of));
                    let is_in_step = read == Some(value) && is_collected(producer, value);
                    let dependence =
                        if is_in_step { Dependence::InStep } else { Dependence::Finished };
                    edges.push((Node::new(outline.position(defined)), dependence));
                }
            });
        }
        edges
    }

    pub(super) fn stmt(&self, node: Node) -> &'a Stmt {
        self.graph[node]
    }

    pub(super) fn leader(&self, node: Node) -> Node {
        self.leaders[node.index()]
    }

    pub(super) fn group(&self, node: Node) -> &[Node] {
        &self.members[self.leader(node).index()]
    }

    /// The sweeps that a sweep reads in step, the latest first.
    pub(super) fn producers(&self, node: Node) -> Vec<Node> {
        let edges = self.graph.edges_directed(node, Incoming);
        edges
            .filter(|edge| *edge.weight() == Dependence::InStep)
            .map(|edge| edge.source())
            .collect()
    }

    /// The members of the group of `to` that read the group of `from` in step. There is no
    /// answer if `to` depends on `from` in any other way.
    pub(super) fn readers_in_step(&self, from: Node, to: Node) -> Option<Vec<Node>> {
        let (from, to) = (self.leader(from), self.leader(to));
        let (mut readers, mut pending) = (Vec::new(), vec![from]);
        let mut visited = FxHashSet::from_iter([from]);
        while let Some(group) = pending.pop() {
            for edge in self.group(group).iter().flat_map(|&member| self.graph.edges(member)) {
                let target = self.leader(edge.target());
                if target == to && group == from && *edge.weight() == Dependence::InStep {
                    readers.push(edge.target());
                } else if target == to || visited.len() > MAX_VISITS {
                    return None;
                } else if visited.insert(target) {
                    pending.push(target);
                }
            }
        }
        Some(readers)
    }

    pub(super) fn join(&mut self, a: Node, b: Node) {
        let (a, b) = (self.leader(a), self.leader(b));
        let (leader, other) = (a.min(b), a.max(b));
        let moved = std::mem::take(&mut self.members[other.index()]);
        moved.iter().for_each(|member| self.leaders[member.index()] = leader);
        self.members[leader.index()].extend(moved);
        self.members[leader.index()].sort_unstable();
    }

    /// The leaders, in an order that respects every edge and otherwise keeps to the block's.
    pub(super) fn schedule(&self) -> Vec<Node> {
        let successors = |leader: Node| {
            let members = self.group(leader).iter();
            let targets =
                members.flat_map(|&member| self.graph.neighbors_directed(member, Outgoing));
            targets.map(|target| self.leader(target)).filter(move |&target| target != leader)
        };
        let leaders = || self.graph.node_indices().filter(|&node| self.leader(node) == node);
        let mut waiting = vec![0; self.leaders.len()];
        leaders().flat_map(successors).for_each(|target| waiting[target.index()] += 1);
        let mut ready: BinaryHeap<_> =
            leaders().filter(|of| waiting[of.index()] == 0).map(Reverse).collect();
        let mut order = Vec::new();
        while let Some(Reverse(leader)) = ready.pop() {
            order.push(leader);
            for target in successors(leader) {
                waiting[target.index()] -= 1;
                if waiting[target.index()] == 0 {
                    ready.push(Reverse(target));
                }
            }
        }
        order
    }
}

fn is_collected(stmt: &Stmt, value: ValueId) -> bool {
    let mut outputs =
        stmt.kind.as_sweep().into_iter().flat_map(|of| of.outputs_with(&stmt.results));
    outputs.any(|(output, results)| matches!(output, Output::Collect { .. }) && results == [value])
}
