//! The values of the expressions marked `#[param(name)]`, from a tuning file and from the options.
//!
//! The tuning file of `prog.fut` is `prog.fut.tuning`, as for Futhark's test and benchmark
//! runners. Each line is `name=integer`. Names that the program does not use are ignored.

use std::path::Path;
use std::{fs, io};

use itertools::Itertools;

use super::Error;
use super::options::require_known;
use crate::hir;
use crate::mir::Tuning;

/// The text of the tuning file of `program`, which is empty if there is none.
pub(super) fn read(program: &Path) -> Result<String, Error> {
    match fs::read_to_string(program.with_added_extension("tuning")) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|cause| refuse(program, &cause.to_string())),
    }
}

pub(super) fn parse(program: &Path, text: &str) -> Result<Tuning, Error> {
    let lines = text.trim_start_matches('\u{FEFF}').lines().filter(|line| !line.trim().is_empty());
    let malformed = |line| refuse(program, &format!("it has the line `{line}`"));
    lines.map(|line| setting(line).ok_or_else(|| malformed(line))).collect()
}

/// Takes `name=integer` apart.
pub(crate) fn setting(text: &str) -> Option<(String, i64)> {
    let (name, value) = text.split_once('=')?;
    Some((name.trim().to_owned(), value.trim().parse().ok()?))
}

/// Adds `settings`, whose names the program must use.
pub(super) fn overrule(
    tuning: &mut Tuning,
    settings: &[(String, i64)],
    program: &hir::Program,
) -> Result<(), Error> {
    for (name, value) in settings {
        require_known("a tuning parameter", name, parameters(program).iter().map(String::as_str))?;
        tuning.insert(name.clone(), *value);
    }
    Ok(())
}

/// The names that a program uses, in alphabetical order.
pub(super) fn parameters(program: &hir::Program) -> Vec<String> {
    let names = program.exprs.values().filter_map(|expr| match &expr.kind {
        hir::ExprKind::Attributed(attr, _) if attr.name.text == "param" => attr.args.first(),
        _ => None,
    });
    names.map(|it| it.name.text.to_string()).sorted().dedup().collect()
}

fn refuse(program: &Path, problem: &str) -> Error {
    let message = format!("cannot use the tuning file {}.tuning: {problem}", program.display());
    Error::bad_option(message, "write one `name=integer` on each line")
}
