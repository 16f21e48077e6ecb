//! Defines most operations in terms of a few, once for every width and back end.

mod convert;
mod divide;
mod float;
mod integer;

use std::cell::RefCell;

use smallvec::SmallVec;

use super::term::Term;
use super::{Op, PrimType, Scalar};

/// Computes an operation from simpler ones, or gives `None` if it is basic.
pub(crate) fn expand<A: Arithmetic>(
    arithmetic: &mut A,
    op: Op,
    ty: PrimType,
    args: &[A::Value],
) -> Option<A::Value> {
    if op.is_basic(ty) {
        return None;
    }
    let arithmetic = RefCell::new(arithmetic);
    let typed = args.iter().zip(op.params(ty));
    let args: SmallVec<[_; 3]> = typed.map(|(&arg, ty)| Term::new(&arithmetic, arg, ty)).collect();
    let result = match (op, &args[..]) {
        (Op::Gt, &[a, b]) => b.lt(a),
        (Op::Ge, &[a, b]) => b.le(a),
        (Op::Lt, &[a, b]) if ty == PrimType::Bool => !a & b,
        (Op::Le, &[a, b]) if ty == PrimType::Bool => !a | b,
        (Op::Convert(to), &[a]) => convert::convert(a, to),
        (Op::Bitcast(to), &[a]) if to == ty => a,
        (Op::Bitcast(to), &[a]) => a.bitcast(PrimType::U16).bitcast(to),
        _ if ty.is_float() => float::expand(op, ty, &args),
        _ => integer::expand(op, ty, &args),
    };
    Some(result.value())
}

/// Something that computes with scalars, or with vectors of them, or emits code that does.
pub(crate) trait Arithmetic {
    type Value: Copy;

    fn constant(&mut self, value: Scalar) -> Self::Value;

    /// The value, if it is known now and the same in every lane.
    fn as_constant(&self, value: Self::Value) -> Option<Scalar>;

    /// Any operation, including one that needs [`expand`].
    fn apply(&mut self, op: Op, ty: PrimType, args: &[Self::Value]) -> Self::Value;

    /// The operation as the maths library computes it where `when` holds, and `otherwise`
    /// elsewhere.
    fn library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[Self::Value],
        when: Self::Value,
        otherwise: Self::Value,
    ) -> Self::Value;
}
