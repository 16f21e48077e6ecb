//! Scalar values.

use std::fmt;

use half::f16;

use super::PrimType;

/// A value of a scalar type. Equality compares bits, so a NaN equals itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    ty: PrimType,
    /// Zero above the width of `ty`.
    bits: u64,
}

impl Scalar {
    /// The value whose representation is the low bits of `bits`.
    pub const fn from_bits(ty: PrimType, bits: u64) -> Self {
        let bits = bits & (u64::MAX >> (64 - ty.bits()));
        Self { ty, bits: if matches!(ty, PrimType::Bool) { (bits != 0) as u64 } else { bits } }
    }

    /// An integer at any type: wrapped, rounded, or compared with zero.
    pub fn int(ty: PrimType, value: i128) -> Self {
        match ty {
            PrimType::Bool => Self::bool(value != 0),
            PrimType::F32 => Self::from_bits(ty, (value as f32).to_bits().into()),
            PrimType::F16 | PrimType::F64 => Self::float(ty, value as f64),
            _ => Self::from_bits(ty, value as u64),
        }
    }

    /// A number rounded to the floating-point type `ty`.
    pub fn float(ty: PrimType, value: f64) -> Self {
        let bits = match ty {
            PrimType::F16 => f16::from_f64(value).to_bits().into(),
            PrimType::F32 => (value as f32).to_bits().into(),
            PrimType::F64 => value.to_bits(),
            _ => panic!("{ty} is not a floating-point type"),
        };
        Self { ty, bits }
    }

    pub(crate) const fn bool(value: bool) -> Self {
        Self { ty: PrimType::Bool, bits: value as u64 }
    }

    pub(crate) const fn i64(value: i64) -> Self {
        Self { ty: PrimType::I64, bits: value as u64 }
    }

    pub(crate) const fn zero(ty: PrimType) -> Self {
        Self { ty, bits: 0 }
    }

    /// The greatest value; infinity for a floating-point type.
    pub(crate) fn highest(ty: PrimType) -> Self {
        if ty.is_float() {
            return Self::float(ty, f64::INFINITY);
        }
        Self::from_bits(ty, u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed())))
    }

    /// The least value; minus infinity for a floating-point type.
    pub(crate) fn lowest(ty: PrimType) -> Self {
        if ty.is_float() {
            return Self::float(ty, f64::NEG_INFINITY);
        }
        Self::from_bits(ty, u64::from(ty.is_signed()) << (ty.bits() - 1))
    }

    pub const fn ty(self) -> PrimType {
        self.ty
    }

    /// The representation, zero-extended.
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// An integer or boolean, extended as its type is signed or not.
    pub const fn as_int(self) -> i128 {
        let unused = 64 - self.ty.bits();
        if self.ty.is_signed() {
            (((self.bits << unused) as i64) >> unused) as i128
        } else {
            self.bits as i128
        }
    }

    pub(crate) const fn as_i64(self) -> i64 {
        self.as_int() as i64
    }

    pub(crate) const fn as_bool(self) -> bool {
        self.bits != 0
    }

    /// The nearest `f64`, which is exact for every floating-point type.
    pub fn as_f64(self) -> f64 {
        match self.ty {
            PrimType::F16 => f16::from_bits(self.bits as u16).to_f64(),
            PrimType::F32 => f32::from_bits(self.bits as u32).into(),
            PrimType::F64 => f64::from_bits(self.bits),
            _ => self.as_int() as f64,
        }
    }
}

/// A literal with its suffix, in the shortest form that reads back the same.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ty, number) = (self.ty, self.as_f64());
        match ty {
            PrimType::Bool => write!(f, "{}", self.as_bool()),
            _ if ty.is_int() => write!(f, "{}{ty}", self.as_int()),
            _ if number.is_nan() => write!(f, "{ty}.nan"),
            _ if number.is_infinite() => {
                write!(f, "{}{ty}.inf", if number < 0.0 { "-" } else { "" })
            }
            PrimType::F64 => write!(f, "{number:?}{ty}"),
            PrimType::F32 => write!(f, "{:?}{ty}", number as f32),
            _ => {
                // Five significant digits tell any two `f16` values apart.
                let shortest = (0..5)
                    .filter_map(|digits| format!("{number:.digits$e}").parse().ok())
                    .find(|&rounded| Self::float(ty, rounded) == *self);
                write!(f, "{:?}{ty}", shortest.unwrap_or(number))
            }
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
