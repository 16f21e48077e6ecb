//! Which targets this processor runs.

use strum::VariantArray;

use crate::lir::Target;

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
            Self::Avx512 => {
                Self::Avx2.is_supported()
                    && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
            }
        }
    }

    /// Whether this processor runs code for the target.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_supported(self) -> bool {
        self == Self::Base && cranelift_native::builder().is_ok()
    }
}
