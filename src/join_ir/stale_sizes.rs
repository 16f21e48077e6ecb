//! Finds a size that is computed from an array which has already been consumed.
//!
//! The alias checker proves every read that is written as an expression. A size in a type is
//! computed where it is first needed, which only specialising finds out, so its reads are proved
//! here, across views, loops and calls, by the rules of [consumption](super::consumption).
//! Assumes verified MIR. A program whose sizes are only arithmetic costs nothing.

use itertools::Itertools;

use super::consumption::{MisuseKind, misuses};
use super::{aliases, build, legacy};
use crate::diagnostics::Diagnostic;
use crate::mir::{self, FuncId};

pub(crate) fn check(source: &mir::Program<mir::Function>) -> Result<(), Vec<Diagnostic>> {
    let all = source.functions.iter().flat_map(|function| &function.size_reads).collect_vec();
    if all.is_empty() {
        return Ok(());
    }
    let program = &build::build(source, legacy::lowering_inputs);
    let summaries = aliases::summaries(program);
    let stale = (0..program.functions.len()).map(FuncId).find_map(|id| {
        misuses(program, id, &summaries).iter().find_map(|misuse| match misuse.kind {
            MisuseKind::ReadAfter(consumed) => Some((id, consumed)),
            _ => None,
        })
    });
    let Some((id, consumed)) = stale else { return Ok(()) };

    let name = program[id].values[consumed].name.as_ref();
    let array = name.map_or("an array".to_owned(), |name| format!("`{name}`"));
    let message = format!("a size is computed after {array}, which it reads, is consumed");
    let error = Diagnostic::error("type/cannot-specialise", message)
        .help("name the size with `let` before the consumption, and use that name instead");
    // A function that computes no size itself passes the array to one that does.
    let own = source[id].size_reads.iter().collect_vec();
    let spans = if own.is_empty() { all } else { own };
    let spans = spans.into_iter().rev().dedup();
    Err(vec![spans.fold(error, |error, &span| error.label(span, "a size is computed here"))])
}
