//! Tests of the alias checker. Whole programs with their results are in `tests/programs/aliasing`.

mod functions;
mod generator;
mod loops;
mod messages;
mod modules;
mod scale;
mod soundness;
mod values;

use itertools::Itertools;

use crate::driver::{Checked, Compiler, with_compiler};
use crate::{Diagnostic, Error, Options, Root, Span};

/// A copy can bring the next error to light, since a leaf that is refused is not consumed.
const MAX_MENDINGS: usize = 12;

#[track_caller]
fn accepts(text: &str) {
    if let Err(error) = crate::check(source(text), &options(text)) {
        panic!("{error}");
    }
}

/// Requires one error, with `code`. If it suggests edits, they must mend the program at once.
#[track_caller]
fn rejects(code: &str, text: &str) {
    let error = crate::check(source(text), &options(text)).expect_err("the program is accepted");
    let diagnostics = error.report().diagnostics;
    let codes = diagnostics.iter().map(|diagnostic| diagnostic.code).collect_vec();
    assert_eq!(codes, [format!("alias/{code}")], "{error}");
    let mut mended = text.to_owned();
    if apply_edits(&diagnostics, &mut mended) {
        accepts(&mended);
    }
}

/// The program with the suggested edits, which must make it acceptable.
#[track_caller]
fn mended(text: &str) -> String {
    let mut text = text.to_owned();
    with_compiler(&options(&text), |compiler| mend(compiler, &mut text)).map(|_| text).unwrap()
}

fn options(text: &str) -> Options {
    Options { strict: text.contains("-- strict"), ..Options::default() }
}

/// Applies the suggested edits to `text` until it is accepted, or no error has any.
fn mend(compiler: &mut Compiler, text: &mut String) -> Result<Checked, Error> {
    for _ in 0..MAX_MENDINGS {
        let error = match compiler.check(source(text)) {
            Ok(checked) => return Ok(checked),
            Err(error) => error,
        };
        let diagnostics = error.report().diagnostics;
        // Once in a while, a generated loop loses track of a size.
        let is_expected = |code: &str| code.starts_with("alias/") || code == "type/size-mismatch";
        assert!(diagnostics.iter().all(|error| is_expected(error.code)), "{error}\n{text}");
        if !apply_edits(&diagnostics, text) {
            return Err(error);
        }
    }
    compiler.check(source(text))
}

/// Applies the fixes that do not touch each other, and says whether there were any.
fn apply_edits(diagnostics: &[Diagnostic], text: &mut String) -> bool {
    let mut chosen: Vec<&(Span, String)> = Vec::new();
    for help in diagnostics.iter().filter_map(|diagnostic| diagnostic.help.as_ref()) {
        let touches =
            |(a, _): &(Span, _)| chosen.iter().any(|(b, _)| a.start <= b.end && b.start <= a.end);
        if !help.edits.iter().any(touches) {
            chosen.extend(&help.edits);
        }
    }
    for (span, replacement) in chosen.iter().sorted().rev() {
        text.replace_range(span.range(), replacement);
    }
    !chosen.is_empty()
}

fn source(text: &str) -> Root<'_> {
    Root::Source { path: "test.fut".as_ref(), text }
}
