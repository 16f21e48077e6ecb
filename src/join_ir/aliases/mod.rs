//! Finds the storage that each array may share, and what each statement consumes.
//!
//! Two arrays share storage only if they have a [`Root`] in common. An update or a
//! consuming call gives a result with a new root. A join's result keeps the roots of what
//! it is passed even if an arm consumes them, so consuming a root ends only the arrays that
//! exist at that moment.
//!
//! A loop *consumes a carrier* if its body consumes the carrier's parameter, or passes it
//! on to a consumed carrier. The loop then consumes the initial value, and the parameter has
//! a root of its own. Any other parameter has the roots of all that it may receive.
//!
//! Each body is walked once, and that of a recursive function until its summary is stable.

mod apart;
mod sharing;

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use apart::Separation;
pub(crate) use sharing::{Root, Roots, intersect};
use sharing::{Sharing, union};

use super::{Atom, BlockId, Function, Lambda, Loop, Output, Program, Stmt, StmtKind};
use super::{Target, ValueId, slot};
use crate::mir::{FuncId, Storage};

/// The aliases of one function, valid until its statements change.
pub(crate) struct Aliases {
    roots: Vec<Roots>,
    consumed_at: FxHashMap<(BlockId, usize), Roots>,
    consumed: FxHashSet<Root>,
    consumed_carriers: FxHashSet<ValueId>,
    first_inside: ArenaMap<BlockId, Root>,
    pub(crate) summary: Summary,
}

/// What a caller needs to know of a function. A pass that makes a result share more, or
/// changes the signature, outdates it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Summary {
    consumes: Vec<bool>,
    /// The outer roots are [`Root::STATIC`] and those of observed parameters.
    results: Sharing,
}

/// The summary of each function of a program.
pub(crate) fn summaries(program: &Program) -> Vec<Summary> {
    let mut summaries = Vec::with_capacity(program.functions.len());
    for (id, function) in program.functions.iter().enumerate() {
        let summary = if function.signature.results.iter().any(|result| result.is_array()) {
            Aliases::of(FuncId(id), function, &summaries).summary
        } else {
            Summary::sharing_nothing(function)
        };
        summaries.push(summary);
    }
    summaries
}

impl Aliases {
    /// Analyses the function `id`, given the summaries of at least those before it.
    pub(crate) fn of(id: FuncId, function: &Function, summaries: &[Summary]) -> Self {
        let mut assumed = Summary::sharing_nothing(function);
        loop {
            let (aliases, is_recursive) = Analysis::run(id, function, summaries, &assumed);
            if !is_recursive || aliases.summary == assumed {
                return aliases;
            }
            assumed = aliases.summary;
        }
    }

    /// Empty for anything but an array.
    pub(crate) fn roots(&self, atom: Atom) -> &[Root] {
        atom.value().map_or(&[], |value| &self.roots[slot(value)])
    }

    pub(crate) fn may_share(&self, a: Atom, b: Atom) -> bool {
        intersect(self.roots(a), self.roots(b))
    }

    /// The roots from before a statement that it may consume, at any depth.
    pub(crate) fn consumed_at(&self, block: BlockId, position: usize) -> &[Root] {
        self.consumed_at.get(&(block, position)).map_or(&[], |roots| roots)
    }

    /// Whether any statement of the function may consume storage of this array.
    pub(crate) fn is_ever_consumed(&self, atom: Atom) -> bool {
        self.roots(atom).iter().any(|root| self.consumed.contains(root))
    }

    pub(crate) fn consumes_nothing(&self) -> bool {
        self.consumed.is_empty()
    }

    /// Whether the loop consumes the carrier that has this parameter.
    pub(crate) fn consumes_carrier(&self, param: ValueId) -> bool {
        self.consumed_carriers.contains(&param)
    }

    /// Whether a root is older than the loop or the lambda that has this body.
    pub(crate) fn is_outside(&self, root: Root, body: BlockId) -> bool {
        root < self.first_inside[body]
    }
}

impl Summary {
    fn sharing_nothing(function: &Function) -> Self {
        let signature = &function.signature;
        let results = Sharing::new(signature.results.len());
        Self { consumes: signature.consumes.clone(), results }
    }
}

struct Analysis<'a> {
    id: FuncId,
    function: &'a Function,
    summaries: &'a [Summary],
    table: Aliases,
    next: Root,
    /// The roots consumed so far. A finished statement leaves only those older than it.
    consumed: Vec<Root>,
    /// The blocks that jump in the loops that are open.
    jumps: Vec<BlockId>,
    /// Inside its loop a parameter is one root, which stands for these if it is observed.
    received: FxHashMap<Root, Roots>,
    is_recursive: bool,
}

impl<'a> Analysis<'a> {
    fn run(
        id: FuncId,
        function: &'a Function,
        summaries: &'a [Summary],
        assumed: &Summary,
    ) -> (Aliases, bool) {
        let table = Aliases {
            roots: vec![Roots::new(); function.values.len()],
            consumed_at: FxHashMap::default(),
            consumed: FxHashSet::default(),
            consumed_carriers: FxHashSet::default(),
            first_inside: ArenaMap::default(),
            summary: assumed.clone(),
        };
        let mut analysis = Self {
            id,
            function,
            summaries,
            table,
            next: Root::of_param(0),
            consumed: Vec::new(),
            jumps: Vec::new(),
            received: FxHashMap::default(),
            is_recursive: false,
        };
        analysis.lambda(&function.body);
        let Self { mut table, received, is_recursive, .. } = analysis;

        let consumes = &function.signature.consumes;
        let returned = &function.blocks[function.body.block].exit.args;
        let returned: Vec<Roots> = returned.iter().map(|&atom| table.roots(atom).into()).collect();
        let is_outer =
            |root: Root| root.position().is_none_or(|at| consumes.get(at) == Some(&false));
        table.summary.results.add_edge(returned, is_outer);
        table.expand_parameters(received);
        (table, is_recursive)
    }

    fn lambda(&mut self, lambda: &Lambda) {
        self.table.first_inside.insert(lambda.block, self.next);
        lambda.params.iter().for_each(|&param| self.allocate(param));
        self.block(lambda.block);
    }

    fn block(&mut self, id: BlockId) {
        let block = &self.function.blocks[id];
        for (position, stmt) in block.stmts.iter().enumerate() {
            let (first, mark) = (self.next, self.consumed.len());
            self.stmt(stmt);
            if self.consumed.len() > mark {
                let mut roots = union([&self.consumed[mark..]]);
                roots.retain(|root| *root < first);
                self.consumed.truncate(mark);
                self.consumed.extend(&roots);
                self.table.consumed_at.insert((id, position), roots);
            }
        }
        if block.exit.target != Target::Yield {
            self.jumps.push(id);
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let results = &stmt.results[..];
        match &stmt.kind {
            StmtKind::Operation(operation) => match operation.storage() {
                Storage::None => {}
                Storage::Allocates => self.allocate(results[0]),
                Storage::Views(array) => self.define(results, [self.table.roots(array).into()]),
                Storage::Consumes(array) => {
                    self.consume(array);
                    self.allocate(results[0]);
                }
                Storage::Static => {
                    self.define(results, std::iter::repeat(Roots::from_elem(Root::STATIC, 1)));
                }
            },
            StmtKind::Call { callee, args, .. } => self.call(*callee, args, results),
            StmtKind::If { then, otherwise, .. } => {
                let (first, mut sharing) = (self.next, Sharing::new(results.len()));
                for &arm in [then, otherwise] {
                    self.block(arm);
                    let exit = &self.function.blocks[arm].exit;
                    if exit.target == Target::Yield {
                        let args = exit.args.iter().map(|&atom| self.table.roots(atom));
                        sharing.add_edge(args, |root| root < first);
                    }
                }
                self.settle(results, sharing);
            }
            StmtKind::Loop(looped) => self.looped(looped, results),
            StmtKind::Sweep(sweep) => {
                for output in &sweep.outputs {
                    if let Output::Sink { arrays, .. } = output {
                        arrays.iter().for_each(|&array| self.consume(array));
                    }
                }
                sweep.lambdas().for_each(|lambda| self.lambda(lambda));
                results.iter().for_each(|&result| self.allocate(result));
            }
            StmtKind::Derivative(derivative) => {
                self.lambda(&derivative.function);
                results.iter().for_each(|&result| self.allocate(result));
            }
            StmtKind::Scan(scan) => {
                self.lambda(&scan.monoid.op);
                results.iter().for_each(|&result| self.allocate(result));
            }
        }
    }

    fn call(&mut self, callee: FuncId, args: &[Atom], results: &[ValueId]) {
        self.is_recursive |= callee == self.id;
        let summary =
            if callee == self.id { &self.table.summary } else { &self.summaries[callee.0] };
        let Summary { consumes, results: mut sharing } = summary.clone();
        for outer in &mut sharing.outer {
            let passed = |root: &Root| match root.position() {
                Some(position) => self.table.roots(args[position]),
                None => &[Root::STATIC],
            };
            *outer = union(outer.iter().map(passed));
        }
        let consumed = args.iter().zip(consumes).filter(|&(_, consumed)| consumed);
        consumed.for_each(|(&arg, _)| self.consume(arg));
        self.settle(results, sharing);
    }

    fn looped(&mut self, looped: &Loop, results: &[ValueId]) {
        let (first, mark, jumps) = (self.next, self.consumed.len(), self.jumps.len());
        self.table.first_inside.insert(looped.body, first);
        looped.carriers.iter().for_each(|carrier| self.allocate(carrier.param));
        self.block(looped.body);
        let exits = self.jumps.drain(jumps..).map(|block| &self.function.blocks[block].exit);
        let (continues, breaks): (Vec<_>, Vec<_>) =
            exits.partition(|exit| exit.target == Target::Continue);

        let count = looped.carriers.len();
        let param_root = |at: usize| Root(first.0 + at as u32);
        let carrier_of = |root: &Root| {
            root.0.checked_sub(first.0).map(|at| at as usize).filter(|&at| at < count)
        };
        let nexts: Vec<Roots> = (0..count)
            .map(|at| union(continues.iter().map(|exit| self.table.roots(exit.args[at]))))
            .collect();

        let mut is_consumed = vec![false; count];
        let mut pending: Vec<usize> = self.consumed[mark..].iter().filter_map(carrier_of).collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut is_consumed[at], true) {
                pending.extend(nexts[at].iter().filter_map(carrier_of));
                self.table.consumed_carriers.insert(looped.carriers[at].param);
                self.consume(looped.carriers[at].init);
            }
        }

        // An observed parameter may hold whatever reaches it through any chain of others.
        let reaching = (0..count).map(|at| {
            if is_consumed[at] || !self.function.values[looped.carriers[at].param].ty.is_array() {
                return Roots::new();
            }
            let (mut sets, mut pending) = (Vec::new(), vec![at]);
            let mut visited = FxHashSet::default();
            while let Some(at) = pending.pop() {
                if !is_consumed[at] && visited.insert(at) {
                    sets.extend([self.table.roots(looped.carriers[at].init), &nexts[at]]);
                    pending.extend(nexts[at].iter().filter_map(carrier_of));
                }
            }
            union(sets.into_iter().chain([&[param_root(at)][..]]))
        });
        // What an earlier round made is not what this round makes, so it gets other roots.
        let mut params = Sharing::new(count);
        params.add_edge(reaching, |root| root < first);
        let mut params = params.settle(&mut self.next);
        for (at, roots) in params.iter_mut().enumerate() {
            if is_consumed[at] {
                roots.push(param_root(at));
            } else if !roots.is_empty() {
                self.received.insert(param_root(at), roots.clone());
            }
        }

        let exiting = || (0..count).filter(|&at| looped.carriers[at].exits);
        let mut sharing = Sharing::new(results.len());
        if looped.counter.is_some() {
            sharing.add_edge(exiting().map(|at| &params[at]), |root| root < first);
        }
        for exit in breaks {
            let expanded = |at: usize| {
                union(self.table.roots(exit.args[at]).iter().map(|root| {
                    carrier_of(root).map_or(std::slice::from_ref(root), |from| &params[from])
                }))
            };
            sharing.add_edge(exiting().map(expanded), |root| root < first);
        }
        self.settle(results, sharing);
    }

    fn consume(&mut self, array: Atom) {
        let Some(value) = array.value() else { return };
        self.consumed.extend(&self.table.roots[slot(value)]);
        self.table.consumed.extend(&self.table.roots[slot(value)]);
    }

    /// Uses up a root even for a scalar, so that a parameter's position tells its root.
    fn allocate(&mut self, value: ValueId) {
        let root = self.next.mint();
        self.define(&[value], [Roots::from_elem(root, 1)]);
    }

    fn settle(&mut self, values: &[ValueId], sharing: Sharing) {
        let sets = sharing.settle(&mut self.next);
        self.define(values, sets);
    }

    fn define(&mut self, values: &[ValueId], sets: impl IntoIterator<Item = Roots>) {
        for (&value, roots) in values.iter().zip(sets) {
            if self.function.values[value].ty.is_array() {
                self.table.roots[slot(value)] = roots;
            }
        }
    }
}

impl Aliases {
    /// Replaces the root of each observed loop parameter by the roots that it may receive.
    fn expand_parameters(&mut self, mut received: FxHashMap<Root, Roots>) {
        let expand = |roots: &[Root], received: &FxHashMap<Root, Roots>| {
            let sets = roots.iter().map(|root| {
                received.get(root).map_or(std::slice::from_ref(root), |roots| roots.as_slice())
            });
            union(sets)
        };
        // A parameter receives only parameters of enclosing loops, whose roots are less.
        let mut params: Vec<Root> = received.keys().copied().collect();
        params.sort_unstable();
        for param in params {
            received.insert(param, expand(&received[&param], &received));
        }
        for roots in &mut self.roots {
            if roots.iter().any(|root| received.contains_key(root)) {
                *roots = expand(roots, &received);
            }
        }
    }
}
