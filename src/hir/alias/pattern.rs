//! Binds patterns, and reads the modes that their annotations declare.

use super::error::Problem;
use super::fix::Site;
use super::graph::Step;
use super::ownership::Boundary;
use super::signature::{Mode, Modes};
use super::{Aliases, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{Annotation, ExprId, PatId, PatKind, TypeId, VarId};

impl Checker<'_> {
    /// Binds `pat` to `aliases`, which are those of `source` if an expression gave them.
    pub(super) fn bind(&mut self, pat: PatId, aliases: &[Leaf], source: Option<ExprId>) {
        self.bind_from(pat, aliases, 0, source);
    }

    fn bind_from(&mut self, pat: PatId, aliases: &[Leaf], first: usize, source: Option<ExprId>) {
        let pat = &self.program[pat];
        let own = &aliases[first..first + self.layouts.count(pat.ty)];
        match &pat.kind {
            PatKind::Wildcard | PatKind::Literal(_) => {}
            &PatKind::Var(var) => self.name(var, own, pat.span, source.map(|expr| (expr, first))),
            PatKind::Annotated(inner, annotation) => {
                self.annotated(own, annotation);
                self.bind_from(*inner, aliases, first, source);
            }
            PatKind::Record(_) | PatKind::Construct(..) => {
                for (part, offset) in self.subpatterns(&pat.kind, pat.ty) {
                    self.bind_from(part, aliases, first + offset, source);
                }
            }
        }
    }

    /// The parts of a record or constructor pattern, each with the position of its first leaf.
    fn subpatterns(&self, kind: &PatKind, ty: TypeId) -> Vec<(PatId, usize)> {
        let (parts, mut offset) = match kind {
            PatKind::Record(fields) => (fields.iter().map(|field| field.1).collect(), 0),
            PatKind::Construct(name, payload) => (payload.to_vec(), self.layouts.payload(ty, name)),
            _ => (Vec::new(), 0),
        };
        let place = |part: PatId| {
            let first = offset;
            offset += self.layouts.count(self.program[part].ty);
            (part, first)
        };
        parts.into_iter().map(place).collect()
    }

    /// Binds or assigns `var`. `source` is an expression, and the first of its leaves that is meant.
    pub(super) fn name(
        &mut self,
        var: VarId,
        aliases: &[Leaf],
        span: Span,
        source: Option<(ExprId, usize)>,
    ) {
        if aliases.is_empty() {
            return;
        }
        let name = |(leaf, aliases): (usize, &Leaf)| {
            let site = source.map(|(expr, first)| {
                Site::leaf_of(self.program, &self.layouts, expr, first + leaf)
            });
            let set = self.body.graph.derive(Step::Name { var, leaf, site }, span, [aliases.set]);
            Leaf { set, callee: aliases.callee.clone() }
        };
        let named: Aliases = aliases.iter().enumerate().map(name).collect();
        self.body.vars.insert(var, named);
    }

    /// Checks the sizes of an annotation, and that the functions among `aliases` conform to it.
    /// Outside parameters and results, a `*` means nothing.
    pub(super) fn annotated(&mut self, aliases: &[Leaf], annotation: &Annotation) {
        self.sizes(annotation);
        if aliases.iter().any(|leaf| leaf.callee.is_some()) {
            let declared = self.written(annotation.written).without_freshness();
            if let Err(mismatch) =
                self.match_functions(aliases, annotation.written, &declared, annotation.span)
            {
                self.report(annotation.span, Problem::Mismatch { mismatch, spec: None });
            }
        }
    }

    pub(super) fn sizes(&mut self, annotation: &Annotation) {
        for &size in &annotation.sizes {
            self.isolated(Boundary::Size, size);
        }
    }

    /// For each leaf of `pat`, its mode if an annotation covers it. A `*` makes it fresh.
    pub(super) fn declared(&self, pat: PatId) -> Vec<Option<Mode>> {
        let pat = &self.program[pat];
        let mut modes = vec![None; self.layouts.count(pat.ty)];
        if let PatKind::Annotated(inner, annotation) = &pat.kind {
            let outer = self.written(annotation.written).leaves;
            for ((mode, outer), inner) in modes.iter_mut().zip(outer).zip(self.declared(*inner)) {
                *mode = inner.filter(|inner| inner.is_fresh).or(Some(outer));
            }
        }
        for (part, offset) in self.subpatterns(&pat.kind, pat.ty) {
            let part = self.declared(part);
            modes[offset..offset + part.len()].clone_from_slice(&part);
        }
        modes
    }

    /// The modes of a function's parameter.
    pub(super) fn parameter_modes(&self, pat: PatId) -> Modes {
        let mut modes = Modes::plain(&self.layouts, self.program[pat].ty);
        for (mode, declared) in modes.leaves.iter_mut().zip(self.declared(pat)) {
            if let Some(declared) = declared {
                *mode = declared;
            }
            mode.is_fresh |= mode.arrow.is_none() && self.body.consuming_sections.contains(&pat);
        }
        modes
    }

    pub(super) fn written(&self, ty: TypeId) -> Modes {
        Modes::written(self.program, &self.layouts, ty)
    }
}
