//! Pins in and across functors.
//!
//! The body of a functor is checked once, without knowing whether a function of its parameter
//! returns a constant, or whether a type of it holds arrays. It assumes the worst, with pins that
//! an application can [release](Release). A check that fails only because of such pins passes,
//! and becomes a [`Requirement`] on every argument. So does one that fails only because a function
//! of the parameter is not known to be clean.

use std::cell::LazyCell;
use std::mem::{Discriminant, discriminant};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Checker;
use super::error::Problem;
use super::layout::{Kind, Slot};
use super::signature::{Mode, Modes, Pin, Release};
use crate::diagnostics::Span;
use crate::hir::{
    AbstractId, AbstractKind, Application, ApplicationId, FunctorKind, Link, Part, Program, ValueId,
};

/// The first requirement of each kind on each part of a parameter.
pub(super) type Requirements = IndexMap<(Part, Discriminant<Need>), Requirement, FxBuildHasher>;

/// What every application of a functor must give.
#[derive(Clone, Copy)]
pub(super) struct Requirement {
    need: Need,
    /// The check in the body that relies on it.
    span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Need {
    Released(Pin),
    /// Every result of this function of the parameter is clean.
    Clean(ValueId),
    /// This type of the parameter holds no array: see [`super::scalar`].
    Scalar(AbstractId),
}

impl Checker<'_> {
    /// The signature of a `val` whose definition is not known. Each nonfresh result is pinned.
    pub(super) fn specified(&self, id: ValueId, release: Release) -> Modes {
        let mut modes = self.declared_modes(id);
        if !self.is_strict {
            modes.change_leaves(self.is_computed(id), &mut |leaf, is_result| {
                if is_result && !leaf.is_fresh && leaf.arrow.is_none() {
                    leaf.add_pins([Pin { value: id, release }]);
                    leaf.clean_if.extend((release == Release::Unpinned).then_some(id));
                }
            });
        }
        modes
    }

    /// `pin` as it is recorded on a leaf. Nothing is held by a type that turns out to have no leaves.
    pub(super) fn pin_on(&self, pin: Pin, slot: &Slot) -> Pin {
        match (pin.release, slot.kind) {
            (Release::Never, Kind::Abstract(ty)) if is_parameter(self.program, ty) => {
                Pin { release: Release::Leafless(ty), ..pin }
            }
            _ => pin,
        }
    }

    /// Records that the check at `span` holds only if `need` is met.
    pub(super) fn require(&mut self, need: Need, span: Span) {
        let part = match need {
            Need::Released(pin) => releaser(pin).expect("the pin can be released"),
            Need::Clean(function) => Part::Value(function),
            Need::Scalar(ty) => Part::Type(ty),
        };
        self.requirements.entry((part, discriminant(&need))).or_insert(Requirement { need, span });
    }

    /// Checks each requirement against every application that may give its part an argument.
    ///
    /// A functor that is passed on can be applied by code that comes before it, so this waits for
    /// all bodies. Where an application does not name a defined functor, it counts for every one
    /// that has the same keys. An argument that is itself a parameter adds a requirement.
    pub(super) fn check_requirements(&mut self) {
        let program = self.program;
        let arguments = program.applications.values().flat_map(|application| {
            application.arguments.keys().map(move |&key| (key, application))
        });
        let by_key = LazyCell::new(|| arguments.into_group_map());
        let mut next = 0;
        while let Some((&(part, _), &requirement)) = self.requirements.get_index(next) {
            next += 1;
            let home = program.home(part);
            for application in by_key.get(&home.key).into_iter().flatten() {
                let is_linked = matches!(program[application.functor].kind, FunctorKind::Linked(_));
                if is_linked || home.owner == Some(application.functor) {
                    self.meet(requirement, application, application.arguments[&home.key]);
                }
            }
        }
    }

    fn meet(&mut self, requirement: Requirement, application: &Application, argument: Part) {
        let needed_at = requirement.span;
        match (requirement.need, argument) {
            (Need::Released(pin), _) => {
                let remaining = self.resolve(pin, application);
                if let Err(constant) = self.require_released(remaining, needed_at) {
                    let problem = Problem::Requirement { part: pin.value, constant, needed_at };
                    self.report(application.span, problem);
                }
            }
            (Need::Clean(function), _) => match self.cleanness(function, application) {
                Some(outer) => {
                    outer.into_iter().for_each(|it| self.require(Need::Clean(it), needed_at))
                }
                None => self.report(application.span, Problem::NotClean { function, needed_at }),
            },
            (Need::Scalar(ty), Part::Type(given)) => {
                if !self.presume(given, needed_at) {
                    self.report(application.span, Problem::NotScalar { ty, needed_at });
                }
            }
            (Need::Scalar(_), _) => unreachable!("the argument for a type is a type"),
        }
    }

    /// Requires all of `pins` to be released, or gives a constant whose pin never is.
    pub(super) fn require_released(&mut self, pins: Vec<Pin>, span: Span) -> Result<(), ValueId> {
        if let Some(pin) = pins.iter().find(|pin| pin.release == Release::Never) {
            return Err(pin.value);
        }
        pins.into_iter().for_each(|pin| self.require(Need::Released(pin), span));
        Ok(())
    }

    /// The signature of `id`, which is the value `inner` of a functor's body in an application.
    pub(super) fn applied(
        &mut self,
        id: ValueId,
        application: ApplicationId,
        inner: ValueId,
    ) -> Modes {
        let mut modes = self.signature(inner).transfer(&self.layouts, self.program[id].scheme.ty);
        let application = &self.program[application];
        modes.change_leaves(false, &mut |leaf, _| {
            for pin in std::mem::take(&mut leaf.pins) {
                leaf.add_pins(self.resolve(pin, application));
            }
            if !leaf.clean_if.is_empty() {
                let outer = leaf.clean_if.iter().map(|&it| self.cleanness(it, application));
                let outer = outer.collect::<Option<Vec<_>>>().map(|outer| outer.concat());
                leaf.is_clean |= outer.as_ref().is_some_and(Vec::is_empty);
                leaf.clean_if = outer.into_iter().flatten().sorted().dedup().collect();
            }
        });
        modes
    }

    /// What the cleanness of a parameter's `function` still depends on in an application, unless
    /// the argument is never clean.
    fn cleanness(&mut self, function: ValueId, application: &Application) -> Option<Vec<ValueId>> {
        let key = self.program.home(Part::Value(function)).key;
        let Some(&Part::Value(given)) = application.arguments.get(&key) else {
            return Some(vec![function]);
        };
        let declared = self.program[function].scheme.ty;
        let mut results = Vec::new();
        let mut modes = self.signature(given).transfer(&self.layouts, declared);
        modes.change_leaves(self.is_computed(function), &mut |leaf, is_result| {
            if is_result && leaf.arrow.is_none() {
                results.push(leaf.clone());
            }
        });
        Mode::cleanness(&results)
    }

    /// What is left of `pin` in an application.
    fn resolve(&mut self, pin: Pin, application: &Application) -> Vec<Pin> {
        let argument =
            releaser(pin).and_then(|part| application.arguments.get(&self.program.home(part).key));
        match argument {
            Some(&Part::Value(function)) => self.signature(function).all_pins(),
            Some(&Part::Type(ty)) => {
                let AbstractKind::Defined(scheme) = &self.program[ty].kind else {
                    unreachable!("an application defines the types of the parameter")
                };
                let pin = Pin { release: Release::Never, ..pin };
                self.layouts.slots(scheme.ty).iter().map(|slot| self.pin_on(pin, slot)).collect()
            }
            _ => vec![pin],
        }
    }
}

/// The part of a functor's parameter that decides whether `pin` is released.
fn releaser(pin: Pin) -> Option<Part> {
    match pin.release {
        Release::Never => None,
        Release::Leafless(ty) => Some(Part::Type(ty)),
        Release::Unpinned => Some(Part::Value(pin.value)),
    }
}

pub(super) fn is_parameter(program: &Program, ty: AbstractId) -> bool {
    matches!(program[ty].kind, AbstractKind::Linked(Link::Param))
}
