//! Tuning files, which give values to the expressions marked `#[param(name)]`.
//!
//! The tuning file of `prog.fut` is `prog.fut.tuning`, as for Futhark's test and benchmark
//! runners. Each line is `name=integer`. Names that the program does not use are ignored.

use std::path::Path;
use std::{fs, io};

use super::Error;
use crate::mir::Tuning;

/// What the tuning file of `program` says, which is nothing if there is none.
pub(super) fn read(program: &Path) -> Result<Tuning, Error> {
    let path = program.with_added_extension("tuning");
    let refuse = |problem: String| {
        let message = format!("cannot use the tuning file {}: {problem}", path.display());
        Error::bad_option(message, "write one `name=integer` on each line")
    };
    let text = match fs::read_to_string(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
        text => text.map_err(|cause| refuse(cause.to_string()))?,
    };
    let setting = |line: &str| {
        let (name, value) = line.split_once('=')?;
        Some((name.trim().to_owned(), value.trim().parse().ok()?))
    };
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| setting(line).ok_or_else(|| refuse(format!("it has the line `{line}`"))))
        .collect()
}
