//! Loops that all lanes go round and leave together.
//!
//! An array that is only updated in place is not carried at all. Any other carrier that is
//! an array owns a reference, which each edge passes on.

use super::joins::Arrival;
use super::masked::Divergent;
use super::{Binding, Lowering};
use crate::join_ir::{self as ir, Target};
use crate::lir::analyse::Class;
use crate::lir::{BlockId, Edge, Type, ValueId};
use crate::primitive::Op;

/// A loop whose body is being lowered.
pub(super) struct Round {
    pub(super) header: BlockId,
    /// The number of frames outside the body's.
    pub(super) frames: usize,
    pub(super) carriers: Vec<ir::Carrier>,
    /// What each carrier is at the header, unless it stays where it was.
    pub(super) carried: Vec<Option<Binding>>,
    /// The index and its bound.
    pub(super) counter: Option<(ValueId, ValueId)>,
    pub(super) exits: Vec<Arrival>,
    /// Present if lanes may part ways in it.
    pub(super) divergent: Option<Divergent>,
}

impl<'p> Lowering<'_, 'p> {
    pub(super) fn looped(&mut self, looped: &'p ir::Loop, results: &[ir::ValueId]) {
        if self.rounds_on_lanes(looped).is_some() {
            return self.bind_joined(results, vec![None; results.len()]);
        }
        let inits: Vec<_> = looped.carriers.iter().map(|carrier| self.initial(carrier)).collect();
        let is_divergent =
            self.mode.plan.as_ref().is_some_and(|plan| plan.variance.is_divergent(looped));
        let exits = if is_divergent {
            self.divergent_loop(looped, inits)
        } else {
            self.uniform_loop(looped, inits)
        };
        // Leaving a loop is rarer than going round it.
        exits.iter().for_each(|exit| self.b.switch_to(exit.block));
        let joined = self.merge(&exits, results.len());
        self.bind_joined(results, joined);
    }

    fn initial(&mut self, carrier: &ir::Carrier) -> Option<Binding> {
        if self.storage.is_renamed(carrier.param) {
            return None;
        }
        Some(match self.binding(carrier.init) {
            Binding::Array(shared)
                if self.class(carrier.param) == Class::Private && !shared.placement.is_private =>
            {
                let private = self.allocate(shared.elem, shared.dims.clone(), true);
                self.copy(&private, &shared);
                private.into()
            }
            init => init,
        })
    }

    pub(super) fn class(&self, value: ir::ValueId) -> Class {
        self.mode.plan.as_ref().map_or(Class::Uniform, |plan| plan.variance.class(value))
    }

    fn uniform_loop(&mut self, looped: &'p ir::Loop, inits: Vec<Option<Binding>>) -> Vec<Arrival> {
        self.take_references(looped, &inits);
        let mut exits = Vec::new();
        self.b.open_scope();
        let bound = looped.counter.map(|counter| self.scalar(counter.bound));
        if let Some(bound) = bound {
            let (runs, skip) = (self.b.binary_int(Op::Gt, bound, 0), self.b.block());
            self.b.require(runs, skip);
            exits.push(exhausted(skip, &looped.carriers, inits.clone()));
        }
        let before = self.b.current();
        self.open_round(looped, &inits, bound);
        if bound.is_some() {
            self.poll_in_loop(looped);
        }
        self.block(looped.body, &[]);
        let round = self.close_round();
        self.b.resume(before);
        let first = bound.map(|bound| self.b.zero(self.b.ty(bound)));
        let args = self.header_args(&round.carried, &inits, first);
        self.b.jump(round.header, args);
        self.b.close_scope();
        exits.extend(round.exits);
        exits
    }

    fn take_references(&mut self, looped: &ir::Loop, inits: &[Option<Binding>]) {
        let staying = looped
            .carriers
            .iter()
            .map(|carrier| carrier.param)
            .filter(|&param| self.storage.is_renamed(param));
        let borrowed = looped.captures.iter().copied().chain(staying);
        let borrowed: Vec<_> = borrowed.filter_map(|value| self.lookup(value)?.owner()).collect();
        for owner in owners(inits) {
            self.take_reference(owner, borrowed.contains(&owner));
        }
    }

    /// Starts the header, whose parameters are the carriers and then the index.
    pub(super) fn open_round(
        &mut self,
        looped: &ir::Loop,
        inits: &[Option<Binding>],
        bound: Option<ValueId>,
    ) {
        let (header, frames) = (self.b.block(), self.frames.len());
        self.b.open_loop();
        self.b.switch_to(header);
        self.open_frame();
        let carry = |(carrier, init): (&ir::Carrier, &Option<Binding>)| {
            let carried = self.header_param(header, carrier.param, init.as_ref()?);
            self.bind(carrier.param, carried.clone());
            Some(carried)
        };
        let carried = looped.carriers.iter().zip(inits).map(carry).collect();
        let counter = looped.counter.zip(bound).map(|(counter, bound)| {
            let index = self.b.param(header, Type::scalar(self.b.ty(bound).elem));
            self.bind(counter.index, index.into());
            (index, bound)
        });
        let carriers = looped.carriers.clone();
        self.rounds.push(Round {
            header,
            frames,
            carriers,
            carried,
            counter,
            exits: Vec::new(),
            divergent: None,
        });
    }

    /// Ends the body. Its jumps have dealt with the references of its frame.
    pub(super) fn close_round(&mut self) -> Round {
        self.close_frame();
        self.b.close_loop();
        self.rounds.pop().expect("a loop is open")
    }

    fn header_param(&mut self, header: BlockId, param: ir::ValueId, init: &Binding) -> Binding {
        let Binding::Array(init) = init else {
            let lanes = if self.class(param) == Class::Uniform { 1 } else { self.mode.lanes };
            return self
                .b
                .param(header, Type { elem: self.source.values[param].ty.elem(), lanes })
                .into();
        };
        let mut array = init.clone();
        let owner = self.b.param(header, Type::I64);
        self.hold(owner);
        array.owner = Some(owner);
        array.placement.made_under = None;
        let changing = init.parts().count() - usize::from(self.storage.is_unit(param.into()));
        array.parts_mut().take(changing).for_each(|part| *part = self.b.param(header, Type::I64));
        array.into()
    }

    /// What an edge passes to a header at which the carriers are `carried`.
    pub(super) fn header_args(
        &mut self,
        carried: &[Option<Binding>],
        values: &[Option<Binding>],
        index: Option<ValueId>,
    ) -> Vec<ValueId> {
        let (mut args, null) = (Vec::new(), self.b.int(0));
        for (param, value) in carried.iter().zip(values) {
            match (param, value) {
                (None, _) => {}
                (Some(Binding::Array(param)), value) => {
                    let changing =
                        param.parts().filter(|&part| self.b.definition(part).is_none()).count();
                    let parts = value.iter().flat_map(|value| value.array().parts());
                    args.push(value.as_ref().and_then(Binding::owner).unwrap_or(null));
                    args.extend(parts.chain(std::iter::repeat(null)).take(changing));
                }
                (Some(param), Some(value)) => {
                    args.push(self.spread(value.lanes(), self.b.ty(param.plain()).lanes))
                }
                (Some(param), None) => args.push(self.b.zero(self.b.ty(param.plain()))),
            }
        }
        args.extend(index);
        args
    }

    pub(super) fn round(&mut self) -> &mut Round {
        self.rounds.last_mut().expect("a jump stands in a loop")
    }

    pub(super) fn jump(&mut self, exit: &ir::Exit) {
        let params: Vec<_> = self.round().carriers.iter().map(|carrier| carrier.param).collect();
        let values = self.passed(&exit.args, &params);
        if self.round().divergent.is_some() {
            return self.masked_jump(exit.target, &values);
        }
        let mut round = self.rounds.pop().expect("a jump stands in a loop");
        let held = self.held_from(round.frames);
        if exit.target == Target::Break {
            round
                .exits
                .push(Arrival { held, ..exhausted(self.b.current(), &round.carriers, values) });
        } else {
            // Many `while` loops are searches that end at once, and so never pay for this.
            if round.counter.is_none() {
                self.poll_interrupt();
            }
            self.hand_over(held, owners(&values));
            let next = round.counter.map(|(index, _)| self.b.add_int(index, 1));
            let args = self.header_args(&round.carried, &values, next);
            if let (Some(next), Some((_, bound))) = (next, round.counter) {
                let (again, done) = (self.b.binary(Op::Lt, next, bound), self.b.block());
                self.b.branch(again, Edge { to: round.header, args }, done.into());
                round.exits.push(exhausted(done, &round.carriers, values));
            } else {
                self.b.jump(round.header, args);
            }
        }
        self.rounds.push(round);
    }
}

fn owners(values: &[Option<Binding>]) -> Vec<ValueId> {
    values.iter().flatten().filter_map(Binding::owner).collect()
}

/// Leaves a loop with the given values of its carriers, which own their references.
pub(super) fn exhausted(
    block: BlockId,
    carriers: &[ir::Carrier],
    values: Vec<Option<Binding>>,
) -> Arrival {
    let held = owners(&values);
    let values = values.into_iter().zip(carriers).filter(|(_, carrier)| carrier.exits);
    Arrival { block, values: values.map(|(value, _)| value).collect(), held }
}
