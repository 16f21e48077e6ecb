//! The grammar of test blocks.

use itertools::Itertools;

use super::{Case, Data, Expected, Input, Tests};

/// A test block that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in a test block: expected {expected}, found {found}")]
pub struct Malformed {
    expected: &'static str,
    found: String,
}

impl Tests {
    /// Reads the test blocks of a source file.
    pub fn parse(source: &str) -> Result<Self, Malformed> {
        let is_strict = source.lines().any(|line| line == "-- othala: --strict");
        let mut tests = Self { is_strict, ..Self::default() };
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
        let source = tags.extract_if(.., |tag| tag == "random" || tag == "script").last();
        let input = match source.as_deref() {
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
        let found = match self.line() {
            "" => "the end of the block".into(),
            line => format!("`{line}`"),
        };
        Malformed { expected, found }
    }
}
