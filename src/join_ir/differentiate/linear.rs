//! Builds the arithmetic of tangents and adjoints: zeros, sums and the chain rule.
//!
//! A tangent or an adjoint has the type and the shape of its value.

use crate::join_ir::passes::build::{Build, Builder, Carried, ONE, SweepHead, TRUE};
use crate::join_ir::{Atom, Monoid, Operation, Output, View};
use crate::mir::{Axis, SiteId};
use crate::primitive::{self, Applied, Arithmetic, Op, PrimType, Scalar};

pub(super) fn addition(elem: PrimType) -> Op {
    if elem == PrimType::Bool { Op::Or } else { Op::Add }
}

pub(super) fn zero(elem: PrimType) -> Atom {
    Atom::Const(Scalar::zero(elem))
}

pub(super) fn is_zero(atom: Atom) -> bool {
    atom.constant().is_some_and(|scalar| scalar.bits() == 0)
}

impl Builder {
    /// A scalar, or a new array.
    pub(super) fn zeros(&mut self, elem: PrimType, shape: &[Atom], site: SiteId) -> Atom {
        self.tabulate(shape, site, &[], &|_, _| zero(elem))
    }

    /// A scalar, or a new array.
    pub(super) fn plus(&mut self, a: Atom, b: Atom, site: SiteId) -> Atom {
        if is_zero(a) || is_zero(b) {
            return if is_zero(a) { b } else { a };
        }
        let op = addition(self.type_of(a).elem());
        self.tabulate(&self.shape(a), site, &[], &|out, indices| {
            let [a, b] = [a, b].map(|array| out.index(array, indices));
            out.binary(op, a, b)
        })
    }

    /// The part at `outer` of the array of `element`, which has the given shape.
    fn tabulate(
        &mut self,
        shape: &[Atom],
        site: SiteId,
        outer: &[Atom],
        element: &dyn Fn(&mut Self, &[Atom]) -> Atom,
    ) -> Atom {
        let Some((&width, row)) = shape.split_first() else { return element(self, outer) };
        let outputs = vec![Output::Collect { row_shape: row.to_vec() }];
        self.sweep(parallel(width, outputs, site), |out, index| {
            vec![out.tabulate(row, site, &[outer, index].concat(), element)]
        })[0]
    }

    pub(super) fn sum_monoid(&mut self, elem: PrimType) -> Monoid {
        self.operator(addition(elem), zero(elem))
    }

    /// The monoid of a commutative operation.
    pub(super) fn operator(&mut self, op: Op, neutral: Atom) -> Monoid {
        self.monoid(vec![neutral], true, |out, pair| vec![out.binary(op, pair[0], pair[1])])
    }

    /// An output that consumes `array` and adds to its elements.
    pub(super) fn additive_sink(&mut self, array: Atom) -> Output {
        let ty = self.type_of(array);
        Output::Sink {
            arrays: vec![array],
            rank: ty.rank(),
            combine: Some(self.sum_monoid(ty.elem())),
        }
    }

    /// Sends each element of `part` to where `view` has it. A scalar goes to the view's start.
    pub(super) fn emit_all(&mut self, sink: Atom, view: &View, part: Atom, site: SiteId) {
        let Some(axis) = view.axes.first() else {
            self.operation(Operation::Emit {
                sink,
                indices: view.start.clone(),
                values: vec![part],
            });
            return;
        };
        self.sweep(parallel(axis.len, Vec::new(), site), |out, index| {
            out.emit_row(sink, view, part, index[0], site);
            Vec::new()
        });
    }

    /// The same for the row of `part` at `index`.
    pub(super) fn emit_row(
        &mut self,
        sink: Atom,
        view: &View,
        part: Atom,
        index: Atom,
        site: SiteId,
    ) {
        let mut rest = view.clone();
        let Axis { along, step, .. } = rest.axes.remove(0);
        let offset = self.binary(Op::Mul, index, step);
        rest.start[along] = self.binary(Op::Add, rest.start[along], offset);
        let row = self.index(part, &[index]);
        self.emit_all(sink, &rest, row, site);
    }

    /// The scalar or the array that a view selects.
    pub(super) fn part(&mut self, array: Atom, view: View) -> Atom {
        if view.axes.is_empty() { self.index(array, &view.start) } else { self.view(array, view) }
    }

    pub(super) fn update(&mut self, array: Atom, view: View, value: Atom) -> Atom {
        self.operation(Operation::Update { array, view, value }).expect("an update has a result")
    }

    pub(super) fn blank(&mut self, elem: PrimType, shape: &[Atom]) -> Atom {
        self.operation(Operation::Blank { elem, shape: shape.to_vec() }).expect("it has a result")
    }

    /// A scalar as it is, or a copy of an array.
    pub(super) fn detach(&mut self, atom: Atom) -> Atom {
        if self.type_of(atom).is_array() { self.copy(atom) } else { atom }
    }

    /// Whether some outer indices are inside an array.
    pub(super) fn is_inside(&mut self, array: Atom, indices: &[Atom]) -> Atom {
        indices.iter().zip(self.shape(array)).fold(TRUE, |all, (&index, size)| {
            let inside = self.binary(Op::InBounds, index, size);
            self.binary(Op::And, all, inside)
        })
    }

    /// `count - 1 - index`.
    pub(super) fn mirrored(&mut self, index: Atom, count: Atom) -> Atom {
        let last = self.binary(Op::Sub, count, ONE);
        self.binary(Op::Sub, last, index)
    }

    pub(super) fn product(&mut self, sizes: &[Atom]) -> Atom {
        sizes.iter().fold(ONE, |product, &size| self.binary(Op::Mul, product, size))
    }

    /// Records that an array has this shape.
    pub(super) fn equate_shape(&mut self, array: Atom, shape: &[Atom]) {
        self.shape(array).into_iter().zip(shape).for_each(|(a, &b)| self.equate(a, b));
    }

    /// `seed` times a partial derivative of a scalar operation, at the type `to`.
    pub(super) fn chain(
        &mut self,
        applied: Applied<'_, Atom>,
        position: usize,
        seed: Atom,
        to: PrimType,
    ) -> Atom {
        if is_zero(seed) {
            return zero(to);
        }
        let from = self.type_of(seed).elem();
        primitive::chain(self, applied, position, seed, [from, to])
    }
}

pub(super) fn parallel(width: Atom, outputs: Vec<Output>, site: SiteId) -> SweepHead {
    SweepHead { width, outputs, sequential: false, site, merged: Vec::new() }
}

/// Carriers that exit, and whose shapes do not change.
pub(super) fn steady(inits: &[Atom]) -> Vec<Carried> {
    inits.iter().map(|&init| Carried { init, exits: true, keeps_shape: true }).collect()
}

impl Arithmetic for Builder {
    type Value = Atom;

    fn constant(&mut self, value: Scalar) -> Atom {
        Atom::Const(value)
    }

    fn as_constant(&self, value: Atom) -> Option<Scalar> {
        value.constant()
    }

    fn apply(&mut self, op: Op, ty: PrimType, args: &[Atom]) -> Atom {
        self.scalar(op, ty, args)
    }

    fn library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[Atom],
        when: Atom,
        otherwise: Atom,
    ) -> Atom {
        let computed = self.scalar(op, ty, args);
        self.select(when, computed, otherwise)
    }
}
