//! Checks the invariants of JoinIR.
//!
//! - **Scoping.** A value is defined once and mentioned only in its scope; a block has one
//!   owner; a function calls only itself and those before it.
//! - **Captures.** A loop or a lambda lists every value from outside that it mentions.
//! - **Types.** Of operations, calls, conditions, counters, edges and results.
//! - **Exits.** A lambda yields, the body of a loop jumps, and a jump has a loop to go to.
//! - **Undef** is only passed along an edge, and a **sink** is never passed at all.
//! - **Scans** stand directly in a sweep, with an operator and a neutral element from outside
//!   it, and values that depend on no other scan there.
//! - **Consumption.** No array is read or passed after it is consumed; only owned storage is
//!   consumed, and at most once; a consumed carrier shares storage with no other.

mod structure;
#[cfg(test)]
mod tests;

use thiserror::Error;

use super::aliases;
use super::consumption::{Misuse, MisuseKind, misuses};
use super::{Program, ValueId};
use crate::mir::FuncId;
use crate::mir::typing::Complaint;

/// The first broken rule.
#[derive(Debug, Error)]
#[error("{complaint}, in\n{function}")]
pub(crate) struct VerifyError {
    pub(crate) complaint: Complaint,
    /// The function, printed.
    function: String,
}

pub(crate) fn verify(program: &Program) -> Result<(), VerifyError> {
    let ids = || (0..program.functions.len()).map(FuncId);
    let error = |id, complaint| VerifyError { complaint, function: program.print_function(id) };
    ids().try_for_each(|id| structure::check(program, id).map_err(|broken| error(id, broken)))?;
    let summaries = aliases::summaries(program);
    ids().try_for_each(|id| match misuses(program, id, &summaries).first() {
        Some(&misuse) => Err(error(id, describe(program, id, misuse))),
        None => Ok(()),
    })
}

fn describe(program: &Program, id: FuncId, Misuse { array, kind }: Misuse) -> Complaint {
    let name = |value| name_of(program, id, value);
    let problem = match kind {
        MisuseKind::ReadAfter(consumed) => format!("is used after {} is consumed", name(consumed)),
        MisuseKind::PassedAfter(consumed) => {
            format!("is passed along an edge after {} is consumed", name(consumed))
        }
        MisuseKind::NotOwned => "is consumed, but its storage is not owned here".to_owned(),
        MisuseKind::ConsumedEachRound => "would be consumed in each round of a loop".to_owned(),
        MisuseKind::SharedNext(other) => {
            format!("goes to a consumed carrier, but may share storage with {}", name(other))
        }
    };
    format!("{} {problem}", name(array))
}

/// What the printed function calls a value.
fn name_of(program: &Program, id: FuncId, value: ValueId) -> String {
    format!("`{}`", program.value_names(id)[value])
}
