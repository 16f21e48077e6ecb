//! Says why the arrays of the sweeps that are left are stored.

use crate::join_ir::passes::analysis::Outline;
use crate::join_ir::{BlockId, Function, ValueId};

/// What keeps an array from being fused away. The later ones are the more final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(crate) enum Stored {
    #[strum(to_string = "its reader has another width, repeats, or must wait for all of it")]
    ReadLater,
    #[strum(
        to_string = "it is not read just at the index of a map, and is too costly to recompute"
    )]
    ReadElsewhere,
    #[strum(to_string = "it is updated or used as a whole")]
    UsedWhole,
    #[strum(to_string = "it is a result, or is carried round a loop")]
    Leaves,
}

/// The body of each sweep that gives an array, with the reason that it does.
pub(crate) fn stored_arrays(function: &Function) -> Vec<(BlockId, Stored)> {
    let outline = Outline::of(function);
    let sweeps = outline.sweeps().filter_map(|(_, stmt, sweep)| {
        let arrays = stmt.results.iter().filter(|&&result| function.values[result].ty.is_array());
        Some((sweep.body.block, arrays.filter_map(|&array| reason(&outline, array)).max()?))
    });
    sweeps.collect()
}

fn reason(outline: &Outline<'_>, array: ValueId) -> Option<Stored> {
    let reasons = outline.uses(array).map(|point| {
        let mut readers = outline.around(point).filter_map(|(_, _, stmt)| stmt.kind.as_sweep());
        match (outline.stmt(point), outline.read(point)) {
            (None, _) => Stored::Leaves,
            (_, None) => Stored::UsedWhole,
            _ if readers.any(|sweep| outline.read_in_step(point, sweep).is_some()) => {
                Stored::ReadLater
            }
            _ => Stored::ReadElsewhere,
        }
    });
    reasons.max()
}
