//! Adds an `if`: forwards what its arms agree on, and turns a cheap one into selections.

use super::loops::Edge;
use super::{Atoms, Builder, Def};
use crate::join_ir::passes::analysis::operation_cost;
use crate::join_ir::{Atom, Operation, StmtKind, Target, slot};
use crate::mir::Type;

/// The most work that both arms together may hold if both are to run every time.
const MAX_SPECULATED: u32 = 12;

impl Builder {
    pub(super) fn open_arm(&mut self, condition: Atom, holds: bool) {
        self.open();
        self.assume(condition, holds);
    }

    pub(super) fn join(&mut self, condition: Atom, types: &[Type], arms: [Edge; 2]) -> Vec<Atom> {
        if !self.keeps_branches
            && types.iter().all(|ty| !ty.is_array())
            && self.can_speculate(&arms)
        {
            return self.speculate(condition, &arms);
        }
        let yields: Vec<&Edge> = arms.iter().filter(|arm| arm.target == Target::Yield).collect();
        let (mut atoms, mut joined) = (Vec::new(), Vec::new());
        for (at, &ty) in types.iter().enumerate() {
            // An arm that passes `undef` for an array may have consumed the other arm's.
            let args = yields.iter().map(|arm| arm.args[at]);
            let agreed =
                self.agreed(args.filter(|arg| ty.is_array() || !matches!(arg, Atom::Undef(_))));
            atoms.push(agreed.unwrap_or_else(|| {
                let result = self.value(ty, Def::Unknown, Atoms::new());
                joined.push((at, result));
                result.into()
            }));
        }
        for arm in &yields {
            self.blocks[arm.block].exit.args = joined.iter().map(|&(at, _)| arm.args[at]).collect();
        }
        let results: Vec<_> = joined.iter().map(|&(_, result)| result).collect();
        let [then, otherwise] = [arms[0].block, arms[1].block];
        self.push(&results, StmtKind::If { condition, then, otherwise });
        for (at, result) in joined {
            let sizes = |dim| yields.iter().filter_map(move |arm| arm.shapes[at].get(dim).copied());
            let shape: Vec<_> = (0..types[at].rank()).map(|dim| self.agreed(sizes(dim))).collect();
            self.measure(result, |dim| shape[dim]);
            self.receive(result, yields.iter().map(|arm| arm.args[at]));
        }
        if let [only] = yields[..] {
            self.assume(condition, only.block == then);
        }
        atoms
    }

    /// The one atom that all of these are, if it is in scope.
    fn agreed(&self, mut atoms: impl Iterator<Item = Atom>) -> Option<Atom> {
        let first = atoms.next().filter(|&first| self.is_visible(first))?;
        atoms.all(|atom| atom == first).then_some(first)
    }

    fn can_speculate(&mut self, arms: &[Edge; 2]) -> bool {
        let (mut cost, mut reads) = (0, Vec::new());
        for stmt in arms.iter().flat_map(|arm| &self.blocks[arm.block].stmts) {
            let StmtKind::Operation(operation) = &stmt.kind else { return false };
            match operation {
                Operation::Scalar { .. } => {}
                Operation::Index { array, indices } if !self.may_be_undef(*array) => {
                    reads.extend(indices.iter().copied().zip(self.shape(*array)));
                }
                _ => return false,
            }
            cost += operation_cost(operation);
            if cost > MAX_SPECULATED {
                return false;
            }
        }
        arms.iter().all(|arm| arm.target == Target::Yield)
            && reads.into_iter().all(|(index, size)| {
                self.prover().is_some_and(|mut prover| prover.is_in_bounds(index, size))
            })
    }

    fn speculate(&mut self, condition: Atom, arms: &[Edge; 2]) -> Vec<Atom> {
        for arm in arms {
            for stmt in std::mem::take(&mut self.blocks[arm.block].stmts) {
                self.known[slot(stmt.results[0])].scope = self.scope();
                self.level().stmts.push(stmt);
            }
        }
        let choices = arms[0].args.iter().zip(&arms[1].args);
        choices
            .map(|choice| match choice {
                (Atom::Undef(_), &only) | (&only, Atom::Undef(_)) => only,
                (&a, &b) => self.select(condition, a, b),
            })
            .collect()
    }
}
