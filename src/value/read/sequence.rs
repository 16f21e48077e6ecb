//! Reads values that are not the arguments of an entry point.

use std::io::Read;

use super::scanner::{Scanner, Token};
use super::{Reader, binary};
use crate::primitive::{Numeral, PrimType};
use crate::value::{InputError, Kind, Problem, Value};

impl Value {
    /// Reads all the values of `input`, each of the type that it shows itself: the first element
    /// of an array decides, and without a suffix a number is an `i32` or an `f64`.
    pub fn read_all(input: &[u8]) -> Result<Vec<Self>, InputError> {
        let (mut reader, mut values) = (Reader::new(input), Vec::new());
        while let Some(kind) = next_kind(&input[reader.scanner.offset()..]).transpose() {
            // Reading at any type meets the same problem again, and knows its place.
            let kind = kind.unwrap_or(Kind { elem: PrimType::I32, rank: 0 });
            values.push(reader.numbered(values.len(), kind)?);
        }
        Ok(values)
    }

    /// Reads one value of each of `kinds`, which must be all of `input`.
    pub(crate) fn read_each(input: impl Read, kinds: &[Kind]) -> Result<Vec<Self>, InputError> {
        let mut reader = Reader::new(input);
        let values = kinds.iter().enumerate().map(|(at, &kind)| reader.numbered(at, kind));
        let values = values.collect::<Result<_, _>>()?;
        let end = reader.end();
        end.map_err(|problem| InputError { argument: None, place: Some(reader.place()), problem })?;
        Ok(values)
    }
}

impl<R: Read> Reader<R> {
    fn numbered(&mut self, position: usize, kind: Kind) -> Result<Value, InputError> {
        self.value(kind).map(|(reading, _)| reading.value).map_err(|problem| InputError {
            argument: Some((position, kind.to_string())),
            place: Some(self.place()),
            problem,
        })
    }
}

/// The type that the start of the next value suggests, unless the input has ended.
fn next_kind(input: &[u8]) -> Result<Option<Kind>, Problem> {
    let (mut scanner, mut rank, mut is_empty) = (Scanner::new(input), 0, false);
    let elem = loop {
        match scanner.next()? {
            Token::End if rank == 0 && !is_empty => return Ok(None),
            Token::Binary => return binary::kind(&mut scanner).map(Some),
            // The binary format has one byte for the rank.
            Token::Mark(b'[') if rank < u8::MAX.into() => rank += 1,
            Token::Quoted => return Ok(Some(Kind { elem: PrimType::U8, rank: rank + 1 })),
            Token::Word if scanner.text()? == "empty" => is_empty = true,
            Token::Word if !is_empty => break scalar_type(scanner.text()?),
            Token::Word if let Ok(elem) = scanner.text()?.parse() => break elem,
            Token::Word | Token::Mark(b'(' | b']') if is_empty => {}
            _ => break PrimType::I32,
        }
    };
    Ok(Some(Kind { elem, rank }))
}

fn scalar_type(word: &str) -> PrimType {
    match Numeral::parse(word) {
        Some(Numeral { suffix: Some(ty), .. }) => ty,
        Some(Numeral { is_fractional: false, .. }) => PrimType::I32,
        _ if word.parse::<bool>().is_ok() => PrimType::Bool,
        _ => {
            let module = word.trim_start_matches(['-', '+']).split('.').next();
            module.and_then(|name| name.parse().ok()).unwrap_or(PrimType::F64)
        }
    }
}
