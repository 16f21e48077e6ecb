//! Computes the size expressions of types, each at most once where its value is in scope.
//!
//! A size has no value, and these functions give `None`, if it mentions a variable that is not
//! bound yet or that differs from one value of the type to the next.

use super::env::{Bound, EnvId};
use super::error::{Reason, Result};
use super::shape::{Dim, Shape};
use super::value::{Callee, Closure, Value};
use super::{Context, Specialiser};
use crate::hir::{PathStep, Size, SizeId, SizeOp, Target, TypeId, VarId};
use crate::mir::{Operand, Operation, Rvalue, Stmt};
use crate::primitive::Op;

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// Only constants and arithmetic that cannot fail.
    Arithmetic,
    Anything,
}

impl Specialiser<'_> {
    pub(super) fn size_of(&mut self, dim: Dim) -> Result<Option<Operand>> {
        self.dim_with(dim, Effort::Anything)
    }

    /// The size, unless computing it would take more than arithmetic.
    pub(super) fn size_at_hand(&mut self, dim: Dim) -> Result<Option<Operand>> {
        self.dim_with(dim, Effort::Arithmetic)
    }

    /// A size that the program cannot do without.
    pub(super) fn needed_size(&mut self, dim: Dim) -> Result<Operand> {
        self.size_of(dim)?.ok_or(self.refuse(Reason::UnknownSize))
    }

    /// The size of a payload whose constructor may not be the chosen one. It is zero if computing
    /// it fails a check: no chosen payload can have that size, so all of the type still agree.
    pub(super) fn payload_size(&mut self, dim: Dim) -> Result<Option<Operand>> {
        if let Some(size) = self.size_at_hand(dim)? {
            return Ok(Some(size));
        }
        self.builder.open();
        let context = Context { in_payload_size: true, ..self.context };
        let size = self.within(context, |this| this.size_of(dim))?;
        let body = self.builder.close();
        Ok(size.map(|size| self.builder.zero_on_failure(body, size, self.context.span)))
    }

    /// Computes the sizes of a value of type `ty` that is about to be made, as far as they have
    /// values yet. This adds no failure, since there can be no such value without them.
    pub(super) fn anticipate_sizes(&mut self, ty: TypeId, env: EnvId) -> Result<()> {
        let shape = self.shape(ty, env)?;
        self.map_extents(&shape, &shape.skeleton(), &mut |this, extent| {
            let size = if extent.in_payload { None } else { this.size_of(extent.dim)? };
            Ok(size.unwrap_or(extent.size))
        })?;
        Ok(())
    }

    /// Notes that `size` has `value` from here to the end of the scope.
    pub(super) fn remember(&mut self, size: SizeId, value: Value, env: EnvId) {
        if !self.envs[env].is_existential {
            self.envs[env].sizes.insert(size, (value, self.builder.point()));
        }
    }

    pub(super) fn variable(&mut self, var: VarId, env: EnvId) -> Result<Value> {
        self.variable_with(var, env, Effort::Anything)?.ok_or(self.refuse(Reason::UnknownSize))
    }

    fn variable_with(&mut self, var: VarId, env: EnvId, effort: Effort) -> Result<Option<Value>> {
        Ok(match self.lookup(var, env).cloned() {
            None => None,
            Some(Bound::Value(value)) => Some(value),
            Some(Bound::Witnessed(size, _)) => Some(Value::size(size)),
            Some(Bound::Size(dim)) => self.dim_with(dim, effort)?.map(Value::size),
            Some(Bound::Mutable(locals)) => Some(self.read_mutable(&locals)),
        })
    }

    fn dim_with(&mut self, dim: Dim, effort: Effort) -> Result<Option<Operand>> {
        Ok(match dim {
            Dim::Known(size) => Some(size),
            Dim::Written(size, env) => self.size(size, env, effort)?.map(|size| size.operand()),
            Dim::Any => None,
        })
    }

    fn size(&mut self, size: SizeId, env: EnvId, effort: Effort) -> Result<Option<Value>> {
        self.spend(1)?;
        let hir = self.hir;
        if let Size::Var(var) = hir[size]
            && let Some(value) = self.variable_with(var, env, effort)?
        {
            return Ok(Some(value));
        }
        let mut remembered = self.envs.chain(env).filter_map(|env| env.sizes.get(&size));
        if let Some((value, _)) = remembered.find(|(_, point)| self.builder.is_open(*point)) {
            return Ok(Some(value.clone()));
        }
        drop(remembered);
        let value = match &hir[size] {
            Size::Literal(literal) => return Ok(Some((*literal).into())),
            Size::Var(_) | Size::Any => None,
            Size::Instance(instance) => {
                let is_plain = instance.args.types.is_empty() && instance.args.sizes.is_empty();
                let is_possible = match instance.target {
                    Target::Local(function) => self.lookup(function, env).is_some(),
                    Target::Value(_) => is_plain || effort == Effort::Anything,
                };
                is_possible.then(|| self.instance(instance, env)).transpose()?
            }
            Size::Node(op, parts) => {
                let outside = std::mem::replace(&mut self.builder.in_size, true);
                let value = self.size_node(op, parts, env, effort);
                self.builder.in_size = outside;
                value?
            }
            Size::Type(_) => unreachable!("a type is read by the node that holds it"),
            Size::Infer(_) | Size::Written(_) => unreachable!("the size has been checked"),
        };
        Ok(value.inspect(|value| self.remember(size, value.clone(), env)))
    }

    fn size_node(
        &mut self,
        op: &SizeOp,
        parts: &[SizeId],
        env: EnvId,
        effort: Effort,
    ) -> Result<Option<Value>> {
        let is_arithmetic = matches!(
            op,
            SizeOp::Project(_) | SizeOp::Prim(Op::Add | Op::Sub | Op::Mul | Op::Neg, _)
        );
        if effort == Effort::Arithmetic && !is_arithmetic {
            return Ok(None);
        }
        let (parts, shape) = match parts.split_last() {
            Some((&last, rest)) if let Size::Type(ty) = self.hir[last] => {
                let Some(shape) = self.sized_shape(ty, env)? else { return Ok(None) };
                (rest, Some(shape))
            }
            _ => (parts, None),
        };
        let typed = || shape.as_ref().expect("the node has a type");
        let strict = if *op == SizeOp::If { &parts[..1] } else { parts };
        let values = strict.iter().map(|&part| self.size(part, env, effort).transpose());
        let Some(values) = values.collect::<Option<Result<Vec<_>>>>().transpose()? else {
            return Ok(None);
        };
        let scope = self.builder.scope();
        let before = self.builder.scopes[scope].stmts.len();
        let value = match op {
            SizeOp::Prim(op, _) => self.operator(*op, None, &values)?,
            SizeOp::Apply => self.apply(&values[0], &values[1..])?,
            SizeOp::Record(names) => Value::record(names.iter().cloned().zip(values).collect()),
            SizeOp::Project(field) => values[0].field(field).clone(),
            SizeOp::Array if values.is_empty() => self.placeholder(typed(), false)?,
            SizeOp::Array => self.stack(&values),
            SizeOp::Index(subscripts) => {
                self.follow(&values[0], &[PathStep::Index(subscripts.clone())], &values[1..])
            }
            SizeOp::Update(path) => {
                let is_in_place = path.iter().any(|step| matches!(step, PathStep::Index(_)));
                let source = if is_in_place { self.copy(&values[0]) } else { values[0].clone() };
                let path = self.steps(path, &values[2..]);
                self.update(&source, &path, values[1].clone())
            }
            SizeOp::Construct(name) => self.variant(typed(), name, values)?,
            SizeOp::Coerce => self.coerce(&values[0], typed())?,
            &SizeOp::Range(kind) => {
                let second = (values.len() == 3).then(|| values[1].operand());
                self.range(values[0].leaf(), second, values[values.len() - 1].operand(), kind)
            }
            &SizeOp::Operator(op) => function(Callee::Op(op, None)),
            SizeOp::Section => self.apply(&function(Callee::Section), &values)?,
            SizeOp::Selector(path) => {
                self.apply(&function(Callee::Selector(path.clone())), &values)?
            }
            SizeOp::If => self.branch(values[0].operand(), |this, holds| {
                let arm = this.size(parts[if holds { 1 } else { 2 }], env, effort)?;
                arm.ok_or(this.refuse(Reason::UnknownSize))
            })?,
        };
        if self.builder.scopes[scope].stmts[before..].iter().any(may_read_elements) {
            self.builder.size_reads.push(self.context.span);
        }
        Ok(Some(value))
    }

    /// The shape of `ty` with its sizes computed, if they all have values.
    fn sized_shape(&mut self, ty: TypeId, env: EnvId) -> Result<Option<Shape>> {
        let mut is_sized = true;
        let shape = self.shape(ty, env)?.map_dims(&mut |dim| {
            let size = self.payload_size(dim)?;
            is_sized &= size.is_some() || matches!(dim, Dim::Any);
            Ok(size.map_or(dim, Dim::Known))
        })?;
        Ok(is_sized.then_some(shape))
    }
}

fn function(callee: Callee) -> Value {
    Closure::new(callee, Default::default()).into()
}

fn may_read_elements(stmt: &Stmt) -> bool {
    let Stmt::Assign { value: Rvalue::Operation(operation), .. } = stmt else { return true };
    !matches!(operation, Operation::Scalar { .. } | Operation::Size { .. } | Operation::Check(_))
}
