//! `othala server`: Futhark's server protocol, with a command on each line of standard input.

mod arrays;
mod commands;
mod compounds;
mod service;
mod state;
mod types;

use std::io::{self, BufRead};

use clap::Args;
use regex_lite::Regex;

use self::service::Service;
use self::state::State;
use super::{Backend, Source, Status, print};
use crate::driver::type_names::type_names;
use crate::{Error, Root};

/// Serve a program's entry points over Futhark's server protocol
#[derive(Args)]
pub(super) struct Server {
    #[command(flatten)]
    source: Source,
    /// Record each call for the command `report`
    #[arg(short = 'P', long, alias = "profiling")]
    profile: bool,
    #[command(flatten)]
    backend: Backend,
}

/// The lines that a command prints, or why it fails.
type Reply<T = Vec<String>> = Result<T, Box<dyn std::error::Error>>;

impl Server {
    pub(super) fn run(self) -> Result<Status, Error> {
        let options = self.backend.options(self.source.options()?);
        let program = self.source.compile(&options)?;
        let bundle = crate::bundle(self.source.root(), &options)?;
        let names = type_names(Root::Bundle(&bundle))?;
        let mut state = State::new(Service::new(program, bundle, options, self.profile), &names);
        // These are not a shell's words: `'` and `#` occur in names and types.
        let word = Regex::new(r#""[^"]*"|\S+"#).expect("the pattern is well-formed");
        respond(Ok(Vec::new()))?;
        for line in io::stdin().lock().split(b'\n') {
            let line =
                line.map_err(|cause| Error::unreadable("standard input".as_ref(), &cause))?;
            let line = String::from_utf8_lossy(&line);
            let words = word.find_iter(&line).map(|word| word.as_str().trim_matches('"'));
            respond(state.execute(&words.collect::<Vec<_>>()))?;
        }
        Ok(Status::Success)
    }
}

fn respond(reply: Reply) -> Result<(), Error> {
    let lines = reply.unwrap_or_else(|failure| vec!["%%% FAILURE".into(), failure.to_string()]);
    print(|out| {
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "%%% OK")
    })
}
