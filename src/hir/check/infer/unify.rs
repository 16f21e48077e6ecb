//! Type variables and the unification of skeletons.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};

use super::Infer;
use crate::diagnostics::Span;
use crate::hir::check::builtin::Overload;
use crate::hir::check::error::{Clash, Problem, Restriction, Role, similar};
use crate::hir::fold::Fold;
use crate::hir::intern::{Has, Node};
use crate::hir::show::Show;
use crate::hir::{ExprId, Liftedness, Name, Type, TypeId, Types, field_position};
use crate::primitive::PrimType;

#[derive(Clone)]
pub(super) struct TypeVar {
    pub solution: Option<TypeId>,
    /// It may hold only the type parameters of local functions up to this level.
    pub level: u32,
    pub demands: Demands,
    pub span: Span,
}

/// What a type must be.
#[derive(Clone, Default)]
pub(super) struct Demands {
    pub form: Form,
    /// The strictest limit on its liftedness.
    pub restriction: Option<Restriction>,
    pub equality: bool,
}

#[derive(Clone, Default)]
pub(super) enum Form {
    #[default]
    Any,
    Scalar(Scalars),
    /// A record with at least these fields, each with one type.
    Record(Parts),
    /// A sum with at least these constructors.
    Sum(Parts),
}

pub(super) type Parts = BTreeMap<Name, Arc<[TypeId]>>;

/// A set of the three sorts of scalar types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Scalars(u8);

impl Scalars {
    const BOOL: Self = Self(1);
    pub(super) const INTEGERS: Self = Self(2);
    pub(super) const FLOATS: Self = Self(4);
    pub(super) const BITS: Self = Self(1 | 2);
    pub(super) const NUMBERS: Self = Self(2 | 4);
    const ALL: Self = Self(1 | 2 | 4);

    fn contains(self, ty: PrimType) -> bool {
        let sort = match ty {
            PrimType::Bool => Self::BOOL,
            _ if ty.is_int() => Self::INTEGERS,
            _ => Self::FLOATS,
        };
        self.0 & sort.0 != 0
    }

    /// The type that a variable gets if nothing else decides.
    pub(super) fn default_type(self) -> PrimType {
        let preferred = [PrimType::I32, PrimType::F64].into_iter().find(|&ty| self.contains(ty));
        preferred.unwrap_or(PrimType::Bool)
    }

    fn describe(self) -> &'static str {
        match self {
            Self::BOOL => "bool",
            Self::INTEGERS => "{integer}",
            Self::FLOATS => "{float}",
            Self::BITS => "{integer or bool}",
            Self::NUMBERS => "{number}",
            _ => "{scalar}",
        }
    }
}

impl From<Form> for Demands {
    fn from(form: Form) -> Self {
        Self { form, ..Self::default() }
    }
}

impl From<Scalars> for Demands {
    fn from(scalars: Scalars) -> Self {
        Form::Scalar(scalars).into()
    }
}

impl From<Restriction> for Demands {
    fn from(restriction: Restriction) -> Self {
        Self { restriction: Some(restriction), ..Self::default() }
    }
}

impl From<Overload> for Demands {
    fn from(overload: Overload) -> Self {
        match overload {
            Overload::Numbers => Scalars::NUMBERS.into(),
            Overload::Integers => Scalars::INTEGERS.into(),
            Overload::Scalars => Scalars::ALL.into(),
            Overload::Booleans => Scalars::BOOL.into(),
            Overload::Comparable => Self { equality: true, ..Self::default() },
        }
    }
}

impl Form {
    fn types(&self) -> Vec<TypeId> {
        match self {
            Self::Record(parts) | Self::Sum(parts) => {
                parts.values().flat_map(|types| &**types).copied().collect()
            }
            Self::Any | Self::Scalar(_) => Vec::new(),
        }
    }
}

impl Infer<'_, '_> {
    pub(super) fn fresh(&mut self, span: Span) -> TypeId {
        self.fresh_with(Demands::default(), span)
    }

    pub(super) fn fresh_with(&mut self, demands: impl Into<Demands>, span: Span) -> TypeId {
        self.vars.push(TypeVar {
            solution: None,
            level: self.level,
            demands: demands.into(),
            span,
        });
        let var = Type::Infer(self.vars.len() as u32 - 1);
        self.types().intern(var)
    }

    /// Reports `expr` unless it can have the type `expected`.
    pub(super) fn expect(&mut self, expr: ExprId, expected: TypeId, role: Role) -> bool {
        let span = self.checker.value_span(expr);
        self.expect_type(self.type_of(expr), expected, role, span)
    }

    pub(super) fn expect_type(
        &mut self,
        found: TypeId,
        expected: TypeId,
        role: Role,
        span: Span,
    ) -> bool {
        let Err(clash) = self.unify(found, expected) else { return true };
        let [expected, found] = self.describe([expected, found]);
        self.report(span, Problem::Mismatch { role, expected, found, clash });
        false
    }

    /// Reports the type of what stands at `span` unless it can meet `demands`.
    pub(super) fn demand(
        &mut self,
        ty: TypeId,
        demands: impl Into<Demands>,
        role: Role,
        span: Span,
    ) -> bool {
        let demands = demands.into();
        if self.impose(ty, &demands).is_ok() {
            return true;
        }
        let expected = self.fresh_with(demands, span);
        self.expect_type(ty, expected, role, span)
    }

    pub(super) fn describe<const N: usize>(&mut self, types: [TypeId; N]) -> [String; N] {
        let types = types.map(|ty| self.resolve(ty));
        let sketch = |var: u32| match &self.vars[var as usize].demands.form {
            Form::Any => None,
            Form::Scalar(scalars) => Some(scalars.describe().to_owned()),
            Form::Record(fields) => Some(format!("{{{}, ..}}", fields.keys().join(", "))),
            Form::Sum(variants) => {
                let variant = |(name, payload): (_, &Arc<[_]>)| {
                    format!("#{name}{}", " _".repeat(payload.len()))
                };
                Some(format!("({} | ..)", variants.iter().map(variant).join(" | ")))
            }
        };
        let mut show = Show::new(&self.checker.program);
        show.sketch = &sketch;
        types.map(|ty| show.ty(ty))
    }

    /// `ty`, or the solution of the variable that it is.
    pub(super) fn shallow(&mut self, ty: TypeId) -> TypeId {
        let Type::Infer(var) = self.checker.program[ty] else { return ty };
        let Some(solution) = self.vars[var as usize].solution else { return ty };
        let solution = self.shallow(solution);
        self.vars[var as usize].solution = Some(solution);
        solution
    }

    /// `ty` with every solved variable replaced.
    pub(super) fn resolve(&mut self, ty: TypeId) -> TypeId {
        Resolver { types: &mut self.checker.program.types, vars: &mut self.vars }.ty(ty)
    }

    pub(super) fn unify(&mut self, found: TypeId, expected: TypeId) -> Result<(), Clash> {
        let (found, expected) = (self.shallow(found), self.shallow(expected));
        if found == expected {
            return Ok(());
        }
        match (self.types()[found].clone(), self.types()[expected].clone()) {
            (Type::Error, _) | (_, Type::Error) => Ok(()),
            // The older variable survives, which keeps chains short.
            (Type::Infer(a), Type::Infer(b)) if a < b => self.solve(b, found),
            (Type::Infer(var), _) => self.solve(var, expected),
            (_, Type::Infer(var)) => self.solve(var, found),
            (Type::Array(_, a), Type::Array(_, b)) => self.unify(a, b),
            (Type::Record(a), Type::Record(b)) => {
                if let Some((name, similar)) = unshared(&a, &b) {
                    return Err(Clash::NoField { name, similar });
                }
                a.iter().zip(&*b).try_for_each(|(a, b)| self.unify(a.1, b.1))
            }
            (Type::Sum(a), Type::Sum(b)) => {
                if let Some((name, similar)) = unshared(&a, &b) {
                    return Err(Clash::NoConstructor { name, similar });
                }
                a.iter().zip(&*b).try_for_each(|(a, b)| self.unify_payloads(&a.0, &a.1, &b.1))
            }
            (
                Type::Function { param, result, .. },
                Type::Function { param: other, result: then, .. },
            ) => {
                self.unify(param, other)?;
                self.unify(result, then)
            }
            (Type::Abstract(a, args), Type::Abstract(b, others)) if a == b => {
                args.types.iter().zip(&*others.types).try_for_each(|(&a, &b)| self.unify(a, b))
            }
            _ => Err(Clash::Different),
        }
    }

    fn unify_payloads(&mut self, name: &Name, a: &[TypeId], b: &[TypeId]) -> Result<(), Clash> {
        if a.len() != b.len() {
            return Err(Clash::Payload { name: name.clone(), counts: [a.len(), b.len()] });
        }
        a.iter().zip(b).try_for_each(|(&a, &b)| self.unify(a, b))
    }

    fn solve(&mut self, var: u32, ty: TypeId) -> Result<(), Clash> {
        let ty = self.resolve(ty);
        self.adopt(ty, Some(var), self.vars[var as usize].level)?;
        let demands = std::mem::take(&mut self.vars[var as usize].demands);
        if let Err(clash) = self.impose(ty, &demands) {
            self.vars[var as usize].demands = demands;
            return Err(clash);
        }
        self.vars[var as usize].solution = Some(ty);
        Ok(())
    }

    /// Makes `ty` fit for a place at `level` inside the variable `outer`.
    pub(super) fn adopt(
        &mut self,
        ty: TypeId,
        outer: Option<u32>,
        level: u32,
    ) -> Result<(), Clash> {
        let ty = self.resolve(ty);
        let program = &self.checker.program;
        let (mut vars, mut escaping) = (Vec::new(), None);
        program.types.visit(ty, Has::INFER | Has::PARAM, &mut |node| match node {
            Node::Type(ty) => match program[ty] {
                Type::Infer(var) => vars.push(var),
                Type::Param(param) if self.param_levels.get(&param) > Some(&level) => {
                    escaping = Some(param)
                }
                _ => {}
            },
            Node::Size(_) => {}
        });
        if let Some(param) = escaping {
            return Err(Clash::Escapes {
                param: program[param].name.clone(),
                declared: program[param].span,
            });
        }
        vars.sort_unstable();
        vars.dedup();
        for var in vars {
            if Some(var) == outer {
                return Err(Clash::Infinite);
            }
            let inner = &mut self.vars[var as usize];
            inner.level = inner.level.min(level);
            inner
                .demands
                .form
                .types()
                .into_iter()
                .try_for_each(|part| self.adopt(part, outer, level))?;
        }
        Ok(())
    }

    fn impose(&mut self, ty: TypeId, demands: &Demands) -> Result<(), Clash> {
        let ty = self.shallow(ty);
        self.impose_form(ty, &demands.form)?;
        if let Some(restriction) = &demands.restriction {
            self.restrict(ty, restriction)?;
        }
        if demands.equality { self.make_comparable(ty) } else { Ok(()) }
    }

    fn impose_form(&mut self, ty: TypeId, form: &Form) -> Result<(), Clash> {
        match (self.types()[ty].clone(), form) {
            (_, Form::Any) | (Type::Error, _) => Ok(()),
            (Type::Infer(var), _) => self.narrow(var, form),
            (Type::Prim(prim), Form::Scalar(scalars)) if scalars.contains(prim) => Ok(()),
            (Type::Record(fields), Form::Record(parts)) => {
                parts.iter().try_for_each(|(name, types)| {
                    let Some(position) = field_position(&fields, name) else {
                        let similar = similar(name, fields.iter().map(|field| &field.0));
                        return Err(Clash::NoField { name: name.clone(), similar });
                    };
                    self.unify(types[0], fields[position].1)
                })
            }
            (Type::Sum(variants), Form::Sum(parts)) => {
                parts.iter().try_for_each(|(name, payload)| {
                    let Ok(position) = variants.binary_search_by(|variant| variant.0.cmp(name))
                    else {
                        let similar = similar(name, variants.iter().map(|variant| &variant.0));
                        return Err(Clash::NoConstructor { name: name.clone(), similar });
                    };
                    self.unify_payloads(name, payload, &variants[position].1)
                })
            }
            _ => Err(Clash::Different),
        }
    }

    /// Adds `form` to what is known of an unsolved variable.
    fn narrow(&mut self, var: u32, form: &Form) -> Result<(), Clash> {
        let level = self.vars[var as usize].level;
        form.types().into_iter().try_for_each(|part| self.adopt(part, Some(var), level))?;
        let mut shared = Vec::new();
        match (&mut self.vars[var as usize].demands.form, form) {
            (known @ Form::Any, _) => *known = form.clone(),
            (Form::Scalar(known), Form::Scalar(more)) if known.0 & more.0 != 0 => known.0 &= more.0,
            (Form::Record(known), Form::Record(more)) | (Form::Sum(known), Form::Sum(more)) => {
                for (name, types) in more {
                    let known = known.entry(name.clone()).or_insert_with(|| types.clone());
                    shared.push((name, types, known.clone()));
                }
            }
            _ => return Err(Clash::Different),
        }
        shared
            .into_iter()
            .try_for_each(|(name, types, known)| self.unify_payloads(name, types, &known))
    }

    fn restrict(&mut self, ty: TypeId, by: &Restriction) -> Result<(), Clash> {
        let ty = self.shallow(ty);
        let limit = by.limit();
        match &self.checker.program[ty] {
            _ if limit == Liftedness::Lifted => Ok(()),
            &Type::Infer(var) => {
                let known = &mut self.vars[var as usize].demands.restriction;
                if known.as_ref().is_none_or(|known| known.limit() > limit) {
                    *known = Some(by.clone());
                }
                Ok(())
            }
            compound @ (Type::Record(_) | Type::Sum(_)) => {
                compound.components().into_iter().try_for_each(|part| self.restrict(part, by))
            }
            _ => match self.checker.program.liftedness(ty) {
                is if is > limit => {
                    let [part] = self.describe([ty]);
                    Err(Clash::Lifted { part, is, by: by.clone() })
                }
                _ => Ok(()),
            },
        }
    }

    fn make_comparable(&mut self, ty: TypeId) -> Result<(), Clash> {
        let ty = self.shallow(ty);
        match &self.checker.program[ty] {
            &Type::Infer(var) => {
                self.vars[var as usize].demands.equality = true;
                Ok(())
            }
            &Type::Array(_, element) => self.make_comparable(element),
            Type::Function { .. } | Type::Param(_) | Type::Abstract(..) => {
                let [part] = self.describe([ty]);
                Err(Clash::NoEquality { part })
            }
            other => other.components().into_iter().try_for_each(|part| self.make_comparable(part)),
        }
    }
}

/// A name that only one of two lists has, and a name of the other that it resembles.
fn unshared<T>(a: &[(Name, T)], b: &[(Name, T)]) -> Option<(Name, Option<Name>)> {
    let names = |parts: &[(Name, T)]| parts.iter().map(|part| part.0.clone()).sorted();
    if a.iter().map(|part| &part.0).eq(b.iter().map(|part| &part.0)) {
        return None;
    }
    let (mut only_a, mut only_b) = (Vec::new(), Vec::new());
    for name in names(a).merge_join_by(names(b), Ord::cmp) {
        match name {
            EitherOrBoth::Left(name) => only_a.push(name),
            EitherOrBoth::Right(name) => only_b.push(name),
            EitherOrBoth::Both(..) => {}
        }
    }
    match only_a.first() {
        Some(name) => Some((name.clone(), similar(name, only_b.iter()))),
        None => Some((only_b.first()?.clone(), None)),
    }
}

pub(super) struct Resolver<'i> {
    pub types: &'i mut Types,
    pub vars: &'i mut [TypeVar],
}

impl Fold for Resolver<'_> {
    fn types(&mut self) -> &mut Types {
        self.types
    }

    fn forms(&self) -> Has {
        Has::INFER
    }

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        let Type::Infer(var) = self.types[ty] else { return self.inside_type(ty) };
        let Some(solution) = self.vars[var as usize].solution else { return ty };
        let solution = self.ty(solution);
        self.vars[var as usize].solution = Some(solution);
        solution
    }
}
