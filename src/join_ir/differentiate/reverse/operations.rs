//! The adjoints of operations and calls. Of an array, an operation's adjoint needs only the shape.

use itertools::Itertools;

use super::Reverse;
use super::adjoints::Sum;
use crate::join_ir::differentiate::activity::masked;
use crate::join_ir::differentiate::linear::zero;
use crate::join_ir::passes::build::{Build, ZERO, row_view, yielding};
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Atom, Operation, Stmt, StmtKind, ValueId, View};
use crate::mir::{Axis, Mode, Type};
use crate::primitive::{Applied, Op};

impl<'a> Rewriter<'a, Reverse<'a>> {
    pub(super) fn reverse_operation(&mut self, operation: &Operation, results: &[ValueId]) {
        match *operation {
            Operation::Scalar { op, ty, ref args } => {
                let (seed, result) = (self.read(results[0]), self.atom(results[0].into()));
                let applied = Applied { op, ty, args: &self.atoms(args), result };
                for (at, (&arg, to)) in args.iter().zip(op.params(ty)).enumerate() {
                    if op.varies_with(ty, at) && self.active(arg).is_some() {
                        let term = self.out.chain(applied, at, seed, to);
                        self.accumulate(arg, Sum::Owned(term));
                    }
                }
            }
            Operation::Index { array, ref indices } => {
                let (view, sum) = (
                    View { start: self.atoms(indices).into(), axes: Vec::new() },
                    self.take(results[0]),
                );
                self.accumulate_part(array, view, sum);
            }
            Operation::View { array, ref view } => {
                let (view, sum) = (view.map(&mut |atom| self.atom(atom)), self.take(results[0]));
                self.accumulate_part(array, view, sum);
            }
            Operation::Copy { array: source } | Operation::Opaque { value: source } => {
                let sum = self.take(results[0]);
                self.accumulate(source, sum);
            }
            Operation::Flatten { array } => {
                let shape = self.out.shape(self.atom(array));
                let mut view = row_view(&[], &shape[1..]);
                view.axes.insert(0, Axis { along: 0, len: shape[0], step: shape[1] });
                let flat = self.read(results[0]);
                let rows = self.out.view(flat, view);
                self.accumulate(array, Sum::Borrowed(rows));
            }
            Operation::Stack { ref rows } => {
                let whole = self.read(results[0]);
                for (at, &row) in rows.iter().enumerate() {
                    let part = self.out.index(whole, &[Atom::i64(at as i64)]);
                    self.accumulate(row, Sum::Borrowed(part));
                }
            }
            Operation::Concat { ref arrays } => {
                let (whole, mut start) = (self.read(results[0]), ZERO);
                for &array in arrays {
                    let mut view = row_view(&[], &self.out.shape(self.atom(array)));
                    view.start[0] = start;
                    start = self.out.binary(Op::Add, start, view.axes[0].len);
                    let part = self.out.view(whole, view);
                    self.accumulate(array, Sum::Borrowed(part));
                }
            }
            Operation::Update { array, ref view, value } => {
                let view = view.map(&mut |atom| self.atom(atom));
                self.reverse_update(array, view, value, results[0]);
            }
            Operation::Emit { sink, ref indices, ref values } => {
                let arrays = self.rule.sinks[&sink.value().expect("a sink is a value")].clone();
                for (&value, array) in values.iter().zip(arrays) {
                    let element =
                        array.atom().map(|array| self.element_or_zero(array, &self.atoms(indices)));
                    self.accumulate(value, element.map_or(Sum::Zero, Sum::Owned));
                }
            }
            _ => panic!("{operation:?} has no active result"),
        }
    }

    fn reverse_update(&mut self, array: Atom, view: View, value: Atom, result: ValueId) {
        if self.active(array).is_none() {
            let whole = self.read(result);
            let part = self.out.part(whole, view);
            return self.accumulate(value, Sum::Borrowed(part));
        }
        let whole = self.own(result);
        let part = self.out.part(whole, view.clone());
        let (part, elem) = (self.out.detach(part), self.out.type_of(whole).elem());
        let zeros = self.out.zeros(elem, &self.out.shape(part), self.rule.site);
        let rest = self.out.update(whole, view, zeros);
        self.accumulate(array, Sum::Owned(rest));
        self.accumulate(value, Sum::Owned(part));
    }

    fn element_or_zero(&mut self, array: Atom, indices: &[Atom]) -> Atom {
        let (is_inside, elem) =
            (self.out.is_inside(array, indices), self.out.type_of(array).elem());
        let element = self.out.branch(is_inside, &[Type::Scalar(elem)], |out, is_inside| {
            yielding(vec![if is_inside { out.index(array, indices) } else { zero(elem) }])
        });
        element.args[0]
    }

    /// Reverses a call by its derived function, or a custom derivative by its own lambda.
    pub(super) fn reverse_call(&mut self, stmt: &Stmt) {
        let seed = stmt.results.iter().map(|&result| self.read(result)).collect_vec();
        match stmt.kind {
            StmtKind::Call { callee, ref args, site } => {
                let varies = self.rule.targets.activity.mask(args);
                let (derived, varies) =
                    self.rule.calls.derived(callee, Mode::Reverse, varies, site);
                let varying = masked(args, &varies);
                let types = varying.iter().map(|&arg| self.old.type_of(arg)).collect_vec();
                let sums = self.out.call(derived, [self.atoms(args), seed].concat(), site, &types);
                varying
                    .into_iter()
                    .zip(sums)
                    .for_each(|(arg, sum)| self.accumulate(arg, Sum::Owned(sum)));
            }
            StmtKind::Derivative(ref custom) => {
                self.rule.is_replay = false;
                let sums = self.apply(&custom.function, &[self.atoms(&custom.seed), seed].concat());
                self.rule.is_replay = true;
                custom
                    .point
                    .iter()
                    .zip(sums)
                    .for_each(|(&arg, sum)| self.accumulate(arg, Sum::Borrowed(sum)));
            }
            _ => panic!("the statement is not a call"),
        }
    }
}
