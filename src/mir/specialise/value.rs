//! What the specialiser knows of a value: its structure, and where its leaves are.
//!
//! An array of records is a record whose leaves have one more dimension, and likewise for sums.
//! So `zip` changes nothing, and an array operation is applied to each leaf. `()` has a leaf, a
//! `bool` that is `false`, so that an array of them has a shape.

use std::cell::Cell;
use std::rc::Rc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::env::EnvId;
use super::shape::{Dim, Shape};
use crate::hir::{ExprId, Intrinsic, Name, Path, field_position};
use crate::mir::{Operand, Type};
use crate::primitive::{Op, PrimType, Scalar};

pub(super) type Dims = SmallVec<[Operand; 2]>;

#[derive(Clone)]
pub(super) enum Value {
    Leaf(Leaf),
    /// At least one field, in the order of the type.
    Record(Rc<[(Name, Value)]>),
    Sum(Rc<Sum>),
    /// A sum whose type holds functions. No branch gives one, so its constructor is known.
    Variant(Name, Rc<[Value]>),
    Function(Rc<Closure>),
    /// The sink of the sweep that it belongs to.
    Accumulator(Operand),
}

/// A scalar, or an array of scalars with its sizes.
#[derive(Clone)]
pub(super) struct Leaf {
    pub(super) operand: Operand,
    pub(super) elem: PrimType,
    pub(super) dims: Dims,
}

/// Has a payload for every constructor. Scalars of one type under different constructors share
/// a slot, and so are the same leaf. Arrays do not, since each has the sizes that its type gives.
pub(super) struct Sum {
    pub(super) tag: Leaf,
    pub(super) variants: Vec<(Name, Vec<Value>)>,
}

/// A function with some of its arguments.
#[derive(Clone)]
pub(super) struct Closure {
    pub(super) callee: Callee,
    pub(super) generics: Rc<Generics>,
    pub(super) args: Vec<Value>,
    /// The most steps that unfolding a call of it has taken.
    pub(super) work: Rc<Cell<usize>>,
    /// Whether it is part of a constant and holds no local, so that any function can use it.
    pub(super) is_closed: Cell<bool>,
}

#[derive(Clone)]
pub(super) enum Callee {
    /// A [`Code`](super::call::Code), and the environment that it is defined in.
    Code(ExprId, EnvId),
    /// With its number of parameters.
    Intrinsic(Intrinsic, usize),
    /// A scalar operation, at a fixed type or else at that of its operands.
    Op(Op, Option<PrimType>),
    /// The commutative reduction of an array, with its neutral element.
    Fold(Op, Scalar),
    /// In a size: takes an operator, its right operand and then its left one.
    Section,
    /// In a size: takes the operands of the path, and then a value to follow it in.
    Selector(Path),
    /// Stands for a function in code that has already failed. It gives a value of this shape.
    Hole(Shape),
}

/// The arguments for the type and size parameters of a scheme.
#[derive(Default)]
pub(super) struct Generics {
    pub(super) types: Vec<Shape>,
    pub(super) sizes: Vec<Dim>,
}

impl Leaf {
    pub(super) fn scalar(operand: Operand, elem: PrimType) -> Self {
        Self { operand, elem, dims: Dims::new() }
    }

    pub(super) fn ty(&self) -> Type {
        Type::of(self.elem, self.dims.len())
    }

    pub(super) fn is_array(&self) -> bool {
        !self.dims.is_empty()
    }

    /// A leaf of the same type and sizes that is somewhere else.
    pub(super) fn at(&self, operand: Operand) -> Self {
        Self { operand, ..self.clone() }
    }

    /// The same with `outer` in place of its first `dropped` dimensions.
    pub(super) fn reshaped(&self, dropped: usize, outer: &[Operand]) -> Self {
        let dims = outer.iter().chain(&self.dims[dropped..]).copied().collect();
        Self { dims, ..*self }
    }
}

impl Closure {
    pub(super) fn new(callee: Callee, generics: Rc<Generics>) -> Self {
        let (args, work, is_closed) = Default::default();
        Self { callee, generics, args, work, is_closed }
    }

    /// A copy that is about to be changed.
    pub(super) fn reopened(&self) -> Self {
        Self { is_closed: Cell::new(false), ..self.clone() }
    }
}

impl From<Closure> for Value {
    fn from(closure: Closure) -> Self {
        Self::Function(Rc::new(closure))
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::scalar(Operand::Const(scalar), scalar.ty())
    }
}

impl Value {
    pub(super) fn scalar(operand: Operand, elem: PrimType) -> Self {
        Self::Leaf(Leaf::scalar(operand, elem))
    }

    pub(super) fn size(operand: Operand) -> Self {
        Self::scalar(operand, PrimType::I64)
    }

    pub(super) fn bool(operand: Operand) -> Self {
        Self::scalar(operand, PrimType::Bool)
    }

    pub(super) fn unit() -> Self {
        Scalar::bool(false).into()
    }

    /// The fields must be in the order of the type.
    pub(super) fn record(fields: Vec<(Name, Self)>) -> Self {
        if fields.is_empty() { Self::unit() } else { Self::Record(fields.into()) }
    }

    pub(super) fn tuple(components: impl IntoIterator<Item = Self>) -> Self {
        let field = |(position, value): (usize, _)| (position.to_string().into(), value);
        Self::record(components.into_iter().enumerate().map(field).collect())
    }

    pub(super) fn leaf(&self) -> &Leaf {
        let Self::Leaf(leaf) = self else { panic!("the type has exactly one leaf") };
        leaf
    }

    pub(super) fn operand(&self) -> Operand {
        self.leaf().operand
    }

    pub(super) fn closure(&self) -> &Closure {
        let Self::Function(closure) = self else { panic!("the type is a function") };
        closure
    }

    pub(super) fn fields(&self) -> &[(Name, Self)] {
        if let Self::Record(fields) = self { fields } else { &[] }
    }

    pub(super) fn field(&self, name: &str) -> &Self {
        &self.fields()[field_position(self.fields(), name).expect("the type has the field")].1
    }

    pub(super) fn with_field(&self, name: &str, value: Self) -> Self {
        let mut fields = self.fields().to_vec();
        let position = field_position(&fields, name).expect("the type has the field");
        fields[position].1 = value;
        Self::Record(fields.into())
    }

    /// The dimensions of its first leaf. Those of an array come first in all its leaves.
    pub(super) fn dims(&self) -> &[Operand] {
        match self {
            Self::Leaf(leaf) => &leaf.dims,
            Self::Record(fields) => fields[0].1.dims(),
            Self::Sum(sum) => &sum.tag.dims,
            Self::Variant(..) | Self::Function(_) | Self::Accumulator(_) => &[],
        }
    }

    /// Whether it or a part of it satisfies `test`. Closures are not looked into.
    pub(super) fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Record(fields) => fields.iter().any(|(_, field)| field.has(test)),
                Self::Sum(sum) => sum.payloads().any(|part| part.has(test)),
                Self::Variant(_, payload) => payload.iter().any(|part| part.has(test)),
                Self::Leaf(_) | Self::Function(_) | Self::Accumulator(_) => false,
            }
    }

    pub(super) fn has_arrays(&self) -> bool {
        self.has(&|part| !matches!(part, Self::Record(_)) && !part.dims().is_empty())
    }

    /// Whether its leaves are all there is to it.
    pub(super) fn is_data(&self) -> bool {
        !self.has(&|part| {
            matches!(part, Self::Variant(..) | Self::Function(_) | Self::Accumulator(_))
        })
    }

    pub(super) fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.push_leaves(&mut leaves);
        leaves
    }

    fn push_leaves(&self, leaves: &mut Vec<Leaf>) {
        match self {
            Self::Leaf(leaf) => leaves.push(leaf.clone()),
            Self::Record(fields) => fields.iter().for_each(|(_, field)| field.push_leaves(leaves)),
            Self::Sum(sum) => {
                leaves.push(sum.tag.clone());
                leaves.extend(sum.slots().0);
            }
            Self::Variant(_, payload) => payload.iter().for_each(|part| part.push_leaves(leaves)),
            Self::Function(_) | Self::Accumulator(_) => {}
        }
    }

    pub(super) fn operands(&self) -> Vec<Operand> {
        self.leaves().iter().map(|leaf| leaf.operand).collect()
    }

    /// Replaces each of [`Self::leaves`], in that order.
    pub(super) fn map_leaves(&self, f: &mut dyn FnMut(&Leaf) -> Leaf) -> Self {
        match self {
            Self::Leaf(leaf) => Self::Leaf(f(leaf)),
            Self::Record(fields) => {
                let field = |(name, field): &(Name, Self)| (name.clone(), field.map_leaves(f));
                Self::Record(fields.iter().map(field).collect())
            }
            Self::Sum(sum) => {
                let tag = f(&sum.tag);
                let (slots, positions) = sum.slots();
                sum.refilled(tag, &slots.iter().map(f).collect_vec(), &positions)
            }
            Self::Variant(name, payload) => {
                Self::Variant(name.clone(), payload.iter().map(|part| part.map_leaves(f)).collect())
            }
            Self::Function(_) | Self::Accumulator(_) => self.clone(),
        }
    }

    /// Replaces each leaf by a function of it and the next of `others`.
    pub(super) fn zip_leaves<T>(
        &self,
        others: impl IntoIterator<Item = T>,
        mut f: impl FnMut(&Leaf, T) -> Leaf,
    ) -> Self {
        let mut others = others.into_iter();
        self.map_leaves(&mut |leaf| f(leaf, others.next().expect("there is one for each leaf")))
    }

    /// A value of the same type and sizes whose leaves are `operands`.
    pub(super) fn at(&self, operands: impl IntoIterator<Item = Operand>) -> Self {
        self.zip_leaves(operands, Leaf::at)
    }
}

impl Sum {
    /// The tag of constructor `position` among `count`.
    pub(super) fn tag_of(position: usize, count: usize) -> Scalar {
        Scalar::int(if count <= 256 { PrimType::U8 } else { PrimType::U32 }, position as i128)
    }

    /// The sum whose constructor is `chosen`. The other payloads are placeholders.
    pub(super) fn construct(chosen: usize, variants: Vec<(Name, Vec<Value>)>) -> Value {
        let tag = Value::from(Self::tag_of(chosen, variants.len())).leaf().clone();
        let sum = Self { tag, variants };
        let (mut slots, positions) = sum.slots();
        let leaves = sum.variants[chosen].1.iter().flat_map(Value::leaves);
        leaves.zip(&positions[chosen]).for_each(|(leaf, &slot)| slots[slot] = leaf);
        sum.refilled(sum.tag.clone(), &slots, &positions)
    }

    pub(super) fn position(&self, constructor: &str) -> usize {
        let found = self.variants.binary_search_by(|(name, _)| name.as_str().cmp(constructor));
        found.expect("the type has the constructor")
    }

    fn payloads(&self) -> impl Iterator<Item = &Value> {
        self.variants.iter().flat_map(|(_, payload)| payload)
    }

    /// The leaves after the tag, and for each constructor the slot of each leaf of its payload.
    fn slots(&self) -> (Vec<Leaf>, Vec<Vec<usize>>) {
        let (mut slots, mut positions) = (Vec::new(), Vec::new());
        let mut shared: [Vec<usize>; PrimType::ALL.len()] = Default::default();
        for (_, payload) in &self.variants {
            let mut taken = [0; PrimType::ALL.len()];
            let place = |leaf: Leaf| {
                let (fresh, elem) = (slots.len(), leaf.elem as usize);
                if leaf.dims.len() == self.tag.dims.len() {
                    taken[elem] += 1;
                    match shared[elem].get(taken[elem] - 1) {
                        Some(&slot) => return slot,
                        None => shared[elem].push(fresh),
                    }
                }
                slots.push(leaf);
                fresh
            };
            positions.push(payload.iter().flat_map(Value::leaves).map(place).collect());
        }
        (slots, positions)
    }

    fn refilled(&self, tag: Leaf, slots: &[Leaf], positions: &[Vec<usize>]) -> Value {
        let variants = self.variants.iter().zip(positions).map(|((name, payload), positions)| {
            let mut positions = positions.iter();
            let refill = |part: &Value| part.zip_leaves(&mut positions, |_, &at| slots[at].clone());
            (name.clone(), payload.iter().map(refill).collect())
        });
        Value::Sum(Rc::new(Self { tag, variants: variants.collect() }))
    }
}
