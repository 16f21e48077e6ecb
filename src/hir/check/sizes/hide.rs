//! Keeps the variables of a function, a branch or a loop out of its type.

use std::iter::zip;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Sizer;
use super::variables::Sort;
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, Role, Source};
use crate::hir::fold::{Fold, Hidden};
use crate::hir::intern::{Has, Node};
use crate::hir::show::Show;
use crate::hir::{Arguments, ExprId, Name, Size, SizeId, Type, TypeId, Types, VarId};

/// A join of joins forgets its sides beyond this depth, which bounds the work of comparing it.
const MAX_JOIN_DEPTH: u8 = 8;

/// The variables that are going out of scope.
pub(super) struct Locals<'v> {
    /// Those born at or after this time.
    pub since: u32,
    /// These too.
    pub also: &'v [VarId],
    /// Only those that stand for a size that differs from call to call.
    only_varying: bool,
}

impl<'v> Locals<'v> {
    pub(super) fn new(since: u32, also: &'v [VarId]) -> Self {
        Self { since, also, only_varying: false }
    }

    pub(super) fn varying(since: u32) -> Self {
        Self { since, also: &[], only_varying: true }
    }
}

/// The branches of one expression, as their types are joined.
struct Joining {
    expr: ExprId,
    locals: Locals<'static>,
    /// Sizes that differ in the same way get the same unknown size.
    unknowns: Vec<(SmallVec<[SizeId; 2]>, SizeId)>,
}

impl Sizer<'_, '_> {
    /// The first part of a resolved node that is one of `locals`.
    pub(super) fn local_in(&self, node: impl Into<Node>, locals: &Locals) -> Option<SizeId> {
        let program = &self.checker.program;
        let is_local = |var| {
            let bound = self.vars.get(&var).filter(|bound| bound.born >= locals.since);
            bound.is_some_and(|bound| !locals.only_varying || bound.source == Source::EachCall)
                || locals.also.contains(&var)
        };
        let mut found = None;
        program.types.visit(node, Has::VAR | Has::INFER, &mut |node| {
            let Node::Size(size) = node else { return };
            let var = match program[size] {
                Size::Infer(var) => match self.size_vars[var as usize].sort {
                    Sort::Join { var, .. } => Some(var),
                    Sort::Free | Sort::Parameter => None,
                },
                _ => program.types.as_var(node),
            };
            found = found.or(var.is_some_and(is_local).then_some(size));
        });
        found
    }

    /// Like [`Self::hide`], but reports what cannot be hidden.
    pub(super) fn hide_or_report(&mut self, ty: TypeId, locals: &Locals, span: Span) -> TypeId {
        self.hide(ty, locals).unwrap_or_else(|size| {
            self.report_inaccessible(size, span);
            ty
        })
    }

    pub(super) fn report_inaccessible(&mut self, size: SizeId, span: Span) {
        let origin = self.origin(size, &mut Show::new(&self.checker.program));
        self.report(span, Problem::InaccessibleSize { origin });
    }

    /// Makes each size that mentions `locals` existential, where a value or a function's result
    /// shows it. Fails with a local on which a function's parameter depends.
    pub(super) fn hide(&mut self, ty: TypeId, locals: &Locals) -> Result<TypeId, SizeId> {
        let mut ty = self.resolve(ty);
        if self.local_in(ty, locals).is_none() {
            return Ok(ty);
        }
        for size in self.types().shape(ty, Hidden::Count) {
            self.settle_join(size);
        }
        ty = self.resolve(ty);
        // Smaller sizes come first, so that `[k]` and `[n-k]` keep their relation.
        let mut sizes = self.types().shape(ty, Hidden::Count);
        sizes.sort_by_key(|&size| self.checker.program.types.weight(size));
        let (mut vars, mut hidden) = (Vec::new(), Vec::<(SizeId, SizeId)>::new());
        for size in sizes.into_iter().unique() {
            let rest = self.types().replacing(&hidden).size(size);
            let Some(local) = self.local_in(rest, locals) else { continue };
            let same = hidden.clone().into_iter().find(|pair| self.are_equal(pair.0, size));
            let replacement = same.map(|pair| pair.1).unwrap_or_else(|| {
                let var = self.checker.program.types.as_var(local.into());
                let span = var.map(|var| self.checker.program[var].span).unwrap_or_default();
                vars.push(self.checker.new_var(Name::default(), TypeId::I64, span));
                self.types().var(vars[vars.len() - 1])
            });
            hidden.push((size, replacement));
        }
        let ty = self.types().replacing(&hidden).ty(ty);
        let mut in_results = InResults { sizer: self, locals, in_parameter: None };
        let ty = in_results.ty(ty);
        in_results.in_parameter.map_or_else(|| Ok(self.types().exists(vars, ty)), Err)
    }

    /// Solves a join whose sides have become equal since it was made.
    fn settle_join(&mut self, size: SizeId) {
        let size = self.resolve_size(size);
        let Some((var, sides)) = self.sides(size) else { return };
        self.within_join(var, size, |sizer| sides.iter().for_each(|&side| sizer.settle_join(side)));
        let first = sides.iter().map(|&side| self.resolve_size(side)).find(|&side| side != size);
        let is_open = self.resolve_size(size) == size && self.decided(var).is_none();
        if let Some(first) = first.filter(|&first| is_open && self.agrees(size, first)) {
            self.assume(var, first);
        }
    }

    /// Whether `size` equals `other`, or is a join of sizes that all do.
    pub(super) fn agrees(&mut self, size: SizeId, other: SizeId) -> bool {
        let (size, other) = (self.resolve_size(size), self.resolve_size(other));
        self.are_equal(size, other) || self.all_sides(size, other, Self::agrees)
    }

    /// Whether `join` is a join whose sides all match a size. A side that leads back to the
    /// join, through a loop, does if the others do.
    pub(super) fn all_sides(
        &mut self,
        join: SizeId,
        size: SizeId,
        matches: fn(&mut Self, SizeId, SizeId) -> bool,
    ) -> bool {
        let Some((var, sides)) = self.sides(join) else { return false };
        self.within_join(var, size, |sizer| sides.iter().all(|&side| matches(sizer, side, size)))
            .unwrap_or_else(|| {
                self.decided(var).is_some_and(|decided| self.resolve_size(decided) == size)
            })
    }

    /// Runs `step` while a join is taken to be `size`, unless that join is being decided already.
    fn within_join<T>(
        &mut self,
        var: u32,
        size: SizeId,
        step: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if self.decided(var).is_some() {
            return None;
        }
        self.deciding.push((var, size));
        let outcome = step(self);
        self.deciding.pop();
        Some(outcome)
    }

    pub(super) fn decided(&self, var: u32) -> Option<SizeId> {
        self.deciding.iter().find(|&&(open, _)| open == var).map(|&(_, size)| size)
    }

    /// The type of `expr`, whose value has one of `types`. Its branches started at `since`.
    pub(super) fn join(&mut self, expr: ExprId, types: &[TypeId], since: u32) -> TypeId {
        let mut joining = Joining { expr, locals: Locals::new(since, &[]), unknowns: Vec::new() };
        self.join_types(types.iter().copied(), &mut joining)
    }

    fn join_types(&mut self, types: impl Iterator<Item = TypeId>, joining: &mut Joining) -> TypeId {
        let mut types: SmallVec<[_; 2]> = types.map(|ty| self.resolve(ty)).collect();
        types.dedup();
        // A type that nothing has looked into yet can simply be that of the other branches.
        let mut known =
            types.iter().filter(|&&ty| !matches!(self.checker.program[ty], Type::Infer(_)));
        if let Ok(only) = known
            .by_ref()
            .dedup()
            .at_most_one()
            .map_err(drop)
            .map(|only| *only.unwrap_or(&types[0]))
            && self.local_in(only, &joining.locals).is_none()
            && types.iter().all(|&ty| self.fit(ty, only).is_ok())
        {
            return only;
        }
        let exposed: Vec<_> = types.iter().map(|&ty| self.expose(ty)).collect();
        let sizes: Vec<_> = exposed.iter().map(own_sizes).collect();
        let parts: Vec<_> = exposed.iter().map(own_parts).collect();
        let is_alike = |index: usize| {
            sizes[index].len() == sizes[0].len() && parts[index].len() == parts[0].len()
        };
        if !(0..exposed.len()).all(is_alike) || sizes[0].is_empty() && parts[0].is_empty() {
            // Function types and existential types, as the arguments of an abstract type.
            let (span, role) = (self.span_of(joining.expr), Role::Pattern);
            types[1..].iter().for_each(|&ty| self.expect_type(ty, types[0], role, span));
            return self.hide_or_report(types[0], &joining.locals, span);
        }
        let sizes: Vec<_> = (0..sizes[0].len())
            .map(|i| self.join_sizes(sizes.iter().map(|own| own[i]), joining))
            .collect();
        let parts: Vec<_> =
            (0..parts[0].len()).map(|i| self.join_types_at(&parts, i, joining)).collect();
        let joined = match exposed[0].clone() {
            Type::Array(..) => Type::Array(sizes[0], parts[0]),
            Type::Abstract(id, _) => {
                Type::Abstract(id, Arguments { types: parts.into(), sizes: sizes.into() })
            }
            compound => {
                let mut parts = parts.into_iter();
                compound.map_components(|_| parts.next().expect("each component has been joined"))
            }
        };
        self.types().intern(joined)
    }

    fn join_types_at(
        &mut self,
        parts: &[SmallVec<[TypeId; 8]>],
        index: usize,
        joining: &mut Joining,
    ) -> TypeId {
        self.join_types(parts.iter().map(|own| own[index]).collect_vec().into_iter(), joining)
    }

    fn join_sizes(&mut self, sizes: impl Iterator<Item = SizeId>, joining: &mut Joining) -> SizeId {
        let (mut free, mut sides) = (Vec::new(), SmallVec::<[SizeId; 2]>::new());
        for size in sizes {
            self.settle_join(size);
            let size = self.resolve_size(size);
            if self.is_free(size) {
                free.push(size);
            } else if sides.first().is_none_or(|&first| !self.are_equal(first, size)) {
                sides.push(size);
            }
        }
        let outer =
            sides.iter().copied().find(|&side| self.local_in(side, &joining.locals).is_none());
        let anchor = outer.or(sides.first().copied()).unwrap_or_else(|| free[0]);
        for size in free {
            if self.equate(size, anchor).is_err() {
                sides.push(size);
            }
        }
        if sides.is_empty() || sides.len() == 1 && outer.is_some() {
            return anchor;
        }
        if let Some(known) = joining.unknowns.iter().find(|known| known.0 == sides) {
            return known.1;
        }
        let unknown = self.either(joining.expr, Source::Branches, sides.clone());
        joining.unknowns.push((sides, unknown));
        unknown
    }

    /// An unknown size of the value of `expr`, which is one of `sides`.
    pub(super) fn either(
        &mut self,
        expr: ExprId,
        source: Source,
        mut sides: SmallVec<[SizeId; 2]>,
    ) -> SizeId {
        let depth_of = |&side: &SizeId| match self.checker.program[side] {
            Size::Infer(var)
                if let Sort::Join { depth, .. } = self.size_vars[var as usize].sort =>
            {
                depth + 1
            }
            _ => 0,
        };
        let mut depth = sides.iter().map(depth_of).max().unwrap_or(0);
        if depth > MAX_JOIN_DEPTH {
            (sides, depth) = (SmallVec::new(), 0);
        }
        let var = self.unknown(expr, source);
        self.fresh_size(Sort::Join { var, sides, depth }, self.span_of(expr))
    }

    /// The pairs of sizes that stand at the same place in the values of two types.
    pub(super) fn pair_sizes(&mut self, a: TypeId, b: TypeId, pairs: &mut Vec<(SizeId, SizeId)>) {
        let (a, b) = (self.expose(a), self.expose(b));
        pairs.extend(zip(own_sizes(&a), own_sizes(&b)));
        zip(own_parts(&a), own_parts(&b)).for_each(|(a, b)| self.pair_sizes(a, b, pairs));
    }
}

/// The sizes at the top of a type.
fn own_sizes(ty: &Type) -> SmallVec<[SizeId; 2]> {
    match ty {
        &Type::Array(size, _) => SmallVec::from_slice(&[size]),
        Type::Abstract(_, args) => SmallVec::from_slice(&args.sizes),
        _ => SmallVec::new(),
    }
}

/// The types of what a value of this type is made of.
fn own_parts(ty: &Type) -> SmallVec<[TypeId; 8]> {
    match ty {
        &Type::Array(_, element) => SmallVec::from_slice(&[element]),
        Type::Abstract(_, args) => SmallVec::from_slice(&args.types),
        other => other.components(),
    }
}

/// Hides the locals that are left in the results of function types.
struct InResults<'s, 'c, 'a> {
    sizer: &'s mut Sizer<'c, 'a>,
    locals: &'s Locals<'s>,
    in_parameter: Option<SizeId>,
}

impl Fold for InResults<'_, '_, '_> {
    fn types(&mut self) -> &mut Types {
        self.sizer.types()
    }

    fn forms(&self) -> Has {
        Has::FUNCTION
    }

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        let Type::Function { name, param, result } = self.types()[ty] else {
            return self.inside_type(ty);
        };
        match self
            .sizer
            .local_in(param, self.locals)
            .map_or_else(|| self.sizer.hide(result, self.locals), Err)
        {
            Ok(result) => self.types().intern(Type::Function { name, param, result }),
            Err(local) => {
                self.in_parameter = Some(local);
                ty
            }
        }
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        size
    }
}
