//! The variables of this stage, and how they are replaced by their solutions.

use smallvec::SmallVec;

use super::Sizer;
use crate::diagnostics::Span;
use crate::hir::fold::Fold;
use crate::hir::intern::Has;
use crate::hir::{Arguments, Size, SizeId, Target, Type, TypeId, Types, VarId};

pub(super) struct TypeVar {
    pub solution: Option<TypeId>,
    pub skeleton: TypeId,
    pub born: u32,
    /// The sort of the sizes that it is taken apart into.
    pub sort: Sort,
    pub hiding: Hiding,
    pub span: Span,
}

/// Whether a type variable may stand for an existential type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hiding {
    Never,
    /// It is the type of some value, but nothing needs two such values to have the same sizes.
    AsTypeParameter,
    Freely,
}

pub(super) struct SizeVar {
    pub solution: Option<SizeId>,
    pub born: u32,
    pub sort: Sort,
    /// The function and the position of the size parameter that it instantiates, as long as it
    /// is part of no other variable.
    pub instantiates: Option<(Target, usize)>,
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

impl Sizer<'_, '_> {
    /// Some type with this skeleton.
    pub(super) fn fresh(&mut self, skeleton: TypeId, sort: Sort, span: Span) -> TypeId {
        let hiding = if sort == Sort::Parameter { Hiding::AsTypeParameter } else { Hiding::Never };
        let born = self.tick();
        self.type_var(TypeVar { solution: None, skeleton, born, sort, hiding, span })
    }

    /// Like [`Self::fresh`], for a lifted type parameter.
    pub(super) fn fresh_lifted(&mut self, skeleton: TypeId, span: Span) -> TypeId {
        let born = self.tick();
        self.type_var(TypeVar {
            solution: None,
            skeleton,
            born,
            sort: Sort::Free,
            hiding: Hiding::Freely,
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
        self.size_var(SizeVar { solution: None, born, sort, instantiates: None, span })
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
        let TypeVar { skeleton, born, ref sort, hiding, span, .. } = self.type_vars[var as usize];
        let hiding = match self.checker.program[skeleton] {
            Type::Array(..) | Type::Abstract(..) => Hiding::Never,
            _ => hiding.min(Hiding::AsTypeParameter),
        };
        let sort = sort.clone();
        let part = |sizer: &mut Self, skeleton| {
            sizer.type_var(TypeVar {
                solution: None,
                skeleton,
                born,
                sort: sort.clone(),
                hiding,
                span,
            })
        };
        let size = |sizer: &mut Self| {
            sizer.size_var(SizeVar {
                solution: None,
                born,
                sort: sort.clone(),
                instantiates: None,
                span,
            })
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
