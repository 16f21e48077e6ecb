//! `othala eval`

use std::path::PathBuf;

use clap::Args;

use super::{Backend, Status, print};
use crate::driver::Session;
use crate::{Error, Options};

/// Compile expressions, and print their values
#[derive(Args)]
pub(super) struct Eval {
    /// A program whose definitions the expressions may use
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Expressions, and declarations for those after them
    #[arg(required = true, value_name = "EXPRESSION", allow_negative_numbers = true)]
    inputs: Vec<String>,
    #[command(flatten)]
    backend: Backend,
}

impl Eval {
    pub(super) fn run(self) -> Result<Status, Error> {
        let options = self.backend.options(Options::from_env()?);
        let mut session = Session::new(self.file.as_deref(), &options)?;
        for input in &self.inputs {
            if let Some(value) = session.enter(input, &false.into())? {
                print(|out| writeln!(out, "{value}"))?;
            }
        }
        Ok(Status::Success)
    }
}
