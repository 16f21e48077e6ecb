//! All that one definition tells another about aliasing: a type with a [`Mode`] on each leaf.

use std::rc::Rc;

use itertools::Itertools;

use super::layout::{Kind, Layouts, Slot};
use crate::hir::{AbstractId, Mark, Program, Type, TypeId, ValueId};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Modes {
    /// The type as it is declared. A use may instantiate it.
    pub ty: TypeId,
    pub leaves: Vec<Mode>,
}

/// What is known of a leaf of a result. In a parameter, only `arrow` counts.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mode {
    /// It aliases no argument and no other leaf of the result.
    pub is_fresh: bool,
    /// Its definition would allow it to be fresh, so it does not overlap itself.
    pub is_clean: bool,
    /// Unless this is empty: it is clean in each application that gives clean functions for these
    /// of a functor's parameter. Sorted.
    pub clean_if: Vec<ValueId>,
    /// Whether it may hold storage that the call allocated. Only a function can lack this,
    /// as one does that is still waiting for some of its written parameters.
    pub allocates: bool,
    /// Sorted.
    pub pins: Vec<Pin>,
    /// Present exactly if the leaf is a function.
    pub arrow: Option<Rc<Arrow>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Arrow {
    pub consumes: bool,
    pub param: Modes,
    pub result: Modes,
}

/// Storage that outlives a call, and that the result may alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pin {
    /// A constant, or a function of a functor's parameter.
    pub value: ValueId,
    pub release: Release,
}

/// What the application of a functor must give for a pin to disappear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Release {
    Never,
    /// A type without leaves, for this type of the parameter.
    Leafless(AbstractId),
    /// A function without pins, for [`Pin::value`].
    Unpinned,
}

/// How a function falls short of a declared type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mismatch {
    Consumes,
    NotFresh,
    Pinned(ValueId),
}

impl Mode {
    pub(super) fn new(arrow: Option<Rc<Arrow>>) -> Self {
        let (clean_if, pins) = Default::default();
        Self { is_fresh: false, is_clean: false, clean_if, allocates: true, pins, arrow }
    }

    /// The functions on whose cleanness that of all `leaves` depends, unless one is never clean.
    pub(super) fn cleanness<'m>(
        leaves: impl IntoIterator<Item = &'m Self>,
    ) -> Option<Vec<ValueId>> {
        let mut functions = Vec::new();
        for leaf in leaves.into_iter().filter(|leaf| !leaf.is_fresh && !leaf.is_clean) {
            if leaf.clean_if.is_empty() {
                return None;
            }
            functions.extend(&leaf.clean_if);
        }
        Some(functions.into_iter().sorted().dedup().collect())
    }

    pub(super) fn add_pins(&mut self, pins: impl IntoIterator<Item = Pin>) {
        self.pins.extend(pins);
        self.pins.sort();
        self.pins.dedup();
    }

    /// Its own pins, and those of whatever applying it yields.
    pub(super) fn all_pins(&self) -> Vec<Pin> {
        let yielded = self.arrow.iter().flat_map(|arrow| arrow.result.all_pins());
        self.pins.iter().copied().chain(yielded).collect()
    }
}

impl Modes {
    /// The modes that the marks in `ty` declare. Without marks, nothing is consumed or fresh.
    pub(super) fn written(program: &Program, layouts: &Layouts, ty: TypeId) -> Self {
        fn collect(
            program: &Program,
            layouts: &Layouts,
            ty: TypeId,
            is_fresh: bool,
            leaves: &mut Vec<Mode>,
        ) {
            match program[ty] {
                _ if layouts.count(ty) == 0 => {}
                Type::Marked(mark, inner) => {
                    collect(program, layouts, inner, mark == Mark::Unique, leaves)
                }
                Type::Exists(_, inner) => collect(program, layouts, inner, is_fresh, leaves),
                Type::Record(_) | Type::Sum(_) => {
                    for part in layouts.parts(ty) {
                        collect(program, layouts, part, is_fresh, leaves);
                    }
                }
                Type::Function { param, result, .. } => {
                    let [param, result] =
                        [param, result].map(|ty| Modes::written(program, layouts, ty));
                    leaves.push(Mode::new(Some(Arrow::new(param, result))));
                }
                _ => leaves.push(Mode { is_fresh, ..Mode::new(None) }),
            }
        }
        let mut leaves = Vec::new();
        collect(program, layouts, ty, false, &mut leaves);
        Self { ty, leaves }
    }

    /// The modes of `ty` with any marks ignored.
    pub(super) fn plain(layouts: &Layouts, ty: TypeId) -> Self {
        let slots = layouts.slots(ty);
        let leaves = slots.iter().map(|slot| Mode::new(Arrow::plain(layouts, slot.ty)));
        Self { ty, leaves: leaves.collect() }
    }

    /// These modes, asking only that their functions conform.
    pub(super) fn without_freshness(mut self) -> Self {
        self.leaves.iter_mut().for_each(|leaf| leaf.is_fresh = false);
        self
    }

    /// The arrow, if the whole type is a function.
    pub(super) fn function(&self, layouts: &Layouts) -> Option<&Rc<Arrow>> {
        layouts.arrow(self.ty).and_then(|_| self.leaves[0].arrow.as_ref())
    }

    pub(super) fn all_pins(&self) -> Vec<Pin> {
        self.leaves.iter().flat_map(Mode::all_pins).collect()
    }

    /// Whether a leaf is fresh, here or in the result of a function.
    pub(super) fn has_fresh_leaf(&self) -> bool {
        let yields_fresh = |arrow: &Rc<Arrow>| arrow.result.has_fresh_leaf();
        self.leaves
            .iter()
            .any(|leaf| leaf.is_fresh || leaf.arrow.as_ref().is_some_and(yields_fresh))
    }

    /// Changes every leaf, and every leaf that applying one yields. `change` is told which.
    pub(super) fn change_leaves(
        &mut self,
        is_yielded: bool,
        change: &mut impl FnMut(&mut Mode, bool),
    ) {
        for leaf in &mut self.leaves {
            change(leaf, is_yielded);
            if let Some(arrow) = &mut leaf.arrow {
                Rc::make_mut(arrow).result.change_leaves(true, change);
            }
        }
    }

    /// The same knowledge about `ty`, which hides or reveals parts of this type.
    pub(super) fn transfer(&self, layouts: &Layouts, ty: TypeId) -> Self {
        let (slots, mut leaves) = (layouts.slots(ty), Vec::new());
        for pairing in layouts.align(self.ty, ty) {
            let sources = &self.leaves[pairing.left];
            for slot in &slots[pairing.right] {
                leaves.push(match (sources, layouts.arrow(slot.ty)) {
                    ([source @ Mode { arrow: Some(arrow), .. }], Some((param, result))) => {
                        let param = arrow.param.transfer(layouts, param);
                        let consumes = arrow.consumes && !param.leaves.is_empty();
                        let result = arrow.result.transfer(layouts, result);
                        Mode {
                            arrow: Some(Rc::new(Arrow { consumes, param, result })),
                            ..source.clone()
                        }
                    }
                    _ => {
                        let mut leaf = Mode::new(Arrow::plain(layouts, slot.ty));
                        leaf.is_fresh = sources.iter().all(|source| source.is_fresh);
                        leaf.is_clean = sources.iter().all(|source| source.is_clean);
                        leaf.clean_if = Mode::cleanness(sources).unwrap_or_default();
                        leaf.add_pins(sources.iter().flat_map(Mode::all_pins));
                        leaf
                    }
                });
            }
        }
        Self { ty, leaves }
    }

    /// These declared modes, with the marks that have no syntax taken from `inferred`.
    pub(super) fn with_marks_of(mut self, layouts: &Layouts, inferred: &Self) -> Self {
        let inferred = inferred.transfer(layouts, self.ty);
        self.combine(&inferred, &|declared, inferred| {
            (declared.is_clean, declared.allocates) = (inferred.is_clean, inferred.allocates);
            declared.clean_if.clone_from(&inferred.clean_if);
            // A declared `*` has been checked against the pins.
            if !declared.is_fresh {
                declared.pins.clone_from(&inferred.pins);
            }
        });
        self
    }

    /// Is clean wherever `original` is, of which this is an instance.
    pub(super) fn inherit_cleanness(&mut self, layouts: &Layouts, original: &Self) {
        let original = original.transfer(layouts, self.ty);
        self.combine(&original, &|own, original| {
            own.is_clean |= original.is_clean;
            own.clean_if.clone_from(&original.clean_if);
        });
    }

    /// Promises no more than `other` does, which has the same type.
    pub(super) fn weaken_to(&mut self, other: &Self) {
        self.combine(other, &|own, other| {
            own.clean_if = Mode::cleanness([&*own, other]).unwrap_or_default();
            own.is_fresh &= other.is_fresh;
            own.is_clean &= other.is_clean;
            own.allocates |= other.allocates;
            own.add_pins(other.pins.iter().copied());
            if let (Some(own), Some(other)) = (&mut own.arrow, &other.arrow) {
                Rc::make_mut(own).consumes |= other.consumes;
            }
        });
    }

    fn combine(&mut self, other: &Self, combine: &impl Fn(&mut Mode, &Mode)) {
        for (own, other) in self.leaves.iter_mut().zip(&other.leaves) {
            combine(own, other);
            if let (Some(own), Some(other)) = (&mut own.arrow, &other.arrow) {
                Rc::make_mut(own).result.combine(&other.result, combine);
            }
        }
    }

    /// The rule Match: these modes may consume less and be fresher than `declared`, never the
    /// reverse. Collects the leaves that stand for a declared `*`, which are still to be judged.
    pub(super) fn conform(
        &self,
        layouts: &Layouts,
        declared: &Self,
        starred: &mut Vec<(Kind, Mode)>,
    ) -> Result<(), Mismatch> {
        for pairing in layouts.align(self.ty, declared.ty) {
            let (given, wanted) =
                (&self.leaves[pairing.left.clone()], &declared.leaves[pairing.right.clone()]);
            if wanted.iter().any(|leaf| leaf.is_fresh) {
                let (own, others) = (layouts.slots(self.ty), layouts.slots(declared.ty));
                match (given, &own[pairing.left]) {
                    // The declared type tells what a variable stands for.
                    ([mode], [Slot { kind: Kind::Variable(_), .. }]) => starred
                        .extend(others[pairing.right].iter().map(|slot| (slot.kind, mode.clone()))),
                    (_, own) => starred.extend(own.iter().map(|it| it.kind).zip(given.to_vec())),
                }
            }
            if let ([Mode { arrow: Some(given), .. }], [Mode { arrow: Some(wanted), .. }]) =
                (given, wanted)
            {
                given.conform(layouts, wanted, starred)?;
                continue;
            }
            // A type variable or an abstract type forgets the modes of a function.
            for arrow in given.iter().filter_map(|leaf| leaf.arrow.as_ref()) {
                arrow.conform(layouts, &arrow.without_modes(layouts), starred)?;
            }
            for arrow in wanted.iter().filter_map(|leaf| leaf.arrow.as_ref()) {
                arrow.without_modes(layouts).conform(layouts, arrow, starred)?;
            }
        }
        Ok(())
    }
}

impl Arrow {
    /// It consumes if `param` has a `*`, which is to say a fresh leaf.
    pub(super) fn new(param: Modes, result: Modes) -> Rc<Self> {
        let consumes = param.leaves.iter().any(|leaf| leaf.is_fresh);
        Rc::new(Self { consumes, param: param.without_freshness(), result })
    }

    /// If `ty` is a function: one that observes its argument and may return it.
    pub(super) fn plain(layouts: &Layouts, ty: TypeId) -> Option<Rc<Self>> {
        let (param, result) = layouts.arrow(ty)?;
        Some(Self::new(Modes::plain(layouts, param), Modes::plain(layouts, result)))
    }

    /// This arrow, and those that take the further arguments of a curried function.
    pub(super) fn spine<'s>(
        self: &'s Rc<Self>,
        layouts: &'s Layouts,
    ) -> impl Iterator<Item = &'s Rc<Self>> {
        std::iter::successors(Some(self), |arrow| arrow.result.function(layouts))
    }

    fn without_modes(&self, layouts: &Layouts) -> Rc<Self> {
        Self::new(Modes::plain(layouts, self.param.ty), Modes::plain(layouts, self.result.ty))
    }

    fn conform(
        &self,
        layouts: &Layouts,
        declared: &Self,
        starred: &mut Vec<(Kind, Mode)>,
    ) -> Result<(), Mismatch> {
        let has_storage =
            |param: &Modes| layouts.slots(param.ty).iter().any(|slot| slot.kind != Kind::Function);
        if self.consumes && !declared.consumes && has_storage(&declared.param) {
            return Err(Mismatch::Consumes);
        }
        declared.param.conform(layouts, &self.param, starred)?;
        self.result.conform(layouts, &declared.result, starred)
    }
}
