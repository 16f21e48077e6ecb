//! What can go wrong while reading a program, and how it is worded.

use std::io;
use std::path::PathBuf;

use super::{MAX_HEIGHT, MAX_NESTING};
use crate::diagnostics::{Diagnostic, Span};

#[derive(Debug)]
pub(super) enum SyntaxError {
    /// `found` is `None` at the end of the file. `within` is the construct left unfinished.
    Unexpected {
        found: Option<String>,
        at: Span,
        expected: &'static str,
        within: Option<(Span, &'static str)>,
        help: Option<&'static str>,
    },
    UnknownCharacter {
        character: char,
        at: Span,
    },
    BadLiteral {
        problem: String,
        at: Span,
    },
    UnknownFileAttribute {
        at: Span,
    },
    JumpOutsideLoop {
        keyword: &'static str,
        at: Span,
    },
    TooDeep {
        at: Span,
    },
    NotUtf8 {
        path: PathBuf,
        line: usize,
        byte: u8,
    },
    MalformedJson {
        path: PathBuf,
        problem: String,
    },
    UnreadableRoot {
        path: PathBuf,
        cause: io::Error,
    },
    MissingImport {
        path: PathBuf,
        cause: io::Error,
        at: Span,
    },
    /// Each file with its import of the next; the last one imports the first.
    ImportCycle(Vec<(PathBuf, Span)>),
}

impl From<SyntaxError> for Diagnostic {
    fn from(error: SyntaxError) -> Self {
        match error {
            SyntaxError::Unexpected { found, at, expected, within, help } => {
                let found = found.map_or("the end of the file".into(), |text| format!("`{text}`"));
                let message = format!("expected {expected}, found {found}");
                let mut report = Self::error("syntax/unexpected-token", message)
                    .label(at, format!("expected {expected}"));
                if let Some((start, what)) = within {
                    report = report.label(start, what);
                }
                help.into_iter().fold(report, Self::help)
            }
            SyntaxError::UnknownCharacter { character, at } => {
                let (shown, code) = (character.escape_debug(), u32::from(character));
                let message = format!("the character `{shown}` (U+{code:04X}) has no meaning here");
                Self::error("syntax/unknown-character", message).label(at, "")
            }
            SyntaxError::BadLiteral { problem, at } => {
                Self::error("syntax/bad-literal", problem).label(at, "")
            }
            SyntaxError::UnknownFileAttribute { at } => {
                Self::error("syntax/unknown-file-attribute", "unknown file attribute")
                    .label(at, "")
                    .help("the only one is `#![results(fresh)]`")
            }
            SyntaxError::JumpOutsideLoop { keyword, at } => {
                Self::error("syntax/jump-outside-loop", format!("`{keyword}` is not in a loop"))
                    .label(at, "no `for` or `while` of this `do` block encloses it")
            }
            SyntaxError::TooDeep { at } => Self::error(
                "syntax/too-deep",
                "the code nests too deeply",
            )
            .label(at, "the limit is passed here")
            .note(format!(
                "constructs may nest {MAX_NESTING} deep, and operators chain {MAX_HEIGHT} long"
            ))
            .help("name some of the parts with `let`"),
            SyntaxError::NotUtf8 { path, line, byte } => {
                Self::error("syntax/not-utf8", format!("{} is not UTF-8 text", path.display()))
                    .note(format!("line {line} has the byte 0x{byte:02X}"))
                    .help("save the file with the UTF-8 encoding")
            }
            SyntaxError::MalformedJson { path, problem } => {
                let message = format!("{} is not a syntax tree: {problem}", path.display());
                Self::error("syntax/malformed-json", message)
            }
            SyntaxError::UnreadableRoot { path, cause } => Self::unreadable_file(&path, &cause),
            SyntaxError::MissingImport { path, cause, at } => {
                Self::error("type/missing-import", format!("cannot import {}", path.display()))
                    .label(at, cause.to_string())
                    .note("a path is relative to the importing file, and leaves out `.fut`")
            }
            SyntaxError::ImportCycle(files) => {
                let names: Vec<_> = files
                    .iter()
                    .chain(&files[..1])
                    .map(|(path, _)| path.to_string_lossy())
                    .collect();
                let message = format!("files import each other: {}", names.join(" -> "));
                let imports = files.iter().zip(&names[1..]);
                imports
                    .fold(Self::error("type/import-cycle", message), |report, ((_, at), next)| {
                        report.label(*at, format!("imports {next}"))
                    })
            }
        }
    }
}
