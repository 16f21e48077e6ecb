//! The variables of this stage, and how one type is made to fit another with the same skeleton.

use std::iter::zip;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Sizer;
use super::hide::Locals;
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, Role, Source};
use crate::hir::fold::Fold;
use crate::hir::intern::{Has, Node};
use crate::hir::show::Show;
use crate::hir::{Arguments, ExprId, Size, SizeId, Type, TypeId, Types, VarId};

pub(super) struct TypeVar {
    solution: Option<TypeId>,
    skeleton: TypeId,
    born: u32,
    /// The sort of the sizes that it is taken apart into.
    sort: Sort,
    /// Whether it may stand for an existential type.
    may_hide: bool,
    span: Span,
}

pub(super) struct SizeVar {
    pub solution: Option<SizeId>,
    pub born: u32,
    pub sort: Sort,
    pub span: Span,
}

#[derive(Clone, PartialEq)]
pub(super) enum Sort {
    /// It takes whatever size it meets.
    Free,
    /// A size of the parameter of a function or a loop. It too can be solved, but branches that
    /// merely return it do not decide it.
    Parameter,
    /// The unknown size `var`, whose value is that of one of `sides`. It is solved only if all
    /// of those are the same. `depth` counts the joins inside them.
    Join { var: VarId, sides: SmallVec<[SizeId; 2]>, depth: u8 },
}

/// Why one type does not fit another.
pub(super) enum Misfit {
    Sizes(SizeId, SizeId),
    /// A size that differs from call to call would be needed outside the call.
    Varying,
}

impl<'a> Sizer<'_, 'a> {
    /// Some type with this skeleton.
    pub(super) fn fresh(&mut self, skeleton: TypeId, sort: Sort, span: Span) -> TypeId {
        let born = self.tick();
        self.type_var(TypeVar { solution: None, skeleton, born, sort, may_hide: false, span })
    }

    /// Like [`Self::fresh`], for a lifted type parameter.
    pub(super) fn fresh_lifted(&mut self, skeleton: TypeId, span: Span) -> TypeId {
        let born = self.tick();
        self.type_var(TypeVar {
            solution: None,
            skeleton,
            born,
            sort: Sort::Free,
            may_hide: true,
            span,
        })
    }

    fn type_var(&mut self, var: TypeVar) -> TypeId {
        if !self.types().has(var.skeleton, Has::ANY_SIZE) {
            return var.skeleton;
        }
        self.type_vars.push(var);
        let var = Type::Infer(self.type_vars.len() as u32 - 1);
        self.types().intern(var)
    }

    pub(super) fn fresh_size(&mut self, sort: Sort, span: Span) -> SizeId {
        let born = self.tick();
        self.size_var(SizeVar { solution: None, born, sort, span })
    }

    fn size_var(&mut self, var: SizeVar) -> SizeId {
        self.size_vars.push(var);
        let var = Size::Infer(self.size_vars.len() as u32 - 1);
        self.types().size(var)
    }

    /// `ty`, or the solution of the variable that it is.
    pub(super) fn shallow(&self, mut ty: TypeId) -> TypeId {
        while let Type::Infer(var) = self.checker.program[ty]
            && let Some(solution) = self.type_vars[var as usize].solution
        {
            ty = solution;
        }
        ty
    }

    /// What `ty` is at its top. A variable is taken apart if need be.
    pub(super) fn expose(&mut self, ty: TypeId) -> Type {
        let ty = self.shallow(ty);
        let Type::Infer(var) = self.types()[ty] else { return self.types()[ty].clone() };
        let TypeVar { skeleton, born, ref sort, span, .. } = self.type_vars[var as usize];
        let sort = sort.clone();
        let part = |sizer: &mut Self, skeleton| {
            sizer.type_var(TypeVar {
                solution: None,
                skeleton,
                born,
                sort: sort.clone(),
                may_hide: false,
                span,
            })
        };
        let size = |sizer: &mut Self| {
            sizer.size_var(SizeVar { solution: None, born, sort: sort.clone(), span })
        };
        let exposed = match self.types()[skeleton].clone() {
            Type::Array(_, element) => Type::Array(size(self), part(self, element)),
            Type::Function { param, result, .. } => {
                Type::Function { name: None, param: part(self, param), result: part(self, result) }
            }
            Type::Abstract(id, args) => {
                let sizes = args.sizes.iter().map(|_| size(self)).collect();
                Type::Abstract(
                    id,
                    Arguments {
                        sizes,
                        types: args.types.iter().map(|&ty| part(self, ty)).collect(),
                    },
                )
            }
            compound => compound.map_components(|ty| part(self, ty)),
        };
        self.type_vars[var as usize].solution = Some(self.types().intern(exposed.clone()));
        exposed
    }

    /// `ty` with every solved variable replaced.
    pub(super) fn resolve(&mut self, ty: TypeId) -> TypeId {
        Resolver { sizer: self, unsolved: Unsolved::Keep }.ty(ty)
    }

    pub(super) fn resolve_size(&mut self, size: SizeId) -> SizeId {
        Resolver { sizer: self, unsolved: Unsolved::Keep }.size(size)
    }

    /// Also takes apart the type variables that were born at or after `since`.
    pub(super) fn expander(&mut self, since: u32) -> impl Fold {
        Resolver { sizer: self, unsolved: Unsolved::Expand(since) }
    }

    /// Leaves no variable of this stage. A size that nothing has decided or needed becomes zero.
    pub(super) fn settler(&mut self) -> impl Fold {
        Resolver { sizer: self, unsolved: Unsolved::Settle }
    }

    /// The variable that a resolved size is, if unification may solve it.
    pub(super) fn flexible(&self, size: SizeId) -> Option<u32> {
        let Size::Infer(var) = self.checker.program[size] else { return None };
        (!matches!(self.size_vars[var as usize].sort, Sort::Join { .. })).then_some(var)
    }

    pub(super) fn is_free(&self, size: SizeId) -> bool {
        self.flexible(size).is_some_and(|var| self.size_vars[var as usize].sort == Sort::Free)
    }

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

    /// Solves `var` with `ty`, which is the type of a value if `is_found`, and else that of a place.
    fn solve_type(&mut self, var: u32, ty: TypeId, is_found: bool) -> Result<(), Misfit> {
        let TypeVar { born, may_hide, ref sort, .. } = self.type_vars[var as usize];
        let is_parameter = *sort == Sort::Parameter;
        let mut ty = match (may_hide, is_found) {
            (true, _) => self.resolve(ty),
            (false, true) => self.open_as_varying(ty),
            (false, false) => self.open_as(ty, &Sort::Free),
        };
        if !may_hide {
            self.forbid_hiding(ty);
        } else if is_found && !self.allows_varying {
            ty = self.hide(ty, &Locals::varying(born)).map_err(|_| Misfit::Varying)?;
        }
        let own = self.types().intern(Type::Infer(var));
        self.adopt(ty.into(), own.into(), born)?;
        if let Type::Infer(other) = self.types()[ty]
            && is_parameter
        {
            self.type_vars[other as usize].sort = Sort::Parameter;
        }
        self.type_vars[var as usize].solution = Some(ty);
        Ok(())
    }

    /// Keeps the variables in the resolved type of a value from becoming existential types.
    pub(super) fn forbid_hiding(&mut self, ty: TypeId) {
        match &self.checker.program[ty] {
            &Type::Infer(var) => self.type_vars[var as usize].may_hide = false,
            _ if !self.checker.program.types.has(ty, Has::INFER) => {}
            compound => compound.components().into_iter().for_each(|part| self.forbid_hiding(part)),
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
                && (self.attempt(|sizer| sizer.equate_parts(a, b))
                    || self.attempt(|sizer| sizer.decide_join(a, b))
                    || self.attempt(|sizer| sizer.decide_join(b, a))
                    || self.solve_equation(a, b));
        if succeeded { Ok(()) } else { Err(Misfit::Sizes(a, b)) }
    }

    fn occurs(&self, var: SizeId, size: SizeId) -> bool {
        let mut occurs = false;
        self.checker
            .program
            .types
            .visit(size, Has::INFER, &mut |node| occurs |= node == var.into());
        occurs
    }

    pub(super) fn solve_size(&mut self, var: u32, size: SizeId) -> Result<(), Misfit> {
        let own = self.types().size(Size::Infer(var));
        self.adopt(size.into(), own.into(), self.size_vars[var as usize].born)?;
        if let Some(other) = self.flexible(size)
            && self.size_vars[var as usize].sort == Sort::Parameter
        {
            self.size_vars[other as usize].sort = Sort::Parameter;
        }
        self.assume(var, size);
        Ok(())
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

    /// Matches two sizes as they are written, which is how `[n*m]` finds its factors.
    fn equate_parts(&mut self, a: SizeId, b: SizeId) -> bool {
        match (self.types()[a].clone(), self.types()[b].clone()) {
            (Size::Node(op, parts), Size::Node(other, others))
                if op == other && parts.len() == others.len() =>
            {
                zip(&*parts, &*others).all(|(&a, &b)| self.equate(a, b).is_ok())
            }
            _ => false,
        }
    }

    /// If `join` is the size of some branches, makes each of theirs `size`.
    fn decide_join(&mut self, join: SizeId, size: SizeId) -> bool {
        let Some((var, sides)) = self.sides(join) else { return false };
        if !sides.iter().all(|&side| self.equate(side, size).is_ok()) {
            return false;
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

#[derive(Clone, Copy, PartialEq)]
enum Unsolved {
    Keep,
    Expand(u32),
    Settle,
}

struct Resolver<'s, 'c, 'a> {
    sizer: &'s mut Sizer<'c, 'a>,
    unsolved: Unsolved,
}

impl Fold for Resolver<'_, '_, '_> {
    fn types(&mut self) -> &mut Types {
        self.sizer.types()
    }

    fn forms(&self) -> Has {
        Has::INFER
    }

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        let Type::Infer(var) = self.types()[ty] else { return self.inside_type(ty) };
        let TypeVar { solution, born, .. } = self.sizer.type_vars[var as usize];
        match (solution, self.unsolved) {
            (Some(solution), _) => self.ty(solution),
            (None, Unsolved::Keep) => ty,
            (None, Unsolved::Expand(since)) if born < since => ty,
            (None, _) => {
                self.sizer.expose(ty);
                self.rewrite_type(ty)
            }
        }
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        let Size::Infer(var) = self.types()[size] else { return self.inside_size(size) };
        match self.sizer.size_vars[var as usize] {
            SizeVar { solution: Some(solution), .. } => self.size(solution),
            _ if self.unsolved != Unsolved::Settle => size,
            SizeVar { sort: Sort::Join { var, .. }, .. } => self.types().var(var),
            _ => self.types().constant(0),
        }
    }
}
