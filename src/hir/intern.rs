//! The table of types and sizes, and what it knows of each without looking inside.

use std::ops::{BitOr, Index};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Arguments, Instance, Name, Size, SizeId, SizeOp, Target, Type, TypeId, VarId};
use crate::primitive::{Op, PrimType, Scalar};

/// The most nodes that a type may have when it is written out in full.
pub(super) const MAX_TYPE_WEIGHT: u32 = 100_000;

/// Every type and size of a program.
#[derive(Debug)]
pub(crate) struct Types {
    types: IndexSet<Type, FxBuildHasher>,
    sizes: IndexSet<Size, FxBuildHasher>,
    type_facts: Vec<Facts>,
    size_facts: Vec<Facts>,
    /// Whether some type was too large, and became [`Type::Error`].
    pub(super) overflowed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Type(TypeId),
    Size(SizeId),
}

/// A set of the forms that occur in a type or a size. It lets a walk skip all the rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Has(u16);

#[derive(Clone, Copy, Debug)]
struct Facts {
    has: Has,
    weight: u32,
}

impl Has {
    const NOTHING: Self = Self(0);
    pub(super) const INFER: Self = Self(1);
    pub(super) const PARAM: Self = Self(1 << 1);
    pub(super) const ABSTRACT: Self = Self(1 << 2);
    pub(super) const FUNCTION: Self = Self(1 << 3);
    pub(super) const EXISTS: Self = Self(1 << 4);
    pub(super) const MARK: Self = Self(1 << 5);
    pub(super) const ERROR: Self = Self(1 << 6);
    /// Any size but [`Size::Any`].
    pub(super) const SIZE: Self = Self(1 << 7);
    pub(super) const ANY_SIZE: Self = Self(1 << 8);
    /// A variable in a size, or the name of a local function.
    pub(super) const VAR: Self = Self(1 << 9);
    pub(super) const VALUE: Self = Self(1 << 10);
    pub(super) const WRITTEN: Self = Self(1 << 11);
}

impl BitOr for Has {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl TypeId {
    pub(super) const BOOL: Self = Self::prim(PrimType::Bool);
    pub(super) const I64: Self = Self::prim(PrimType::I64);
    pub(super) const ERROR: Self = Self(PrimType::ALL.len() as u32);
    pub(super) const UNIT: Self = Self(Self::ERROR.0 + 1);

    pub(super) const fn prim(ty: PrimType) -> Self {
        Self(ty as u32)
    }
}

impl SizeId {
    pub(super) const ANY: Self = Self(0);
}

impl Default for Types {
    /// Holds the types and sizes that have constant IDs.
    fn default() -> Self {
        let mut table = Self {
            types: IndexSet::with_capacity_and_hasher(256, FxBuildHasher),
            sizes: IndexSet::default(),
            type_facts: Vec::new(),
            size_facts: Vec::new(),
            overflowed: false,
        };
        let prims = PrimType::ALL.iter().map(|&ty| Type::Prim(ty));
        for ty in prims.chain([Type::Error, Type::Record(Arc::default())]) {
            table.intern(ty);
        }
        table.size(Size::Any);
        table
    }
}

impl Types {
    pub(super) fn intern(&mut self, ty: Type) -> TypeId {
        let own = match ty {
            Type::Function { .. } => Has::FUNCTION,
            Type::Exists(..) => Has::EXISTS,
            Type::Param(_) => Has::PARAM,
            Type::Abstract(..) => Has::ABSTRACT,
            Type::Marked(..) => Has::MARK,
            Type::Infer(_) => Has::INFER,
            Type::Error => Has::ERROR,
            Type::Prim(_) | Type::Array(..) | Type::Record(_) | Type::Sum(_) => Has::NOTHING,
        };
        let (index, is_new) = self.types.insert_full(ty);
        let id = TypeId(index as u32);
        if is_new {
            self.type_facts.push(self.gather(own, id.into()));
        }
        if self.weight(id) > MAX_TYPE_WEIGHT {
            self.overflowed = true;
            return TypeId::ERROR;
        }
        id
    }

    pub(super) fn size(&mut self, size: Size) -> SizeId {
        let own = match size {
            Size::Any => Has::ANY_SIZE,
            Size::Literal(_) | Size::Node(..) | Size::Type(_) => Has::SIZE,
            Size::Var(_) | Size::Instance(Instance { target: Target::Local(_), .. }) => {
                Has::SIZE | Has::VAR
            }
            Size::Instance(_) => Has::SIZE | Has::VALUE,
            Size::Infer(_) => Has::SIZE | Has::INFER,
            Size::Written(_) => Has::SIZE | Has::WRITTEN,
        };
        // A function in a size may read its own sizes from its arguments, which leaves no gap.
        let hidden = if let Size::Instance(_) = size { Has::ANY_SIZE } else { Has::NOTHING };
        let (index, is_new) = self.sizes.insert_full(size);
        let id = SizeId(index as u32);
        if is_new {
            let facts = self.gather(own, id.into());
            self.size_facts.push(Facts { has: Has(facts.has.0 & !hidden.0), ..facts });
        }
        id
    }

    fn gather(&self, has: Has, node: Node) -> Facts {
        let mut facts = Facts { has, weight: 1 };
        self.children(node, &mut |child| {
            let Facts { has, weight } = self.facts(child);
            facts = Facts { has: facts.has | has, weight: facts.weight.saturating_add(weight) };
        });
        facts
    }

    fn facts(&self, node: Node) -> Facts {
        match node {
            Node::Type(ty) => self.type_facts[ty.0 as usize],
            Node::Size(size) => self.size_facts[size.0 as usize],
        }
    }

    /// Whether any of `forms` occurs in `node`.
    pub(super) fn has(&self, node: impl Into<Node>, forms: Has) -> bool {
        self.facts(node.into()).has.0 & forms.0 != 0
    }

    /// The number of nodes in `node` as a tree.
    pub(super) fn weight(&self, node: impl Into<Node>) -> u32 {
        self.facts(node.into()).weight
    }

    pub(super) fn children(&self, node: Node, each: &mut impl FnMut(Node)) {
        match node {
            Node::Type(ty) => match &self[ty] {
                &Type::Array(size, element) => {
                    [size.into(), element.into()].into_iter().for_each(each)
                }
                Type::Record(fields) => fields.iter().for_each(|&(_, ty)| each(ty.into())),
                Type::Sum(variants) => {
                    variants
                        .iter()
                        .flat_map(|(_, payload)| &**payload)
                        .for_each(|&ty| each(ty.into()));
                }
                &Type::Function { param, result, .. } => {
                    [param.into(), result.into()].into_iter().for_each(each);
                }
                &Type::Exists(_, inner) | &Type::Marked(_, inner) => each(inner.into()),
                Type::Abstract(_, args) => args.nodes().for_each(each),
                Type::Prim(_) | Type::Param(_) | Type::Infer(_) | Type::Error => {}
            },
            Node::Size(size) => match &self[size] {
                Size::Instance(instance) => instance.args.nodes().for_each(each),
                Size::Node(_, parts) => parts.iter().for_each(|&part| each(part.into())),
                &Size::Type(ty) => each(ty.into()),
                Size::Literal(_) | Size::Var(_) | Size::Any | Size::Infer(_) | Size::Written(_) => {
                }
            },
        }
    }

    pub(super) fn function(&mut self, param: TypeId, result: TypeId) -> TypeId {
        self.intern(Type::Function { name: None, param, result })
    }

    pub(super) fn array(&mut self, size: SizeId, element: TypeId) -> TypeId {
        self.intern(Type::Array(size, element))
    }

    pub(super) fn record(&mut self, mut fields: Vec<(Name, TypeId)>) -> TypeId {
        fields.sort_by(|a, b| super::field_order(&a.0, &b.0));
        self.intern(Type::Record(fields.into()))
    }

    pub(super) fn exists(&mut self, vars: Vec<VarId>, ty: TypeId) -> TypeId {
        if vars.is_empty() { ty } else { self.intern(Type::Exists(vars.into(), ty)) }
    }

    pub(super) fn var(&mut self, var: VarId) -> SizeId {
        self.size(Size::Var(var))
    }

    pub(super) fn constant(&mut self, value: i64) -> SizeId {
        self.size(Size::Literal(Scalar::i64(value)))
    }

    pub(super) fn arithmetic(&mut self, op: Op, left: SizeId, right: SizeId) -> SizeId {
        self.size(Size::Node(SizeOp::Prim(op, PrimType::I64), [left, right].into()))
    }
}

impl Arguments {
    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> {
        self.sizes.iter().map(|&size| size.into()).chain(self.types.iter().map(|&ty| ty.into()))
    }
}

impl From<TypeId> for Node {
    fn from(ty: TypeId) -> Self {
        Self::Type(ty)
    }
}

impl From<SizeId> for Node {
    fn from(size: SizeId) -> Self {
        Self::Size(size)
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}

impl Index<SizeId> for Types {
    type Output = Size;

    fn index(&self, id: SizeId) -> &Size {
        &self.sizes[id.0 as usize]
    }
}
