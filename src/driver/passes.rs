//! The passes over JoinIR, in order, and the loop that runs them.

use super::{Error, Options, verify};
use crate::join_ir::{self, Program, passes};

/// A name may appear more than once. Options and dumps then apply to each appearance.
pub(crate) const PASSES: &[Pass] = &[
    // Every other pass works inside one function.
    optional("inline", passes::inline),
    // A check that is proved no longer stands between the sweeps that could be fused.
    optional("simplify", passes::simplify),
    optional("remove_copies", passes::remove_copies),
    // These two recognise sweeps that unrolling and delaying would dissolve.
    optional("split_operators", passes::split_operators),
    optional("scan_columns", passes::scan_columns),
    optional("unroll", passes::unroll),
    optional("spread_tiny_arrays", passes::spread_tiny_arrays),
    // Only scalars accumulate, and the new sweeps can then be fused like any others.
    optional("reduce_loops", passes::reduce_loops),
    // A `replicate` should vanish rather than be hoisted, or be stored by a merged sweep.
    optional("delay_cheap", passes::delay_cheap),
    optional("nest_flat_sweeps", passes::nest_flat_sweeps),
    optional("join_concats", passes::join_concats),
    optional("split_concats", passes::split_concats),
    // Invariant work leaves its loop before it is fused with work that has to stay.
    optional("hoist", passes::hoist_work),
    optional("fuse_producers", passes::fuse_producers),
    // The reduction repeats what has been fused into the scan, instead of storing it.
    optional("reduce_totals", passes::reduce_totals),
    optional("fuse_filters", passes::fuse_filters),
    optional("delay_once", passes::delay_once),
    optional("fuse_producers", passes::fuse_producers),
    // A sweep that has been merged with a sibling waits for all that the sibling waits for,
    // which could keep it from its producer or its consumer.
    optional("fuse_siblings", passes::fuse_siblings),
    // Fusion puts indices where they are used, and leaves rows that are merely copied.
    optional("simplify", passes::simplify),
    optional("remove_copies", passes::remove_copies),
    optional("hoist", passes::hoist),
    // These two want nests and loops in their final shape, with no invariant work left in them.
    optional("tile", passes::tile),
    optional("forward_stores", passes::forward_stores),
    // Unsigned forms hide from the other passes what a division means.
    optional("cheapen_divisions", passes::cheapen_divisions),
    // Nothing may come between the two again.
    optional("approach_updates", passes::approach_updates),
    // The passes above have learnt from the checks all that they can.
    Pass { name: "remove_checks", need: Need::Experimental, run: passes::remove_checks },
    Pass { name: "keep_ranges_lazy", need: Need::Required, run: passes::keep_ranges_lazy },
];

const fn optional(name: &'static str, run: fn(&mut Program)) -> Pass {
    Pass { name, need: Need::Optional, run }
}

/// Vectorisation is part of lowering to LIR, but can be disabled by name like an optional pass.
pub(super) const VECTORISE: &str = "vectorise";

#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub name: &'static str,
    pub need: Need,
    pub run: fn(&mut Program),
}

/// When a pass runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// Always, because later phases rely on it.
    Required,
    /// Unless it is disabled, or optimisation is off.
    Optional,
    /// Only when it is enabled, which is how a new pass starts.
    Experimental,
}

/// Runs those of `passes` that `options` selects. After each, `observe` sees the program, and then
/// debug builds verify it.
pub(crate) fn run(
    passes: &[Pass],
    program: &mut Program,
    options: &Options,
    mut observe: impl FnMut(&'static str, &Program) -> Result<(), Error>,
) -> Result<(), Error> {
    for pass in passes.iter().filter(|pass| pass.is_selected(options)) {
        (pass.run)(program);
        observe(pass.name, program)?;
        verify(pass.name, || join_ir::verify::verify(program));
    }
    Ok(())
}

impl Pass {
    pub(super) fn is_selected(&self, options: &Options) -> bool {
        let is_enabled = options.enabled_passes.iter().any(|name| name == self.name);
        match self.need {
            Need::Required => true,
            Need::Optional => options.allows(self.name),
            Need::Experimental => options.allows(self.name) && is_enabled,
        }
    }
}
