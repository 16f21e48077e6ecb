//! `othala plan`

use clap::Args;

use super::{OutputFormat, Source, Status};
use crate::Error;

/// Show what each loop carries, relays and captures
#[derive(Args)]
pub(super) struct Plan {
    #[command(flatten)]
    source: Source,
    /// How to print the plans
    #[arg(long, default_value = "text")]
    format: OutputFormat,
}

impl Plan {
    #[cfg(feature = "ownership")]
    pub(super) fn run(self) -> Result<Status, Error> {
        let report = crate::driver::plan(self.source.root(), &self.source.options()?)?;
        super::print(|out| match self.format {
            OutputFormat::Text => write!(out, "{report}"),
            OutputFormat::Json => {
                serde_json::to_writer_pretty(&mut *out, &report)?;
                writeln!(out)
            }
        })?;
        Ok(Status::Success)
    }

    #[cfg(not(feature = "ownership"))]
    pub(super) fn run(self) -> Result<Status, Error> {
        crate::Lowering::Ownership.path().map(|_| Status::Success)
    }
}
