//! Adds sweeps and scans, gives their results shapes, and recognises commutative operators.

use super::{Atoms, Builder, Def, yielding};
use crate::join_ir::{Atom, Lambda, Monoid, Output, Scan, StmtKind, Sweep, ValueId};
use crate::mir::{SiteId, Type};

/// How many operations deep an operator is searched for symmetry.
const MAX_SYMMETRY_DEPTH: u32 = 4;

/// All of a sweep but its body.
pub(crate) struct SweepHead {
    pub(crate) width: Atom,
    pub(crate) outputs: Vec<Output>,
    pub(crate) sequential: bool,
    pub(crate) site: SiteId,
    pub(crate) merged: Vec<SiteId>,
}

impl SweepHead {
    /// Notes that the new sweep does the work of another one too.
    pub(crate) fn absorb(&mut self, other: &Sweep) {
        self.merged.push(other.site);
        self.merged.extend(&other.merged);
    }
}

impl Builder {
    pub(super) fn open_sweep(&mut self, head: &SweepHead) -> Vec<Atom> {
        self.open_repeating();
        let mut params = vec![self.counter(head.width, true).into()];
        let sinks = head.outputs.iter().filter(|output| matches!(output, Output::Sink { .. }));
        params.extend(sinks.map(|_| Atom::from(self.unknown(Type::Sink))));
        params
    }

    pub(super) fn close_sweep(
        &mut self,
        head: SweepHead,
        params: &[Atom],
        made: Vec<Atom>,
    ) -> Vec<Atom> {
        let SweepHead { width, outputs, sequential, site, merged } = head;
        let body = self.close_lambda(params, made.clone());
        let (mut made, mut results) = (made.as_slice(), Vec::new());
        for output in &outputs {
            let taken = made.split_off(..output.takes()).expect("the body feeds every output");
            match output {
                Output::Collect { row_shape } => {
                    results.push(self.rows(width, taken[0], row_shape))
                }
                Output::Reduce(Monoid { neutral: models, .. })
                | Output::Sink { arrays: models, .. } => {
                    results.extend(models.iter().map(|&model| self.value_like(model)));
                }
                Output::Filter { row_shapes } => {
                    let count = self.value(Type::I64, Def::Count { width }, Atoms::new());
                    results.push(count);
                    let rows = taken[1..].iter().zip(row_shapes);
                    results.extend(rows.map(|(&row, shape)| self.rows(count.into(), row, shape)));
                }
            }
        }
        let sweep = Sweep { width, body, outputs, sequential, site, merged };
        self.push(&results, StmtKind::Sweep(Box::new(sweep)));
        results.into_iter().map(Atom::from).collect()
    }

    /// Opens a lambda whose parameters have the types and shapes of `models`.
    pub(super) fn open_lambda(&mut self, models: &[Atom]) -> Vec<Atom> {
        self.open_repeating();
        models.iter().map(|&model| self.value_like(model).into()).collect()
    }

    pub(super) fn close_operator(
        &mut self,
        neutral: Vec<Atom>,
        commutative: bool,
        params: &[Atom],
        results: Vec<Atom>,
    ) -> Monoid {
        let commutative = commutative
            || results
                .iter()
                .all(|&result| self.mirrors(params, result, result, MAX_SYMMETRY_DEPTH));
        Monoid { op: self.close_lambda(params, results), neutral, commutative }
    }

    pub(super) fn push_scan(&mut self, monoid: Monoid, values: Vec<Atom>) -> Vec<Atom> {
        let results: Vec<_> = monoid.neutral.iter().map(|&model| self.value_like(model)).collect();
        self.push(&results, StmtKind::Scan(Box::new(Scan { monoid, values })));
        results.into_iter().map(Atom::from).collect()
    }

    /// Whether `a` turns into `b` when the operands of the open operator change places.
    fn mirrors(&self, params: &[Atom], a: Atom, b: Atom, depth: u32) -> bool {
        if let Some(at) = params.iter().position(|&param| param == a) {
            return b == params[(at + params.len() / 2) % params.len()];
        }
        if self.depth(a) < self.scope().depth {
            return a == b;
        }
        let (Some(a), Some(b)) = (self.expr(a), self.expr(b)) else { return false };
        let matches = |order: [usize; 3]| {
            (0..3).all(|at| self.mirrors(params, a.args[at], b.args[order[at]], depth - 1))
        };
        depth > 0
            && (a.op, a.ty) == (b.op, b.ty)
            && (matches([0, 1, 2]) || (a.op.is_commutative() && matches([1, 0, 2])))
    }

    pub(super) fn close_lambda(&mut self, params: &[Atom], results: Vec<Atom>) -> Lambda {
        let params = params.iter().filter_map(|param| param.value()).collect();
        Lambda { params, captures: Vec::new(), block: self.close(yielding(results)) }
    }

    pub(super) fn value_like(&mut self, model: Atom) -> ValueId {
        self.value(self.type_of(model), Def::Unknown, self.shape(model))
    }

    /// A value for an array of `count` rows like `row`.
    fn rows(&mut self, count: Atom, row: Atom, row_shape: &[Atom]) -> ValueId {
        let shape: Atoms = std::iter::once(count).chain(row_shape.iter().copied()).collect();
        self.value(Type::of(self.type_of(row).elem(), shape.len()), Def::Unknown, shape)
    }
}
