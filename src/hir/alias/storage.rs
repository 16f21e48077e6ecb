//! How many arrays an abstract type hides.
//!
//! This looks through ascriptions and applications, since storage does not care what is hidden.
//! The rules tell only none, one and several apart, so every count stops at [`SEVERAL`].

use std::iter::Sum;

use itertools::Itertools;

use super::Checker;
use super::layout::Kind;
use crate::hir::{AbstractId, AbstractKind, Link, Part};

const SEVERAL: usize = 2;

/// The leaves of a type once all that can be is revealed.
#[derive(Clone)]
pub(super) struct Storage {
    pub arrays: usize,
    /// The types of functors' parameters, sorted, each as often as it is held.
    pub parameters: Vec<AbstractId>,
}

impl Checker<'_> {
    /// Whether a leaf may hold one array twice, and so needs the rule Self.
    pub(super) fn may_overlap_itself(&mut self, leaf: Kind) -> bool {
        let Kind::Abstract(ty) = leaf else { return false };
        let storage = self.storage(ty);
        self.is_strict || storage.arrays == SEVERAL || !storage.parameters.is_empty()
    }

    pub(super) fn storage(&mut self, ty: AbstractId) -> Storage {
        if let Some(known) = self.storages.get(&ty) {
            return known.clone();
        }
        let program = self.program;
        let storage = match &program[ty].kind {
            AbstractKind::Linked(Link::Param) => Storage::parameter(ty),
            &AbstractKind::Linked(Link::Applied { application, inner }) => {
                let Storage { arrays, parameters } = self.storage(inner);
                let arguments = &program[application].arguments;
                let given = parameters.into_iter().map(|parameter| {
                    match arguments.get(&program.home(Part::Type(parameter)).key) {
                        Some(&Part::Type(argument)) => self.storage(argument),
                        _ => Storage::parameter(parameter),
                    }
                });
                given.chain([Storage::arrays(arrays)]).sum()
            }
            AbstractKind::Defined(scheme) => {
                let slots = self.layouts.slots(scheme.ty);
                let parts = slots.iter().map(|slot| match slot.kind {
                    Kind::Array => Storage::arrays(1),
                    Kind::Abstract(part) => self.storage(part),
                    Kind::Variable(_) | Kind::Function => Storage::arrays(SEVERAL),
                });
                parts.sum()
            }
            AbstractKind::Linked(Link::Spec) | AbstractKind::Intrinsic => Storage::arrays(SEVERAL),
        };
        self.storages.insert(ty, storage.clone());
        storage
    }
}

impl Storage {
    fn arrays(arrays: usize) -> Self {
        Self { arrays, parameters: Vec::new() }
    }

    fn parameter(ty: AbstractId) -> Self {
        Self { arrays: 0, parameters: vec![ty] }
    }
}

impl Sum for Storage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let (arrays, parameters): (Vec<_>, Vec<_>) =
            parts.map(|part| (part.arrays, part.parameters)).unzip();
        let counts = parameters.into_iter().flatten().sorted().dedup_with_count();
        let parameters = counts.flat_map(|(count, ty)| vec![ty; count.min(SEVERAL)]).collect();
        Self { arrays: arrays.iter().sum::<usize>().min(SEVERAL), parameters }
    }
}
