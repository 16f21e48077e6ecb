//! The twelve scalar types.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// A scalar type. It prints and parses as its name in the language.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum PrimType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl PrimType {
    /// Every scalar type.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The size of one element of an array.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub(crate) const fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub(crate) const fn is_int(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// Whether it is `f16`, `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The signed integer type of the same size.
    pub(crate) const fn signed(self) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64][self.bytes().ilog2() as usize]
    }

    /// The unsigned integer type of the same size.
    pub(crate) const fn unsigned(self) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64][self.bytes().ilog2() as usize]
    }
}
