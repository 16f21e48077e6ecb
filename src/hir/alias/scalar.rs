//! The rule Scalar: a type that turns out to hold no array is always fresh.
//!
//! Libraries declare the results of generic arithmetic fresh, though the numeric module types
//! do not promise that. It is true of every type that is made of primitives, so a check that
//! would fail presumes such a type, and each application of the functor must bear that out.

use super::functor::{Need, is_parameter};
use super::layout::Kind;
use super::{Aliases, Checker};
use crate::diagnostics::Span;
use crate::hir::{AbstractId, Expr, ExprId};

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
        let storage = self.storage(ty);
        if self.is_strict || storage.arrays > 0 {
            return false;
        }
        storage.parameters.into_iter().for_each(|it| self.require(Need::Scalar(it), span));
        true
    }
}
