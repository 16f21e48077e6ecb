//! Removes dead statements, and the dead results, carriers and outputs of those that stay.
//!
//! Marks backwards from what the function returns, then deletes in place. Checks, traces,
//! jumps and emissions to a live sink stay wherever their block does. A loop, sweep or call
//! whose results are all unused goes, and its errors with it; one that has no results is there
//! only for its errors, and stays.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::analysis::Profiles;
use crate::join_ir::captures::recompute_captures;
use crate::join_ir::{Atom, BlockId, Function, Lambda, Loop, Monoid, Operation, Output, Stmt};
use crate::join_ir::{StmtKind, Sweep, Target, ValueId, slot};

pub(crate) fn remove_dead_code(function: &mut Function, profiles: &Profiles) {
    let values = vec![false; function.values.len()];
    let mut live = Liveness { profiles, values, sinks: FxHashMap::default() };
    let body = function.body.block;
    function.blocks[body].exit.args.iter().for_each(|&atom| live.mark(atom));
    live.mark_block(function, body, &[], &[]);
    live.prune_block(function, body, None, &[]);
    recompute_captures(function);
}

struct Liveness<'a> {
    profiles: &'a Profiles,
    values: Vec<bool>,
    /// For each sink, the results that its arrays become.
    sinks: FxHashMap<ValueId, Vec<ValueId>>,
}

/// The parameter of a carrier of the innermost loop, and its result if it has one.
type Carried = (ValueId, Option<ValueId>);

impl Liveness<'_> {
    fn is_live(&self, value: ValueId) -> bool {
        self.values[slot(value)]
    }

    fn mask(&self, values: &[ValueId]) -> Vec<bool> {
        values.iter().map(|&value| self.is_live(value)).collect()
    }

    fn any(&self, values: &[ValueId]) -> bool {
        values.iter().any(|&value| self.is_live(value))
    }

    fn is_needed(&self, stmt: &Stmt) -> bool {
        self.any(&stmt.results) || {
            let profile = self.profiles.stmt(stmt);
            profile.checks
                || profile.is_observable
                || profile.jumps
                || (profile.fails && stmt.results.is_empty())
                || profile.sinks.iter().any(|sink| self.any(&self.sinks[sink]))
        }
    }

    fn mark(&mut self, atom: Atom) {
        if let Some(value) = atom.value() {
            self.values[slot(value)] = true;
        }
    }

    /// Marks the atoms whose receivers are live.
    fn mark_for(&mut self, receivers: &[ValueId], atoms: &[Atom]) {
        for (&receiver, &atom) in receivers.iter().zip(atoms) {
            if self.is_live(receiver) {
                self.mark(atom);
            }
        }
    }

    fn mark_block(
        &mut self,
        function: &Function,
        id: BlockId,
        results: &[ValueId],
        carried: &[Carried],
    ) {
        let block = &function.blocks[id];
        if block.exit.target == Target::Yield {
            self.mark_for(results, &block.exit.args);
        } else {
            for (&(param, result), &arg) in carried.iter().zip(&block.exit.args) {
                let receiver =
                    if block.exit.target == Target::Continue { Some(param) } else { result };
                self.mark_for(receiver.as_slice(), &[arg]);
            }
        }
        for stmt in block.stmts.iter().rev() {
            if !self.is_needed(stmt) {
                continue;
            }
            match &stmt.kind {
                StmtKind::Operation(Operation::Emit { sink, indices, values }) => {
                    indices.iter().for_each(|&index| self.mark(index));
                    let arrays = self.arrays_of(*sink).to_vec();
                    self.mark_for(&arrays, values);
                }
                StmtKind::Operation(_) | StmtKind::Call { .. } => {
                    stmt.kind.for_each_operand(|atom| self.mark(atom));
                }
                &StmtKind::If { condition, then, otherwise } => {
                    self.mark(condition);
                    self.mark_block(function, then, &stmt.results, carried);
                    self.mark_block(function, otherwise, &stmt.results, carried);
                }
                StmtKind::Derivative(derivative) => {
                    let body = derivative.function.block;
                    stmt.kind.for_each_operand(|atom| self.mark(atom));
                    function.blocks[body].exit.args.iter().for_each(|&atom| self.mark(atom));
                    self.mark_block(function, body, &[], &[]);
                }
                StmtKind::Loop(looped) => self.mark_loop(function, looped, &stmt.results),
                StmtKind::Sweep(sweep) => self.mark_sweep(function, sweep, &stmt.results),
                StmtKind::Scan(scan) => {
                    self.mark_monoid(function, &scan.monoid, &stmt.results);
                    self.mark_for(&stmt.results, &scan.values);
                }
            }
        }
    }

    fn mark_loop(&mut self, function: &Function, looped: &Loop, results: &[ValueId]) {
        let carried = carried(looped, results);
        let params = carried.iter().map(|&(param, _)| param).collect_vec();
        carried
            .iter()
            .for_each(|&(param, result)| self.mark_for(result.as_slice(), &[param.into()]));
        self.until_stable(&params, |this| this.mark_block(function, looped.body, &[], &carried));
        self.mark_for(&params, &looped.carriers.iter().map(|carrier| carrier.init).collect_vec());
        looped.counter.into_iter().for_each(|counter| self.mark(counter.bound));
    }

    fn mark_sweep(&mut self, function: &Function, sweep: &Sweep, results: &[ValueId]) {
        self.mark(sweep.width);
        let (mut sinks, mut receivers) = (sweep.body.params[1..].iter(), Vec::new());
        for (output, results) in sweep.outputs_with(results) {
            if let Some(monoid) = output.monoid().filter(|_| self.any(results)) {
                self.mark_monoid(function, monoid, results);
            }
            let mut mark_shape = |result, shape: &[Atom]| {
                shape.iter().for_each(|&size| self.mark_for(&[result], &[size]));
            };
            match output {
                Output::Collect { row_shape } => mark_shape(results[0], row_shape),
                Output::Reduce(_) => {}
                Output::Filter { row_shapes } => {
                    results[1..]
                        .iter()
                        .zip(row_shapes)
                        .for_each(|(&of, shape)| mark_shape(of, shape));
                    if self.any(results) {
                        self.mark(results[0].into());
                    }
                }
                Output::Sink { arrays, .. } => {
                    self.mark_for(results, arrays);
                    self.sinks.insert(*sinks.next().expect("each sink is named"), results.to_vec());
                }
            }
            receivers.extend(&results[..output.takes()]);
        }
        self.mark_block(function, sweep.body.block, &receivers, &[]);
    }

    /// A component that a live one is computed from counts as a live result too.
    fn mark_monoid(&mut self, function: &Function, monoid: &Monoid, results: &[ValueId]) {
        self.until_stable(results, |this| {
            this.mark_block(function, monoid.op.block, results, &[]);
            for (&param, &result) in monoid.op.params.iter().zip(results.iter().cycle()) {
                this.mark_for(&[param], &[result.into()]);
            }
        });
        self.mark_for(results, &monoid.neutral);
    }

    fn until_stable(&mut self, values: &[ValueId], mut step: impl FnMut(&mut Self)) {
        loop {
            let before = self.mask(values);
            step(self);
            if self.mask(values) == before {
                return;
            }
        }
    }

    fn arrays_of(&self, sink: Atom) -> &[ValueId] {
        &self.sinks[&sink.value().expect("a sink is a value")]
    }

    /// `yielded` says which arguments of a `yield` stay, if not all.
    fn prune_block(
        &self,
        function: &mut Function,
        id: BlockId,
        yielded: Option<&[bool]>,
        carried: &[Carried],
    ) {
        let mut stmts = std::mem::take(&mut function.blocks[id].stmts);
        stmts.retain(|stmt| self.is_needed(stmt));
        stmts.retain_mut(|stmt| {
            self.prune_stmt(function, stmt, carried);
            !matches!(stmt.kind, StmtKind::Scan(_)) || !stmt.results.is_empty()
        });
        function.blocks[id].stmts = stmts;

        let exit = &mut function.blocks[id].exit;
        if exit.target == Target::Yield {
            yielded.into_iter().for_each(|mask| keep(&mut exit.args, mask));
            return;
        }
        let kept = exit.args.iter().zip(carried).filter(|&(_, &(param, _))| self.is_live(param));
        let passed = kept.map(|(&arg, &(param, result))| {
            let is_read = exit.target == Target::Continue || self.any(result.as_slice());
            if is_read { arg } else { Atom::Undef(function.values[param].ty) }
        });
        exit.args = passed.collect();
    }

    fn prune_stmt(&self, function: &mut Function, stmt: &mut Stmt, around: &[Carried]) {
        let results = &stmt.results[..];
        match &mut stmt.kind {
            StmtKind::Operation(Operation::Emit { sink, values, .. }) => {
                keep(values, &self.mask(self.arrays_of(*sink)));
            }
            StmtKind::Operation(_) | StmtKind::Call { .. } => return,
            StmtKind::Derivative(derivative) => {
                return self.prune_block(function, derivative.function.block, None, &[]);
            }
            StmtKind::If { then, otherwise, .. } => {
                let mask = self.mask(results);
                self.prune_block(function, *then, Some(&mask), around);
                self.prune_block(function, *otherwise, Some(&mask), around);
            }
            StmtKind::Loop(looped) => {
                let carried = carried(looped, results);
                self.prune_block(function, looped.body, None, &carried);
                for (carrier, (_, result)) in looped.carriers.iter_mut().zip(carried) {
                    carrier.exits = self.any(result.as_slice());
                }
                looped.carriers.retain(|carrier| self.is_live(carrier.param));
            }
            StmtKind::Sweep(sweep) => self.prune_sweep(function, sweep, results),
            StmtKind::Scan(scan) => {
                let mask = self.mask(results);
                self.prune_monoid(function, &mut scan.monoid, &mask);
                keep(&mut scan.values, &mask);
            }
        }
        stmt.results.retain(|result| self.is_live(*result));
    }

    fn prune_sweep(&self, function: &mut Function, sweep: &mut Sweep, mut results: &[ValueId]) {
        let mut yielded = Vec::new();
        sweep.outputs.retain_mut(|output| {
            let own = results.split_off(..output.gives()).expect("each output has its results");
            let mask = self.mask(own);
            yielded.extend(&mask[..output.takes()]);
            match output {
                _ if !self.any(own) => return false,
                Output::Collect { .. } => {}
                Output::Reduce(monoid) => self.prune_monoid(function, monoid, &mask),
                Output::Filter { row_shapes } => keep(row_shapes, &mask[1..]),
                Output::Sink { arrays, combine, .. } => {
                    keep(arrays, &mask);
                    combine
                        .iter_mut()
                        .for_each(|monoid| self.prune_monoid(function, monoid, &mask));
                }
            }
            true
        });
        let Lambda { params, block, .. } = &mut sweep.body;
        params.retain(|param| self.sinks.get(param).is_none_or(|arrays| self.any(arrays)));
        self.prune_block(function, *block, Some(&yielded), &[]);
    }

    fn prune_monoid(&self, function: &mut Function, monoid: &mut Monoid, mask: &[bool]) {
        keep(&mut monoid.neutral, mask);
        keep(&mut monoid.op.params, &mask.repeat(2));
        self.prune_block(function, monoid.op.block, Some(mask), &[]);
    }
}

fn carried(looped: &Loop, results: &[ValueId]) -> Vec<Carried> {
    let mut results = results.iter().copied();
    let carriers = looped.carriers.iter();
    carriers
        .map(|carrier| (carrier.param, carrier.exits.then(|| results.next()).flatten()))
        .collect()
}

fn keep<T>(items: &mut Vec<T>, mask: &[bool]) {
    let mut mask = mask.iter();
    items.retain(|_| mask.next() == Some(&true));
}
