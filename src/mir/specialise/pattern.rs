//! Tests values against patterns, and binds their variables.

use super::Specialiser;
use super::env::EnvId;
use super::error::Result;
use super::value::{Sum, Value};
use crate::hir::{self, Mark, PatId, PatKind, Type, TypeId, VarId};
use crate::mir::Operand;
use crate::primitive::Op;

impl Specialiser<'_> {
    /// Binds the variables of `pat`, which `value` matches.
    pub(super) fn bind(&mut self, pat: PatId, value: &Value, env: EnvId) -> Result<()> {
        let hir = self.hir;
        match &hir[pat].kind {
            PatKind::Wildcard | PatKind::Literal(_) => Ok(()),
            PatKind::Var(var) => {
                let value = self.settle(value.clone(), hir[pat].ty, env)?;
                self.name(&value, *var);
                self.define(*var, value, env);
                Ok(())
            }
            PatKind::Record(pats) => {
                let mut fields = pats.iter().zip(value.fields());
                fields.try_for_each(|((_, pat), (_, field))| self.bind(*pat, field, env))
            }
            PatKind::Construct(name, pats) => {
                let mut parts = pats.iter().zip(payload(value, name));
                parts.try_for_each(|(pat, part)| self.bind(*pat, part, env))
            }
            PatKind::Annotated(pat, _) => self.bind(*pat, value, env),
        }
    }

    /// Whether `value` matches `pat`. Every payload can be read, so this needs no branch.
    pub(super) fn matches(&mut self, pat: PatId, value: &Value) -> Operand {
        let hir = self.hir;
        let conditions: Vec<_> = match (&hir[pat].kind, value) {
            (PatKind::Wildcard | PatKind::Var(_), _) => Vec::new(),
            (&PatKind::Literal(literal), _) => {
                let operands = [value.operand(), Operand::Const(literal)];
                vec![self.builder.op(Op::Eq, literal.ty(), &operands)]
            }
            (PatKind::Record(pats), _) => {
                let fields = pats.iter().zip(value.fields());
                fields.map(|((_, pat), (_, field))| self.matches(*pat, field)).collect()
            }
            (PatKind::Construct(name, pats), _) => {
                let is_chosen = match value {
                    Value::Sum(sum) => self.is_chosen(sum, sum.position(name)),
                    _ => {
                        Operand::bool(matches!(value, Value::Variant(chosen, _) if chosen == name))
                    }
                };
                let parts = pats.iter().zip(payload(value, name));
                let parts = parts.map(|(pat, part)| self.matches(*pat, part));
                std::iter::once(is_chosen).chain(parts).collect()
            }
            (PatKind::Annotated(pat, _), _) => vec![self.matches(*pat, value)],
        };
        self.builder.all(&conditions)
    }

    /// Whether the constructor of `sum` is the one at `position`.
    pub(super) fn is_chosen(&mut self, sum: &Sum, position: usize) -> Operand {
        let tag = Sum::tag_of(position, sum.variants.len());
        self.builder.op(Op::Eq, tag.ty(), &[sum.tag.operand, Operand::Const(tag)])
    }

    /// Gives the locals of `value` the name of `var`, if that is one of the user's.
    pub(super) fn name(&mut self, value: &Value, var: VarId) {
        let hir::Var { name, span, .. } = &self.hir[var];
        if !name.is_empty() && !self.is_builtin(*span) {
            self.builder.name(value, name);
        }
    }
}

/// What `sum` has for `constructor`: nothing, if it is known to have another.
fn payload<'v>(sum: &'v Value, constructor: &str) -> &'v [Value] {
    match sum {
        Value::Sum(sum) => &sum.variants[sum.position(constructor)].1,
        Value::Variant(chosen, payload) if chosen == constructor => payload,
        _ => &[],
    }
}

/// Whether a parameter consumes its argument, which a `*` anywhere in it does.
pub(super) fn consumes(hir: &hir::Program, pat: PatId) -> bool {
    match &hir[pat].kind {
        PatKind::Wildcard | PatKind::Var(_) | PatKind::Literal(_) => false,
        PatKind::Record(pats) => pats.iter().any(|&(_, pat)| consumes(hir, pat)),
        PatKind::Construct(_, pats) => pats.iter().any(|&pat| consumes(hir, pat)),
        PatKind::Annotated(pat, annotation) => {
            has_star(hir, annotation.written) || consumes(hir, *pat)
        }
    }
}

fn has_star(hir: &hir::Program, written: TypeId) -> bool {
    let any = |types: &[TypeId]| types.iter().any(|&ty| has_star(hir, ty));
    match &hir[written] {
        Type::Marked(Mark::Unique, _) => true,
        Type::Marked(_, ty) | Type::Array(_, ty) | Type::Exists(_, ty) => has_star(hir, *ty),
        Type::Record(fields) => fields.iter().any(|&(_, ty)| has_star(hir, ty)),
        Type::Sum(variants) => variants.iter().any(|(_, payload)| any(payload)),
        Type::Abstract(_, arguments) => any(&arguments.types),
        Type::Prim(_) | Type::Function { .. } | Type::Param(_) | Type::Infer(_) | Type::Error => {
            false
        }
    }
}
