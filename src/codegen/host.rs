//! Which targets this processor runs.

use strum::VariantArray;
use thiserror::Error;

use crate::lir::Target;

/// The processor lacks instructions that a target uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("this processor cannot run code for the target `{0}`")]
pub struct UnsupportedTarget(pub Target);

pub(super) fn require(target: Target) -> Result<(), UnsupportedTarget> {
    if target.is_supported() { Ok(()) } else { Err(UnsupportedTarget(target)) }
}

impl Target {
    /// The widest target that this processor runs.
    pub fn best() -> Self {
        Self::VARIANTS.iter().copied().rfind(|target| target.is_supported()).unwrap_or(Self::Base)
    }

    /// Whether this processor runs code for the target.
    #[cfg(target_arch = "x86_64")]
    pub fn is_supported(self) -> bool {
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        match self {
            Self::Base => has!("ssse3", "sse4.1"),
            // The wide back end follows the System V calling convention.
            Self::Avx2 => cfg!(unix) && has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt"),
        }
    }

    /// Whether this processor runs code for the target.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_supported(self) -> bool {
        self == Self::Base && cranelift_native::builder().is_ok()
    }
}
