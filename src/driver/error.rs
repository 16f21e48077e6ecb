//! How compilations and calls fail.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostics::{Diagnostic, SourceMap};
use crate::value::{InputError, RunError};

/// Why a program could not be compiled or called. It prints as the command line shows it.
#[derive(Debug)]
pub enum Error {
    /// The program has errors.
    Rejected(Report),
    /// A file, an entry point or an option was named that cannot be used.
    Usage(Report),
    /// The arguments do not fit the entry point.
    Input(Box<InputError>),
    /// The program failed while it ran. The spans of the error lie in the given sources.
    Run(RunError, Arc<SourceMap>),
}

/// Diagnostics, with the files that they point into.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub sources: Arc<SourceMap>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// The error as diagnostics, each with a code that `othala explain` knows.
    pub fn report(&self) -> Report {
        match self {
            Self::Rejected(report) | Self::Usage(report) => report.clone(),
            Self::Input(error) => Report::new(Arc::default(), vec![error.diagnostic()]),
            Self::Run(error, sources) => {
                Report::new(sources.clone(), vec![error.diagnostic(sources)])
            }
        }
    }

    /// A phase has refused to go on. That is the program's fault, unless it could not be read.
    pub(super) fn stopped(sources: &Arc<SourceMap>, errors: Vec<Diagnostic>) -> Self {
        let is_usage = errors.iter().all(|error| error.code.starts_with("input/"));
        let report = Report::new(sources.clone(), errors);
        if is_usage { Self::Usage(report) } else { Self::Rejected(report) }
    }

    pub(crate) fn usage(problem: Diagnostic) -> Self {
        Self::Usage(Report::new(Arc::default(), vec![problem]))
    }

    pub(crate) fn bad_option(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::usage(Diagnostic::error("input/bad-option", message).help(help))
    }

    pub(super) fn no_room(what: &str, cause: &io::Error) -> Self {
        Self::usage(Diagnostic::error("input/too-large", format!("no memory for {what}: {cause}")))
    }

    pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::usage(Diagnostic::unreadable_file(path, cause))
    }

    pub(crate) fn unwritable(file: impl Display, cause: &io::Error) -> Self {
        Self::usage(Diagnostic::error(
            "input/unwritable-file",
            format!("cannot write {file}: {cause}"),
        ))
    }
}

impl Report {
    pub(super) fn new(sources: Arc<SourceMap>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { sources, diagnostics }
    }

    /// A JSON array with an object for each diagnostic, on one line.
    pub fn to_json(&self) -> String {
        format!("[{}]", self.diagnostics.iter().map(|it| it.to_json(&self.sources)).format(","))
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Input(Box::new(error))
    }
}

impl std::error::Error for Error {}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report().fmt(f)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.iter().map(|it| it.render(&self.sources)).format("\n\n").fmt(f)
    }
}
