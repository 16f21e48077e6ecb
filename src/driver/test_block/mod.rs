//! Futhark's test blocks: comments that give a program inputs and expected results.
//!
//! ```text
//! -- Doubles a number.
//! -- ==
//! -- entry: main
//! -- input { 21 } output { 42 }
//! ```
//!
//! A [`Runner`] runs all that a file's blocks say. Other tools take the parts: [`find_programs`],
//! [`Tests::read`], a [`Harness`], [`Case::arguments`] and [`Case::verify`].

mod case;
mod compare;
mod harness;
mod parse;
mod property;
mod run;
mod script;

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

pub use self::compare::mismatch;
pub use self::harness::Harness;
pub use self::parse::Malformed;
pub use self::run::{Depth, Outcome, Runner};
use super::Error;

/// What all the test blocks of a file say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tests {
    pub tags: Vec<String>,
    /// Whether the file has the line `-- othala: --strict`.
    pub is_strict: bool,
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

/// Why a test does not pass.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Error(#[from] Error),
    /// The program does something other than the test says.
    #[error("{0}")]
    Unexpected(String),
}

/// The files among `paths`, and the `.fut` files under the folders among them, in order.
pub fn find_programs(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut programs = Vec::new();
    for root in paths {
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
            // Data files are often links to content that has not been downloaded.
            let is_data = |path: &Path| path != root && path.extension() != Some("fut".as_ref());
            if entry
                .as_ref()
                .is_err_and(|cause| cause.path().is_some_and(|it| is_data(it) && !it.exists()))
            {
                continue;
            }
            let entry = entry.map_err(|cause| {
                let cycle = io::Error::other("its symbolic links form a cycle");
                Error::unreadable(cause.path().unwrap_or(root), cause.io_error().unwrap_or(&cycle))
            })?;
            let is_program = entry.path().extension().is_some_and(|extension| extension == "fut");
            if entry.file_type().is_file() && (is_program || entry.depth() == 0) {
                programs.push(entry.into_path());
            }
        }
    }
    Ok(programs)
}

impl Tests {
    /// Reads the test blocks of the file at `path`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let source = fs::read(path).map_err(|cause| Error::unreadable(path, &cause))?;
        Self::parse(&String::from_utf8_lossy(&source))
            .map_err(|cause| Error::unreadable(path, &io::Error::other(cause)))
    }
}

/// Whether `tags` rule a file or a case out, always or by one of `excluded`.
pub fn is_excluded(tags: &[String], excluded: &[String]) -> bool {
    tags.iter().any(|tag| ["disable", "no_othala"].contains(&&**tag) || excluded.contains(tag))
}
