//! Tuning files, which give values to the expressions marked `#[param(name)]`.
//!
//! The tuning file of `prog.fut` is `prog.fut.tuning`, as for Futhark's test and benchmark
//! runners. Each line is `name=integer`. Names that the program does not use are ignored.

use std::path::Path;
use std::{fs, io};

use super::Error;
use crate::mir::Tuning;

/// The text of the tuning file of `program`, which is empty if there is none.
pub(super) fn read(program: &Path) -> Result<String, Error> {
    match fs::read_to_string(program.with_added_extension("tuning")) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|cause| refuse(program, &cause.to_string())),
    }
}

pub(super) fn parse(program: &Path, text: &str) -> Result<Tuning, Error> {
    let setting = |line: &str| {
        let (name, value) = line.split_once('=')?;
        Some((name.trim().to_owned(), value.trim().parse().ok()?))
    };
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| {
            setting(line).ok_or_else(|| refuse(program, &format!("it has the line `{line}`")))
        })
        .collect()
}

fn refuse(program: &Path, problem: &str) -> Error {
    let message = format!("cannot use the tuning file {}.tuning: {problem}", program.display());
    Error::bad_option(message, "write one `name=integer` on each line")
}
