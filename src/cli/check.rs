//! `othala check`

use clap::Args;

use super::{OutputFormat, Source, Status, print, print_report};
use crate::{Error, Report};

/// Check a program's syntax, types and in-place updates
#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    source: Source,
    /// How to print diagnostics: text on standard error, or JSON on standard output
    #[arg(long, default_value = "text")]
    format: OutputFormat,
    /// Only parse, and print the syntax tree as JSON
    #[arg(long, conflicts_with = "format")]
    emit_ast: bool,
}

impl Check {
    pub(super) fn run(self) -> Result<Status, Error> {
        let (root, options) = (self.source.root(), self.source.options()?);
        if self.emit_ast {
            let tree = crate::syntax_tree(root, &options)?;
            return print(|out| writeln!(out, "{tree}")).map(|()| Status::Success);
        }
        let (report, status) = match crate::check(root, &options) {
            Ok(_) if self.source.no_warnings => (Report::default(), Status::Success),
            Ok(warnings) => (warnings, Status::Success),
            Err(error) => (error.report(), Status::from(&error)),
        };
        match self.format {
            OutputFormat::Text => print_report(&report),
            OutputFormat::Json => print(|out| writeln!(out, "{}", report.to_json()))?,
        }
        Ok(status)
    }
}
