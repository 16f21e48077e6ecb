//! Evaluates expressions, in the order that HIR gives for their operands.

use std::rc::Rc;

use itertools::Itertools;

use super::env::{Bound, EnvId};
use super::error::Result;
use super::shape::{Dim, Shape};
use super::value::{Sum, Value};
use super::{Context, SizeTiming, Specialiser};
use crate::hir::{
    self, Attr, Binding, ExprId, ExprKind, Name, NewSize, Notation, Size, TypeId, field_order,
};
use crate::mir::{Inline, Operand, Operation};
use crate::primitive::PrimType;
use crate::value::Fault;

impl<'a> Specialiser<'a> {
    pub(super) fn expr(&mut self, id: ExprId, env: EnvId) -> Result<Value> {
        let hir = self.hir;
        let hir::Expr { kind, ty, span } = &hir[id];
        self.at(*span, |this| {
            this.spend(1)?;
            if this.size_timing == SizeTiming::Early {
                this.anticipate_sizes(*ty, env)?;
            }
            let value = this.nested(1, |this| this.expr_kind(kind, *ty, env))?;
            this.bind_new_sizes(id, &value, env)?;
            let is_settled = match kind {
                ExprKind::Var(var) => matches!(this.lookup(*var, env), Some(Bound::Value(_))),
                _ => matches!(kind, ExprKind::Record(_) | ExprKind::Let(..)),
            };
            if is_settled { Ok(value) } else { this.settle(value, *ty, env) }
        })
    }

    pub(super) fn exprs(&mut self, exprs: &[ExprId], env: EnvId) -> Result<Vec<Value>> {
        exprs.iter().map(|&expr| self.expr(expr, env)).collect()
    }

    pub(super) fn scalar(&mut self, expr: ExprId, env: EnvId) -> Result<Operand> {
        Ok(self.expr(expr, env)?.operand())
    }

    fn expr_kind(&mut self, kind: &'a ExprKind, ty: TypeId, env: EnvId) -> Result<Value> {
        Ok(match kind {
            ExprKind::Literal(literal) => (*literal).into(),
            ExprKind::Scalars(scalars) if !scalars.is_empty() => self.scalars(scalars),
            ExprKind::Array(rows) if !rows.is_empty() => {
                let rows = self.exprs(rows, env)?;
                self.stack(&rows)
            }
            ExprKind::Scalars(_) | ExprKind::Array(_) => {
                let shape = self.shape(ty, env)?;
                self.placeholder(&shape, false)?
            }
            ExprKind::Hole => {
                self.check(Operand::bool(false), Fault::Hole, &[]);
                let shape = self.shape(ty, env)?;
                self.placeholder(&shape, false)?
            }
            ExprKind::Var(var) => self.variable(*var, env)?,
            ExprKind::Instance(instance) => self.instance(instance, env)?,
            ExprKind::Record(fields) => self.record(fields, env)?,
            ExprKind::Construct(name, payload) => self.construct(name, payload, ty, env)?,
            &ExprKind::Range { start, second, end, kind } => {
                let start = self.expr(start, env)?;
                let second = second.map(|second| self.scalar(second, env)).transpose()?;
                let end = self.scalar(end, env)?;
                self.range(start.leaf(), second, end, kind)
            }
            ExprKind::Access(base, step) => {
                let base = self.expr(*base, env)?;
                let step = self.step(step, env)?;
                self.access(&base, &step)
            }
            ExprKind::Update { source, path, value } => {
                let path: Vec<_> = path.iter().map(|step| self.step(step, env)).try_collect()?;
                let value = self.expr(*value, env)?;
                let source = self.expr(*source, env)?;
                self.update(&source, &path, value)
            }
            ExprKind::Op(op, operands) => {
                let operands = self.exprs(operands, env)?;
                self.operator(*op, None, &operands)?
            }
            ExprKind::Apply { function, args, notation } => {
                self.application(*function, args, *notation, env)?
            }
            ExprKind::Lambda(function) => self.local_function(function, None, env)?,
            ExprKind::Let(bindings, body) => {
                bindings.iter().try_for_each(|binding| self.binding(binding, env))?;
                self.expr(*body, env)?
            }
            &ExprKind::If { condition, then, otherwise } => {
                let condition = self.scalar(condition, env)?;
                let arm = |holds| if holds { then } else { otherwise };
                self.branch(condition, |this, holds| this.expr(arm(holds), env))?
            }
            ExprKind::Match(scrutinee, cases) => {
                let scrutinee = self.expr(*scrutinee, env)?;
                self.cases(&scrutinee, cases, env)?
            }
            ExprKind::Loop(looped) => self.loop_expr(looped, env)?,
            ExprKind::Do(stmts, result) => self.do_block(stmts, *result, env)?,
            ExprKind::Ascribe(expr, _) => self.expr(*expr, env)?,
            ExprKind::Coerce(expr, _) => {
                let value = self.expr(*expr, env)?;
                let shape = self.shape(ty, env)?;
                self.coerce(&value, &shape)?
            }
            ExprKind::Assert { condition, body } => {
                let holds = self.scalar(*condition, env)?;
                let span = self.hir[*condition].span;
                let text = self.sources[span.file].text.get(span.range()).unwrap_or_default();
                self.check(holds, Fault::Assert(text.into()), &[]);
                self.expr(*body, env)?
            }
            ExprKind::Attributed(attr, expr) => self.attributed(attr, *expr, env)?,
        })
    }

    pub(super) fn binding(&mut self, binding: &'a Binding, env: EnvId) -> Result<()> {
        match binding {
            Binding::Value { sizes, pat, value } => {
                let value = self.expr(*value, env)?;
                let vars = sizes.iter().map(|&(var, _)| var).collect_vec();
                self.witness(&vars, &value, self.hir[*pat].ty, env)?;
                self.bind(*pat, &value, env)?;
                for &(var, size) in sizes {
                    if self.lookup(var, env).is_none() {
                        let size = Value::size(self.needed_size(Dim::Written(size, env))?);
                        self.name(&size, var);
                        self.define(var, size, env);
                    }
                }
            }
            Binding::Function { name, scheme, function } => {
                let function = self.local_function(function, Some((*name, scheme)), env)?;
                self.define(*name, function, env);
            }
        }
        Ok(())
    }

    fn bind_new_sizes(&mut self, expr: ExprId, value: &Value, env: EnvId) -> Result<()> {
        let mut unknown = Vec::new();
        for &new in self.hir.new_sizes(expr) {
            match new {
                NewSize::Shape(var) => unknown.push(var),
                NewSize::Value(size) => match self.hir[size] {
                    Size::Var(var) if self.lookup(var, env).is_none() => {
                        self.define(var, value.clone(), env);
                    }
                    _ => self.remember(size, value.clone(), env),
                },
            }
        }
        self.witness(&unknown, value, self.hir[expr].ty, env)?;
        // What is left has been dropped by an abstract type.
        for var in unknown {
            if self.lookup(var, env).is_none() {
                self.define(var, Value::size(Operand::i64(0)), env);
            }
        }
        Ok(())
    }

    fn record(&mut self, fields: &[(Name, ExprId)], env: EnvId) -> Result<Value> {
        let field = |(name, expr): &(Name, _)| Ok((name.clone(), self.expr(*expr, env)?));
        let mut fields: Vec<_> = fields.iter().map(field).try_collect()?;
        fields.sort_by(|(left, _), (right, _)| field_order(left, right));
        let record = Value::record(fields);
        self.spend(record.leaves().len())?;
        Ok(record)
    }

    fn construct(
        &mut self,
        name: &Name,
        payload: &[ExprId],
        ty: TypeId,
        env: EnvId,
    ) -> Result<Value> {
        let shape = self.shape(ty, env)?;
        let Shape::Sum(variants) = &shape else { panic!("a constructor makes a sum") };
        // The sizes of the other payloads come first, since this one may consume what they read.
        let mut variants = variants.to_vec();
        for (_, parts) in variants.iter_mut().filter(|(variant, _)| variant != name) {
            for part in parts {
                *part = part.map_dims(&mut |dim| match dim {
                    Dim::Written(size, _) if matches!(self.hir[size], Size::Node(..)) => {
                        Ok(self.payload_size(dim)?.map_or(dim, Dim::Known))
                    }
                    _ => Ok(dim),
                })?;
            }
        }
        let payload = self.exprs(payload, env)?;
        self.variant(&Shape::Sum(variants.into()), name, payload)
    }

    /// The value of the sum type `shape` that has this constructor and payload.
    pub(super) fn variant(
        &mut self,
        shape: &Shape,
        name: &Name,
        payload: Vec<Value>,
    ) -> Result<Value> {
        let Shape::Sum(variants) = shape else { panic!("a constructor makes a sum") };
        if !shape.is_data() {
            return Ok(Value::Variant(name.clone(), Rc::from(payload)));
        }
        let chosen = variants.iter().position(|(variant, _)| variant == name);
        self.sum_of(variants, chosen.expect("the type has the constructor"), payload)
    }

    /// The sum of the given variants whose constructor is `chosen`.
    pub(super) fn sum_of(
        &mut self,
        variants: &[(Name, Vec<Shape>)],
        chosen: usize,
        mut payload: Vec<Value>,
    ) -> Result<Value> {
        let variants = variants.iter().enumerate().map(|(position, (name, shapes))| {
            let payload = if position == chosen {
                std::mem::take(&mut payload)
            } else {
                shapes.iter().map(|shape| self.placeholder(shape, true)).try_collect()?
            };
            Ok((name.clone(), payload))
        });
        Ok(Sum::construct(chosen, variants.try_collect()?))
    }

    fn application(
        &mut self,
        function: ExprId,
        args: &[ExprId],
        notation: Notation,
        env: EnvId,
    ) -> Result<Value> {
        let inline = self.context.inline.take();
        let args = if notation == Notation::Prefix {
            let mut args: Vec<_> =
                args.iter().rev().map(|&arg| self.expr(arg, env)).try_collect()?;
            args.reverse();
            args
        } else {
            self.exprs(args, env)?
        };
        let function = self.expr(function, env)?;
        self.apply_as(&function, &args, inline)
    }

    fn attributed(&mut self, attr: &Attr, expr: ExprId, env: EnvId) -> Result<Value> {
        let name = attr.name.text.as_str();
        let outside = self.context;
        let is_application = matches!(self.hir[expr].kind, ExprKind::Apply { .. });
        let context = match name {
            "blank" | "scratch" => return self.unspecified(expr, env),
            "unsafe" => Context { is_unsafe: true, ..outside },
            "sequential" => Context { sequential: true, sequential_inside: true, ..outside },
            "sequential_outer" => Context { sequential: true, ..outside },
            "sequential_inner" => Context { sequential_inside: true, ..outside },
            "inline" if is_application => Context { inline: Some(Inline::Always), ..outside },
            "noinline" if is_application => Context { inline: Some(Inline::Never), ..outside },
            _ => outside,
        };
        let value = self.within(context, |this| this.expr(expr, env))?;
        Ok(match name {
            "param" => self.tuned(attr, self.hir[expr].ty).unwrap_or(value),
            "opaque" => self.opaque(&value),
            "trace" => {
                let label = &attr.args.first().unwrap_or(attr).name.text;
                for value in value.operands() {
                    self.builder
                        .perform(Vec::new(), Operation::Trace { label: label.clone(), value });
                }
                value
            }
            _ => value,
        })
    }

    /// Any value of the type of `expr`, which runs only if that is the way to learn its sizes.
    fn unspecified(&mut self, expr: ExprId, env: EnvId) -> Result<Value> {
        let shape = self.shape(self.hir[expr].ty, env)?;
        let mut is_sized = shape.is_data() && self.hir.new_sizes(expr).is_empty();
        shape.map_dims(&mut |dim| {
            is_sized &= self.size_of(dim)?.is_some();
            Ok(dim)
        })?;
        if is_sized {
            return self.placeholder(&shape, false);
        }
        let value = self.expr(expr, env)?;
        Ok(self.blank(&value))
    }

    /// The value that `#[param(name)]` has been given, for an expression of type `ty`.
    fn tuned(&self, attr: &Attr, ty: TypeId) -> Option<Value> {
        let value = self.tuning.get(attr.args.first()?.name.text.as_str())?;
        (self.hir[ty] == hir::Type::Prim(PrimType::I64)).then(|| Value::size(Operand::i64(*value)))
    }
}
