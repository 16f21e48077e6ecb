//! The control-flow graph of a MIR function, with every mention of a local placed on it.
//!
//! Nodes are runs of straight code, numbered in the order of the text. A lambda assigns
//! nothing outside itself, so it is laid out in line, as if it ran once.

use la_arena::ArenaMap;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::mir::{Function, Lambda, LocalId, Loop, LoopForm, Operand, ScopeId, Stmt};

#[derive(Default)]
pub(super) struct FlowGraph {
    pub(super) nodes: DiGraph<(), ()>,
    /// Each local's mentions are in the order of the text.
    pub(super) mentions: Vec<Mention>,
    pub(super) regions: Vec<Region>,
    /// A local, and the position of a region that writes it from inside its owner.
    pub(super) relays: Vec<(LocalId, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub(super) local: LocalId,
    pub(super) node: NodeIndex,
    pub(super) is_write: bool,
    /// The largest region around the mention that lies inside the local's owner.
    pub(super) outermost: Option<usize>,
}

/// A loop, an arm of an `if`, or a lambda.
pub(super) struct Region {
    /// Its key in the lowering inputs.
    pub(super) scope: ScopeId,
    pub(super) before: NodeIndex,
    /// Where each round of a loop starts.
    pub(super) head: Option<NodeIndex>,
    pub(super) after: NodeIndex,
    /// False for an arm that always jumps, whose writes do not reach `after`.
    pub(super) rejoins: bool,
    /// The locals from outside that a loop or a lambda reads.
    pub(super) reads: Vec<LocalId>,
}

pub(super) fn flow_graph(function: &Function) -> FlowGraph {
    let mut graph = FlowGraph::default();
    let mut walk = Walk {
        function,
        node: graph.nodes.add_node(()),
        graph,
        locals: function.locals.iter().map(|(local, _)| (local, Seen::default())).collect(),
        open: Vec::new(),
        capturing: Vec::new(),
        continues: Vec::new(),
        breaks: Vec::new(),
        final_reads: Vec::new(),
    };
    walk.body(&function.body);
    let wanted = walk.final_reads.iter().filter(|(result, _)| walk.locals[*result].is_read);
    walk.graph.mentions.extend(wanted.map(|&(_, read)| read));
    walk.graph
}

#[derive(Clone, Copy, Default)]
struct Seen {
    /// How many regions were open at its declaration.
    depth: usize,
    /// How many regions had been entered at its last read, or else at its declaration.
    read_at: usize,
    written_at: usize,
    is_read: bool,
}

struct Walk<'a> {
    function: &'a Function,
    graph: FlowGraph,
    node: NodeIndex,
    locals: ArenaMap<LocalId, Seen>,
    open: Vec<usize>,
    /// The open loops and lambdas.
    capturing: Vec<usize>,
    continues: Vec<NodeIndex>,
    breaks: Vec<NodeIndex>,
    /// The read of a loop's parameter at the exit, which counts if the given result is read.
    final_reads: Vec<(LocalId, Mention)>,
}

impl Walk<'_> {
    fn body(&mut self, lambda: &Lambda) {
        lambda.params.iter().for_each(|&param| self.declare(param));
        self.scope(lambda.scope);
        lambda.results.iter().for_each(|&result| self.read(result));
    }

    /// Whether control can reach the end of the scope.
    fn scope(&mut self, scope: ScopeId) -> bool {
        let scope = &self.function.scopes[scope];
        scope.locals.iter().for_each(|&local| self.declare(local));
        scope.stmts.iter().all(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Assign { targets, value } => {
                value.for_each_operand(|operand| self.read(operand));
                value.lambdas().for_each(|lambda| self.lambda(lambda));
                targets.iter().for_each(|&target| self.write(target));
            }
            Stmt::If { condition, then, otherwise } => {
                self.read(*condition);
                return self.branch(*then, *otherwise);
            }
            Stmt::Loop(looped) => self.looped(looped),
            Stmt::Break => self.breaks.push(self.node),
            Stmt::Continue => self.continues.push(self.node),
        }
        !matches!(stmt, Stmt::Break | Stmt::Continue)
    }

    fn lambda(&mut self, lambda: &Lambda) {
        let region = self.enter(lambda.scope);
        self.capturing.push(region);
        self.body(lambda);
        self.capturing.pop();
        self.leave();
    }

    fn branch(&mut self, then: ScopeId, otherwise: ScopeId) -> bool {
        let fork = self.node;
        let arms = [then, otherwise].map(|arm| {
            self.node = fork;
            let region = self.enter(then);
            self.advance([fork]);
            let end = self.scope(arm).then_some(self.node);
            self.leave();
            (region, end)
        });
        let join = self.advance(arms.iter().filter_map(|&(_, end)| end));
        for (region, end) in arms {
            let region = &mut self.graph.regions[region];
            (region.after, region.rejoins) = (join, end.is_some());
        }
        arms.iter().any(|(_, end)| end.is_some())
    }

    fn looped(&mut self, looped: &Loop) {
        for param in &looped.params {
            self.read(param.init);
            self.declare(param.local);
            self.write(param.local);
        }
        if let LoopForm::For { bound, .. } = looped.form {
            self.read(bound);
        }
        let region = self.enter(looped.body);
        self.capturing.push(region);
        // The builder itself hands a parameter to the body, so reading it captures nothing.
        looped.params.iter().for_each(|param| self.locals[param.local].read_at = region + 1);
        let outer = (std::mem::take(&mut self.continues), std::mem::take(&mut self.breaks));
        let head = self.advance([self.node]);
        self.graph.regions[region].head = Some(head);
        match &looped.form {
            LoopForm::For { counter, .. } => self.declare(*counter),
            LoopForm::While(condition) => self.body(condition),
            LoopForm::Forever => {}
        }
        if !matches!(looped.form, LoopForm::Forever) {
            self.breaks.push(self.node);
        }
        self.advance([self.node]);
        if self.scope(looped.body) {
            self.continues.push(self.node);
        }
        for source in std::mem::replace(&mut self.continues, outer.0) {
            self.graph.nodes.add_edge(source, head, ());
        }
        let mut breaks = std::mem::replace(&mut self.breaks, outer.1);
        // What follows an endless loop is still built, so it must not be cut off.
        breaks.extend(breaks.is_empty().then_some(head));
        let node = self.advance(breaks);
        self.capturing.pop();
        self.leave();
        for param in &looped.params {
            let read = Mention { local: param.local, node, is_write: false, outermost: None };
            self.final_reads.push((param.result, read));
            self.write(param.result);
        }
    }

    /// Moves to a new node that follows the given ones.
    fn advance(&mut self, sources: impl IntoIterator<Item = NodeIndex>) -> NodeIndex {
        self.node = self.graph.nodes.add_node(());
        for source in sources {
            self.graph.nodes.add_edge(source, self.node, ());
        }
        self.node
    }

    fn enter(&mut self, scope: ScopeId) -> usize {
        let (region, before) = (self.graph.regions.len(), self.node);
        let (head, after, reads) = (None, before, Vec::new());
        self.graph.regions.push(Region { scope, before, head, after, rejoins: true, reads });
        self.open.push(region);
        region
    }

    fn leave(&mut self) {
        let region = self.open.pop().expect("a region is open");
        self.graph.regions[region].after = self.node;
    }

    fn declare(&mut self, local: LocalId) {
        let (depth, now) = (self.open.len(), self.graph.regions.len());
        self.locals[local] = Seen { depth, read_at: now, written_at: now, is_read: false };
    }

    fn read(&mut self, operand: Operand) {
        let Operand::Local(local) = operand else { return };
        let seen = &mut self.locals[local];
        for &region in self.capturing.iter().rev().take_while(|&&region| region >= seen.read_at) {
            self.graph.regions[region].reads.push(local);
        }
        (seen.read_at, seen.is_read) = (self.graph.regions.len(), true);
        self.mention(local, false);
    }

    fn write(&mut self, local: LocalId) {
        let seen = &mut self.locals[local];
        let newer = self.open.iter().rev().take_while(|&&region| region >= seen.written_at);
        self.graph.relays.extend(newer.map(|&region| (local, region)));
        seen.written_at = self.graph.regions.len();
        self.mention(local, true);
    }

    fn mention(&mut self, local: LocalId, is_write: bool) {
        let outermost = self.open.get(self.locals[local].depth).copied();
        self.graph.mentions.push(Mention { local, node: self.node, is_write, outermost });
    }
}
