//! Reads values from a stream, each in the textual or the binary format.
//!
//! The expected type guides the reading. Elements go straight into the array's own storage, so
//! no input is held twice.

mod binary;
mod buffer;
mod scanner;
mod sequence;
mod text;

use std::io::Read;

use scanner::{Scanner, Token};

use super::{Array, Kind, Place, Problem, Value};
use crate::primitive::PrimType;

pub(super) struct Reader<R> {
    scanner: Scanner<R>,
}

/// A value as it was read.
pub(super) struct Reading {
    pub value: Value,
    /// How many leading sizes the input states. `[]` says nothing of its rows, which are taken
    /// to have size zero.
    pub stated_sizes: usize,
}

impl<R: Read> Reader<R> {
    pub(super) fn new(input: R) -> Self {
        Self { scanner: Scanner::new(input) }
    }

    /// The next value, and where it starts.
    pub(super) fn value(&mut self, expected: Kind) -> Result<(Reading, Place), Problem> {
        let token = self.scanner.next()?;
        let place = self.place();
        let (array, stated_sizes) = match token {
            Token::End => return Err(Problem::Missing),
            Token::Binary => (binary::read(&mut self.scanner, expected)?, expected.rank),
            _ => text::read(&mut self.scanner, token, expected)?,
        };
        Ok((Reading { value: array.into_value(), stated_sizes }, place))
    }

    /// Checks that only white space and comments are left.
    pub(super) fn end(&mut self) -> Result<(), Problem> {
        if self.scanner.next()? == Token::End { Ok(()) } else { Err(Problem::Extra) }
    }

    /// Where the last token starts, which is where any problem is.
    pub(super) fn place(&self) -> Place {
        self.scanner.place()
    }
}

/// Fails unless an array of this element type and shape is what was expected.
fn expect_type(expected: Kind, elem: PrimType, shape: &[usize]) -> Result<(), Problem> {
    if expected == (Kind { elem, rank: shape.len() }) {
        return Ok(());
    }
    let found = format!("a value of type {}{elem}", Array::show_shape(shape));
    Err(Problem::WrongType { expected, found })
}
