//! Moves values, closures and all, from one function of MIR to another.
//!
//! A relocator replaces every run-time leaf, in a fixed order, and describes what is left: the
//! [`Key`]. Values with equal keys differ only in their leaves, and so can share an instance.
//! Relocating once computes the sizes that are still written in types and cuts each environment
//! down to what its code mentions. After that a value needs nothing of the function it is from.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::call::Code;
use super::env::{Bound, EnvId};
use super::error::Result;
use super::shape::{Dim, Shape};
use super::value::{Callee, Closure, Generics, Leaf, Value};
use super::{CALL_DEPTH, Specialiser};
use crate::hir::{ExprId, Frame, Intrinsic, Name, Path, TypeParamId, VarId};
use crate::mir::{Inline, Type};
use crate::primitive::{Op, PrimType, Scalar};

pub(super) type Key = Vec<Token>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Token {
    Leaf(Type),
    Name(Name),
    /// Starts a part that has this many parts.
    Group(usize),
    Var(VarId),
    Type(TypeParamId),
    AnySize,
    Array,
    Sum,
    Function,
    Accumulator,
    Code(ExprId, Frame),
    Intrinsic(Intrinsic),
    Op(Op, Option<PrimType>),
    Fold(Op, Scalar),
    Section,
    Selector(Path),
    /// A closure of a constant, which lives as long as the specialiser.
    Closed(*const Closure),
    /// The closure that was met at this position among them.
    Again(usize),
    NeverInlined,
}

pub(super) struct Relocator<'s, 'a> {
    specialiser: &'s mut Specialiser<'a>,
    replace: &'s mut dyn FnMut(&mut Builder, &Leaf) -> Leaf,
    key: Key,
    /// Closures can share closures, so each is relocated once. The original is kept alive.
    seen: FxHashMap<*const Closure, (usize, Rc<Closure>, Value)>,
    has_accumulator: bool,
}

impl<'s, 'a> Relocator<'s, 'a> {
    pub(super) fn new(
        specialiser: &'s mut Specialiser<'a>,
        replace: &'s mut dyn FnMut(&mut Builder, &Leaf) -> Leaf,
    ) -> Self {
        let (key, seen, has_accumulator) = Default::default();
        Self { specialiser, replace, key, seen, has_accumulator }
    }

    /// The key of all that has been relocated, unless some of it cannot leave its function.
    pub(super) fn key(mut self, inline: Inline) -> Option<Key> {
        self.key.extend((inline == Inline::Never).then_some(Token::NeverInlined));
        (!self.has_accumulator).then_some(self.key)
    }

    /// Relocates a call: the environment of its type and size parameters, and its arguments.
    pub(super) fn call(
        &mut self,
        code: &Code,
        env: EnvId,
        args: &[Value],
    ) -> Result<(EnvId, Vec<Value>)> {
        let moved = self.captures(code.function.body, env)?;
        if let (Some(scheme), Some(_)) = (code.scheme, code.definition) {
            self.bindings(scheme.sizes.iter(), scheme.types.iter(), env, moved)?;
        }
        Ok((moved, self.values(args)?))
    }

    pub(super) fn value(&mut self, value: &Value) -> Result<Value> {
        self.specialiser.spend(1)?;
        Ok(match value {
            Value::Leaf(_) | Value::Sum(_) => value.map_leaves(&mut |leaf| self.leaf(leaf)),
            Value::Record(fields) => {
                self.key.push(Token::Group(fields.len()));
                let field = |(name, field): &(Name, Value)| Ok((name.clone(), self.value(field)?));
                Value::Record(fields.iter().map(field).try_collect()?)
            }
            Value::Variant(name, payload) => {
                self.key.push(Token::Name(name.clone()));
                Value::Variant(name.clone(), self.values(payload)?.into())
            }
            Value::Function(closure) if closure.is_closed.get() => {
                self.key.push(Token::Closed(Rc::as_ptr(closure)));
                value.clone()
            }
            Value::Function(closure) => {
                if let Some((position, _, moved)) = self.seen.get(&Rc::as_ptr(closure)) {
                    self.key.push(Token::Again(*position));
                    return Ok(moved.clone());
                }
                self.specialiser.descend(CALL_DEPTH)?;
                let moved = Value::from(self.closure(closure)?);
                self.specialiser.depth -= CALL_DEPTH;
                let entry = (self.seen.len(), closure.clone(), moved.clone());
                self.seen.insert(Rc::as_ptr(closure), entry);
                moved
            }
            Value::Accumulator(_) => {
                self.has_accumulator = true;
                value.clone()
            }
        })
    }

    fn values(&mut self, values: &[Value]) -> Result<Vec<Value>> {
        self.key.push(Token::Group(values.len()));
        values.iter().map(|value| self.value(value)).collect()
    }

    fn leaf(&mut self, leaf: &Leaf) -> Leaf {
        self.key.push(Token::Leaf(leaf.ty()));
        (self.replace)(&mut self.specialiser.builder, leaf)
    }

    fn closure(&mut self, closure: &Closure) -> Result<Closure> {
        let mut callee = closure.callee.clone();
        match &mut callee {
            Callee::Code(body, env) => *env = self.captures(*body, *env)?,
            Callee::Intrinsic(intrinsic, _) => self.key.push(Token::Intrinsic(*intrinsic)),
            Callee::Op(op, ty) => self.key.push(Token::Op(*op, *ty)),
            Callee::Fold(op, neutral) => self.key.push(Token::Fold(*op, *neutral)),
            Callee::Section => self.key.push(Token::Section),
            Callee::Selector(path) => self.key.push(Token::Selector(path.clone())),
            Callee::Hole(result) => self.describe(result),
        }
        let Generics { types, sizes } = &*closure.generics;
        let generics = Rc::new(Generics {
            types: types.iter().map(|shape| self.shape(shape)).try_collect()?,
            sizes: sizes.iter().map(|&dim| self.dim(dim)).try_collect()?,
        });
        Ok(Closure { callee, generics, args: self.values(&closure.args)?, ..closure.reopened() })
    }

    /// An environment with what the code that has `body` takes from `env`.
    fn captures(&mut self, body: ExprId, env: EnvId) -> Result<EnvId> {
        let envs = &mut self.specialiser.envs;
        let frame = envs[env].frame;
        let root = envs.root(frame);
        let moved = envs.child(root);
        for var in envs[env].awaited.clone() {
            envs[moved].await_size(var);
        }
        self.key.push(Token::Code(body, frame));
        if self.specialiser.codes[&body].definition.is_none() {
            let mentions = self.specialiser.mentions(body);
            self.bindings(mentions.vars.iter(), mentions.types.iter(), env, moved)?;
        }
        Ok(moved)
    }

    fn bindings<'i>(
        &mut self,
        vars: impl Iterator<Item = &'i VarId>,
        types: impl Iterator<Item = &'i TypeParamId>,
        from: EnvId,
        to: EnvId,
    ) -> Result<()> {
        for &var in vars {
            let Some(bound) = self.specialiser.lookup(var, from).cloned() else { continue };
            self.key.push(Token::Var(var));
            let bound = match bound {
                Bound::Value(value) => Bound::Value(self.value(&value)?),
                Bound::Witnessed(size, _) => Bound::Value(self.value(&Value::size(size))?),
                Bound::Size(dim) => Bound::Size(self.dim(dim)?),
                Bound::Mutable(_) => unreachable!("a closure holds a snapshot of a `var`"),
            };
            self.specialiser.envs[to].vars.insert(var, bound);
        }
        for &param in types {
            let Some(shape) = self.specialiser.envs.type_argument(param, from).cloned() else {
                continue;
            };
            self.key.push(Token::Type(param));
            let shape = self.shape(&shape)?;
            self.specialiser.envs[to].types.push((param, shape));
        }
        Ok(())
    }

    fn shape(&mut self, shape: &Shape) -> Result<Shape> {
        self.describe(shape);
        shape.map_dims(&mut |dim| self.dim(dim))
    }

    fn dim(&mut self, dim: Dim) -> Result<Dim> {
        let Some(size) = self.specialiser.size_of(dim)? else {
            self.key.push(Token::AnySize);
            return Ok(Dim::Any);
        };
        Ok(Dim::Known(self.leaf(&Leaf::scalar(size, PrimType::I64)).operand))
    }

    /// Adds the structure of `shape` to the key.
    fn describe(&mut self, shape: &Shape) {
        match shape {
            Shape::Prim(prim) => self.key.push(Token::Leaf(Type::Scalar(*prim))),
            Shape::Unit => self.key.push(Token::Group(0)),
            Shape::Accumulator => self.key.push(Token::Accumulator),
            Shape::Array(_, inner) | Shape::Function(inner) => {
                self.key.push(if let Shape::Array(..) = shape {
                    Token::Array
                } else {
                    Token::Function
                });
                self.describe(inner);
            }
            Shape::Record(fields) => {
                self.key.push(Token::Group(fields.len()));
                for (name, field) in fields.iter() {
                    self.key.push(Token::Name(name.clone()));
                    self.describe(field);
                }
            }
            Shape::Sum(variants) => {
                self.key.extend([Token::Sum, Token::Group(variants.len())]);
                for (name, payload) in variants.iter() {
                    self.key.extend([Token::Name(name.clone()), Token::Group(payload.len())]);
                    payload.iter().for_each(|part| self.describe(part));
                }
            }
        }
    }
}
