//! The optimiser: passes from JoinIR to JoinIR. The driver lists them in order.
//!
//! A pass looks at a function through the [`analysis`] tables, and if it finds something to do,
//! [rewrites](rewrite) the function through the simplifying [builder](build) and removes dead
//! code. No pass reads or maintains captures.
//!
//! Every pass keeps these:
//! - It adds no error and no copy. A computation whose result is unused may lose its error.
//! - Traces, `opaque` and emissions happen as often as before, under the same conditions.
//! - Floating-point arithmetic rounds as written, except for the order of a reduction.

mod accumulate;
mod analysis;
mod approach;
pub(crate) mod build;
mod copies;
mod dead_code;
mod divisions;
mod forward;
mod fuse;
mod hoist;
mod inline;
mod lazy;
pub(crate) mod rewrite;
mod simplify;
mod subject;
#[cfg(test)]
mod tests;
mod tile;
mod tiny;
mod unchecked;
mod unroll;
mod unused;

pub(crate) use accumulate::reduce_loops;
pub(super) use analysis::{Profiles, observable_functions};
pub(crate) use approach::approach_updates;
pub(crate) use copies::remove_copies;
pub(super) use dead_code::remove_dead_code;
pub(crate) use divisions::cheapen_divisions;
pub(crate) use forward::forward_stores;
pub(crate) use fuse::stored_arrays;
pub(crate) use fuse::{delay_cheap, delay_once, fuse_filters, fuse_producers, fuse_siblings};
pub(crate) use fuse::{join_concats, split_concats, split_operators};
pub(crate) use fuse::{nest_flat_sweeps, reduce_totals, scan_columns};
pub(crate) use hoist::{hoist, hoist_work};
pub(crate) use inline::{inline, inline_with};
pub(crate) use lazy::keep_ranges_lazy;
pub(crate) use simplify::simplify;
pub(crate) use tile::tile;
pub(crate) use tiny::spread_tiny_arrays;
pub(crate) use unchecked::remove_checks;
pub(crate) use unroll::unroll;
pub(super) use unused::{edit_stmts, remove_unused};
