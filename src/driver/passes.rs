//! The passes over JoinIR, in order, and the loop that runs them.

use super::{Error, Options, verify};
use crate::join_ir::{self, Program};

/// A name may appear more than once. Options and dumps then apply to each appearance.
pub(crate) const PASSES: &[Pass] = &[];

/// Vectorisation is part of lowering to LIR, and can be disabled like an optional pass.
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
