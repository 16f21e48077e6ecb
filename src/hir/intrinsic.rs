//! The values of the module `intrinsics`, whose types `prelude/intrinsics.fut` gives.

use strum::{Display, EnumString};

/// An operation that the prelude cannot define. It prints and parses as its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Intrinsic {
    Map,
}
