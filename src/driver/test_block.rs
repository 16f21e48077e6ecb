//! Futhark's test blocks: comments that give a program inputs and expected results.
//!
//! ```text
//! -- Doubles a number.
//! -- ==
//! -- entry: main
//! -- input { 21 } output { 42 }
//! ```

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::primitive::Scalar;
use crate::value::Value;

/// How far floating-point results may be off, as a share of the largest one expected.
const TOLERANCE: f64 = 0.002;

/// What all the test blocks of a file say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tests {
    pub tags: Vec<String>,
    /// If the program must be rejected, a pattern for the message.
    pub rejection: Option<String>,
    /// Patterns for the warnings that it must give.
    pub warnings: Vec<String>,
    /// Entry points that must give `true` for every argument.
    pub properties: Vec<String>,
    pub cases: Vec<Case>,
}

/// One call of one entry point.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub entry: String,
    pub name: Option<String>,
    /// The words before `input`, such as `compiled` or `nobench`.
    pub tags: Vec<String>,
    pub input: Input,
    pub expected: Expected,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Values(Data),
    /// Types with sizes to make up values for, and constants.
    Random(Data),
    /// An expression over the entry points.
    Script(Data),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    /// Any result.
    Success,
    Values(Data),
    /// What the reference implementation gives.
    Auto,
    /// A run-time error, with a pattern for the message.
    Error(String),
}

/// `{ text }` or `@ path`.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Inline(String),
    File(PathBuf),
}

/// A test block that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in a test block: expected {expected}, found `{found}`")]
pub struct Malformed {
    expected: &'static str,
    found: String,
}

impl Tests {
    /// Reads the test blocks of a source file.
    pub fn parse(source: &str) -> Result<Self, Malformed> {
        let mut tests = Self::default();
        let lines =
            source.trim_start_matches('\u{FEFF}').lines().map(|line| line.strip_prefix("--"));
        for (_, comment) in &lines.chunk_by(Option::is_some) {
            let block = comment.flatten().skip_while(|line| line.trim() != "==").skip(1);
            let text = block.filter(|line| !line.trim_start().starts_with("--")).join("\n");
            tests.add_block(Cursor(&text))?;
        }
        Ok(tests)
    }

    fn add_block(&mut self, mut text: Cursor<'_>) -> Result<(), Malformed> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect_vec();
        let mut entries = words("main");
        while !text.0.trim().is_empty() {
            if text.eat("tags") {
                self.tags.extend(words(text.braced()?));
            } else if text.eat("entry:") {
                entries = words(text.line());
            } else if text.eat("property:") {
                self.properties.extend(words(text.line()));
            } else if text.eat("error:") {
                self.rejection = Some(text.line().into());
            } else if text.eat("warning:") {
                self.warnings.push(text.line().into());
            } else if text.eat("structure") {
                // It counts constructs in the Futhark compiler's own IR, so it means nothing here.
                text.until(|next| next == '{');
                text.braced()?;
            } else {
                let case = text.case()?;
                self.cases.extend(
                    entries.iter().map(|entry| Case { entry: entry.clone(), ..case.clone() }),
                );
            }
        }
        Ok(())
    }
}

impl Data {
    /// The bytes of the data, for the test blocks of the file at `program`.
    pub fn open(&self, program: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Inline(text) => Box::new(text.as_bytes()),
            Self::File(path) => Box::new(File::open(program.with_file_name(path))?),
        })
    }
}

/// How results differ from those that a test expects, if they do.
pub fn mismatch(found: &[Value], expected: &[Value]) -> Option<String> {
    let [found_types, expected_types] = [found, expected]
        .map(|values| values.iter().map(|it| (it.kind().elem, it.shape())).collect_vec());
    if found_types != expected_types {
        return Some(format!("the results have the types {found_types:?}, not {expected_types:?}"));
    }
    found.iter().zip(expected).enumerate().find_map(|(result, (found, expected))| {
        let magnitudes = expected.scalars().map(|scalar| scalar.as_f64().abs());
        let allowance = TOLERANCE * magnitudes.filter(|size| size.is_finite()).fold(1.0, f64::max);
        let pairs = found.scalars().zip(expected.scalars());
        let (at, (found, expected)) =
            pairs.enumerate().find(|(_, pair)| !is_close(*pair, allowance))?;
        Some(format!("element {at} of result {result} is {found}, not {expected}"))
    })
}

fn is_close((found, expected): (Scalar, Scalar), allowance: f64) -> bool {
    let (a, b) = (found.as_f64(), expected.as_f64());
    found == expected
        || found.ty().is_float() && ((a - b).abs() <= allowance || a.is_nan() && b.is_nan())
}

/// The text of a block that has not been read yet.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// A case, for no entry point yet.
    fn case(&mut self) -> Result<Case, Malformed> {
        let name = self.eat("\"").then(|| self.until(|next| next == '"').to_owned());
        self.eat("\"");
        let mut tags = Vec::new();
        while !self.eat("input") {
            match self.until(|next| !next.is_alphanumeric() && !"_-".contains(next)) {
                "" => return Err(self.malformed("`input`")),
                tag => tags.push(tag.to_owned()),
            }
        }
        let input = match tags.pop_if(|last| last == "random" || last == "script").as_deref() {
            Some("random") => Input::Random(self.data()?),
            Some(_) => Input::Script(self.data()?),
            None => Input::Values(self.data()?),
        };
        let expected = if self.eat("output") {
            Expected::Values(self.data()?)
        } else if self.eat("auto") && self.eat("output") {
            Expected::Auto
        } else if self.eat("error:") {
            Expected::Error(self.line().into())
        } else {
            Expected::Success
        };
        Ok(Case { entry: String::new(), name, tags, input, expected })
    }

    fn data(&mut self) -> Result<Data, Malformed> {
        if !self.eat("@") {
            return Ok(Data::Inline(self.braced()?.into()));
        }
        self.0 = self.0.trim_start();
        Ok(Data::File(self.until(char::is_whitespace).into()))
    }

    /// The text between a pair of braces, which may hold strings and further pairs.
    fn braced(&mut self) -> Result<&'a str, Malformed> {
        if !self.eat("{") {
            return Err(self.malformed("`{`"));
        }
        let (mut depth, mut is_quoted, mut is_escaped) = (1, false, false);
        let inside = self.until(|next| {
            match next {
                '"' if !is_escaped => is_quoted = !is_quoted,
                '{' if !is_quoted => depth += 1,
                '}' if !is_quoted => depth -= 1,
                _ => {}
            }
            is_escaped = next == '\\' && !is_escaped;
            depth == 0
        });
        if self.eat("}") { Ok(inside) } else { Err(self.malformed("`}`")) }
    }

    fn line(&mut self) -> &'a str {
        self.until(|next| next == '\n').trim()
    }

    fn until(&mut self, is_end: impl FnMut(char) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.find(is_end).unwrap_or(self.0.len()));
        taken
    }

    /// Skips white space, and then `word` if it is there.
    fn eat(&mut self, word: &str) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(word).map(|rest| self.0 = rest).is_some()
    }

    fn malformed(&mut self, expected: &'static str) -> Malformed {
        Malformed { expected, found: self.line().into() }
    }
}
