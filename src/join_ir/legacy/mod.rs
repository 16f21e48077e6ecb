//! The legacy path: lowering inputs from liveness over MIR's control-flow graph.
//!
//! A loop or an `if` carries a local that it writes if the local is live at its join. Only
//! locals written below their owner can be carried, so only theirs is computed: one at a
//! time, backwards from each read, and only between the first and the last write. That keeps
//! long functions linear however many values are live at once.

mod graph;

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashSet;

use graph::{FlowGraph, Mention, flow_graph};

use super::inputs::{CarrierInit, CarrierRole, CarrierVar, LoweringInputs, ScopeInputs};
use crate::mir::{Function, LocalId};

pub(crate) fn lowering_inputs(function: &Function) -> LoweringInputs {
    let mut graph = flow_graph(function);
    let relayed: FxHashSet<LocalId> = graph.relays.iter().map(|&(local, _)| local).collect();
    graph.mentions.retain(|mention| relayed.contains(&mention.local));
    graph.mentions.sort_by_key(|mention| mention.local);
    graph.relays.sort_unstable();

    let mut inputs = LoweringInputs::default();
    for (position, region) in graph.regions.iter().enumerate() {
        let is_unwritten = |&local: &_| graph.relays.binary_search(&(local, position)).is_err();
        let captures = region.reads.iter().copied().filter(is_unwritten).collect();
        inputs.insert(region.scope, ScopeInputs { captures, ..ScopeInputs::default() });
    }

    let unmarked = vec![None; graph.nodes.node_count()];
    let mut liveness = Liveness { graph: &graph, live_in: unmarked.clone(), written: unmarked };
    let mentions = graph.mentions.chunk_by(|a, b| a.local == b.local);
    for (mentions, relays) in mentions.zip(graph.relays.chunk_by(|a, b| a.0 == b.0)) {
        liveness.compute(mentions);
        for &(local, region) in relays {
            let region = &graph.regions[region];
            let is_live = |node: NodeIndex| liveness.live_in[node.index()] == Some(local);
            let role =
                match (region.rejoins && is_live(region.after), region.head.is_some_and(is_live)) {
                    (true, _) => CarrierRole::LoopState,
                    (false, true) => CarrierRole::ConditionOnly,
                    (false, false) => continue,
                };
            let in_loop = region.head.map(|_| CarrierInit::in_loop(function.locals[local].kind));
            let carrier =
                CarrierVar { local, role, init: in_loop.unwrap_or(CarrierInit::FromHost) };
            // Both arms of an `if` may write it.
            let carriers = &mut inputs[region.scope].carriers;
            carriers.extend((carriers.last() != Some(&carrier)).then_some(carrier));
        }
    }
    inputs
}

/// Each node is marked with the latest local that it applies to, so nothing needs clearing.
struct Liveness<'a> {
    graph: &'a FlowGraph,
    live_in: Vec<Option<LocalId>>,
    written: Vec<Option<LocalId>>,
}

impl Liveness<'_> {
    /// Takes all the mentions of one local, of which at least one is a write.
    fn compute(&mut self, mentions: &[Mention]) {
        let local = Some(mentions[0].local);
        let mut writes = mentions.iter().filter(|mention| mention.is_write);
        let first = writes.next().expect("a relayed local is written");
        let last = writes.next_back().unwrap_or(first);
        let regions = &self.graph.regions;
        // Up to `floor` the local has no value. Every path to a read beyond `ceiling` goes
        // through that node and meets no further write, so the read may as well be there.
        let floor = first.outermost.map_or(first.node, |region| regions[region].before);
        let ceiling = last.outermost.map_or(last.node, |region| regions[region].after);

        let mut pending = Vec::new();
        for mention in mentions {
            let node = mention.node.min(ceiling);
            if mention.is_write {
                self.written[node.index()] = local;
            } else if self.written[node.index()] != local {
                pending.push(node);
            }
        }
        while let Some(node) = pending.pop() {
            if node > floor && std::mem::replace(&mut self.live_in[node.index()], local) != local {
                let sources = self.graph.nodes.neighbors_directed(node, Incoming);
                pending.extend(sources.filter(|source| self.written[source.index()] != local));
            }
        }
    }
}
