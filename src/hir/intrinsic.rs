//! The values of the module `intrinsics`, whose types are in `prelude/intrinsics.fut`.

use strum::{Display, EnumString};

/// A function that the compiler implements. It parses from its name in the module; names
/// that differ only in a rank or a number of components are one intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Intrinsic {
    Tabulate,
    Reduce,
    ReduceComm,
    Scan,
    Filter,
    Partition,
    Partition2,
    #[strum(serialize = "scatter", serialize = "scatter_2d", serialize = "scatter_3d")]
    Scatter,
    #[strum(serialize = "hist", serialize = "hist_2d", serialize = "hist_3d")]
    Hist,
    Jvp2,
    Vjp2,
    WithVjp,
    InRecursion,
    IsConstant,
    Blank,
    Copy,
    Opaque,
    Concat,
    Flatten,
    Unflatten,
    Transpose,
    #[strum(serialize = "zip2", serialize = "zip3", serialize = "zip4", serialize = "zip5")]
    Zip,
    #[strum(serialize = "unzip2", serialize = "unzip3", serialize = "unzip4", serialize = "unzip5")]
    Unzip,
    ScatterStream,
    HistStream,
    AccWrite,
    #[strum(serialize = "flat_index_2d", serialize = "flat_index_3d", serialize = "flat_index_4d")]
    FlatIndex,
    #[strum(serialize = "flat_update_2d", serialize = "flat_update_3d")]
    #[strum(serialize = "flat_update_4d")]
    FlatUpdate,
}
