//! What can be wrong with the values given to an entry point.

use std::{fmt, io};

use super::Kind;
use crate::diagnostics::Diagnostic;
use crate::primitive::{PrimType, Scalar};

/// A value that an entry point cannot take: which one, where it stands, and why.
#[derive(Debug)]
pub struct InputError {
    /// The position of the parameter, from zero, and its `name: type`. A value too many has none.
    pub argument: Option<(usize, String)>,
    /// Where in the input, if the value was read from one.
    pub place: Option<Place>,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Both count from one.
    Text { line: u64, column: u64 },
    /// An offset into input that has binary data.
    Byte(u64),
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("the input ends before this argument")]
    Missing,
    #[error("there are more values than the entry point takes")]
    Extra,
    #[error("expected {expected}, found {found}")]
    Malformed { expected: &'static str, found: String },
    #[error("expected a value of type {expected}, found {found}")]
    WrongType { expected: Kind, found: String },
    #[error("{number} is outside the range of {ty}, {} to {}", range(*ty).0, range(*ty).1)]
    OutOfRange { number: String, ty: PrimType },
    #[error("{found} is not the position of one of the {count} constructors")]
    NoConstructor { found: u64, count: usize },
    /// The parameter is a tuple, a record or a sum, for which a stream has the values `parts`.
    #[error("{cause}; this type is given as {parts}")]
    InParts { cause: Box<Self>, parts: String },
    #[error("the array is ragged: this row has length {found}, and those before it {earlier}")]
    Ragged { earlier: usize, found: usize },
    /// `origin` says where the expected size comes from, and ends in a verb.
    #[error("it has a dimension of size {found}, but {origin} {expected}")]
    SizeMismatch { found: i64, expected: i64, origin: String },
    #[error("the binary value is damaged: {0}")]
    BadBinary(String),
    #[error("{0} is too large to hold in memory")]
    TooLarge(String),
    #[error("the input is neither UTF-8 text nor a binary value")]
    NotUtf8,
    #[error("the input cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

impl InputError {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(self.problem.code(), self.to_string())
    }
}

impl Problem {
    fn code(&self) -> &'static str {
        match self {
            Self::Missing => "input/missing-argument",
            Self::Extra => "input/extra-argument",
            Self::Malformed { .. } => "input/malformed-value",
            Self::WrongType { .. } => "input/wrong-type",
            Self::InParts { cause, .. } => cause.code(),
            Self::OutOfRange { .. } | Self::NoConstructor { .. } => "input/out-of-range",
            Self::Ragged { .. } => "input/ragged-array",
            Self::SizeMismatch { .. } => "input/size-mismatch",
            Self::BadBinary(_) => "input/bad-binary",
            Self::TooLarge(_) => "input/too-large",
            Self::NotUtf8 => "input/not-utf8",
            Self::Unreadable(_) => "input/unreadable-file",
        }
    }
}

impl std::error::Error for InputError {}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.argument {
            Some((position, param)) => write!(f, "argument {} ({param})", position + 1)?,
            None => f.write_str("after the last argument")?,
        }
        match self.place {
            Some(Place::Text { line, column }) => write!(f, ", at line {line}, column {column}")?,
            Some(Place::Byte(offset)) => write!(f, ", at byte {offset}")?,
            None => {}
        }
        write!(f, ": {}", self.problem)
    }
}

/// The least and the greatest finite value of a numeric type.
fn range(ty: PrimType) -> (Scalar, Scalar) {
    // The finite floats end just before the infinities.
    let finite = |limit: Scalar| Scalar::from_bits(ty, limit.bits() - u64::from(ty.is_float()));
    (finite(Scalar::lowest(ty)), finite(Scalar::highest(ty)))
}
