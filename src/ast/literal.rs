//! Scalar literals, kept exact until their type is known.

use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::primitive::{Numeral, PrimType, Scalar};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Literal {
    Bool(bool),
    /// A character literal is the unsuffixed number of its code point.
    Number(Number),
}

/// A well-formed [`Numeral`], as written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "SmolStr")]
pub(crate) struct Number(SmolStr);

impl Number {
    pub(crate) fn suffix(&self) -> Option<PrimType> {
        self.numeral().suffix
    }

    /// Whether it has a fraction or an exponent, and so can only have a floating-point type.
    pub(crate) fn is_fractional(&self) -> bool {
        self.numeral().is_fractional
    }

    /// The number at type `ty`, or `None` if it is out of range. With a suffix it may overflow,
    /// so that `0xFFi8` is a way to write a bit pattern.
    pub(crate) fn value(&self, ty: PrimType) -> Option<Scalar> {
        let numeral = self.numeral();
        if numeral.suffix.is_some() { numeral.overflowing(ty) } else { numeral.value(ty) }
    }

    /// Puts a minus sign before a number that has no sign.
    pub(super) fn negated(&self) -> Self {
        Self(smol_str::format_smolstr!("-{self}"))
    }

    fn numeral(&self) -> Numeral<'_> {
        Numeral::parse(&self.0).expect("a `Number` is checked when it is made")
    }
}

impl TryFrom<SmolStr> for Number {
    type Error = String;

    fn try_from(text: SmolStr) -> Result<Self, String> {
        match Numeral::parse(&text) {
            Some(Numeral { is_fractional: true, suffix: Some(ty), .. }) if ty.is_int() => {
                Err(format!("`{text}` has a fraction, which `{ty}` cannot hold"))
            }
            Some(_) => Ok(Self(text)),
            None => Err(format!("`{text}` is not a number")),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}
