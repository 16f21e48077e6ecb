//! What names mean in one unfolding of a function.
//!
//! Every binder of HIR has its own ID and is evaluated once in an unfolding, so an environment
//! only grows, and a closure just points to the one it was made in.

use std::ops::{Index, IndexMut};

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;

use super::Specialiser;
use super::builder::Point;
use super::shape::{Dim, Shape};
use super::value::{Generics, Value};
use crate::hir::{Frame, Scheme, SizeId, TypeParamId, VarId};
use crate::mir::Operand;

pub(super) type EnvId = Idx<Env>;

#[derive(Default)]
pub(super) struct Envs {
    all: Arena<Env>,
    roots: FxHashMap<Frame, EnvId>,
}

pub(super) struct Env {
    pub(super) frame: Frame,
    parent: Option<EnvId>,
    pub(super) vars: FxHashMap<VarId, Bound>,
    pub(super) types: Vec<(TypeParamId, Shape)>,
    /// Size expressions that have been computed or read from an array, and where.
    pub(super) sizes: FxHashMap<SizeId, (Value, Point)>,
    /// The `var`s that are in scope.
    pub(super) mutables: Vec<VarId>,
    /// Size parameters that only the arguments of a function made here can tell.
    pub(super) awaited: Vec<VarId>,
    /// Whether a size here can differ from one value of the type to the next.
    pub(super) is_existential: bool,
}

#[derive(Clone)]
pub(super) enum Bound {
    Value(Value),
    /// A size parameter of a type or a `val`, whose argument is computed only if it is needed.
    Size(Dim),
    /// A size that was read from an array. It is bound while the point is open.
    Witnessed(Operand, Point),
    /// A `var`, by the locals that hold it.
    Mutable(Value),
}

impl Envs {
    /// The environment of the definitions of `frame`. It binds nothing.
    pub(super) fn root(&mut self, frame: Frame) -> EnvId {
        *self.roots.entry(frame).or_insert_with(|| self.all.alloc(Env::new(frame, None)))
    }

    pub(super) fn child(&mut self, parent: EnvId) -> EnvId {
        let Env { frame, is_existential, ref awaited, .. } = self[parent];
        let awaited = awaited.clone();
        self.all.alloc(Env { is_existential, awaited, ..Env::new(frame, Some(parent)) })
    }

    /// A child of `parent` that binds the parameters of `scheme`.
    pub(super) fn instantiate(&mut self, parent: EnvId, scheme: &Scheme, with: &Generics) -> EnvId {
        let id = self.child(parent);
        let env = &mut self[id];
        env.types = scheme.types.iter().copied().zip(with.types.iter().cloned()).collect();
        let sizes = with.sizes.iter().map(|&dim| Bound::Size(dim));
        env.vars = scheme.sizes.iter().copied().zip(sizes).collect();
        env.is_existential = with.sizes.iter().any(|dim| matches!(dim, Dim::Any));
        id
    }

    /// `env`, then the environments around it.
    pub(super) fn chain(&self, env: EnvId) -> impl Iterator<Item = &Env> {
        std::iter::successors(Some(&self[env]), |env| Some(&self[env.parent?]))
    }

    pub(super) fn type_argument(&self, param: TypeParamId, env: EnvId) -> Option<&Shape> {
        let mut bound = self.chain(env).flat_map(|env| &env.types);
        bound.find(|(bound, _)| *bound == param).map(|(_, shape)| shape)
    }
}

impl Env {
    fn new(frame: Frame, parent: Option<EnvId>) -> Self {
        let (vars, types, sizes, mutables, awaited) = Default::default();
        Self { frame, parent, vars, types, sizes, mutables, awaited, is_existential: false }
    }

    pub(super) fn await_size(&mut self, var: VarId) {
        self.awaited.push(var);
        self.is_existential = true;
    }
}

impl Specialiser<'_> {
    pub(super) fn lookup(&self, var: VarId, env: EnvId) -> Option<&Bound> {
        let is_current = |bound: &&Bound| match bound {
            Bound::Witnessed(_, point) => self.builder.is_open(*point),
            _ => true,
        };
        self.envs.chain(env).find_map(|env| env.vars.get(&var).filter(is_current))
    }

    pub(super) fn define(&mut self, var: VarId, value: Value, env: EnvId) {
        self.envs[env].vars.insert(var, Bound::Value(value));
    }
}

impl Index<EnvId> for Envs {
    type Output = Env;

    fn index(&self, id: EnvId) -> &Env {
        &self.all[id]
    }
}

impl IndexMut<EnvId> for Envs {
    fn index_mut(&mut self, id: EnvId) -> &mut Env {
        &mut self.all[id]
    }
}
