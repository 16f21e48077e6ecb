//! Fusion: the passes that keep arrays from being stored, and loops from being run twice.
//!
//! Two mechanisms do the work. [`merge`] makes one sweep of several that have the same width,
//! and [`delay`] computes an element where it is read. The others reshape sweeps so that those
//! two apply.

mod chains;
mod columns;
mod concats;
mod delay;
mod explain;
mod filters;
mod graph;
mod merge;
mod nests;
mod operators;
mod repeats;
mod totals;

pub(crate) use chains::join_concats;
pub(crate) use columns::scan_columns;
pub(crate) use concats::split_concats;
pub(crate) use delay::{delay_cheap, delay_once};
pub(crate) use explain::stored_arrays;
pub(crate) use filters::fuse_filters;
pub(crate) use merge::{fuse_producers, fuse_siblings};
pub(crate) use nests::nest_flat_sweeps;
pub(crate) use operators::split_operators;
pub(crate) use totals::reduce_totals;

/// The greatest cost of an element that may be computed twice rather than stored, as it is
/// when it feeds a parallel scan.
const LIGHT: u32 = 40;
