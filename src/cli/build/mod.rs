//! `othala build`
//!
//! The executable is a copy of this one with the program's [`Bundle`] attached as JSON: in a
//! [`section`] where the format is ELF, and elsewhere in a [`trailer`]. It compiles the program
//! when it starts, for the processor that it finds.

mod section;
#[cfg(test)]
mod tests;
mod trailer;

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Parser};
use object::ReadCache;

use super::run::Call;
use super::{Source, Status};
use crate::{Bundle, Error, Options, Root};

/// Make one executable that runs a program anywhere, with the flags of `run`
#[derive(Args)]
pub(super) struct Build {
    #[command(flatten)]
    source: Source,
    /// The executable to make [default: FILE without its extension]
    #[arg(short, long, value_name = "EXE")]
    output: Option<PathBuf>,
}

/// Call an entry point, with arguments from standard input
#[derive(Parser)]
pub(super) struct Built {
    #[command(flatten)]
    call: Call,
}

impl Build {
    pub(super) fn run(self) -> Result<Status, Error> {
        let options = self.source.options()?;
        self.source.compile(&options)?;
        let bundle = crate::bundle(self.source.root(), &options)?;
        let beside = || self.source.file.with_extension(env::consts::EXE_EXTENSION);
        let output = self.output.clone().unwrap_or_else(beside);
        let unwritable = |cause| Error::unwritable(output.display(), &cause);
        let own = env::current_exe().map_err(unwritable)?;
        if let Ok(existing) = output.canonicalize()
            && bundle.paths().chain([&*own]).flat_map(Path::canonicalize).any(|it| it == existing)
        {
            let message = format!("the executable would overwrite {}", output.display());
            return Err(Error::bad_option(message, "choose another name with `-o`"));
        }
        write(&own, &bundle, &output).map_err(unwritable)?;
        Ok(Status::Success)
    }
}

impl Built {
    pub(super) fn run(self, bundle: &Bundle) -> Result<Status, Error> {
        let options = self.call.options(Options::from_env()?);
        self.call.run(&crate::compile(Root::Bundle(bundle), &options)?)
    }
}

fn write(own: &Path, bundle: &Bundle, output: &Path) -> io::Result<()> {
    let (mut executable, program) = (fs::read(own)?, serde_json::to_vec(bundle)?);
    if section::attach(&mut executable, &program).is_none() {
        trailer::attach(&mut executable, &program);
    }
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    // An executable that is running can be replaced, but not written.
    if output.is_file() {
        fs::remove_file(output)?;
    }
    options.write(true).create_new(true).open(output)?.write_all(&executable)
}

/// The program in the running executable, if there is one.
pub(super) fn embedded_program() -> Option<Bundle> {
    let file = &ReadCache::new(File::open(env::current_exe().ok()?).ok()?);
    serde_json::from_slice(section::find(file).or_else(|| trailer::find(file))?).ok()
}
