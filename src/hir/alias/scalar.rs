//! The rule Scalar: a type that turns out to hold no array is always fresh.
//!
//! Libraries declare the results of generic arithmetic fresh, though the numeric module types
//! do not promise that. It is true of every type that is made of primitives, so a check that
//! would fail presumes such a type, and each application of the functor must bear that out.

use std::rc::Rc;

use itertools::Itertools;

use super::functor::{Need, is_parameter};
use super::layout::Kind;
use super::{Aliases, Checker};
use crate::diagnostics::Span;
use crate::hir::{AbstractId, AbstractKind, ApplicationId, Expr, ExprId, Link, Part};

/// The types of functors' parameters that must hold no array for some type to hold none.
/// It is `None` if the type may hold one whatever they are.
pub(super) type Conditions = Option<Rc<[AbstractId]>>;

impl Checker<'_> {
    /// Gives each number in the value of `expr` a root of its own, for the check at `needed_at`.
    pub(super) fn renew_numbers(&mut self, expr: ExprId, aliases: &mut Aliases, needed_at: Span) {
        let Expr { ty, span, .. } = self.program[expr];
        for (leaf, slot) in aliases.iter_mut().zip(&*self.layouts.slots(ty)) {
            if self.presume_number(slot.kind, needed_at) {
                *leaf = self.fresh_leaf(slot, span);
            }
        }
    }

    /// Presumes that a leaf is scalar, if its type comes from a numeric module type and can be.
    pub(super) fn presume_number(&mut self, leaf: Kind, span: Span) -> bool {
        // The prelude's module types declare no other types.
        matches!(leaf, Kind::Abstract(ty)
            if self.sources[self.program[ty].span.file].is_builtin && self.presume(ty, span))
    }

    /// Presumes that a leaf is scalar, if its type comes from a functor's parameter.
    pub(super) fn presume_parameter(&mut self, leaf: Kind, span: Span) -> bool {
        matches!(leaf, Kind::Abstract(ty) if is_parameter(self.program, ty) && self.presume(ty, span))
    }

    /// Records that the check at `span` holds only if `ty` holds no array, unless it cannot.
    pub(super) fn presume(&mut self, ty: AbstractId, span: Span) -> bool {
        let Some(conditions) = self.conditions(ty).filter(|_| !self.is_strict) else {
            return false;
        };
        conditions.iter().for_each(|&parameter| self.require(Need::Scalar(parameter), span));
        true
    }

    /// Looks through ascriptions and applications, since storage does not care what is hidden.
    fn conditions(&mut self, ty: AbstractId) -> Conditions {
        if let Some(known) = self.conditions.get(&ty) {
            return known.clone();
        }
        let conditions = match &self.program[ty].kind {
            AbstractKind::Linked(Link::Param) => Some([ty].into()),
            &AbstractKind::Linked(Link::Applied { application, inner }) => {
                self.applied_conditions(application, inner)
            }
            AbstractKind::Defined(scheme) => {
                all(self.layouts.slots(scheme.ty).iter().map(|slot| match slot.kind {
                    Kind::Abstract(part) => self.conditions(part),
                    Kind::Array | Kind::Variable(_) | Kind::Function => None,
                }))
            }
            AbstractKind::Linked(Link::Spec) | AbstractKind::Intrinsic => None,
        };
        self.conditions.insert(ty, conditions.clone());
        conditions
    }

    fn applied_conditions(&mut self, application: ApplicationId, inner: AbstractId) -> Conditions {
        let program = self.program;
        all(self.conditions(inner)?.iter().map(|&parameter| {
            match program[application].arguments.get(&program.home(Part::Type(parameter)).key) {
                Some(&Part::Type(given)) => self.conditions(given),
                _ => Some([parameter].into()),
            }
        }))
    }
}

fn all(parts: impl Iterator<Item = Conditions>) -> Conditions {
    let parts: Vec<_> = parts.collect::<Option<_>>()?;
    Some(parts.iter().flat_map(|part| part.iter().copied()).unique().collect())
}
