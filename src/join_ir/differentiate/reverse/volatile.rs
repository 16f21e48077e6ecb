//! Finds the *volatile* arrays, whose storage may be overwritten before the way back needs it.
//!
//! Arrays that may be the same storage, at one time or another, form a class. A class is
//! volatile if the code to be differentiated consumes any of them.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::join_ir::differentiate::Targets;
use crate::join_ir::differentiate::calls::Calls;
use crate::join_ir::{Atom, BlockId, Function, Output, Stmt, StmtKind, Target, ValueId, slot};
use crate::mir::Storage;

pub(super) struct Volatility {
    volatile: Vec<bool>,
    /// The source of each view.
    sources: FxHashMap<ValueId, ValueId>,
    /// The volatile arrays that a snapshot stands in for at present.
    pub(super) preserved: FxHashSet<ValueId>,
}

impl Volatility {
    pub(super) fn of(targets: &Targets<'_>, calls: &Calls) -> Self {
        let (function, count) = (targets.function, targets.function.values.len());
        let (consumed, sources) = Default::default();
        let mut walk = Walk { function, calls, classes: UnionFind::new(count), consumed, sources };
        targets.derivatives.iter().for_each(|it| walk.block(it.function.block, &[], &[]));

        let classes = walk.classes.into_labeling();
        let consumed = walk.consumed.iter().filter_map(|array| array.value());
        let consumed: FxHashSet<_> = consumed.map(|array| classes[slot(array)]).collect();
        let volatile = function
            .values
            .iter()
            .map(|(id, value)| value.ty.is_array() && consumed.contains(&classes[slot(id)]));
        Self {
            volatile: volatile.collect(),
            sources: walk.sources,
            preserved: FxHashSet::default(),
        }
    }

    pub(super) fn has(&self, value: ValueId) -> bool {
        let mut viewed = std::iter::successors(Some(&value), |view| self.sources.get(view));
        self.volatile[slot(value)] && !viewed.any(|array| self.preserved.contains(array))
    }
}

struct Walk<'a> {
    function: &'a Function,
    calls: &'a Calls,
    classes: UnionFind<usize>,
    consumed: Vec<Atom>,
    sources: FxHashMap<ValueId, ValueId>,
}

impl Walk<'_> {
    /// `joined` receive what the block yields, and `carriers` what a jump passes.
    fn block(&mut self, block: BlockId, joined: &[ValueId], carriers: &[ValueId]) {
        let block = &self.function.blocks[block];
        block.stmts.iter().for_each(|stmt| self.stmt(stmt, carriers));
        self.unite(
            &block.exit.args,
            if block.exit.target == Target::Yield { joined } else { carriers },
        );
    }

    fn stmt(&mut self, stmt: &Stmt, carriers: &[ValueId]) {
        let results = &stmt.results[..];
        match &stmt.kind {
            StmtKind::Operation(operation) => match operation.storage() {
                Storage::Views(source) => {
                    self.sources.extend(source.value().map(|source| (results[0], source)));
                    self.unite(&[source], results);
                }
                Storage::Consumes(array) => self.overwrite(&[array], results),
                Storage::None | Storage::Allocates | Storage::Static => {}
            },
            StmtKind::Call { callee, args, .. } => {
                let consumed = (0..args.len()).filter(|&at| self.calls.consumes(*callee, at));
                self.consumed.extend(consumed.map(|at| args[at]));
                for (&arg, &result) in args.iter().cartesian_product(results) {
                    self.unite(&[arg], &[result]);
                }
                results.iter().array_combinations().for_each(|[&a, &b]| self.unite(&[a], &[b]));
            }
            StmtKind::If { then, otherwise, .. } => {
                self.block(*then, results, carriers);
                self.block(*otherwise, results, carriers);
            }
            StmtKind::Loop(looped) => {
                let (params, inits): (Vec<_>, Vec<_>) =
                    looped.carriers.iter().map(|carrier| (carrier.param, carrier.init)).unzip();
                self.unite(&inits, &params);
                self.unite(&looped.exiting(&params).copied().collect_vec(), results);
                self.block(looped.body, &[], &params);
            }
            StmtKind::Sweep(sweep) => {
                self.block(sweep.body.block, &[], &[]);
                for (output, results) in sweep.outputs_with(results) {
                    if let Output::Sink { arrays, .. } = output {
                        self.overwrite(arrays, results);
                    }
                }
            }
            StmtKind::Scan(_) => {}
            StmtKind::Derivative(custom) => self.unite(&custom.seed, results),
        }
    }

    fn overwrite(&mut self, arrays: &[Atom], results: &[ValueId]) {
        self.consumed.extend(arrays);
        self.unite(arrays, results);
    }

    fn unite(&mut self, left: &[impl Copy + Into<Atom>], right: &[ValueId]) {
        for (left, &right) in left.iter().map(|&left| left.into().value()).zip(right) {
            let Some(left) = left else { continue };
            let [a, b] = [left, right].map(|value| self.function.values[value].ty);
            if a.is_array() && b.is_array() && a.elem() == b.elem() {
                self.classes.union(slot(left), slot(right));
            }
        }
    }
}
