//! `othala explain`

use clap::Args;
use itertools::Itertools;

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
            None => entries().map(|(code, _)| code).join("\n"),
            Some(wanted) => explain(wanted)?,
        };
        print(|out| writeln!(out, "{text}")).map(|()| Status::Success)
    }
}

/// Takes a code, also as a message shows it, or a name, which several phases may have.
fn explain(wanted: &str) -> Result<String, Error> {
    let bare = wanted.split_once('[').map_or(wanted, |(_, rest)| rest.trim_end_matches([']', ':']));
    let is_wanted = |code: &str| code == bare || code.split('/').next_back() == Some(bare);
    let found = entries().filter(|(code, _)| is_wanted(code));
    let text = found.map(|(code, entry)| format!("# {code}\n\n{entry}")).join("\n\n");
    if text.is_empty() {
        let message = format!("`{wanted}` is not the code of a diagnostic");
        return Err(Error::bad_option(message, "`othala explain` lists the codes"));
    }
    Ok(text)
}
