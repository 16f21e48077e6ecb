//! When the answers of two stages count as the same.
//!
//! Results must have the same bits, except that all NaNs are alike. A program with a float
//! reduction, whose order is free, gets the tolerance of test blocks. Any two run-time errors
//! agree, because any of several failing elements may be the one reported.

use super::{Culprit, Disagreement, Verdict};
use crate::driver::test_block;
use crate::join_ir::vm::Stop;
use crate::join_ir::{Function, Monoid, Output, Program, StmtKind};
use crate::primitive::Scalar;
use crate::value::{Fault, Layout, Value};

pub(super) type Answer = Result<Vec<Value>, Stop>;

#[derive(Clone, Copy)]
pub(super) enum Precision {
    Exact,
    Tolerant,
}

impl Precision {
    pub(super) fn of(program: &Program) -> Self {
        if program.functions.iter().any(reduces_floats) { Self::Tolerant } else { Self::Exact }
    }
}

fn reduces_floats(function: &Function) -> bool {
    let is_float = |monoid: &Monoid| {
        monoid.neutral.iter().any(|&neutral| function.type_of(neutral).elem().is_float())
    };
    let mut found = false;
    function.for_each_stmt(|stmt| match &stmt.kind {
        StmtKind::Sweep(sweep) => {
            found |= sweep.outputs.iter().filter_map(Output::monoid).any(is_float)
        }
        StmtKind::Scan(scan) => found |= is_float(&scan.monoid),
        _ => {}
    });
    found
}

/// Blames `culprit`, which gave `found`, unless that agrees with `expected`.
pub(super) fn agree(
    found: &Answer,
    expected: &Answer,
    result: &Layout,
    precision: Precision,
    culprit: Culprit,
) -> Result<(), Verdict> {
    let evidence = match (found, expected, precision) {
        (Err(Stop::Error(_)), Err(Stop::Error(_)), _) => None,
        _ if is_exhausted(found) => return Err(Verdict::TooLarge),
        (Ok(found), Ok(expected), Precision::Tolerant) => test_block::mismatch(found, expected),
        (Ok(found), Ok(expected), Precision::Exact) => difference(found, expected, is_alike),
        _ => Some(contrast(found, expected)),
    };
    // The leaves of a payload that is not chosen hold anything, and are not shown.
    let shown =
        |answer: &Answer| answer.as_ref().ok().map(|leaves| result.show(leaves).to_string());
    let evidence = evidence.filter(|_| found.is_err() || shown(found) != shown(expected));
    evidence.map_or(Ok(()), |evidence| Err(Verdict::Disagreed(Disagreement { culprit, evidence })))
}

/// Whether it ran out of memory or stack, of which each stage needs a different amount.
pub(super) fn is_exhausted(answer: &Answer) -> bool {
    let Err(Stop::Error(error)) = answer else { return false };
    matches!(error.fault, Fault::OutOfMemory | Fault::StackOverflow)
}

/// Words how two answers that are not identical differ.
pub(super) fn contrast(found: &Answer, expected: &Answer) -> String {
    let describe = |answer: &Answer| match answer {
        Ok(_) => "results".to_owned(),
        Err(Stop::Error(error)) => format!("the error \"{error}\""),
        Err(Stop::Trap(trap)) => format!("a trap ({trap})"),
        Err(Stop::OutOfSteps) => "no end".to_owned(),
    };
    let values = found.as_ref().ok().zip(expected.as_ref().ok());
    let detail = values.and_then(|(found, expected)| difference(found, expected, |a, b| a == b));
    detail.unwrap_or_else(|| format!("it gives {}, not {}", describe(found), describe(expected)))
}

fn difference(
    found: &[Value],
    expected: &[Value],
    same: fn(Scalar, Scalar) -> bool,
) -> Option<String> {
    found.iter().zip(expected).enumerate().find_map(|(result, (found, expected))| {
        let (shape, wanted) = (found.shape(), expected.shape());
        if shape != wanted {
            return Some(format!("result {result} has the shape {shape:?}, not {wanted:?}"));
        }
        let mut pairs = found.scalars().zip(expected.scalars()).enumerate();
        let (at, (found, expected)) = pairs.find(|&(_, (a, b))| !same(a, b))?;
        Some(format!("element {at} of result {result} is {found}, not {expected}"))
    })
}

fn is_alike(a: Scalar, b: Scalar) -> bool {
    a == b || a.as_f64().is_nan() && b.as_f64().is_nan()
}
