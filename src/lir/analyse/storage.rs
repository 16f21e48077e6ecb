//! Finds the arrays whose place in memory, or whose innermost stride, is known.
//!
//! An array that a loop only updates in place is the same buffer in every round, so the loop
//! need not carry it. The analysis starts by believing the best of every carrier and
//! parameter, and goes round until no edge or call contradicts it.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{jumps, yielded};
use crate::join_ir::{Atom, BlockId, Function, Loop, Operation, Program, Stmt, StmtKind, ValueId};
use crate::mir::{self, FuncId};

/// Facts about the arrays of one function.
#[derive(Default)]
pub(in crate::lir) struct Storage {
    /// An earlier array with the same buffer, offset, shape and strides.
    origins: ArenaMap<ValueId, ValueId>,
    /// Carriers that change places from round to round.
    moving: FxHashSet<ValueId>,
    /// Arrays whose neighbouring elements may not be neighbours in memory.
    strided: FxHashSet<ValueId>,
    allocated: FxHashSet<ValueId>,
    /// For each view, the axis that runs along the rows of what it views, if any does.
    row_axes: FxHashMap<ValueId, Option<usize>>,
}

impl Storage {
    pub(in crate::lir) fn analyse(program: &Program) -> Vec<Self> {
        let mut all: Vec<Self> = program.functions.iter().map(|_| Self::default()).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (position, function) in program.functions.iter().enumerate() {
                let this = std::mem::take(&mut all[position]);
                let id = FuncId(position);
                let mut walk = Walk {
                    program,
                    id,
                    function,
                    this,
                    others: &mut all,
                    changed,
                    now: 0,
                    clock: ArenaMap::default(),
                };
                walk.this.origins.clear();
                walk.block(function.body.block);
                changed = walk.changed;
                all[position] = walk.this;
            }
        }
        all
    }

    /// The first name of an array that may have been updated or passed through joins since.
    pub(in crate::lir) fn origin(&self, value: ValueId) -> ValueId {
        self.origins.get(value).copied().unwrap_or(value)
    }

    pub(in crate::lir) fn is_renamed(&self, value: ValueId) -> bool {
        self.origins.contains_idx(value)
    }

    /// Whether the innermost stride is one element.
    pub(in crate::lir) fn is_unit(&self, array: Atom) -> bool {
        array.value().is_none_or(|value| !self.strided.contains(&self.origin(value)))
    }

    /// The dimension, of so many, in which neighbours are likely to be neighbours in memory.
    pub(super) fn likely_unit_axis(&self, array: Atom, rank: usize) -> Option<usize> {
        let viewed = array.value().and_then(|value| self.row_axes.get(&self.origin(value)));
        viewed.copied().unwrap_or(Some(rank - 1))
    }

    /// Whether an array is the whole of a buffer that a statement of this function allocates.
    pub(in crate::lir) fn is_allocation(&self, value: ValueId) -> bool {
        self.allocated.contains(&self.origin(value))
    }
}

struct Walk<'a> {
    program: &'a Program,
    id: FuncId,
    function: &'a Function,
    this: Storage,
    others: &'a mut [Storage],
    changed: bool,
    /// The number of statements visited so far, and what it was when each result was defined.
    now: usize,
    clock: ArenaMap<ValueId, usize>,
}

impl Walk<'_> {
    fn block(&mut self, block: BlockId) {
        for stmt in &self.function.blocks[block].stmts {
            self.stmt(stmt);
            self.clock.extend(stmt.results.iter().map(|&result| (result, self.now)));
            self.now += 1;
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let start = self.now;
        let results = &stmt.results;
        match &stmt.kind {
            StmtKind::Operation(operation) => {
                if let Some(&result) = results.first().filter(|&&result| self.is_array(result)) {
                    self.operation(operation, result);
                }
            }
            StmtKind::Call { callee, args, .. } => self.call(*callee, args, results),
            &StmtKind::If { then, otherwise, .. } => {
                self.block(then);
                self.block(otherwise);
                for (position, &result) in results.iter().enumerate() {
                    self.join(result, yielded(self.function, [then, otherwise], position), start);
                }
            }
            StmtKind::Loop(looped) => self.looped(looped, results),
            StmtKind::Sweep(sweep) => {
                let mut results = results.iter().copied();
                for output in &sweep.outputs {
                    let given = results.by_ref().take(output.gives());
                    match output {
                        mir::Output::Sink { arrays, .. } => {
                            given
                                .zip(arrays)
                                .for_each(|(result, &array)| self.rename(result, array));
                        }
                        _ => self.this.allocated.extend(given),
                    }
                }
                self.block(sweep.body.block);
                sweep.lambdas().skip(1).for_each(|op| self.operator(op));
            }
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(scan) => self.operator(&scan.monoid.op),
        }
    }

    fn operator(&mut self, op: &crate::join_ir::Lambda) {
        op.params.iter().for_each(|&param| self.mark_strided(param));
        self.block(op.block);
    }

    fn operation(&mut self, operation: &Operation, result: ValueId) {
        let is_unit = match *operation {
            Operation::Update { array, .. } | Operation::Opaque { value: array } => {
                return self.rename(result, array);
            }
            Operation::View { array, ref view } => {
                let rows = self.this.likely_unit_axis(array, view.start.len());
                let row_axis = view.axes.iter().position(|axis| Some(axis.along) == rows);
                self.this.row_axes.insert(result, row_axis);
                let last = view.axes.last().expect("a view has an axis");
                self.this.is_unit(array)
                    && last.along + 1 == view.start.len()
                    && last.step == Atom::i64(1)
            }
            Operation::Flatten { array } => self.this.is_unit(array),
            _ => true,
        };
        if !is_unit {
            self.mark_strided(result);
        } else if operation.storage() == mir::Storage::Allocates {
            self.this.allocated.insert(result);
        }
    }

    fn call(&mut self, callee: FuncId, args: &[Atom], results: &[ValueId]) {
        let function = &self.program[callee];
        for (&param, &arg) in function.body.params.iter().zip(args) {
            if !self.this.is_unit(arg) {
                self.changed |= self.facts(callee).strided.insert(param);
            }
        }
        for (&result, &returned) in
            results.iter().zip(&function.blocks[function.body.block].exit.args)
        {
            // The origins of a function that calls itself are not complete at this point.
            if callee == self.id || !self.facts(callee).is_unit(returned) {
                self.mark_strided(result);
            }
        }
    }

    fn facts(&mut self, function: FuncId) -> &mut Storage {
        if function == self.id { &mut self.this } else { &mut self.others[function.0] }
    }

    /// Records a result that receives one of `sources`, from code that began at time `start`.
    fn join(&mut self, result: ValueId, sources: impl Iterator<Item = Atom> + Clone, start: usize) {
        if !self.is_array(result) {
            return;
        }
        let origin = {
            let mut origins =
                sources.clone().filter_map(Atom::value).map(|value| self.this.origin(value));
            origins.next().filter(|&first| origins.all(|origin| origin == first))
        };
        match origin.filter(|&origin| self.clock.get(origin).is_none_or(|&time| time < start)) {
            Some(origin) => self.rename(result, origin.into()),
            None if sources.clone().all(|source| self.this.is_unit(source)) => {}
            None => self.mark_strided(result),
        }
    }

    fn looped(&mut self, looped: &Loop, results: &[ValueId]) {
        for carrier in &looped.carriers {
            if self.is_array(carrier.param) && !self.this.moving.contains(&carrier.param) {
                self.rename(carrier.param, carrier.init);
            }
        }
        self.block(looped.body);
        let jumps = jumps(self.function, looped.body);
        let mut results = results.iter();
        for (position, carrier) in looped.carriers.iter().enumerate() {
            let result = if carrier.exits { results.next() } else { None };
            if !self.is_array(carrier.param) {
                continue;
            }
            let mut sources = jumps.iter().map(|exit| exit.args[position]).chain([carrier.init]);
            let place = self.this.origin(carrier.param);
            if sources.clone().filter_map(Atom::value).any(|value| self.this.origin(value) != place)
            {
                self.changed |= self.this.moving.insert(carrier.param);
            }
            if self.this.is_renamed(carrier.param) {
                result.into_iter().for_each(|&result| self.rename(result, carrier.param.into()));
            } else if !sources.all(|source| self.this.is_unit(source)) {
                self.changed |= self.this.strided.insert(carrier.param);
                self.this.strided.extend(result);
            }
        }
    }

    fn rename(&mut self, value: ValueId, source: Atom) {
        if let Some(source) = source.value() {
            self.this.origins.insert(value, self.this.origin(source));
        }
    }

    fn mark_strided(&mut self, value: ValueId) {
        if self.is_array(value) {
            self.this.strided.insert(value);
        }
    }

    fn is_array(&self, value: ValueId) -> bool {
        self.function.values[value].ty.is_array()
    }
}
