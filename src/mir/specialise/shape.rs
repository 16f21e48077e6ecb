//! Types with their parameters and abstractions filled in, and how their sizes meet a value's.
//!
//! A leaf always carries its true sizes. Wherever a value meets a type it is *settled*: a size
//! for which the type already has an operand is replaced by that operand, and otherwise the type
//! learns the operand from the value. So one size is one operand, and a size expression is only
//! computed where no array has it yet.

use std::rc::Rc;

use itertools::Itertools;

use super::builder::Fact;
use super::env::{Bound, EnvId};
use super::error::{Reason, Result};
use super::value::{Callee, Closure, Generics, Leaf, Sum, Value};
use super::{CALL_DEPTH, Specialiser};
use crate::hir::{AbstractKind, Arguments, Name, Size, SizeId, Type, TypeId, VarId};
use crate::mir::{Operand, Operation};
use crate::primitive::{Op, PrimType, Scalar};

#[derive(Clone)]
pub(super) enum Shape {
    Prim(PrimType),
    Unit,
    Array(Dim, Rc<Shape>),
    Record(Rc<[(Name, Shape)]>),
    Sum(Rc<[(Name, Vec<Shape>)]>),
    /// Holds the result, without its sizes.
    Function(Rc<Shape>),
    Accumulator,
}

#[derive(Clone, Copy)]
pub(super) enum Dim {
    Known(Operand),
    Written(SizeId, EnvId),
    /// Each value has its own.
    Any,
}

/// One dimension of one leaf, as its type and its value have it.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) dim: Dim,
    pub(super) size: Operand,
    /// Whether it is inside the payload of a sum. If that constructor is not the chosen one,
    /// the type may give a negative size, and the leaf then has zero.
    pub(super) in_payload: bool,
}

impl Shape {
    /// Whether its values are [`Value::is_data`].
    pub(super) fn is_data(&self) -> bool {
        match self {
            Self::Prim(_) | Self::Unit | Self::Array(..) => true,
            Self::Record(fields) => fields.iter().all(|(_, field)| field.is_data()),
            Self::Sum(variants) => variants.iter().flat_map(|(_, parts)| parts).all(Self::is_data),
            Self::Function(_) | Self::Accumulator => false,
        }
    }

    /// A value of this shape in which every operand and size is zero.
    pub(super) fn skeleton(&self) -> Value {
        let skeletons = |parts: &[Self]| parts.iter().map(Self::skeleton).collect_vec();
        match self {
            Self::Prim(prim) => Scalar::zero(*prim).into(),
            Self::Unit => Value::unit(),
            Self::Array(_, row) => {
                row.skeleton().map_leaves(&mut |leaf| leaf.reshaped(0, &[Operand::i64(0)]))
            }
            Self::Record(fields) => Value::Record(
                fields.iter().map(|(name, of)| (name.clone(), of.skeleton())).collect(),
            ),
            Self::Sum(variants) if self.is_data() => {
                let variants =
                    variants.iter().map(|(name, parts)| (name.clone(), skeletons(parts)));
                Sum::construct(0, variants.collect())
            }
            Self::Sum(variants) => {
                Value::Variant(variants[0].0.clone(), skeletons(&variants[0].1).into())
            }
            Self::Function(result) => {
                Closure::new(Callee::Hole(Self::clone(result)), Rc::default()).into()
            }
            Self::Accumulator => Value::Accumulator(Operand::bool(false)),
        }
    }

    pub(super) fn map_dims(&self, f: &mut impl FnMut(Dim) -> Result<Dim>) -> Result<Self> {
        Ok(match self {
            Self::Array(dim, row) => Self::Array(f(*dim)?, Rc::new(row.map_dims(f)?)),
            Self::Record(fields) => Self::Record(
                fields
                    .iter()
                    .map(|(name, of)| Ok((name.clone(), of.map_dims(f)?)))
                    .try_collect()?,
            ),
            Self::Sum(variants) => {
                let variant = |(name, parts): &(Name, Vec<Self>)| {
                    Ok((name.clone(), parts.iter().map(|part| part.map_dims(f)).try_collect()?))
                };
                Self::Sum(variants.iter().map(variant).try_collect()?)
            }
            Self::Prim(_) | Self::Unit | Self::Function(_) | Self::Accumulator => self.clone(),
        })
    }
}

impl Specialiser<'_> {
    pub(super) fn shape(&mut self, ty: TypeId, env: EnvId) -> Result<Shape> {
        self.spend(1)?;
        let hir = self.hir;
        Ok(match &hir[ty] {
            Type::Prim(prim) => Shape::Prim(*prim),
            Type::Array(size, row) => {
                Shape::Array(self.dim(*size, env), Rc::new(self.shape(*row, env)?))
            }
            Type::Record(fields) if fields.is_empty() => Shape::Unit,
            Type::Record(fields) => {
                let field = |(name, ty): &(Name, _)| Ok((name.clone(), self.shape(*ty, env)?));
                Shape::Record(fields.iter().map(field).try_collect()?)
            }
            Type::Sum(variants) => {
                let variants = variants
                    .iter()
                    .map(|(name, parts)| Ok((name.clone(), self.shapes(parts, env)?)));
                Shape::Sum(variants.try_collect()?)
            }
            Type::Function { result, .. } => {
                let result = self.shape(*result, env)?.map_dims(&mut |_| Ok(Dim::Any))?;
                Shape::Function(Rc::new(result))
            }
            Type::Exists(sizes, ty) => {
                let inner = self.envs.child(env);
                self.envs[inner].is_existential = true;
                self.envs[inner].vars.extend(sizes.iter().map(|&var| (var, Bound::Size(Dim::Any))));
                self.shape(*ty, inner)?
            }
            Type::Param(param) => {
                self.envs.type_argument(*param, env).expect("a type parameter is bound").clone()
            }
            Type::Abstract(id, arguments) => {
                let linked =
                    self.linker.abstract_type(self.envs[env].frame, *id, &mut self.steps_left);
                let (frame, id) = linked.ok_or(self.refuse(Reason::TooLarge))?;
                let AbstractKind::Defined(scheme) = &hir[id].kind else {
                    return Ok(Shape::Accumulator);
                };
                let generics = self.generics(arguments, env)?;
                let root = self.envs.root(frame);
                let has_params = !(scheme.types.is_empty() && scheme.sizes.is_empty());
                let inner =
                    if has_params { self.envs.instantiate(root, scheme, &generics) } else { root };
                self.nested(CALL_DEPTH, |this| this.shape(scheme.ty, inner))?
            }
            Type::Marked(_, ty) => self.shape(*ty, env)?,
            Type::Infer(_) | Type::Error => unreachable!("the type has been checked"),
        })
    }

    fn shapes(&mut self, types: &[TypeId], env: EnvId) -> Result<Vec<Shape>> {
        types.iter().map(|&ty| self.shape(ty, env)).collect()
    }

    pub(super) fn generics(&mut self, arguments: &Arguments, env: EnvId) -> Result<Generics> {
        let sizes = arguments.sizes.iter().map(|&size| self.dim(size, env)).collect();
        Ok(Generics { types: self.shapes(&arguments.types, env)?, sizes })
    }

    fn dim(&self, size: SizeId, env: EnvId) -> Dim {
        match self.hir[size] {
            Size::Any => Dim::Any,
            Size::Literal(size) => Dim::Known(Operand::Const(size)),
            Size::Var(var) if let Some(Bound::Size(dim)) = self.lookup(var, env) => *dim,
            _ => Dim::Written(size, env),
        }
    }

    /// Makes `value` and its type agree on their operands for sizes.
    pub(super) fn settle(&mut self, value: Value, ty: TypeId, env: EnvId) -> Result<Value> {
        if !value.has_arrays() {
            return Ok(value);
        }
        let shape = self.shape(ty, env)?;
        self.map_extents(&shape, &value, &mut |this, Extent { dim, size, in_payload }| {
            if in_payload {
                return Ok(size);
            }
            let size = this.size_at_hand(dim)?.unwrap_or_else(|| {
                if let Dim::Written(written, env) = dim {
                    this.remember(written, Value::size(size), env);
                }
                size
            });
            if size.local().is_some() {
                this.builder.learn(Fact::NotNegative(size));
            }
            Ok(size)
        })
    }

    /// Binds those of `vars` that are unbound and stand alone as a size in `ty`, from `value`.
    pub(super) fn witness(
        &mut self,
        vars: &[VarId],
        value: &Value,
        ty: TypeId,
        env: EnvId,
    ) -> Result<()> {
        if vars.is_empty() || !value.has_arrays() {
            return Ok(());
        }
        let shape = self.shape(ty, env)?;
        let mut found = Vec::new();
        self.map_extents(&shape, value, &mut |this, extent| {
            if let Dim::Written(size, _) = extent.dim
                && let Size::Var(var) = this.hir[size]
                && vars.contains(&var)
            {
                found.push((var, extent));
            }
            Ok(extent.size)
        })?;
        found.sort_by_key(|(_, extent)| extent.in_payload);
        for (var, extent) in found {
            if self.lookup(var, env).is_none() {
                self.name(&Value::size(extent.size), var);
                let bound = Bound::Witnessed(extent.size, self.builder.point());
                self.envs[env].vars.insert(var, bound);
            }
        }
        Ok(())
    }

    /// A value of `shape` whose contents do not matter. Its arrays are fresh.
    pub(super) fn placeholder(&mut self, shape: &Shape, in_payload: bool) -> Result<Value> {
        let sized = self.map_extents(shape, &shape.skeleton(), &mut |this, extent| {
            let in_payload = in_payload || extent.in_payload;
            let size =
                if in_payload { this.payload_size(extent.dim)? } else { this.size_of(extent.dim)? };
            Ok(this.valid_size(size.unwrap_or(extent.size), in_payload))
        })?;
        Ok(self.blank(&sized))
    }

    /// A value with the sizes of `like`, whose contents do not matter.
    pub(super) fn blank(&mut self, like: &Value) -> Value {
        like.map_leaves(&mut |leaf| {
            if !leaf.is_array() {
                return leaf.at(Operand::Const(Scalar::zero(leaf.elem)));
            }
            let blank = Operation::Blank { elem: leaf.elem, shape: leaf.dims.to_vec() };
            self.builder.operation(leaf, blank)
        })
    }

    /// The size to make an array with, when its type says `size`. See [`Extent::in_payload`].
    pub(super) fn valid_size(&mut self, size: Operand, in_payload: bool) -> Operand {
        if in_payload && !self.builder.is_not_negative(size) {
            return self.builder.index_op(Op::Max, size, Operand::i64(0));
        }
        self.check_size(size);
        size
    }

    /// Gives each dimension of each leaf of `value` the size that `f` gives.
    pub(super) fn map_extents(
        &mut self,
        shape: &Shape,
        value: &Value,
        f: &mut impl FnMut(&mut Self, Extent) -> Result<Operand>,
    ) -> Result<Value> {
        ExtentWalk { specialiser: self, f, outer: Vec::new(), in_payload: false }
            .value(shape, value)
    }
}

struct ExtentWalk<'s, 'a, F> {
    specialiser: &'s mut Specialiser<'a>,
    f: &'s mut F,
    /// The dimensions of the arrays around the current part, and whether each is in a payload.
    outer: Vec<(Dim, bool)>,
    in_payload: bool,
}

impl<'a, F: FnMut(&mut Specialiser<'a>, Extent) -> Result<Operand>> ExtentWalk<'_, 'a, F> {
    fn value(&mut self, shape: &Shape, value: &Value) -> Result<Value> {
        Ok(match (shape, value) {
            (Shape::Array(dim, row), _) => {
                self.outer.push((*dim, self.in_payload));
                let value = self.value(row, value)?;
                self.outer.pop();
                value
            }
            (_, Value::Leaf(leaf)) => Value::Leaf(self.leaf(leaf)?),
            (Shape::Record(shapes), Value::Record(fields)) => {
                let fields = shapes.iter().zip(fields.iter()).map(|((name, shape), (_, field))| {
                    Ok((name.clone(), self.value(shape, field)?))
                });
                Value::Record(fields.try_collect()?)
            }
            (Shape::Sum(shapes), Value::Sum(sum)) => {
                let tag = self.leaf(&sum.tag)?;
                let variants =
                    shapes.iter().zip(&sum.variants).map(|((name, shapes), (_, parts))| {
                        Ok((name.clone(), self.payload(shapes, parts)?))
                    });
                Value::Sum(Rc::new(Sum { tag, variants: variants.try_collect()? }))
            }
            (Shape::Sum(shapes), Value::Variant(chosen, parts)) => {
                let variant = shapes.iter().find(|(name, _)| name == chosen);
                let (_, shapes) = variant.expect("the type has the constructor");
                Value::Variant(chosen.clone(), self.payload(shapes, parts)?.into())
            }
            _ => value.clone(),
        })
    }

    fn payload(&mut self, shapes: &[Shape], parts: &[Value]) -> Result<Vec<Value>> {
        let outside = std::mem::replace(&mut self.in_payload, true);
        let parts = shapes.iter().zip(parts).map(|(shape, part)| self.value(shape, part)).collect();
        self.in_payload = outside;
        parts
    }

    fn leaf(&mut self, leaf: &Leaf) -> Result<Leaf> {
        let dims = self.outer.iter().zip_eq(&leaf.dims).map(|(&(dim, in_payload), &size)| {
            (self.f)(self.specialiser, Extent { dim, size, in_payload })
        });
        Ok(Leaf { dims: dims.try_collect()?, ..*leaf })
    }
}
