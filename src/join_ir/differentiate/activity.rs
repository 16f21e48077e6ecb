//! Finds the active values: those that vary with the point, and that a result varies with.
//!
//! Only they get a tangent or an adjoint. One walk draws an edge from each value to those that
//! vary with it, and one search in each direction finds what lies on a path.

use itertools::Itertools;

use super::forms::data_operands;
use crate::join_ir::{Atom, BlockId, Derivative, Function, Monoid, Operation, Output, Stmt};
use crate::join_ir::{StmtKind, Sweep, Target, ValueId, slot};
use crate::mir::Mode;

/// A sink is active together with all its arrays, and a carrier together with its result.
pub(super) struct Activity(Vec<bool>);

impl Activity {
    pub(super) fn of(function: &Function, mode: Mode, derivatives: &[&Derivative]) -> Self {
        let mut flow = Flow { function, mode, edges: Vec::new() };
        let lambdas = || derivatives.iter().map(|derivative| &derivative.function);
        lambdas().for_each(|lambda| flow.block(lambda.block, &[], &[]));
        let params = lambdas().flat_map(|lambda| lambda.params.iter().copied());
        let results = lambdas().flat_map(|lambda| &function.blocks[lambda.block].exit.args);
        let backwards = flow.edges.iter().map(|&(from, to)| (to, from)).collect();
        let varied = reached(function, flow.edges, params.collect());
        let useful = reached(function, backwards, results.filter_map(|it| it.value()).collect());
        Self(varied.into_iter().zip(useful).map(|(varied, useful)| varied && useful).collect())
    }

    pub(super) fn has(&self, atom: impl Into<Atom>) -> bool {
        atom.into().value().is_some_and(|value| self.0[slot(value)])
    }

    pub(super) fn mask(&self, atoms: &[impl Copy + Into<Atom>]) -> Vec<bool> {
        atoms.iter().map(|&atom| self.has(atom)).collect()
    }
}

/// The items that a mask selects.
pub(super) fn masked<T: Clone>(items: &[T], mask: &[bool]) -> Vec<T> {
    items.iter().zip(mask).filter(|(_, kept)| **kept).map(|(item, _)| item.clone()).collect()
}

type Edge = (ValueId, ValueId);

fn reached(function: &Function, mut edges: Vec<Edge>, mut pending: Vec<ValueId>) -> Vec<bool> {
    edges.sort_unstable();
    let mut reached = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut reached[slot(value)], true) {
            let own = &edges[edges.partition_point(|edge| edge.0 < value)..];
            pending.extend(own.iter().take_while(|edge| edge.0 == value).map(|edge| edge.1));
        }
    }
    reached
}

struct Flow<'a> {
    function: &'a Function,
    mode: Mode,
    edges: Vec<Edge>,
}

impl Flow<'_> {
    /// `joined` receive what the block yields, and `carriers` what a jump passes.
    fn block(&mut self, block: BlockId, joined: &[ValueId], carriers: &[ValueId]) {
        let block = &self.function.blocks[block];
        block.stmts.iter().for_each(|stmt| self.stmt(stmt, carriers));
        let receivers = if block.exit.target == Target::Yield { joined } else { carriers };
        self.pairwise(&block.exit.args, receivers);
    }

    fn stmt(&mut self, stmt: &Stmt, carriers: &[ValueId]) {
        let results = &stmt.results[..];
        match &stmt.kind {
            StmtKind::Operation(Operation::Emit { sink, values, .. }) => {
                self.all(values, sink.value().as_slice());
            }
            StmtKind::Operation(operation) => self.all(&data_operands(operation), results),
            StmtKind::Call { args, .. } => self.all(args, results),
            StmtKind::If { then, otherwise, .. } => {
                self.block(*then, results, carriers);
                self.block(*otherwise, results, carriers);
            }
            StmtKind::Loop(looped) => {
                let (params, inits): (Vec<_>, Vec<_>) =
                    looped.carriers.iter().map(|carrier| (carrier.param, carrier.init)).unzip();
                self.pairwise(&inits, &params);
                self.block(looped.body, &[], &params);
                let exiting = looped.exiting(&params).copied().collect_vec();
                self.pairwise(&exiting, results);
            }
            StmtKind::Sweep(sweep) => self.sweep(sweep, results),
            StmtKind::Scan(scan) => {
                self.pairwise(&scan.values, results);
                self.monoid(&scan.monoid, results);
            }
            StmtKind::Derivative(custom) if self.mode == Mode::Forward => {
                self.pairwise(&custom.seed, results);
            }
            StmtKind::Derivative(custom) => self.all(&custom.point, results),
        }
    }

    fn sweep(&mut self, sweep: &Sweep, results: &[ValueId]) {
        // Futhark's convention for `iota n`: the adjoint of `n` is the sum of the elements'.
        if self.mode == Mode::Reverse {
            self.pairwise(&[sweep.width], &sweep.body.params[..1]);
        }
        self.block(sweep.body.block, &[], &[]);
        let made = sweep.outputs_taking(&self.function.blocks[sweep.body.block].exit.args);
        let mut sinks = sweep.body.params[1..].iter();
        for ((output, results), (_, made)) in sweep.outputs_with(results).zip(made) {
            match output {
                Output::Collect { .. } | Output::Reduce(_) => self.pairwise(made, results),
                Output::Filter { .. } => self.pairwise(&made[1..], &results[1..]),
                Output::Sink { arrays, .. } => {
                    let sink = [*sinks.next().expect("each sink is named")];
                    self.pairwise(arrays, results);
                    self.all(&sink, results);
                    self.all(results, &sink);
                }
            }
            output.monoid().into_iter().for_each(|monoid| self.monoid(monoid, results));
        }
    }

    fn monoid(&mut self, monoid: &Monoid, results: &[ValueId]) {
        self.pairwise(&monoid.neutral, results);
        self.pairwise(&results.repeat(2), &monoid.op.params);
        self.block(monoid.op.block, results, &[]);
    }

    fn pairwise(&mut self, from: &[impl Copy + Into<Atom>], to: &[ValueId]) {
        let pairs = from.iter().zip(to);
        self.edges.extend(pairs.filter_map(|(&from, &to)| Some((from.into().value()?, to))));
    }

    fn all(&mut self, from: &[impl Copy + Into<Atom>], to: &[ValueId]) {
        let from = from.iter().filter_map(|&from| from.into().value());
        self.edges.extend(from.cartesian_product(to.iter().copied()));
    }
}
