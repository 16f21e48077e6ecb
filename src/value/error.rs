//! Run-time errors, which the VM and native code report alike.

use smol_str::SmolStr;

use crate::diagnostics::Span;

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
    Range,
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
}
