//! The instruction sets that code is made for.

use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::primitive::PrimType;

/// How wide the vector registers of generated code are.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Target {
    /// 128 bits, on any processor that Cranelift supports.
    Base,
    /// 256 bits, on x86-64 with AVX2, FMA and BMI2.
    Avx2,
    /// 512 bits, on x86-64 with those and the F, BW, CD, DQ and VL parts of AVX-512.
    Avx512,
}

impl Target {
    pub(crate) const fn vector_bytes(self) -> usize {
        match self {
            Self::Base => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }

    /// The size of vector that suits short runs of elements. Wider ones leave more of such a run
    /// to scalar code, and many processors take them in halves anyway.
    pub(crate) fn short_vector_bytes(self) -> usize {
        self.min(Self::Avx2).vector_bytes()
    }

    /// Whether masks have registers of their own, with a bit for each lane.
    pub(crate) fn has_mask_registers(self) -> bool {
        self == Self::Avx512
    }

    /// Whether contiguous accesses to elements of a type can have a mask.
    pub(crate) fn can_mask(self, elem: PrimType) -> bool {
        self.has_mask_registers() || self.can_gather(elem)
    }

    pub(crate) fn can_gather(self, elem: PrimType) -> bool {
        self >= Self::Avx2 && elem.bytes() >= 4
    }

    pub(crate) fn can_scatter(self, elem: PrimType) -> bool {
        self == Self::Avx512 && elem.bytes() >= 4
    }
}
