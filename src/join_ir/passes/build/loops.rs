//! Adds a loop, and finds the carriers and the sizes that never change.
//!
//! That is known only once the body is built. What follows the loop uses it at once; the body
//! gets statements that restate the initial values, which the next rewrite folds.

use std::iter::once;

use super::arrays::row_view;
use super::{Atoms, Builder, Def, TRUE};
use crate::join_ir::{Atom, BlockId, Carrier, Counter, Exit, Loop, Operation, Stmt, StmtKind};
use crate::join_ir::{Target, ValueId};
use crate::mir::Type;
use crate::primitive::Op;

/// A finished block, and what was known at its end.
#[derive(Clone)]
pub(super) struct Edge {
    pub(super) block: BlockId,
    pub(super) target: Target,
    pub(super) args: Vec<Atom>,
    /// The shape of each argument.
    pub(super) shapes: Vec<Atoms>,
}

/// A [`Carrier`] that has no parameter yet.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub(crate) init: Atom,
    pub(crate) exits: bool,
    pub(crate) keeps_shape: bool,
}

pub(super) struct OpenLoop {
    counter: Option<Counter>,
    carriers: Vec<Carrier>,
    quantities: Vec<Quantity>,
}

/// A carrier or one of its sizes, which may change from round to round.
#[derive(Clone, Copy)]
struct Quantity {
    carrier: usize,
    dim: Option<usize>,
    inside: ValueId,
    init: Atom,
}

impl Builder {
    pub(super) fn open_loop(
        &mut self,
        bound: Option<Atom>,
        carried: &[Carried],
    ) -> (OpenLoop, Vec<Atom>) {
        self.jumps.push(Vec::new());
        self.open_repeating();
        let counter = bound.map(|bound| Counter { index: self.counter(bound, false), bound });
        let mut params: Vec<Atom> = counter.iter().map(|counter| counter.index.into()).collect();
        let (mut carriers, mut quantities) = (Vec::new(), Vec::new());
        for (carrier, &Carried { init, exits, keeps_shape }) in carried.iter().enumerate() {
            let param =
                if keeps_shape { self.value_like(init) } else { self.unknown(self.type_of(init)) };
            self.receive(param, once(init));
            params.push(param.into());
            carriers.push(Carrier { param, init, exits, keeps_shape });
            if !matches!(init, Atom::Undef(_)) {
                quantities.push(Quantity { carrier, dim: None, inside: param, init });
            }
            for (dim, init) in self.shape(init).into_iter().enumerate().filter(|_| !keeps_shape) {
                let inside = self.size(param.into(), dim).value().expect("the size is new");
                quantities.push(Quantity { carrier, dim: Some(dim), inside, init });
            }
        }
        (OpenLoop { counter, carriers, quantities }, params)
    }

    pub(super) fn close_loop(&mut self, looped: OpenLoop, exit: Exit) -> Vec<Atom> {
        let OpenLoop { counter, mut carriers, quantities } = looped;
        let body = self.close_edge(exit).block;
        let edges = self.jumps.pop().expect("a loop is open");
        let fixed = self.unchanging(quantities, &edges);
        let fixed_at = |carrier, dim| {
            let found = fixed.binary_search_by_key(&(carrier, dim), |of| (of.carrier, of.dim));
            found.ok().map(|at| fixed[at].init)
        };
        self.restate(body, &fixed);

        let (mut atoms, mut results) = (Vec::new(), Vec::new());
        for (at, carrier) in carriers.iter_mut().enumerate() {
            let ty = self.values[carrier.param].ty;
            carrier.keeps_shape |=
                ty.is_array() && (0..ty.rank()).all(|dim| fixed_at(at, Some(dim)).is_some());
            if let Some(init) = fixed_at(at, None) {
                atoms.extend(carrier.exits.then_some(init));
                let param = self.value(ty, Def::Unknown, Atoms::new());
                *carrier = Carrier { param, exits: false, ..*carrier };
            } else if carrier.exits {
                let shape =
                    if carrier.keeps_shape { self.shape(carrier.init) } else { Atoms::new() };
                let result = self.value(ty, Def::Unknown, shape);
                self.receive(result, edges.iter().map(|edge| edge.args[at]).chain([carrier.init]));
                atoms.push(result.into());
                results.push((at, result));
            }
        }
        let looped = Loop { counter, carriers, captures: Vec::new(), body };
        let values: Vec<_> = results.iter().map(|&(_, result)| result).collect();
        self.push(&values, StmtKind::Loop(Box::new(looped)));
        results
            .into_iter()
            .for_each(|(at, result)| self.measure(result, |dim| fixed_at(at, Some(dim))));
        atoms
    }

    /// Closes an arm or the body of a loop.
    pub(super) fn close_edge(&mut self, exit: Exit) -> Edge {
        let (target, args) = (exit.target, exit.args.clone());
        let shapes = args.iter().map(|&arg| self.shape(arg)).collect();
        let edge = Edge { block: self.close(exit), target, args, shapes };
        if target != Target::Yield {
            self.jumps.last_mut().expect("a jump is inside a loop").push(edge.clone());
        }
        edge
    }

    /// The index of the sweep or the loop whose body has just been opened.
    pub(super) fn counter(&mut self, bound: Atom, of_sweep: bool) -> ValueId {
        let index = self.value(self.type_of(bound), Def::Counter { bound, of_sweep }, Atoms::new());
        if let Some(mut prover) = self.prover() {
            prover.assume_positive(bound);
        }
        index
    }

    /// Supposes that nothing changes, and drops the quantities that contradict it.
    fn unchanging(&self, mut fixed: Vec<Quantity>, edges: &[Edge]) -> Vec<Quantity> {
        loop {
            let supposed = fixed.clone();
            let value_of = |atom: Atom| {
                let found = atom.value().and_then(|value| {
                    supposed.binary_search_by_key(&value, |quantity| quantity.inside).ok()
                });
                found.map_or(atom, |at| supposed[at].init)
            };
            fixed.retain(|&Quantity { carrier, dim, inside, init }| {
                edges.iter().all(|edge| match (edge.args[carrier], dim) {
                    // An array that is not passed on as it is may have been consumed.
                    (arg, None) if self.type_of(arg).is_array() => arg == inside.into(),
                    (Atom::Undef(_), _) => true,
                    (arg, None) => value_of(arg) == init,
                    (_, Some(dim)) => value_of(edge.shapes[carrier][dim]) == init,
                })
            });
            if fixed.len() == supposed.len() {
                return fixed;
            }
        }
    }

    /// Defines each unchanging quantity as its initial value, at the top of the body.
    fn restate(&mut self, body: BlockId, fixed: &[Quantity]) {
        let restated = fixed.iter().map(|&Quantity { inside, init, .. }| {
            let operation = match self.type_of(init) {
                Type::Scalar(ty) => {
                    Operation::Scalar { op: Op::Select, ty, args: [TRUE, init, init].into() }
                }
                _ => Operation::View { array: init, view: row_view(&[], &self.shape(init)) },
            };
            Stmt { results: [inside][..].into(), kind: StmtKind::Operation(operation) }
        });
        let restated: Vec<_> = restated.collect();
        let is_restated =
            |value: &ValueId| fixed.binary_search_by_key(value, |of| of.inside).is_ok();
        let stmts = &mut self.blocks[body].stmts;
        stmts.retain(|stmt| !stmt.results.first().is_some_and(is_restated));
        stmts.splice(..0, restated);
    }
}
