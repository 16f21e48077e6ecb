//! Source positions, and the one form in which every phase reports a problem.
//!
//! A phase keeps its errors as an enum of facts and words them in one conversion to
//! [`Diagnostic`].

mod render;
mod source;

use std::io;
use std::path::Path;

pub use source::{FileId, SourceFile, SourceMap, Span};

/// A problem, worded for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// `PHASE/name`, as `othala explain` takes it.
    pub code: &'static str,
    pub message: String,
    /// The first label marks the problem itself, and the others its causes.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Option<Help>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// What a piece of source has to do with a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// A suggested fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Help {
    pub message: String,
    /// Replacements of source text that carry the fix out; empty if it takes judgement.
    pub edits: Vec<(Span, String)>,
}

impl Diagnostic {
    pub(crate) fn error(code: &'static str, message: impl Into<String>) -> Self {
        let (labels, notes) = (Vec::new(), Vec::new());
        Self { severity: Severity::Error, code, message: message.into(), labels, notes, help: None }
    }

    pub(crate) fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// A file named on the command line could not be read.
    pub(crate) fn unreadable_file(path: &Path, cause: &io::Error) -> Self {
        Self::error("input/unreadable-file", format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn help(self, message: impl Into<String>) -> Self {
        self.fix(message, Vec::new())
    }

    pub(crate) fn fix(mut self, message: impl Into<String>, edits: Vec<(Span, String)>) -> Self {
        self.help = Some(Help { message: message.into(), edits });
        self
    }
}
