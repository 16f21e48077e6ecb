//! Finds how long each value is needed.

use la_arena::ArenaMap;
use rustc_hash::FxHashSet;

use super::{Storage, jumps, yielded};
use crate::join_ir::{Atom, BlockId, Function, Operation, StmtKind, ValueId};

#[derive(Default)]
pub(in crate::lir) struct Lifetimes<'p> {
    uses: ArenaMap<ValueId, Uses>,
    /// Arrays whose storage may be reached after the block that defines them has ended.
    escaping: FxHashSet<ValueId>,
    operations: ArenaMap<ValueId, &'p Operation>,
}

#[derive(Clone, Copy)]
struct Uses {
    /// How many blocks lie around the one that defines the value.
    depth: usize,
    /// The position of the last statement of that block that mentions it, at any depth.
    last: usize,
    count: usize,
}

impl<'p> Lifetimes<'p> {
    pub(in crate::lir) fn analyse(function: &'p Function, storage: &Storage) -> Self {
        let mut walk = Walk { function, storage, found: Self::default(), path: Vec::new() };
        walk.block(function.body.block, &function.body.params);
        function.blocks[function.body.block]
            .exit
            .args
            .iter()
            .for_each(|&result| walk.escape(result));
        walk.found
    }

    /// The position of the last statement in its block that needs a value. The block's exit
    /// comes after every statement.
    pub(in crate::lir) fn last_use(&self, value: ValueId) -> usize {
        self.uses[value].last
    }

    pub(in crate::lir) fn is_used_once(&self, value: ValueId) -> bool {
        self.uses[value].count == 1
    }

    pub(in crate::lir) fn escapes(&self, value: ValueId) -> bool {
        self.escaping.contains(&value)
    }

    /// The operation whose result an atom is.
    pub(in crate::lir) fn operation(&self, atom: Atom) -> Option<&'p Operation> {
        self.operations.get(atom.value()?).copied()
    }
}

struct Walk<'a, 'p> {
    function: &'p Function,
    storage: &'a Storage,
    found: Lifetimes<'p>,
    /// The position of the current statement in each enclosing block.
    path: Vec<usize>,
}

impl<'p> Walk<'_, 'p> {
    fn block(&mut self, block: BlockId, params: &[ValueId]) {
        let (block, depth) = (&self.function.blocks[block], self.path.len());
        self.path.push(0);
        self.define(params);
        for stmt in &block.stmts {
            stmt.kind.for_each_operand(|operand| self.mention(operand));
            self.inside(&stmt.kind, &stmt.results);
            self.define(&stmt.results);
            self.path[depth] += 1;
        }
        block.exit.args.iter().for_each(|&arg| self.mention(arg));
        self.path.pop();
    }

    fn inside(&mut self, kind: &'p StmtKind, results: &[ValueId]) {
        match kind {
            StmtKind::Operation(operation) => {
                self.found.operations.extend(results.iter().map(|&result| (result, operation)));
            }
            StmtKind::Call { args, .. } => {
                if results.iter().any(|&result| self.function.values[result].ty.is_array()) {
                    args.iter().for_each(|&arg| self.escape(arg));
                }
            }
            &StmtKind::If { then, otherwise, .. } => {
                self.block(then, &[]);
                self.block(otherwise, &[]);
                for (position, &result) in results.iter().enumerate() {
                    if !self.storage.is_renamed(result) {
                        yielded(self.function, [then, otherwise], position)
                            .for_each(|arg| self.escape(arg));
                    }
                }
            }
            StmtKind::Loop(looped) => {
                let index = looped.counter.map(|counter| counter.index);
                let params: Vec<_> =
                    looped.carriers.iter().map(|carrier| carrier.param).chain(index).collect();
                self.block(looped.body, &params);
                let jumps = jumps(self.function, looped.body);
                for (position, carrier) in looped.carriers.iter().enumerate() {
                    if !self.storage.is_renamed(carrier.param) {
                        self.escape(carrier.init);
                        jumps.iter().for_each(|exit| self.escape(exit.args[position]));
                    }
                }
            }
            StmtKind::Sweep(sweep) => {
                sweep.lambdas().for_each(|lambda| self.block(lambda.block, &lambda.params))
            }
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(scan) => self.block(scan.monoid.op.block, &scan.monoid.op.params),
        }
    }

    fn define(&mut self, values: &[ValueId]) {
        let uses = Uses { depth: self.path.len() - 1, last: 0, count: 0 };
        self.found.uses.extend(values.iter().map(|&value| (value, uses)));
    }

    fn mention(&mut self, atom: Atom) {
        if let Some(uses) = atom.value().map(|value| &mut self.found.uses[value]) {
            uses.last = self.path[uses.depth];
            uses.count += 1;
        }
    }

    fn escape(&mut self, mut array: Atom) {
        while let Some(value) =
            array.value().filter(|&value| self.function.values[value].ty.is_array())
        {
            let origin = self.storage.origin(value);
            self.found.escaping.insert(origin);
            match self.found.operation(origin.into()) {
                Some(
                    &(Operation::View { array: source, .. } | Operation::Flatten { array: source }),
                ) => {
                    array = source;
                }
                _ => break,
            }
        }
    }
}
