//! The arguments that `othala test` and `othala bench` share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::Error;
use crate::test_block::find_programs;

/// Which cases of test blocks to run, and for how long.
#[derive(Args)]
pub(super) struct Cases {
    /// Programs, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the cases of this entry point
    #[arg(short, long, value_name = "ENTRY")]
    pub entry_point: Option<String>,
    /// Leave out the files and cases with this tag
    #[arg(long, value_name = "TAG", alias = "exclude-case")]
    pub exclude: Vec<String>,
    /// Stop and fail a case that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

impl Cases {
    pub(super) fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let files = find_programs(&self.paths)?;
        if files.is_empty() {
            return Err(Error::bad_option("there is nothing to run", "name some `.fut` files"));
        }
        Ok(files)
    }
}

fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
