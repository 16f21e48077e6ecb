//! `othala aliases`

use clap::Args;

use super::{Source, Status, print};
use crate::Error;

/// Show what each definition consumes and returns, and what each binding aliases
#[derive(Args)]
pub(super) struct Aliases {
    #[command(flatten)]
    source: Source,
}

impl Aliases {
    pub(super) fn run(self) -> Result<Status, Error> {
        let listing = crate::aliases(self.source.root(), &self.source.options()?)?;
        print(|out| out.write_all(listing.as_bytes())).map(|()| Status::Success)
    }
}
