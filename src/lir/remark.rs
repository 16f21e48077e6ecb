//! What lowering has decided about each sweep, and why.

use std::fmt;

use strum::Display;

/// How a sweep runs. Code for the edges of an outer sweep may run it differently.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Remark {
    pub(crate) threads: Result<(), OneThread>,
    /// The number of lanes.
    pub(crate) vectors: Result<u8, Obstacle>,
}

/// Why a sweep is not shared between threads.
#[derive(Clone, Copy, Debug, Display)]
pub(crate) enum OneThread {
    #[strum(to_string = "it runs inside another array operation")]
    Nested,
    #[strum(to_string = "it is marked sequential")]
    Sequential,
    #[strum(to_string = "it scans arrays, or what it scans has an effect")]
    Scan,
    #[strum(to_string = "it is too small")]
    Small,
}

/// Why a sweep's indices are not vector lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(crate) enum Obstacle {
    #[strum(to_string = "vectorisation is off")]
    Disabled,
    #[strum(to_string = "it runs on the lanes of an outer operation")]
    InStep,
    #[strum(to_string = "it calls a function that is not inlined")]
    Call,
    #[strum(to_string = "it traces a value")]
    Trace,
    #[strum(to_string = "it makes an array whose size depends on the index")]
    VaryingSize,
    #[strum(to_string = "which of several arrays it uses depends on the index")]
    VaryingChoiceOfArray,
    #[strum(to_string = "it accumulates whole arrays")]
    ArrayAccumulator,
    #[strum(to_string = "scalar code, or vectors further in, should be faster")]
    Unprofitable,
    #[strum(to_string = "only if the operations inside it are too short for vectors of their own")]
    LongSweeps,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.threads {
            Ok(()) => writeln!(f, "  threaded when large enough")?,
            Err(reason) => writeln!(f, "  not threaded: {reason}")?,
        }
        match self.vectors {
            Ok(lanes) => writeln!(f, "  vectorised on {lanes} lanes"),
            Err(how @ (Obstacle::InStep | Obstacle::LongSweeps)) => {
                writeln!(f, "  vectorised: {how}")
            }
            Err(obstacle) => writeln!(f, "  not vectorised: {obstacle}"),
        }
    }
}
