//! Run-time errors, which the VM and native code report alike.

use std::fmt;

use itertools::Itertools;
use smol_str::SmolStr;

use super::Array;
use crate::diagnostics::{Diagnostic, SourceMap, Span};

/// The most places of a call chain that a message shows.
const MAX_FRAMES: usize = 12;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunError {
    pub fault: Fault,
    /// The numbers that the variant of `fault` lists.
    pub facts: Vec<i64>,
    /// Where it failed, then each call that led there, innermost first.
    pub trace: Vec<Span>,
}

/// A kind of run-time error. Each variant lists the facts that come with it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// The given number of indices, then the array's shape.
    Index {
        indices: u8,
    },
    /// Start, end, step, and the size of the sliced dimension.
    Slice,
    /// The first element, the second, and the bound.
    Range {
        is_signed: bool,
    },
    /// The actual shape, then the expected one.
    Shape,
    /// The size.
    NegativeSize,
    /// The exponent.
    NegativeExponent,
    DivisionByZero,
    /// Holds the source text of the condition.
    Assert(SmolStr),
    Hole,
    /// The number of bytes asked for, or -1 if that overflows.
    OutOfMemory,
    StackOverflow,
    /// The host asked for the call to stop.
    Interrupted,
}

impl RunError {
    /// The error with its place and its call chain, in the files of the program that failed.
    pub fn diagnostic(&self, sources: &SourceMap) -> Diagnostic {
        let mut report = Diagnostic::error(self.fault.code(), self.to_string());
        // Recursion repeats places.
        let frames = self.trace.iter().copied().dedup().unique().take(MAX_FRAMES).collect_vec();
        for (depth, &span) in frames.iter().enumerate() {
            report = report.label(span, if depth == 0 { "fails here" } else { "called from here" });
        }
        if frames.len() > 1 {
            let places = frames.iter().map(|&span| sources.place(span)).format("\ncalled from ");
            report = report.note(format!("at {places}"));
        }
        report
    }
}

impl Fault {
    fn code(&self) -> &'static str {
        match self {
            Self::Index { .. } => "run/index-out-of-bounds",
            Self::Slice => "run/invalid-slice",
            Self::Range { .. } => "run/invalid-range",
            Self::Shape => "run/size-mismatch",
            Self::NegativeSize => "run/negative-size",
            Self::NegativeExponent => "run/negative-exponent",
            Self::DivisionByZero => "run/division-by-zero",
            Self::Assert(_) => "run/assertion-failed",
            Self::Hole => "run/hole",
            Self::OutOfMemory => "run/out-of-memory",
            Self::StackOverflow => "run/stack-overflow",
            // It is no fault of the program, so the error index has no entry for it.
            Self::Interrupted => "interrupted",
        }
    }
}

impl std::error::Error for RunError {}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.fault, &self.facts[..]) {
            (Fault::Index { indices }, facts) => {
                let (indices, shape) = facts.split_at(usize::from(*indices));
                let (indices, shape) = (indices.iter().format(", "), Array::show_shape(shape));
                write!(f, "the index [{indices}] is out of bounds for an array of shape {shape}")
            }
            (Fault::Slice, [start, end, step, size]) => {
                let step = if *step == 1 { String::new() } else { format!(":{step}") };
                write!(f, "the slice [{start}:{end}{step}] does not fit a dimension of size {size}")
            }
            (&Fault::Range { is_signed }, &[first, second, bound]) => {
                let [first, second, bound] = [first, second, bound].map(|bits| {
                    if is_signed { i128::from(bits) } else { bits.cast_unsigned().into() }
                });
                write!(
                    f,
                    "a range that starts {first}, {second} does not lead to the bound {bound}"
                )
            }
            (Fault::Shape, facts) => {
                let (found, expected) = facts.split_at(facts.len() / 2);
                let [found, expected] = [found, expected].map(Array::show_shape);
                write!(f, "expected an array of shape {expected}, found one of shape {found}")
            }
            (Fault::NegativeSize, [size]) => write!(f, "an array cannot have the size {size}"),
            (Fault::NegativeExponent, [exponent]) => {
                write!(f, "an integer cannot be raised to the negative power {exponent}")
            }
            (Fault::DivisionByZero, _) => f.write_str("an integer is divided by zero"),
            (Fault::Assert(condition), _) => write!(f, "the assertion `{condition}` is false"),
            (Fault::Hole, _) => f.write_str("the program reached a hole, `???`"),
            (Fault::OutOfMemory, [bytes @ (0..)]) => {
                write!(f, "out of memory: cannot allocate {bytes} bytes")
            }
            (Fault::OutOfMemory, _) => f.write_str("out of memory: the size of an array overflows"),
            (Fault::StackOverflow, _) => f.write_str("the recursion is too deep for the stack"),
            (Fault::Interrupted, _) => f.write_str("the call was stopped before it finished"),
            (fault, facts) => panic!("{facts:?} are not the facts that {fault:?} lists"),
        }
    }
}
