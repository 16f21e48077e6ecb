//! `othala explain`

use clap::Args;

use super::{Status, print};
use crate::Error;
use crate::driver::explain::entries;

/// Explain a diagnostic, with a wrong and a mended example
#[derive(Args)]
pub(super) struct Explain {
    /// A code such as alias/use-after-consume; without one, list them all
    code: Option<String>,
}

impl Explain {
    pub(super) fn run(self) -> Result<Status, Error> {
        let text = match &self.code {
            None => itertools::join(entries().map(|(code, _)| code), "\n"),
            Some(wanted) => {
                let (code, entry) =
                    entries().find(|(code, _)| code == wanted).ok_or_else(|| {
                        let message = format!("`{wanted}` is not the code of a diagnostic");
                        Error::bad_option(message, "`othala explain` lists the codes")
                    })?;
                format!("# {code}\n\n{entry}")
            }
        };
        print(|out| writeln!(out, "{text}")).map(|()| Status::Success)
    }
}
