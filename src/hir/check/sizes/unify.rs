//! Makes one type fit another with the same skeleton.

use std::iter::zip;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Sizer;
use super::hide::Locals;
use super::variables::{Hiding, Sort, TypeVar};
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, Role, Source};
use crate::hir::fold::{Fold, Hidden};
use crate::hir::intern::{Has, Node};
use crate::hir::show::Show;
use crate::hir::{ExprId, Size, SizeId, Target, Type, TypeId, ValueKind, VarId};

/// Why one type does not fit another.
pub(super) enum Misfit {
    Sizes(SizeId, SizeId),
    /// A size that differs from call to call would be needed outside the call.
    Varying,
}

impl Sizer<'_, '_> {
    /// Reports `expr` unless its sizes can be those of `expected`.
    pub(super) fn expect(&mut self, expr: ExprId, expected: TypeId, role: Role) {
        self.expect_type(self.type_of(expr), expected, role, self.checker.value_span(expr));
    }

    pub(super) fn expect_type(&mut self, found: TypeId, expected: TypeId, role: Role, span: Span) {
        let Err(misfit) = self.fit(found, expected) else { return };
        let [expected, found] = [expected, found].map(|ty| self.expander(0).ty(ty));
        let mut show = Show::new(&self.checker.program);
        let (expected, found) = (show.ty(expected), show.ty(found));
        let problem = match misfit {
            Misfit::Varying => Problem::VaryingSize { role, expected, found },
            Misfit::Sizes(own, wanted) => {
                let mut atoms = Vec::new();
                [own, wanted].into_iter().for_each(|size| self.atoms(size, &mut atoms));
                let origins = atoms
                    .into_iter()
                    .unique()
                    .filter_map(|size| self.origin(size, &mut show))
                    .collect();
                Problem::SizeMismatch {
                    role,
                    expected,
                    found,
                    sizes: [own, wanted].map(|size| show.size(size)),
                    origins,
                }
            }
        };
        self.report(span, problem);
    }

    /// The parts of `size` that are written without parts of their own.
    pub(super) fn atoms(&self, size: SizeId, atoms: &mut Vec<SizeId>) {
        match &self.checker.program[size] {
            Size::Node(_, parts) => parts.iter().for_each(|&part| self.atoms(part, atoms)),
            _ => atoms.push(size),
        }
    }

    /// Lets a value of type `found` stand where one of type `expected` is needed.
    pub(super) fn fit(&mut self, found: TypeId, expected: TypeId) -> Result<(), Misfit> {
        let (found, expected) = (self.shallow(found), self.shallow(expected));
        if found == expected {
            return Ok(());
        }
        match (self.types()[found].clone(), self.types()[expected].clone()) {
            (Type::Infer(a), Type::Infer(b)) => {
                let (older, younger) = if a < b { (found, b) } else { (expected, a) };
                self.solve_type(younger, older, false)
            }
            (Type::Infer(var), _) => self.solve_type(var, expected, false),
            (_, Type::Infer(var)) => self.solve_type(var, found, true),
            (Type::Exists(..), _) | (_, Type::Exists(..)) => {
                let found = self.open_as_varying(found);
                let expected = self.open_as(expected, &Sort::Free);
                self.fit(found, expected)
            }
            (Type::Array(n, a), Type::Array(m, b)) => {
                self.equate(n, m).and_then(|()| self.fit(a, b))
            }
            (Type::Abstract(_, a), Type::Abstract(_, b)) => {
                zip(&*a.sizes, &*b.sizes).try_for_each(|(&a, &b)| self.equate(a, b))?;
                zip(&*a.types, &*b.types).try_for_each(|(&a, &b)| self.fit(a, b))
            }
            (
                Type::Function { name, param, result },
                Type::Function { name: other, param: given, result: wanted },
            ) => {
                self.fit(given, param)?;
                let Some(named) = name.or(other) else { return self.fit(result, wanted) };
                let argument = self.varying(named);
                let [result, wanted] = [(name, result), (other, wanted)].map(|(name, ty)| {
                    name.map_or(ty, |name| self.checker.types().substitute(ty, &[(name, argument)]))
                });
                self.fit(result, wanted)
            }
            (a, b) => zip(a.components(), b.components()).try_for_each(|(a, b)| self.fit(a, b)),
        }
    }

    /// A size that stands for every value that `binder` may have.
    fn varying(&mut self, binder: VarId) -> SizeId {
        let declared = self.checker.program[binder].clone();
        let var = self.invent(declared.ty, Source::EachCall, declared.span);
        self.checker.program.vars[var].name = declared.name;
        self.types().var(var)
    }

    fn open_as_varying(&mut self, ty: TypeId) -> TypeId {
        self.open_with(ty, Self::varying)
    }

    /// Puts a variable in the place of each existential size.
    pub(super) fn open_as(&mut self, ty: TypeId, sort: &Sort) -> TypeId {
        self.open_with(ty, |sizer, binder| {
            sizer.fresh_size(sort.clone(), sizer.checker.program[binder].span)
        })
    }

    pub(super) fn open_with(
        &mut self,
        ty: TypeId,
        mut size_for: impl FnMut(&mut Self, VarId) -> SizeId,
    ) -> TypeId {
        let ty = self.resolve(ty);
        let mut binders = Vec::new();
        self.types().open(ty, &mut |_, binder| {
            binders.push(binder);
            SizeId::ANY
        });
        let mut sizes =
            binders.into_iter().map(|binder| size_for(self, binder)).collect_vec().into_iter();
        self.types().open(ty, &mut |_, _| sizes.next().expect("both walks meet the same binders"))
    }

    /// Solves `var` with `ty`: the type of a value if `is_found`, and else that of a place.
    fn solve_type(&mut self, var: u32, ty: TypeId, is_found: bool) -> Result<(), Misfit> {
        let TypeVar { born, hiding, ref sort, .. } = self.type_vars[var as usize];
        let (is_parameter, may_hide) = (*sort == Sort::Parameter, hiding == Hiding::Freely);
        let mut ty = match (may_hide, is_found) {
            (true, _) => self.resolve(ty),
            (false, true) => self.open_as_varying(ty),
            (false, false) => self.open_as(ty, &Sort::Free),
        };
        if !may_hide {
            self.limit_hiding(ty, hiding);
        } else if is_found && !self.allows_varying {
            ty = self.hide(ty, &Locals::varying(born)).map_err(|_| Misfit::Varying)?;
        }
        let own = self.types().intern(Type::Infer(var));
        self.adopt(ty.into(), own.into(), born)?;
        if is_parameter {
            self.mark_as_parameter(ty);
        }
        self.type_vars[var as usize].solution = Some(ty);
        Ok(())
    }

    /// Notes that the variables in the resolved type `ty` are now those of a parameter.
    fn mark_as_parameter(&mut self, ty: TypeId) {
        let program = &self.checker.program;
        program.types.visit(ty, Has::INFER, &mut |node| {
            let sort = match node {
                Node::Type(ty) if let Type::Infer(var) = program[ty] => {
                    &mut self.type_vars[var as usize].sort
                }
                Node::Size(size) if let Size::Infer(var) = program[size] => {
                    &mut self.size_vars[var as usize].sort
                }
                _ => return,
            };
            if *sort == Sort::Free {
                *sort = Sort::Parameter;
            }
        });
    }

    /// Limits the variables that a value of the resolved type `ty` is made of.
    pub(super) fn limit_hiding(&mut self, ty: TypeId, limit: Hiding) {
        match &self.checker.program[ty] {
            &Type::Infer(var) => {
                let var = &mut self.type_vars[var as usize];
                var.hiding = var.hiding.min(limit);
            }
            _ if !self.checker.program.types.has(ty, Has::INFER) => {}
            compound => {
                compound.components().into_iter().for_each(|part| self.limit_hiding(part, limit))
            }
        }
    }

    /// Prepares a resolved node to be the solution of `owner`, which was born at `born`.
    fn adopt(&mut self, node: Node, owner: Node, born: u32) -> Result<(), Misfit> {
        let program = &self.checker.program;
        let mut fits = true;
        program.types.visit(node, Has::INFER | Has::VAR, &mut |part| {
            fits &= part != owner;
            match part {
                Node::Type(ty) => {
                    if let Type::Infer(var) = program[ty] {
                        let var = &mut self.type_vars[var as usize];
                        var.born = var.born.min(born);
                    }
                }
                Node::Size(size) => match program[size] {
                    Size::Infer(var) => {
                        let var = &mut self.size_vars[var as usize];
                        var.instantiates = None;
                        if !matches!(var.sort, Sort::Join { .. }) {
                            var.born = var.born.min(born);
                        }
                    }
                    Size::Var(var) if !self.allows_varying => {
                        fits &= !self.vars.get(&var).is_some_and(|bound| {
                            bound.source == Source::EachCall && bound.born > born
                        });
                    }
                    _ => {}
                },
            }
        });
        if fits { Ok(()) } else { Err(Misfit::Varying) }
    }

    /// Makes two sizes equal.
    pub(super) fn equate(&mut self, found: SizeId, expected: SizeId) -> Result<(), Misfit> {
        let (a, b) = (self.resolve_size(found), self.resolve_size(expected));
        let born = |var: u32| self.size_vars[var as usize].born;
        let (var, other) = match (self.flexible(a), self.flexible(b)) {
            _ if a == b => return Ok(()),
            (Some(x), Some(y)) if born(x) < born(y) => (Some((y, b)), a),
            (Some(x), _) => (Some((x, a)), b),
            (None, y) => (y.map(|y| (y, b)), a),
        };
        if let Some((var, size)) = var
            && !self.occurs(size, other)
        {
            return self.solve_size(var, other);
        }
        let is_open = self.types().has(a, Has::INFER) || self.types().has(b, Has::INFER);
        let succeeded = self.are_equal(a, b)
            || is_open
                && (self.equate_as_written(a, b)
                    || self.attempt(|sizer| sizer.decide_join(a, b))
                    || self.attempt(|sizer| sizer.decide_join(b, a))
                    || self.solve_equation(a, b, true));
        if succeeded { Ok(()) } else { Err(Misfit::Sizes(a, b)) }
    }

    pub(super) fn occurs(&self, var: SizeId, size: SizeId) -> bool {
        let mut occurs = false;
        self.checker
            .program
            .types
            .visit(size, Has::INFER, &mut |node| occurs |= node == var.into());
        occurs
    }

    pub(super) fn solve_size(&mut self, var: u32, size: SizeId) -> Result<(), Misfit> {
        let own = self.types().size(Size::Infer(var));
        if !(self.is_varying(size) && self.is_read_from_arguments(var)) {
            self.adopt(size.into(), own.into(), self.size_vars[var as usize].born)?;
        }
        if let Some(other) = self.flexible(size)
            && self.size_vars[var as usize].sort == Sort::Parameter
        {
            self.size_vars[other as usize].sort = Sort::Parameter;
        }
        self.assume(var, size);
        Ok(())
    }

    /// Whether a resolved size is one that differs from call to call.
    pub(super) fn is_varying(&self, size: SizeId) -> bool {
        let var = self.checker.program.types.as_var(size.into());
        var.and_then(|var| self.vars.get(&var))
            .is_some_and(|bound| bound.source == Source::EachCall)
    }

    /// Whether `var` is only an argument for a size that its function can read at each call.
    fn is_read_from_arguments(&self, var: u32) -> bool {
        let program = &self.checker.program;
        let Some((target, position)) = self.size_vars[var as usize].instantiates else {
            return false;
        };
        let (scheme, arity) = match (self.functions.get(&target), target) {
            (Some(callable), _) => (&callable.scheme, callable.arity),
            (None, Target::Value(value)) => match &program[value].kind {
                ValueKind::Definition(definition) => {
                    (&program[value].scheme, definition.function.params.len())
                }
                ValueKind::Member(_) => (&program[value].scheme, 1),
                _ => return false,
            },
            (None, Target::Local(_)) => return false,
        };
        let (params, _) = program.types.arrows(scheme.ty);
        params[..arity]
            .iter()
            .any(|&(_, param)| program.types.shows(param, scheme.sizes[position], Hidden::Skip))
    }

    pub(super) fn assume(&mut self, var: u32, size: SizeId) {
        self.size_vars[var as usize].solution = Some(size);
        self.trail.push(var);
    }

    /// Runs `step`, and takes back the sizes that it has solved unless it succeeds.
    pub(super) fn attempt(&mut self, step: impl FnOnce(&mut Self) -> bool) -> bool {
        let mark = self.trail.len();
        let succeeded = step(self);
        if !succeeded {
            self.trail.drain(mark..).for_each(|var| self.size_vars[var as usize].solution = None);
        }
        succeeded
    }

    /// Matches two sizes as they are written, which is how `[n*m]` finds its factors. But `[n+1]`
    /// does not make a parameter's `k` one to match `[1+k]`, since `n` can be `k`.
    fn equate_as_written(&mut self, a: SizeId, b: SizeId) -> bool {
        let mark = self.trail.len();
        if !self.attempt(|sizer| sizer.equate_parts(a, b)) {
            return false;
        }
        if self.trail[mark..]
            .iter()
            .any(|&var| self.size_vars[var as usize].sort == Sort::Parameter)
        {
            let solved = self
                .trail
                .drain(mark..)
                .map(|var| (var, self.size_vars[var as usize].solution.take()));
            let solved = solved.filter_map(|(var, size)| Some((var, size?))).collect_vec();
            if !self.solve_equation(a, b, false) {
                solved.into_iter().for_each(|(var, size)| self.assume(var, size));
            }
        }
        true
    }

    fn equate_parts(&mut self, a: SizeId, b: SizeId) -> bool {
        match (self.types()[a].clone(), self.types()[b].clone()) {
            (Size::Node(op, parts), Size::Node(other, others))
                if op == other && parts.len() == others.len() =>
            {
                zip(&*parts, &*others).all(|(&a, &b)| self.equate(a, b).is_ok())
            }
            (Size::Type(a), Size::Type(b)) => {
                self.types().skeleton(a) == self.types().skeleton(b) && self.fit(a, b).is_ok()
            }
            _ => false,
        }
    }

    /// If `join` is the size of some branches, makes each of theirs `size`.
    fn decide_join(&mut self, join: SizeId, size: SizeId) -> bool {
        let Some((var, _)) = self.sides(join) else { return false };
        let agree =
            self.all_sides(join, size, |sizer, side, size| sizer.equate(side, size).is_ok());
        if !agree || self.decided(var).is_some() {
            return agree;
        }
        let size = self.resolve_size(size);
        self.size_vars[var as usize].solution.is_none() && self.solve_size(var, size).is_ok()
    }

    /// The variable that a resolved size is, if it is a join that knows its sides.
    pub(super) fn sides(&self, size: SizeId) -> Option<(u32, SmallVec<[SizeId; 2]>)> {
        let Size::Infer(var) = self.checker.program[size] else { return None };
        let Sort::Join { sides, .. } = &self.size_vars[var as usize].sort else { return None };
        (!sides.is_empty()).then(|| (var, sides.clone()))
    }
}
