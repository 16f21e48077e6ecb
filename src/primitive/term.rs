//! Typed values of an [`Arithmetic`] with Rust's operators, so that expansions read as formulas.

use std::cell::RefCell;
use std::ops;

use smallvec::SmallVec;

use super::{Arithmetic, Op, PrimType, Scalar};

/// A value, its type, and the arithmetic that it belongs to.
#[derive(Clone, Copy)]
pub(super) struct Term<'a, V> {
    arithmetic: &'a dyn Shared<V>,
    value: V,
    pub(super) ty: PrimType,
}

/// An [`Arithmetic`] that many terms can refer to.
trait Shared<V> {
    fn constant(&self, value: Scalar) -> V;
    fn as_constant(&self, value: V) -> Option<Scalar>;
    fn apply(&self, op: Op, ty: PrimType, args: &[V]) -> V;
    fn library(&self, op: Op, ty: PrimType, args: &[V], when: V, otherwise: V) -> V;
}

impl<V, A: Arithmetic<Value = V>> Shared<V> for RefCell<&mut A> {
    fn constant(&self, value: Scalar) -> V {
        self.borrow_mut().constant(value)
    }

    fn as_constant(&self, value: V) -> Option<Scalar> {
        self.borrow().as_constant(value)
    }

    fn apply(&self, op: Op, ty: PrimType, args: &[V]) -> V {
        self.borrow_mut().apply(op, ty, args)
    }

    fn library(&self, op: Op, ty: PrimType, args: &[V], when: V, otherwise: V) -> V {
        self.borrow_mut().library(op, ty, args, when, otherwise)
    }
}

/// A term, or a literal that takes its type from a term beside it.
pub(super) trait Operand<'a, V>: Copy {
    fn beside(self, other: Term<'a, V>) -> Term<'a, V>;
}

impl<'a, V: Copy> Operand<'a, V> for Term<'a, V> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a, V: Copy> Operand<'a, V> for f64 {
    fn beside(self, other: Term<'a, V>) -> Term<'a, V> {
        other.constant(Scalar::float(other.ty, self))
    }
}

impl<'a, V: Copy> Operand<'a, V> for i128 {
    fn beside(self, other: Term<'a, V>) -> Term<'a, V> {
        other.constant(Scalar::int(other.ty, self))
    }
}

impl<'a, V: Copy> Term<'a, V> {
    pub(super) fn new(
        arithmetic: &'a RefCell<&mut impl Arithmetic<Value = V>>,
        value: V,
        ty: PrimType,
    ) -> Self {
        Self { arithmetic, value, ty }
    }

    pub(super) fn value(self) -> V {
        self.value
    }

    /// The number of bits in its type.
    pub(super) fn width(self) -> i128 {
        self.ty.bits().into()
    }

    pub(super) fn constant(self, value: Scalar) -> Self {
        Self { value: self.arithmetic.constant(value), ty: value.ty(), ..self }
    }

    /// A literal of the same type.
    pub(super) fn literal(self, value: impl Operand<'a, V>) -> Self {
        value.beside(self)
    }

    pub(super) fn as_constant(self) -> Option<Scalar> {
        self.arithmetic.as_constant(self.value)
    }

    pub(super) fn apply(op: Op, ty: PrimType, args: &[Self]) -> Self {
        let value = args[0].arithmetic.apply(op, ty, &Self::values(args));
        Self { value, ty: op.result(ty), ..args[0] }
    }

    /// This term, except that the library computes `op` on `args` where `when` holds.
    pub(super) fn unless(self, when: Self, op: Op, args: &[Self]) -> Self {
        let args = Self::values(args);
        Self { value: self.arithmetic.library(op, self.ty, &args, when.value, self.value), ..self }
    }

    /// The operation as the library computes it.
    pub(super) fn library(op: Op, args: &[Self]) -> Self {
        args[0].unless(args[0].constant(Scalar::bool(true)), op, args)
    }

    fn values(terms: &[Self]) -> SmallVec<[V; 3]> {
        terms.iter().map(|term| term.value).collect()
    }

    pub(super) fn unary(self, op: Op) -> Self {
        Self::apply(op, self.ty, &[self])
    }

    pub(super) fn binary(self, op: Op, other: impl Operand<'a, V>) -> Self {
        Self::apply(op, self.ty, &[self, other.beside(self)])
    }

    /// `self * factor + addend`, rounded once.
    pub(super) fn fma(self, factor: impl Operand<'a, V>, addend: impl Operand<'a, V>) -> Self {
        Self::apply(Op::Fma, self.ty, &[self, factor.beside(self), addend.beside(self)])
    }

    pub(super) fn select(self, then: Self, otherwise: impl Operand<'a, V>) -> Self {
        Self::apply(Op::Select, then.ty, &[self, then, otherwise.beside(then)])
    }

    pub(super) fn convert(self, to: PrimType) -> Self {
        if to == self.ty { self } else { self.unary(Op::Convert(to)) }
    }

    pub(super) fn bitcast(self, to: PrimType) -> Self {
        if to == self.ty { self } else { self.unary(Op::Bitcast(to)) }
    }

    /// The representation of a float, as an unsigned integer.
    pub(super) fn bits(self) -> Self {
        self.bitcast(self.ty.unsigned())
    }

    /// The representation of a float, with all but the sign cleared.
    pub(super) fn sign_bit(self) -> Self {
        self.bits() & (1 << (self.width() - 1))
    }

    pub(super) fn abs(self) -> Self {
        self.unary(Op::Abs)
    }
}

macro_rules! methods {
    ($($method:ident: $op:ident),*) => {
        impl<'a, V: Copy> Term<'a, V> {
            $(pub(super) fn $method(self, other: impl Operand<'a, V>) -> Self {
                self.binary(Op::$op, other)
            })*
        }
    };
}

methods!(eq: Eq, ne: Ne, lt: Lt, le: Le, gt: Gt, ge: Ge, min: Min, max: Max, mul_hi: MulHi);

macro_rules! operators {
    ($($trait:ident $method:ident: $op:ident),*) => {
        $(impl<'a, V: Copy, Other: Operand<'a, V>> ops::$trait<Other> for Term<'a, V> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary(Op::$op, other)
            }
        })*
    };
}

operators!(Add add: Add, Sub sub: Sub, Mul mul: Mul, Div div: Div, Shl shl: Shl, Shr shr: Shr);
operators!(BitAnd bitand: And, BitOr bitor: Or, BitXor bitxor: Xor);

impl<V: Copy> ops::Neg for Term<'_, V> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl<V: Copy> ops::Not for Term<'_, V> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}
