//! Rewrites a function by copying it through a [`Builder`].
//!
//! A pass is a [`Rule`]: it replaces the statements that it cares about, and the rest are
//! copied and simplified. The old function stays intact throughout, so analyses of it remain
//! valid, and any of its blocks can be copied any number of times.

use std::borrow::Borrow;

use rustc_hash::FxHashMap;

use super::build::{Build, Builder, Carried, FALSE, SweepHead};
use crate::join_ir::{
    Atom, BlockId, Carrier, Exit, Function, Lambda, Loop, Monoid, Operation, Output,
};
use crate::join_ir::{Stmt, StmtKind, Sweep, Target, ValueId, slot};
use crate::mir::{SiteId, Type};

/// What a pass does differently from copying.
pub(crate) trait Rule<'a>: Sized {
    /// Whether the builder decides comparisons by range analysis.
    const ANALYSES_RANGES: bool = false;

    /// Builds something in place of a statement and gives its results, or leaves it to be
    /// copied. Results that it does not give must not be mentioned again.
    fn replace(_: &mut Rewriter<'a, Self>, _: &'a Stmt) -> Option<Vec<Atom>> {
        None
    }

    /// The statements to take from a block, if they are not all of its own in their order.
    fn stmts(&self, _: BlockId) -> Option<Vec<&'a Stmt>> {
        None
    }

    /// Changes what the copy of a block passes along its exit.
    fn exit(_: &mut Rewriter<'a, Self>, _: BlockId, args: Vec<Atom>) -> Vec<Atom> {
        args
    }

    /// Whether the builder is to [keep branches](Builder::keep_branches).
    fn keeps_branches(&self) -> bool {
        false
    }

    fn site(&mut self, site: SiteId) -> SiteId {
        site
    }
}

/// Copies code from `old` to `out`. Its methods take old code and give new atoms.
pub(crate) struct Rewriter<'a, R> {
    pub(crate) old: &'a Function,
    pub(crate) out: Builder,
    pub(crate) rule: R,
    /// What each old value has become.
    atoms: Vec<Option<Atom>>,
    /// The old arrays that are read at one outer index only, with the row that is there.
    rows: FxHashMap<ValueId, Atom>,
}

/// The new function, with dead code still in it and no captures.
pub(crate) fn rewrite<'a, R: Rule<'a>>(old: &'a Function, rule: R) -> Function {
    let mut out = Builder::new(old.values.len());
    if R::ANALYSES_RANGES {
        out.analyse_ranges();
    }
    if rule.keeps_branches() {
        out.keep_branches();
    }
    let params: Vec<_> =
        old.body.params.iter().map(|&param| out.param(old.values[param].ty)).collect();
    let atoms = vec![None; old.values.len()];
    let mut rewriter = Rewriter { old, out, rule, atoms, rows: FxHashMap::default() };
    let results = rewriter.apply(&old.body, &params);
    rewriter.out.finish(old.signature.clone(), results)
}

impl<R> Build for Rewriter<'_, R> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.out
    }
}

impl<'a, R: Rule<'a>> Rewriter<'a, R> {
    pub(crate) fn atom(&self, old: Atom) -> Atom {
        let Some(value) = old.value() else { return old };
        self.out.canonical(self.atoms[slot(value)].expect("a value is defined before its use"))
    }

    pub(crate) fn atoms(&self, old: &[Atom]) -> Vec<Atom> {
        old.iter().map(|&atom| self.atom(atom)).collect()
    }

    pub(crate) fn types(&self, old: &[ValueId]) -> Vec<Type> {
        old.iter().map(|&value| self.old.values[value].ty).collect()
    }

    /// Says what old values have become.
    pub(crate) fn bind(&mut self, old: impl IntoIterator<Item: Borrow<ValueId>>, new: &[Atom]) {
        for (value, &atom) in old.into_iter().zip(new) {
            let (value, atom) = (*value.borrow(), self.out.defined(atom));
            if let Some(name) = &self.old.values[value].name {
                self.out.suggest_name(atom, name);
            }
            self.atoms[slot(value)] = Some(atom);
        }
    }

    /// Runs `build` with each read of these old arrays taken from a row instead. The reads
    /// must all be at the row's outer index.
    pub(crate) fn with_rows<T>(
        &mut self,
        rows: &[(ValueId, Atom)],
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.rows.extend(rows.iter().copied());
        let built = build(self);
        self.rows.retain(|array, _| rows.iter().all(|row| row.0 != *array));
        built
    }

    /// Copies a lambda's body in place, and gives its results.
    pub(crate) fn apply(&mut self, lambda: &Lambda, args: &[Atom]) -> Vec<Atom> {
        self.bind(&lambda.params, args);
        self.block(lambda.block).args
    }

    /// Copies the body of another function in place, and gives its results.
    pub(crate) fn apply_function(&mut self, function: &'a Function, args: &[Atom]) -> Vec<Atom> {
        let old = std::mem::replace(&mut self.old, function);
        let atoms = std::mem::replace(&mut self.atoms, vec![None; function.values.len()]);
        let results = self.apply(&function.body, args);
        (self.old, self.atoms) = (old, atoms);
        results
    }

    /// Copies the statements of a block in place, and gives its exit.
    pub(crate) fn block(&mut self, id: BlockId) -> Exit {
        let block = &self.old.blocks[id];
        let jump = match self.rule.stmts(id) {
            Some(stmts) => self.stmts(stmts),
            None => self.stmts(&block.stmts),
        };
        jump.unwrap_or_else(|| {
            let args = self.atoms(&block.exit.args);
            Exit { target: block.exit.target, args: R::exit(self, id, args) }
        })
    }

    /// Copies statements in place. If one of them is certain to jump, gives the jump.
    pub(crate) fn stmts(&mut self, stmts: impl IntoIterator<Item = &'a Stmt>) -> Option<Exit> {
        for stmt in stmts {
            let results = match (R::replace(self, stmt), &stmt.kind) {
                (Some(results), _) => results,
                (None, &StmtKind::Operation(Operation::Global(global))) => {
                    self.out.global(global, &self.types(&stmt.results))
                }
                // Most statements are these, so they skip building an operation to take apart.
                (None, StmtKind::Operation(Operation::Scalar { op, ty, args })) => {
                    let mut atoms = [FALSE; 3];
                    atoms.iter_mut().zip(args).for_each(|(new, &old)| *new = self.atom(old));
                    let result = self.out.scalar(*op, *ty, &atoms[..args.len()]);
                    self.bind(&stmt.results, &[result]);
                    continue;
                }
                (None, StmtKind::Operation(operation)) => {
                    let result = self.operation(operation);
                    self.bind(&stmt.results, result.as_slice());
                    continue;
                }
                (None, StmtKind::Call { callee, args, site }) => {
                    let (args, site) = (self.atoms(args), self.rule.site(*site));
                    self.out.call(*callee, args, site, &self.types(&stmt.results))
                }
                (None, &StmtKind::If { condition, then, otherwise }) => {
                    let (condition, types) = (self.atom(condition), self.types(&stmt.results));
                    let exit = self.branch(condition, &types, |this, holds| {
                        this.block(if holds { then } else { otherwise })
                    });
                    if exit.target != Target::Yield {
                        return Some(exit);
                    }
                    exit.args
                }
                (None, StmtKind::Loop(looped)) => self.looped(looped),
                (None, StmtKind::Sweep(sweep)) => self.copy_sweep(sweep),
                (None, StmtKind::Derivative(derivative)) => {
                    let operands = [&derivative.point, &derivative.seed].map(|old| self.atoms(old));
                    let (site, types) =
                        (self.rule.site(derivative.site), self.types(&stmt.results));
                    self.derivative(derivative.mode, operands, site, &types, |this, params| {
                        this.apply(&derivative.function, params)
                    })
                }
                (None, StmtKind::Scan(scan)) => {
                    self.scan(self.atoms(&scan.values), |this| this.copy_monoid(&scan.monoid))
                }
            };
            self.bind(&stmt.results, &results);
        }
        None
    }

    pub(crate) fn copy_sweep(&mut self, sweep: &Sweep) -> Vec<Atom> {
        let head = self.head(sweep);
        self.sweep(head, |this, params| this.apply(&sweep.body, params))
    }

    /// A copy of all of a sweep but its body.
    pub(crate) fn head(&mut self, sweep: &Sweep) -> SweepHead {
        let outputs = sweep.outputs.iter().map(|output| self.output(output)).collect();
        self.head_with(sweep, outputs)
    }

    /// The head of a sweep like this one, with other outputs.
    pub(crate) fn head_with(&mut self, sweep: &Sweep, outputs: Vec<Output>) -> SweepHead {
        let (width, site) = (self.atom(sweep.width), self.rule.site(sweep.site));
        let merged = sweep.merged.iter().map(|&site| self.rule.site(site)).collect();
        SweepHead { width, outputs, sequential: sweep.sequential, site, merged }
    }

    pub(crate) fn output(&mut self, output: &Output) -> Output {
        match output {
            Output::Collect { row_shape } => Output::Collect { row_shape: self.atoms(row_shape) },
            Output::Reduce(monoid) => Output::Reduce(self.copy_monoid(monoid)),
            Output::Filter { row_shapes } => Output::Filter {
                row_shapes: row_shapes.iter().map(|row| self.atoms(row)).collect(),
            },
            Output::Sink { arrays, rank, combine } => Output::Sink {
                arrays: self.atoms(arrays),
                rank: *rank,
                combine: combine.as_ref().map(|monoid| self.copy_monoid(monoid)),
            },
        }
    }

    pub(crate) fn copy_monoid(&mut self, monoid: &Monoid) -> Monoid {
        let neutral = self.atoms(&monoid.neutral);
        self.monoid(neutral, monoid.commutative, |this, params| this.apply(&monoid.op, params))
    }

    pub(crate) fn carried(&self, carrier: &Carrier) -> Carried {
        Carried {
            init: self.atom(carrier.init),
            exits: carrier.exits,
            keeps_shape: carrier.keeps_shape,
        }
    }

    fn looped(&mut self, looped: &Loop) -> Vec<Atom> {
        let bound = looped.counter.map(|counter| self.atom(counter.bound));
        let carried: Vec<_> = looped.carriers.iter().map(|carrier| self.carried(carrier)).collect();
        self.repeat(bound, &carried, |this, params| {
            this.bind(looped.params(), params);
            this.block(looped.body)
        })
    }

    fn operation(&mut self, operation: &Operation) -> Option<Atom> {
        if let Operation::Index { array, .. } | Operation::View { array, .. } = operation
            && let Some(&row) = array.value().and_then(|array| self.rows.get(&array))
        {
            return Some(self.read_below(operation, 1, row));
        }
        let mut operation = operation.map(|atom| self.atom(atom));
        if let Operation::Check(check) = &mut operation {
            check.site = self.rule.site(check.site);
        }
        self.out.operation(operation)
    }

    /// Finishes an old `Index` or `View`, given the row at its first `depth` indices.
    pub(crate) fn read_below(&mut self, read: &Operation, depth: usize, row: Atom) -> Atom {
        match read {
            Operation::Index { indices, .. } => self.out.index(row, &self.atoms(&indices[depth..])),
            Operation::View { view, .. } => {
                let mut view = view.clone();
                view.start.drain(..depth);
                view.axes.iter_mut().for_each(|axis| axis.along -= depth);
                self.out.view(row, view.map(&mut |atom| self.atom(atom)))
            }
            _ => panic!("{read:?} is not a read"),
        }
    }
}
