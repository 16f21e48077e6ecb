//! The arguments of a case, and the results that it expects.

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use itertools::Itertools;

use super::{Case, Data, Expected, Failure, Harness, Input, Tests, mismatch, script};
use crate::ast::Root;
use crate::driver::{Error, Options, compile};
use crate::primitive::Numeral;
use crate::value::{Generator, Given, InputError, Interface, Value};

/// How many characters of written-out input go into the name of a case.
const NAME_LENGTH: usize = 50;

impl Case {
    /// The arguments for `entry` of the program under test. Random ones are the same every time.
    pub fn arguments(&self, harness: &Harness<'_>, entry: &Interface) -> Result<Vec<Value>, Error> {
        let file = harness.file;
        Ok(match &self.input {
            Input::Values(data) => entry.read_arguments(data.open(file)?)?,
            Input::Random(data) => entry.fit_arguments(generate(&data.text(file)?)?)?,
            Input::Script(data) => {
                entry.fit_arguments(script::evaluate(&data.text(file)?, harness)?)?
            }
        })
    }

    /// Checks the `results` of a call with `args`. The reference for `auto output` is the program
    /// without optimisation, on one thread.
    pub fn verify(
        &self,
        harness: &Harness<'_>,
        entry: &Interface,
        args: &[Value],
        results: &[Value],
    ) -> Result<(), Failure> {
        let Harness { file, options, .. } = harness;
        let expected = match &self.expected {
            Expected::Success => return Ok(()),
            Expected::Error(_) => {
                return Err(Failure::Unexpected("it succeeds, but must fail".into()));
            }
            Expected::Values(data) => entry.read_results(data.open(file)?).map_err(|error| {
                Failure::Unexpected(format!("in the expected output: {}", error.problem))
            })?,
            Expected::Auto => {
                let plain = Options {
                    entry: Some(self.entry.clone()),
                    optimise: false,
                    threads: Some(NonZeroUsize::MIN),
                    interruptible: options.interruptible,
                    tuning: options.tuning.clone(),
                    ..Options::default()
                };
                harness.call(&compile(Root::Path(file), &plain)?, &self.entry, args)?.results
            }
        };
        mismatch(results, &expected).map(Failure::Unexpected).map_or(Ok(()), Err)
    }

    /// What reports call the case, which is at `position` among those of its entry point.
    fn title(&self, position: usize) -> String {
        let (Input::Values(data) | Input::Random(data) | Input::Script(data)) = &self.input;
        match (&self.name, data, &self.input) {
            (Some(name), ..) => name.clone(),
            (_, Data::File(path), _) => path.display().to_string(),
            (_, Data::Inline(text), Input::Values(_)) => {
                // Futhark's reports spell the values out, and its tools match cases by name.
                let text = match Value::read_all(overflow(text).as_bytes()) {
                    Ok(values) => values.iter().join(" "),
                    Err(_) => text.split_whitespace().join(" "),
                };
                let shown = &text[..text.floor_char_boundary(NAME_LENGTH)];
                format!("#{position} (\"{shown}{}\")", if shown == text { "" } else { "..." })
            }
            (_, Data::Inline(text), _) => text.split_whitespace().join(" "),
        }
    }
}

impl Tests {
    /// Each case, with what reports call it.
    pub fn titled_cases(&self) -> impl Iterator<Item = (String, &Case)> {
        self.cases.iter().enumerate().map(|(position, case)| {
            let earlier = self.cases[..position].iter().filter(|it| it.entry == case.entry);
            (case.title(earlier.count()), case)
        })
    }
}

impl Data {
    /// The bytes of the data, for the test blocks of the file at `program`. A file whose name ends
    /// in `.gz` is decompressed.
    pub(super) fn open(&self, program: &Path) -> Result<Box<dyn Read>, Error> {
        let path = match self {
            Self::Inline(text) => return Ok(Box::new(io::Cursor::new(overflow(text)))),
            Self::File(path) => program.with_file_name(path),
        };
        let file = File::open(&path).map_err(|cause| Error::unreadable(&path, &cause))?;
        let is_compressed = path.extension().is_some_and(|extension| extension == "gz");
        Ok(if is_compressed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
    }

    fn text(&self, program: &Path) -> Result<String, Error> {
        io::read_to_string(self.open(program)?).map_err(|cause| Error::unreadable(program, &cause))
    }
}

/// Brings numbers into range. With a suffix they may overflow in a test block, as in source code.
fn overflow(text: &str) -> String {
    let is_separator = |next: char| !next.is_alphanumeric() && !"+-._".contains(next);
    let pieces = text.split_inclusive(is_separator).map(|piece| {
        let word = piece.trim_end_matches(is_separator);
        let number = Numeral::parse(word).and_then(|numeral| {
            let ty = numeral.suffix?;
            numeral.overflowing(ty).filter(|_| numeral.value(ty).is_none())
        });
        number.map_or_else(|| piece.into(), |number| format!("{number}{}", &piece[word.len()..]))
    });
    pieces.collect()
}

/// A value for each type among the words of `text`. The other words are constants.
fn generate(text: &str) -> Result<Vec<Given>, InputError> {
    let mut generator = Generator::new(1);
    let text = text.split(']').map(str::trim_start).join("]");
    let values = text.split_whitespace().enumerate().map(|(position, word)| {
        let value = generator.value(word).map_err(|problem| InputError {
            argument: Some((position, word.into())),
            place: None,
            problem,
        })?;
        Ok(value.map_or_else(|| Given::Text(word.into()), Given::Value))
    });
    values.collect()
}
