//! Pins in and across functors.
//!
//! The body of a functor is checked once, without knowing whether a function of its parameter
//! returns a constant, or whether a type of it holds arrays. It assumes the worst, with pins that
//! an application can [release](Release). A check that fails only because of such pins passes,
//! and becomes a [`Requirement`] on every argument.

use super::Checker;
use super::error::Problem;
use super::layout::{Kind, Slot};
use super::signature::{Modes, Pin, Release};
use crate::diagnostics::Span;
use crate::hir::{AbstractKind, Application, ApplicationId, FunctorId, Link, Part, ValueId};

/// A pin that the application of a functor must release.
#[derive(Clone, Copy)]
pub(super) struct Requirement {
    pin: Pin,
    functor: Option<FunctorId>,
    /// The check in the body that relies on it.
    span: Span,
}

impl Checker<'_> {
    /// The signature of a `val` whose definition is not known. Each nonfresh result is pinned.
    pub(super) fn specified(&self, id: ValueId, release: Release) -> Modes {
        let mut modes = self.declared_modes(id);
        if !self.is_strict {
            modes.change_leaves(self.is_computed(id), &mut |leaf, is_result| {
                if is_result && !leaf.is_fresh && leaf.arrow.is_none() {
                    leaf.add_pins([Pin { value: id, release }]);
                }
            });
        }
        modes
    }

    /// `pin` as it is recorded on a leaf. Nothing is held by a type that turns out to have no leaves.
    pub(super) fn pin_on(&self, pin: Pin, slot: &Slot) -> Pin {
        match (pin.release, slot.kind) {
            (Release::Never, Kind::Abstract(ty))
                if self.program.link(Part::Type(ty)).is_some_and(is_parameter) =>
            {
                Pin { release: Release::Leafless(ty), ..pin }
            }
            _ => pin,
        }
    }

    /// Records that the check at `span` holds only if `pin` is released.
    pub(super) fn require_release(&mut self, pin: Pin, span: Span) {
        let home = self.program.home(releaser(pin).expect("the pin can be released"));
        self.requirements.entry(home.key).or_insert(Requirement { pin, functor: home.owner, span });
    }

    /// Checks the arguments of an application against the requirements of its functor.
    pub(super) fn functor_application(&mut self, id: ApplicationId) {
        let application = &self.program[id];
        for (key, &argument) in &application.arguments {
            let (requirement, remaining) = match (argument, self.requirements.get(key)) {
                // What a functor that is passed on will be applied to is not known here.
                (Part::Functor(functor), _) => {
                    let own = self
                        .requirements
                        .values()
                        .filter(|requirement| requirement.functor == Some(functor));
                    let Some(&requirement) = own.min_by_key(|requirement| requirement.span) else {
                        continue;
                    };
                    (requirement, vec![Pin { release: Release::Never, ..requirement.pin }])
                }
                (_, Some(&requirement)) => {
                    (requirement, self.resolve(requirement.pin, application))
                }
                (_, None) => continue,
            };
            match remaining.iter().find(|pin| pin.release == Release::Never) {
                Some(pin) => {
                    let (part, needed_at) = (requirement.pin.value, requirement.span);
                    self.report(
                        application.span,
                        Problem::Requirement { part, constant: pin.value, needed_at },
                    );
                }
                None => remaining
                    .into_iter()
                    .for_each(|pin| self.require_release(pin, requirement.span)),
            }
        }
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
        });
        modes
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

fn is_parameter(link: Link<Part>) -> bool {
    matches!(link, Link::Param)
}
