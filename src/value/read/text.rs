//! Reads the textual format: scalars, `[...]`, `empty([0]t)`, and strings as arrays of bytes.

use std::io::Read;

use super::buffer::Buffer;
use super::expect_type;
use super::scanner::{Scanner, Token};
use crate::primitive::{Numeral, PrimType, Scalar};
use crate::value::{Array, Kind, Problem, unescape};

/// Reads the value that starts with `first`, and tells how many of its sizes the text states.
/// A scalar comes as an array of no dimensions.
pub(super) fn read(
    scanner: &mut Scanner<impl Read>,
    first: Token,
    expected: Kind,
) -> Result<(Array, usize), Problem> {
    let sizes = vec![None; expected.rank];
    let mut parser = Parser { scanner, elem: expected.elem, sizes, elements: Buffer::default() };
    parser.value(first, 0)?;
    let shape = parser.sizes.iter().map(|size| size.unwrap_or(0)).collect();
    Ok((parser.elements.finish(expected.elem, shape), parser.sizes.iter().flatten().count()))
}

struct Parser<'a, R> {
    scanner: &'a mut Scanner<R>,
    elem: PrimType,
    /// The size of each dimension, once a row of it has ended.
    sizes: Vec<Option<usize>>,
    elements: Buffer,
}

impl<R: Read> Parser<'_, R> {
    /// Reads a value inside `depth` pairs of brackets.
    fn value(&mut self, token: Token, depth: usize) -> Result<(), Problem> {
        let expected = Kind { elem: self.elem, rank: self.sizes.len() - depth };
        let wrong_type = |found: &str| Err(Problem::WrongType { expected, found: found.into() });
        match token {
            Token::Word if self.scanner.text()? == "empty" => self.empty(depth, expected),
            Token::Word => {
                let scalar = scalar(self.scanner.text()?, expected)?;
                self.elements.push(&scalar.bits().to_le_bytes()[..self.elem.bytes()])
            }
            Token::Mark(b'[') if expected.rank > 0 => self.row(depth),
            Token::Mark(b'[') => wrong_type("an array"),
            Token::Quoted if expected == (Kind { elem: PrimType::U8, rank: 1 }) => {
                let text = unescape(self.scanner.text()?);
                let text =
                    text.ok_or_else(|| self.malformed(token, "a string with known escapes"))?;
                self.elements.push(text.as_bytes())?;
                self.set_size(depth, text.len())
            }
            Token::Quoted => wrong_type("a string"),
            Token::Mark(b'(' | b'{') => {
                Err(self.malformed(token, "each component as a value of its own"))
            }
            _ => Err(self.malformed(token, "a value")),
        }
    }

    /// Reads what follows a `[`.
    fn row(&mut self, depth: usize) -> Result<(), Problem> {
        let mut length = 0;
        loop {
            match self.scanner.next()? {
                Token::Mark(b']') => break,
                token => self.value(token, depth + 1)?,
            }
            length += 1;
            match self.scanner.next()? {
                Token::Mark(b']') => break,
                Token::Mark(b',') => {}
                token => return Err(self.malformed(token, "`,` or `]`")),
            }
        }
        self.set_size(depth, length)
    }

    /// Reads what follows `empty`.
    fn empty(&mut self, depth: usize, expected: Kind) -> Result<(), Problem> {
        self.expect(b'(', "`(`")?;
        let mut shape = Vec::new();
        let elem = loop {
            let token = self.scanner.next()?;
            if token != Token::Mark(b'[') {
                break self.scanner.text()?.parse().map_err(|_| self.malformed(token, "a type"))?;
            }
            let token = self.scanner.next()?;
            let size =
                self.scanner.text()?.parse::<isize>().ok().and_then(|size| size.try_into().ok());
            shape.push(size.ok_or_else(|| self.malformed(token, "a size"))?);
            self.expect(b']', "`]`")?;
        };
        self.expect(b')', "`)`")?;
        if !shape.contains(&0) {
            let found = format!("`empty({}{elem})`", Array::show_shape(&shape));
            return Err(Problem::Malformed { expected: "a shape with a size of zero", found });
        }
        expect_type(expected, elem, &shape)?;
        (depth..).zip(shape).try_for_each(|(dimension, size)| self.set_size(dimension, size))
    }

    fn set_size(&mut self, dimension: usize, found: usize) -> Result<(), Problem> {
        match *self.sizes[dimension].get_or_insert(found) {
            earlier if earlier != found => Err(Problem::Ragged { earlier, found }),
            _ => Ok(()),
        }
    }

    fn expect(&mut self, mark: u8, expected: &'static str) -> Result<(), Problem> {
        match self.scanner.next()? {
            token if token == Token::Mark(mark) => Ok(()),
            token => Err(self.malformed(token, expected)),
        }
    }

    fn malformed(&self, token: Token, expected: &'static str) -> Problem {
        match (token, self.scanner.text()) {
            (Token::End, _) => {
                Problem::Malformed { expected, found: "the end of the input".into() }
            }
            (_, Ok(text)) => Problem::Malformed { expected, found: quote(text) },
            (_, Err(problem)) => problem,
        }
    }
}

fn scalar(word: &str, expected: Kind) -> Result<Scalar, Problem> {
    let ty = expected.elem;
    let require = |fits: bool| match fits && expected.rank == 0 {
        true => Ok(()),
        false => Err(Problem::WrongType { expected, found: quote(word) }),
    };
    if let Some(numeral) = Numeral::parse(word) {
        let is_of_kind = ty.is_float() || (ty.is_int() && !numeral.is_fractional);
        require(is_of_kind && numeral.suffix.is_none_or(|suffix| suffix == ty))?;
        return numeral.value(ty).ok_or_else(|| Problem::OutOfRange { number: quote(word), ty });
    }
    if let Ok(truth) = word.parse() {
        return require(ty == PrimType::Bool).map(|()| Scalar::bool(truth));
    }
    // What is left is `nan` or `inf`, which may have a sign and a module: `-f32.inf`.
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let (module, name) = unsigned.split_once('.').unwrap_or((ty.into(), unsigned));
    let (Ok(module), Ok(magnitude)) = (module.parse::<PrimType>(), name.parse::<f64>()) else {
        return Err(Problem::Malformed { expected: "a value", found: quote(word) });
    };
    require(module == ty && ty.is_float() && name.starts_with(char::is_alphabetic))?;
    Ok(Scalar::float(ty, if word.starts_with('-') { -magnitude } else { magnitude }))
}

/// The start of some input, fit to be shown.
fn quote(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(40)];
    format!(
        "`{}{}`",
        shown.replace(char::is_control, "\u{FFFD}"),
        if shown == text { "" } else { "..." }
    )
}
