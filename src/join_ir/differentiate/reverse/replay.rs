//! Makes the values of a block available again, on the way back.
//!
//! A statement that reads no [volatile](super::volatile) array is simply repeated. The results
//! of any other are *saved* on the way forth, except that of a volatile array only the shape is
//! saved. It comes back as a *ghost*: an array of that shape, which nothing reads and which is
//! therefore never made. So a round that updates an array in place saves the elements that it
//! reads, at any depth, and not the array.
//!
//! A statement that has to read a volatile array as a whole takes a *snapshot* of it instead.

use itertools::Itertools;

use super::{Kept, Reverse};
use crate::join_ir::differentiate::forms::inputs_of;
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Atom, Operation, Stmt, StmtKind, ValueId};
use crate::mir::Type;

/// How the results of a statement are had again.
enum Recovery {
    Repeat,
    /// It gives the same ghost as this operand.
    Ghost(Atom),
    Save,
}

impl<'a> Rewriter<'a, Reverse<'a>> {
    /// Runs statements that are reversed in the same block, and gives what each keeps.
    pub(super) fn run(&mut self, stmts: &'a [Stmt]) -> Vec<Kept> {
        stmts.iter().map(|stmt| self.record(stmt)).collect()
    }

    /// Runs statements that are reversed elsewhere, and gives what [`Self::replay`] needs.
    pub(super) fn save(&mut self, stmts: &'a [Stmt]) -> Vec<Atom> {
        let mut saved = Vec::new();
        for stmt in stmts {
            if let Recovery::Save = self.recovery(stmt) {
                saved.extend(self.record(stmt));
                saved.extend(self.save_values(&stmt.results));
            } else {
                self.stmts([stmt]);
            }
        }
        saved
    }

    /// The types of what [`Self::save`] gives.
    pub(super) fn saved_types(&self, stmts: &[Stmt]) -> Vec<Type> {
        let saving = stmts.iter().filter(|stmt| matches!(self.recovery(stmt), Recovery::Save));
        saving.flat_map(|stmt| [self.kept_types(stmt), self.value_types(&stmt.results)]).concat()
    }

    /// Has the effect of [`Self::run`], given what was saved.
    pub(super) fn replay(&mut self, stmts: &'a [Stmt], mut saved: &[Atom]) -> Vec<Kept> {
        let replay = |stmt: &'a Stmt| match self.recovery(stmt) {
            Recovery::Repeat => self.record(stmt),
            Recovery::Ghost(array) => {
                self.bind(&stmt.results, &[self.atom(array)]);
                Kept::new()
            }
            Recovery::Save => {
                let kept = next(&mut saved, self.kept_types(stmt).len()).to_vec();
                self.restore_values(&stmt.results, &mut saved);
                kept
            }
        };
        stmts.iter().map(replay).collect()
    }

    fn recovery(&self, stmt: &Stmt) -> Recovery {
        match stmt.kind.as_operation() {
            Some(Operation::Size { .. } | Operation::View { .. } | Operation::Flatten { .. }) => {
                Recovery::Repeat
            }
            Some(&Operation::Update { array, .. }) => Recovery::Ghost(array),
            _ if inputs_of(self.old, stmt).iter().any(|&it| self.rule.volatility.has(it)) => {
                Recovery::Save
            }
            _ => Recovery::Repeat,
        }
    }

    /// Runs a statement so that it can be reversed.
    fn record(&mut self, stmt: &'a Stmt) -> Kept {
        let (results, kept) = match &stmt.kind {
            StmtKind::If { .. } if self.rule.targets.is_active(stmt) => self.record_branch(stmt),
            StmtKind::Loop(looped) if self.rule.targets.is_active(stmt) => self.record_loop(looped),
            StmtKind::Sweep(sweep) if self.saved_by_index(stmt).is_some() => {
                self.record_sweep(stmt, sweep)
            }
            _ => {
                let arrays = self.snapshot_arrays(stmt).into_iter();
                let snapshots =
                    arrays.map(|array| self.out.copy(self.atom(array.into()))).collect();
                self.stmts([stmt]);
                return snapshots;
            }
        };
        self.bind(&stmt.results, &results);
        kept
    }

    /// The types of what [`Self::record`] gives.
    fn kept_types(&self, stmt: &Stmt) -> Vec<Type> {
        match &stmt.kind {
            StmtKind::If { .. } if self.rule.targets.is_active(stmt) => {
                self.arm_types(stmt).concat()
            }
            StmtKind::Loop(looped) if self.rule.targets.is_active(stmt) => self.loop_types(looped),
            _ => match self.saved_by_index(stmt) {
                Some(types) => types.iter().map(|ty| Type::of(ty.elem(), 1)).collect(),
                None => self.types(&self.snapshot_arrays(stmt)),
            },
        }
    }

    /// For a sweep that reads volatile arrays, the scalars that it saves at each index, unless
    /// it would have to save arrays there.
    pub(super) fn saved_by_index(&self, stmt: &Stmt) -> Option<Vec<Type>> {
        let sweep = stmt.kind.as_sweep().filter(|_| !self.volatile_reads(stmt).is_empty())?;
        let types = self.saved_types(&self.old.blocks[sweep.body.block].stmts);
        types.iter().all(|ty| !ty.is_array()).then_some(types)
    }

    fn snapshot_arrays(&self, stmt: &Stmt) -> Vec<ValueId> {
        if self.saved_by_index(stmt).is_some() { Vec::new() } else { self.volatile_reads(stmt) }
    }

    /// The volatile arrays that an active sweep or call reads again when it is reversed.
    fn volatile_reads(&self, stmt: &Stmt) -> Vec<ValueId> {
        let mut arrays = match &stmt.kind {
            StmtKind::Sweep(sweep) => sweep.body.captures.clone(),
            StmtKind::Call { .. } | StmtKind::Derivative(_) => inputs_of(self.old, stmt),
            _ => Vec::new(),
        };
        arrays.retain(|&array| self.rule.volatility.has(array));
        if arrays.is_empty() || self.rule.targets.is_active(stmt) { arrays } else { Vec::new() }
    }

    /// Runs `reverse` with a statement's snapshots in place of their arrays.
    pub(super) fn with_snapshots(
        &mut self,
        stmt: &Stmt,
        kept: &[Atom],
        reverse: impl FnOnce(&mut Self),
    ) {
        let arrays = self.volatile_reads(stmt);
        let ghosts = arrays.iter().map(|&array| self.atom(array.into())).collect_vec();
        for (&snapshot, &ghost) in kept.iter().zip(&ghosts) {
            self.out.equate_shape(snapshot, &self.out.shape(ghost));
        }
        self.bind(&arrays, kept);
        self.rule.volatility.preserved.extend(&arrays);
        reverse(self);
        self.rule.volatility.preserved.retain(|array| !arrays.contains(array));
        self.bind(&arrays, &ghosts);
    }

    pub(super) fn save_values(&self, values: &[ValueId]) -> Vec<Atom> {
        let save = |&value: &ValueId| {
            let atom = self.atom(value.into());
            if self.rule.volatility.has(value) { self.out.shape(atom).to_vec() } else { vec![atom] }
        };
        values.iter().flat_map(save).collect()
    }

    /// The types of what [`Self::save_values`] gives.
    pub(super) fn value_types(&self, values: &[ValueId]) -> Vec<Type> {
        let types = |&value: &ValueId| {
            let ty = self.old.values[value].ty;
            if self.rule.volatility.has(value) { vec![Type::I64; ty.rank()] } else { vec![ty] }
        };
        values.iter().flat_map(types).collect()
    }

    pub(super) fn restore_values(&mut self, values: &[ValueId], saved: &mut &[Atom]) {
        for &value in values {
            let ty = self.old.values[value].ty;
            let atom = match self.rule.volatility.has(value) {
                true => self.out.blank(ty.elem(), next(saved, ty.rank())),
                false => next(saved, 1)[0],
            };
            self.bind([value], &[atom]);
        }
    }
}

/// Takes atoms from the front of what was saved.
pub(super) fn next<'s>(saved: &mut &'s [Atom], count: usize) -> &'s [Atom] {
    saved.split_off(..count).expect("the way back takes what the way forth has saved")
}
