//! Defines most operations in terms of a few, once for every width and back end.

use super::{Op, PrimType, Scalar};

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
