//! Copies each function through the builder with range analysis on, and changes nothing else.
//!
//! That proves checks away, folds the branches that ranges decide, and turns a branch whose
//! reads are safe without it into a selection.

use super::rewrite::Rule;
use super::subject::transform;
use crate::join_ir::Program;

pub(crate) fn simplify(program: &mut Program) {
    transform(program, 1, |subject| Some(subject.rewrite(Simplify)));
}

struct Simplify;

impl Rule<'_> for Simplify {
    const ANALYSES_RANGES: bool = true;
}
