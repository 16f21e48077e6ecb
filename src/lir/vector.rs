//! The operations on vector registers that legal LIR holds, and where each exists.

use std::fmt;

use itertools::Itertools;
use strum::IntoStaticStr;

use super::Target;
use crate::primitive::PrimType;

/// The size of the widest register of any target.
pub(crate) const MAX_VECTOR_BYTES: usize = 64;

/// The part of a register in which single lanes can be read and written.
pub(crate) const SEGMENT_BYTES: usize = 16;

/// In a [`VectorOp::Shuffle`], a byte whose value does not matter.
pub(crate) const ANY_BYTE: u8 = 0xff;

/// One byte for each byte of a register. Those past the target's width mean nothing.
pub(crate) type RegisterBytes = [u8; MAX_VECTOR_BYTES];

/// An operation on whole registers, which it reads as lanes of the type that it is applied
/// at. Operands and results are vectors unless a variant says otherwise. Logic also applies to
/// mask registers, at the type whose lanes they stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum VectorOp {
    /// A constant, lowest byte first. In a mask register, each of its bits is a lane.
    Bytes(RegisterBytes),
    Add,
    Sub,
    Mul,
    /// The high half of each product.
    MulHi,
    /// The full products of the low halves of 64-bit lanes.
    MulHalves,
    Div,
    Fma,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Ties go to the even neighbour.
    Round,
    /// `if a < b then a else b`, so `b` when either is NaN.
    Min,
    /// `if b < a then a else b`, so `b` when either is NaN.
    Max,
    Abs,
    /// The number of leading zeros.
    Clz,
    And,
    Or,
    Xor,
    /// `!a & b`.
    AndNot,
    /// This and the next three give a mask.
    Eq,
    Ne,
    Lt,
    Le,
    /// `(mask, then, otherwise)`.
    Select,
    /// By a constant below the width of a lane.
    ShlBy(u8),
    /// Arithmetic on signed types and logical on unsigned ones, as are the other right shifts.
    ShrBy(u8),
    /// `(vector, amount)`, by a scalar `i64` below the width of a lane.
    ShlAll,
    ShrAll,
    /// `(vector, amounts)`, each lane by its own amount below the width of a lane.
    ShlEach,
    ShrEach,
    /// To the left, as is the next.
    RotateBy(u8),
    RotateEach,
    /// Converts as many of the low lanes as both types have; any other lanes of the result
    /// are unspecified. An integer wraps. A float is truncated, and gives an unspecified integer
    /// if out of range.
    Convert(PrimType),
    /// The lanes of `a` and then those of `b`, saturated to the signed type of half the width.
    Pack,
    /// The lanes of two mask registers, each for a type of twice the width, end to end.
    JoinMasks,
    /// The lanes of a mask register for any type, from this one on. Any others are unspecified.
    MaskFrom(u8),
    /// Byte `i` of the result is byte `pattern[i]` of `a` followed by `b`, or [`ANY_BYTE`].
    Shuffle(RegisterBytes),
    /// `(table, indices)`. Each byte, which is below 16, picks a byte of the table. The
    /// table repeats every 16 bytes.
    Lookup,
    /// `(scalar)` in lane zero. The other lanes are unspecified.
    FromScalar,
    /// `(vector, scalar)`, at a lane of the first segment. Other segments become unspecified.
    Insert(u8),
    /// `(mask, vector)`. The lanes that the mask has, side by side, and then unspecified ones.
    Compress,
    /// The top bit of each lane of a mask as a scalar `u64`, with lane zero in the lowest bit.
    SignBits,
    /// The same register at a type of so many bytes, so that a store writes only those.
    Low(u8),
}

impl VectorOp {
    /// Whether legal LIR for the target may apply it at `ty`.
    pub(crate) fn exists_at(self, ty: PrimType, target: Target) -> bool {
        use PrimType::{Bool, F16, F32, F64, I16, I32, I64, U8, U32};
        let (bits, has_avx2, has_avx512) =
            (ty.bits(), target >= Target::Avx2, target >= Target::Avx512);
        let shifts_left = ty.is_int() && bits > 8;
        let shifts_right = shifts_left && (ty != I64 || has_avx512);
        let shifts_each = has_avx512 || (has_avx2 && bits > 16);
        let converts = |it| matches!(it, I32 | F32 | F64) || (has_avx512 && it == I64);
        match self {
            _ if matches!(ty, Bool | F16) => false,
            Self::Bytes(_) | Self::Shuffle(_) | Self::FromScalar | Self::Insert(_) => true,
            Self::And | Self::Or | Self::Xor | Self::AndNot | Self::Select => true,
            Self::Add | Self::Sub | Self::Eq => true,
            Self::Mul => ty.is_float() || (bits > 8 && (bits < 64 || target != Target::Avx2)),
            Self::MulHi => has_avx2 && bits == 16,
            Self::MulHalves => has_avx2 && ty.is_int() && bits == 64,
            Self::Div | Self::Fma | Self::Sqrt => ty.is_float(),
            Self::Floor | Self::Ceil | Self::Trunc | Self::Round => ty.is_float(),
            Self::Min | Self::Max => ty.is_float() || bits < 64 || has_avx512,
            Self::Abs => ty.is_signed() && (bits < 64 || has_avx512),
            Self::Ne | Self::Le => ty.is_float() || has_avx512,
            Self::Lt => !ty.is_unsigned() || has_avx512,
            Self::ShlBy(_) | Self::ShlAll => shifts_left,
            Self::ShrBy(_) | Self::ShrAll => shifts_right,
            Self::ShlEach => shifts_left && shifts_each,
            Self::ShrEach => shifts_right && shifts_each,
            Self::Clz | Self::RotateBy(_) | Self::RotateEach => {
                has_avx512 && ty.is_int() && bits > 16
            }
            Self::Convert(to) if ty.is_int() && to.is_int() => {
                to.bits() > bits || (has_avx512 && to.bits() < bits)
            }
            Self::Convert(F32 | F64) if ty == U32 => has_avx512,
            Self::Convert(to) => to != ty && converts(ty) && converts(to),
            Self::Pack => matches!(ty, I16 | I32) && !has_avx512,
            Self::JoinMasks => has_avx512 && bits < 64,
            Self::MaskFrom(_) => has_avx512,
            Self::Lookup => ty == U8,
            Self::Compress => has_avx2 && bits > 16,
            Self::SignBits => bits != 16 || has_avx512,
            Self::Low(bytes) => usize::from(bytes) < target.vector_bytes(),
        }
    }

    pub(crate) fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le)
    }

    pub(crate) fn is_logic(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor | Self::AndNot)
    }

    /// For each operand, whether it is a vector.
    pub(crate) fn operands(self) -> &'static [bool] {
        match self {
            Self::Bytes(_) => &[],
            Self::FromScalar => &[false],
            Self::Sqrt | Self::Floor | Self::Ceil | Self::Trunc | Self::Round => &[true],
            Self::Abs | Self::ShlBy(_) | Self::ShrBy(_) | Self::Convert(_) => &[true],
            Self::Clz | Self::RotateBy(_) | Self::MaskFrom(_) => &[true],
            Self::SignBits | Self::Low(_) => &[true],
            Self::ShlAll | Self::ShrAll | Self::Insert(_) => &[true, false],
            Self::Fma | Self::Select => &[true, true, true],
            _ => &[true, true],
        }
    }
}

impl fmt::Display for VectorOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.into())?;
        match self {
            Self::ShlBy(number)
            | Self::ShrBy(number)
            | Self::RotateBy(number)
            | Self::Insert(number)
            | Self::MaskFrom(number)
            | Self::Low(number) => write!(f, "[{number}]"),
            Self::Convert(to) => write!(f, "[{to}]"),
            Self::Bytes(bytes) | Self::Shuffle(bytes) => {
                // The same byte fills what lies past the target's width.
                let filler = if matches!(self, Self::Bytes(_)) { 0 } else { ANY_BYTE };
                let used = bytes.iter().rposition(|&byte| byte != filler).map_or(1, |it| it + 1);
                let shown = used.next_power_of_two().max(SEGMENT_BYTES);
                write!(f, "[{:02x}]", bytes[..shown].iter().format(""))
            }
            _ => Ok(()),
        }
    }
}
