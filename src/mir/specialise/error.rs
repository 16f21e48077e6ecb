//! Why a well-typed program may still have no MIR.

use crate::diagnostics::{Diagnostic, Span};

pub(super) type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Refusal {
    pub(super) reason: Reason,
    pub(super) span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Reason {
    /// The limit on steps is reached.
    TooLarge,
    TooDeep,
    TooManyDimensions,
    /// A recursive function is called from a function that it has passed to another one.
    MutualRecursion,
    /// A recursive function takes an accumulator.
    RecursiveAccumulator,
    RecursiveConstant,
    /// A size is needed, but nothing so far has said what it is.
    UnknownSize,
    /// A recursive function is called from a function that it differentiates.
    OwnDerivative,
    DifferentiatedAccumulator,
}

impl From<Refusal> for Diagnostic {
    fn from(Refusal { reason, span }: Refusal) -> Self {
        let (message, label, help) = match reason {
            Reason::TooLarge => (
                "the program grows too large once its types and functions are filled in",
                "the limit is reached here",
                "look for a chain of definitions in which each doubles a type or a function",
            ),
            Reason::TooDeep => (
                "the program is nested too deeply once its functions and modules are filled in",
                "the limit is reached here",
                "look for tens of thousands of definitions that each need the one before",
            ),
            Reason::TooManyDimensions => (
                "an array has more than 255 dimensions",
                "this entry point needs it",
                "use `flatten` to merge some of them",
            ),
            Reason::MutualRecursion => (
                "two recursive functions call each other",
                "this call is made from inside another recursive function",
                "write the function that takes this one as an argument with `loop`",
            ),
            Reason::RecursiveAccumulator => (
                "an accumulator cannot be passed to a recursive function",
                "it is passed here",
                "write the function with `loop`",
            ),
            Reason::RecursiveConstant => (
                "a constant is defined in terms of itself",
                "its value is needed here",
                "give the definition a parameter",
            ),
            Reason::UnknownSize => (
                "a size is needed before it is known",
                "it is needed here",
                "name the size with `let`, and write it in a type",
            ),
            Reason::OwnDerivative => (
                "a recursive function takes its own derivative",
                "each level of this call would need a derivative of a higher order",
                "write the recursion inside the function that is differentiated, or outside it",
            ),
            Reason::DifferentiatedAccumulator => (
                "an accumulator has no derivative",
                "it is part of this argument or result",
                "differentiate the whole stream",
            ),
        };
        let code = match reason {
            Reason::OwnDerivative | Reason::DifferentiatedAccumulator => "type/no-derivative",
            _ => "type/cannot-specialise",
        };
        Self::error(code, message).label(span, label).help(help)
    }
}
