//! Brings paths together.
//!
//! Each path is left open until all are known, so that a join takes a parameter only for
//! what differs between them, and an array that arrives from both sides costs nothing.

use itertools::Itertools;

use super::arrays::Array;
use super::scalars::Lanes;
use super::{Binding, Lowering};
use crate::lir::{BlockId, Type, ValueId};

/// A path that is waiting to be joined.
pub(super) struct Arrival {
    pub(super) block: BlockId,
    /// A value that is absent, or past the end, does not matter on this path.
    pub(super) values: Vec<Option<Binding>>,
    /// The references that it must pass on or drop.
    pub(super) held: Vec<ValueId>,
}

/// A join under construction.
struct Join<'a> {
    block: BlockId,
    arrivals: &'a [Arrival],
    /// For each parameter, its type and what each arrival passes.
    params: Vec<(Type, Vec<Option<Lanes>>)>,
    /// The positions of the parameters that are owners.
    owners: Vec<usize>,
}

impl Lowering<'_, '_> {
    /// The current block as a path to join, with no references of its own.
    pub(super) fn arrival(&self, values: impl IntoIterator<Item = Binding>) -> Arrival {
        Arrival {
            block: self.b.current(),
            values: values.into_iter().map(Some).collect(),
            held: Vec::new(),
        }
    }

    /// Goes on in a block that all `arrivals` lead to, and gives their first `count` values.
    pub(super) fn merge(&mut self, arrivals: &[Arrival], count: usize) -> Vec<Option<Binding>> {
        let mut join =
            Join { block: self.b.block(), arrivals, params: Vec::new(), owners: Vec::new() };
        let merged = (0..count).map(|position| self.merge_value(&mut join, position)).collect();
        for (path, arrival) in arrivals.iter().enumerate() {
            self.b.resume(arrival.block);
            self.b.open_scope();
            let arg = |(ty, passed): &(Type, Vec<Option<Lanes>>)| match passed[path] {
                Some(value) => self.spread(value, ty.lanes),
                None => self.b.zero(*ty),
            };
            let args: Vec<_> = join.params.iter().map(arg).collect();
            self.hand_over(
                arrival.held.clone(),
                join.owners.iter().map(|&position| args[position]),
            );
            self.b.jump(join.block, args);
            self.b.close_scope();
        }
        self.b.switch_to(join.block);
        merged
    }

    /// Joins paths that all have the same number of values.
    pub(super) fn merge_all(&mut self, arrivals: &[Arrival]) -> Vec<Binding> {
        self.merge(arrivals, arrivals[0].values.len()).into_iter().flatten().collect()
    }

    fn merge_value(&mut self, join: &mut Join<'_>, position: usize) -> Option<Binding> {
        let values = join.arrivals.iter().map(|arrival| arrival.values.get(position)?.as_ref());
        Some(match values.clone().flatten().next()? {
            Binding::Array(_) => {
                let arrays: Vec<_> = values.map(|value| value.map(Binding::array)).collect();
                self.merge_array(join, &arrays).into()
            }
            _ => Binding::Scalar(
                self.merge_scalar(join, values.map(|value| value.map(Binding::lanes)).collect()),
            ),
        })
    }

    fn merge_scalar(&mut self, join: &mut Join<'_>, passed: Vec<Option<Lanes>>) -> Lanes {
        // A value that some path lacks may not be defined on that path.
        if let Ok(&only) = passed.iter().flatten().all_equal_value()
            && passed.iter().all(Option::is_some)
        {
            return only;
        }
        let types = passed.iter().flatten().map(|&value| match value {
            Lanes::Plain(value) => self.b.ty(value),
            Lanes::Affine(affine) => Type { elem: affine.ty, lanes: self.mode.lanes },
        });
        let ty = types.max_by_key(|ty| ty.lanes).expect("some path passes a value");
        join.params.push((ty, passed));
        Lanes::Plain(self.b.param(join.block, ty))
    }

    fn merge_array(&mut self, join: &mut Join<'_>, arrays: &[Option<&Array>]) -> Array {
        let present = || arrays.iter().flatten();
        let mut merged = (*present().next().expect("some path passes an array")).clone();
        if !present().map(|array| array.placement).all_equal() {
            merged.placement.made_under = None;
        }
        for (position, part) in merged.parts_mut().enumerate() {
            let parts =
                arrays.iter().map(|array| array.and_then(|array| array.parts().nth(position)));
            if self.b.known(*part).is_none() || !parts.clone().flatten().all_equal() {
                let merged =
                    self.merge_scalar(join, parts.map(|part| part.map(Lanes::Plain)).collect());
                *part = self.plain(merged);
            }
        }
        let owners = arrays.iter().map(|array| array.and_then(|array| array.owner));
        let is_held = |owner| join.arrivals.iter().any(|arrival| arrival.held.contains(&owner));
        if !owners.clone().all_equal() || merged.owner.is_some_and(is_held) {
            join.owners.push(join.params.len());
            join.params.push((Type::I64, owners.map(|owner| owner.map(Lanes::Plain)).collect()));
            let owner = self.b.param(join.block, Type::I64);
            self.hold(owner);
            merged.owner = Some(owner);
        }
        merged
    }
}
