//! The instruction sets that code is made for.

use strum::{Display, EnumString, VariantArray, VariantNames};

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
}

impl Target {
    pub(crate) const fn vector_bytes(self) -> usize {
        match self {
            Self::Base => 16,
            Self::Avx2 => 32,
        }
    }
}
