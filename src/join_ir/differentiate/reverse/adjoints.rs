//! The adjoints gathered so far, and the ways to add to them.
//!
//! An array's adjoint is made only once something is added to it, is moved rather than copied
//! where possible, and is updated in place. So the adjoint of an index costs one element.

use itertools::Itertools;

use super::Reverse;
use crate::join_ir::differentiate::linear::{is_zero, parallel};
use crate::join_ir::passes::build::{Atoms, Build, row_view};
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Atom, ValueId, View};

#[derive(Clone, Copy, Default)]
pub(super) struct Adjoint {
    /// How many outer indices of the value the sweeps around fix. The sum is for the row or the
    /// element there, and every active use of the value is a read from that.
    pub(super) depth: usize,
    pub(super) sum: Sum,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Sum {
    #[default]
    Zero,
    /// A scalar, or an array that nothing will consume.
    Borrowed(Atom),
    /// A scalar, or an array that nothing else refers to.
    Owned(Atom),
    /// The array belongs to a sweep around this code, and takes contributions by this sink.
    Sink(Atom),
}

impl Sum {
    pub(super) fn atom(self) -> Option<Atom> {
        match self {
            Self::Zero => None,
            Self::Borrowed(atom) | Self::Owned(atom) => Some(atom),
            Self::Sink(_) => panic!("a sink cannot be read"),
        }
    }
}

impl<'a> Rewriter<'a, Reverse<'a>> {
    pub(super) fn adjoint(&self, value: ValueId) -> Adjoint {
        self.rule.adjoints.get(&value).copied().unwrap_or_default()
    }

    pub(super) fn set(&mut self, value: ValueId, sum: Sum) {
        self.rule.adjoints.entry(value).or_default().sum = sum;
    }

    /// Gives the adjoint and leaves zero.
    pub(super) fn take(&mut self, value: ValueId) -> Sum {
        self.rule.adjoints.get_mut(&value).map_or(Sum::Zero, |it| std::mem::take(&mut it.sum))
    }

    /// Takes the adjoint as something that can be read.
    pub(super) fn read(&mut self, value: ValueId) -> Atom {
        self.take(value).atom().unwrap_or_else(|| {
            let (elem, shape) = (self.old.values[value].ty.elem(), self.adjoint_shape(value));
            self.out.zeros(elem, &shape, self.rule.site)
        })
    }

    /// Takes the adjoint as something that can be consumed.
    pub(super) fn own(&mut self, value: ValueId) -> Atom {
        let is_borrowed = matches!(self.adjoint(value).sum, Sum::Borrowed(_));
        let atom = self.read(value);
        if is_borrowed { self.out.detach(atom) } else { atom }
    }

    pub(super) fn adjoint_shape(&self, value: ValueId) -> Atoms {
        self.out.shape(self.atom(value.into()))[self.adjoint(value).depth..].into()
    }

    /// The active ones among `values` whose adjoints have to be passed through a join.
    pub(super) fn passed(&self, values: &[ValueId]) -> Vec<ValueId> {
        let is_passed = |value: &&ValueId| {
            self.rule.targets.activity.has(**value)
                && !self.rule.sinks.contains_key(value)
                && !matches!(self.adjoint(**value).sum, Sum::Sink(_))
        };
        values.iter().filter(is_passed).copied().collect()
    }

    /// Adds to the whole adjoint of `target`, if that is active.
    pub(super) fn accumulate(&mut self, target: Atom, addend: Sum) {
        let (Some(value), Some(atom)) = (self.active(target), addend.atom()) else { return };
        let shape = self.adjoint_shape(value);
        self.out.equate_shape(atom, &shape);
        match self.adjoint(value).sum {
            _ if is_zero(atom) => {}
            Sum::Zero => self.set(value, addend),
            Sum::Sink(sink) => {
                self.out.emit_all(sink, &row_view(&[], &shape), atom, self.rule.site)
            }
            Sum::Borrowed(old) | Sum::Owned(old) => {
                let sum = self.out.plus(old, atom, self.rule.site);
                self.set(value, Sum::Owned(sum));
            }
        }
    }

    /// Adds to the part of an array's adjoint that `view` selects.
    pub(super) fn accumulate_part(&mut self, array: Atom, mut view: View, addend: Sum) {
        let (Some(value), Some(part)) = (self.active(array), addend.atom()) else { return };
        let (Adjoint { depth, sum }, site) = (self.adjoint(value), self.rule.site);
        view.start.drain(..depth);
        view.axes.iter_mut().for_each(|axis| axis.along -= depth);
        if view == row_view(&[], &self.adjoint_shape(value)) {
            return self.accumulate(array, addend);
        }
        if let Sum::Sink(sink) = sum {
            return self.out.emit_all(sink, &view, part, site);
        }
        let whole = self.own(value);
        // Two axes along one dimension may reach the same element.
        let updated = if view.axes.iter().map(|axis| axis.along).all_unique() {
            let new = if sum == Sum::Zero {
                part
            } else {
                let old = self.out.part(whole, view.clone());
                self.out.plus(old, part, site)
            };
            self.out.update(whole, view, new)
        } else {
            let head = parallel(view.axes[0].len, vec![self.out.additive_sink(whole)], site);
            self.out.sweep(head, |out, params| {
                out.emit_row(params[1], &view, part, params[0], site);
                Vec::new()
            })[0]
        };
        self.set(value, Sum::Owned(updated));
    }

    pub(super) fn active(&self, atom: Atom) -> Option<ValueId> {
        atom.value().filter(|&value| self.rule.targets.activity.has(value))
    }
}
