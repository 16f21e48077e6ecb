//! Finds the sweeps that can write their result straight into the slice that it is to replace.
//!
//! In `a with [i] = map f xs` the new row needs no storage of its own, unless the `map` could
//! notice that `a` changes under it. It cannot if each of its reads of `a` either misses the
//! slice, or falls in the part that the same index of the sweep writes afterwards.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::linear::Linear;
use super::{Lifetimes, Storage, walk};
use crate::join_ir::aliases::{Aliases, Summary, summaries};
use crate::join_ir::{Atom, BlockId, Function, Operation, Program, Stmt, StmtKind};
use crate::join_ir::{Sweep, ValueId, View};
use crate::mir::FuncId;
use crate::primitive::PrimType;

#[derive(Default)]
pub(in crate::lir) struct Overwrites<'p> {
    /// For the result of a sweep, the array and the slice of it that it goes to.
    slices: FxHashMap<ValueId, (Atom, &'p View)>,
    /// The indices of the sweeps that may read what they overwrite.
    rereading: FxHashSet<ValueId>,
}

impl<'p> Overwrites<'p> {
    pub(in crate::lir) fn analyse(
        program: &'p Program,
        storage: &[Storage],
        lifetimes: &[Lifetimes<'p>],
    ) -> Vec<Self> {
        let summaries = OnceCell::new();
        let analyse = |(position, lifetimes): (usize, _)| {
            let mut search = Search {
                program,
                id: FuncId(position),
                storage: &storage[position],
                lifetimes,
                summaries: &summaries,
                aliases: OnceCell::new(),
                found: Self::default(),
            };
            search.block(program[search.id].body.block);
            search.found
        };
        lifetimes.iter().enumerate().map(analyse).collect()
    }

    pub(in crate::lir) fn slice(&self, result: ValueId) -> Option<(Atom, &'p View)> {
        self.slices.get(&result).copied()
    }

    /// Whether the sweep that has this index must not run any index twice.
    pub(in crate::lir) fn rereads(&self, index: ValueId) -> bool {
        self.rereading.contains(&index)
    }
}

struct Search<'a, 'p> {
    program: &'p Program,
    id: FuncId,
    storage: &'a Storage,
    lifetimes: &'a Lifetimes<'p>,
    summaries: &'a OnceCell<Vec<Summary>>,
    aliases: OnceCell<Aliases>,
    found: Overwrites<'p>,
}

impl<'p> Search<'_, 'p> {
    fn function(&self) -> &'p Function {
        &self.program[self.id]
    }

    fn block(&mut self, block: BlockId) {
        let stmts = &self.function().blocks[block].stmts;
        for (position, stmt) in stmts.iter().enumerate() {
            stmt.kind.blocks().into_iter().for_each(|inner| self.block(inner));
            if let StmtKind::Sweep(sweep) = &stmt.kind {
                // Each of its results can have an update, but nothing else may come between.
                let mut updated = stmt.results.to_vec();
                for update in &stmts[position + 1..] {
                    if self.consider(stmt, sweep, update, &updated).is_none() {
                        break;
                    }
                    updated.push(update.results[0]);
                }
            }
        }
    }

    /// `later` are the values that do not exist yet when the sweep starts.
    fn consider(
        &mut self,
        stmt: &Stmt,
        sweep: &'p Sweep,
        update: &'p Stmt,
        later: &[ValueId],
    ) -> Option<()> {
        let &Operation::Update { array, ref view, value } = update.kind.as_operation()? else {
            return None;
        };
        let result = value.value().filter(|&value| self.lifetimes.is_used_once(value))?;
        let row = row_of(self.function(), stmt, sweep, result)?;
        let mut is_ready = !later.contains(&array.value()?);
        view.map(&mut |atom| is_ready &= atom.value().is_none_or(|it| !later.contains(&it)));
        if !is_ready || !self.is_plain(array, view) {
            return None;
        }

        let aliases = self.aliases.get_or_init(|| {
            let summaries = self.summaries.get_or_init(|| summaries(self.program));
            Aliases::of(self.id, self.function(), summaries)
        });
        let mut inputs: Vec<Atom> =
            sweep.lambdas().flat_map(|lambda| &lambda.captures).map(|&it| it.into()).collect();
        sweep.for_each_operand(|operand| inputs.push(operand));
        if inputs.iter().any(|&input| input != array && aliases.may_share(input, array)) {
            return None;
        }
        let mut nest = Nest {
            function: self.function(),
            storage: self.storage,
            lifetimes: self.lifetimes,
            array,
            view,
            indices: Vec::new(),
        };
        if inputs.contains(&array) {
            nest.is_safe(sweep, row).then_some(())?;
        }
        self.found.rereading.extend(nest.indices);
        self.found.slices.insert(result, (array, view));
        Some(())
    }

    /// Whether a slice has one axis, or else rows that can stand in for new arrays.
    fn is_plain(&self, array: Atom, view: &View) -> bool {
        let [.., last] = &view.axes[..] else { return false };
        let is_unit = last.along + 1 == view.start.len() && last.step == Atom::i64(1);
        view.axes.is_sorted_by(|outer, inner| outer.along < inner.along)
            && (view.axes.len() == 1 || (is_unit && self.storage.is_unit(array)))
    }
}

/// What the body of a sweep gives for each row of `result`, if that is collected.
fn row_of(function: &Function, stmt: &Stmt, sweep: &Sweep, result: ValueId) -> Option<Atom> {
    let made = &function.blocks[sweep.body.block].exit.args;
    sweep.collected(&stmt.results, made).find(|pair| pair.0 == result).map(|pair| pair.1)
}

/// The sweeps that make one slice, from the outermost to the current one.
struct Nest<'a, 'p> {
    function: &'p Function,
    storage: &'a Storage,
    lifetimes: &'a Lifetimes<'p>,
    array: Atom,
    view: &'p View,
    indices: Vec<ValueId>,
}

impl<'p> Nest<'_, 'p> {
    fn is_safe(&mut self, sweep: &'p Sweep, row: Atom) -> bool {
        let mut is_operand = false;
        sweep.for_each_operand(|operand| is_operand |= operand == self.array);
        let array = self.array.value().expect("an array is a value");
        let body = &self.function.blocks[sweep.body.block];
        if is_operand
            || sweep.lambdas().skip(1).any(|operator| operator.captures.contains(&array))
            || body.exit.args.contains(&self.array)
        {
            return false;
        }
        self.indices.push(sweep.body.params[0]);
        let level = self.indices.len();
        // A row is written by the statement that allocates it, and a scalar after them all.
        let origin = row.value().map(|row| self.storage.origin(row));
        let origin = origin.filter(|_| level < self.view.axes.len());
        let mut is_written = false;
        body.stmts.iter().all(|stmt| {
            let is_maker = origin.is_some_and(|origin| stmt.results.contains(&origin));
            is_written |= is_maker;
            if let (true, Some(origin), Some(inner)) = (is_maker, origin, stmt.kind.as_sweep())
                && let Some(row) = row_of(self.function, stmt, inner, origin)
            {
                return self.is_safe(inner, row);
            }
            self.only_reads_safely(stmt, if is_written { None } else { Some(level) })
        })
    }

    /// `level` is that of the sweep around the statement, unless its row may be written already.
    fn only_reads_safely(&self, stmt: &'p Stmt, level: Option<usize>) -> bool {
        let mut is_safe = true;
        walk(self.function, stmt, &mut |stmt| match stmt.kind.as_operation() {
            Some(Operation::Size { .. }) => {}
            Some(Operation::Index { array, indices }) if *array == self.array => {
                is_safe &= self.misses(indices) || level.is_some_and(|it| self.is_own(indices, it));
            }
            _ => {
                stmt.kind.for_each_operand(|operand| is_safe &= operand != self.array);
                let mut exits =
                    stmt.kind.blocks().into_iter().map(|it| &self.function.blocks[it].exit);
                is_safe &= !exits.any(|exit| exit.args.contains(&self.array));
            }
        });
        is_safe
    }

    /// Whether a read is a constant distance away in a dimension that the slice fixes.
    fn misses(&self, indices: &[Atom]) -> bool {
        let mut fixed =
            (0..indices.len()).filter(|&dim| self.view.axes.iter().all(|it| it.along != dim));
        fixed.any(|dim| {
            let difference = self.constant_sum(&[(indices[dim], 1), (self.view.start[dim], -1)]);
            difference.is_some_and(|difference| difference != 0)
        })
    }

    /// Whether a read is where the outer `level` sweeps are, along their axes.
    fn is_own(&self, indices: &[Atom], level: usize) -> bool {
        self.view.axes.iter().zip(&self.indices[..level]).all(|(axis, &index)| {
            let Some(step) = axis.step.constant().filter(|step| step.as_i64() != 0) else {
                return false;
            };
            let (read, start) = (indices[axis.along], self.view.start[axis.along]);
            self.constant_sum(&[(read, -1), (start, 1), (index.into(), step.as_i64())]) == Some(0)
        })
    }

    /// A sum of multiples of indices, if all but a constant cancels.
    fn constant_sum(&self, terms: &[(Atom, i64)]) -> Option<i64> {
        Linear::of(self.lifetimes, PrimType::I64, terms, |_| true).as_constant()
    }
}
