//! `othala build`
//!
//! The executable is a copy of this one, followed by the program's [`Bundle`] as JSON, the length
//! of that, and a mark. It compiles the program when it starts, for the processor that it finds.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Parser};

use super::run::Call;
use super::{Source, Status};
use crate::{Bundle, Error, Options, Root};

const MARK: [u8; 16] = *b"\0othala program\0";
const TRAILER_BYTES: i64 = 8 + MARK.len() as i64;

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
    let program = serde_json::to_vec(bundle)?;
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    // An executable that is running can be replaced, but not written.
    if output.is_file() {
        fs::remove_file(output)?;
    }
    let mut file = options.write(true).create_new(true).open(output)?;
    io::copy(&mut File::open(own)?, &mut file)?;
    file.write_all(&[&program[..], &(program.len() as i64).to_le_bytes(), &MARK].concat())
}

/// The program at the end of the running executable, if there is one.
pub(super) fn embedded_program() -> Option<Bundle> {
    let mut file = File::open(env::current_exe().ok()?).ok()?;
    let mut trailer = [0; TRAILER_BYTES as usize];
    file.seek(SeekFrom::End(-TRAILER_BYTES)).and_then(|_| file.read_exact(&mut trailer)).ok()?;
    let length = i64::from_le_bytes(trailer.strip_suffix(&MARK)?.try_into().ok()?);
    file.seek(SeekFrom::End((-TRAILER_BYTES).checked_sub(length)?)).ok()?;
    serde_json::from_reader(BufReader::new(file).take(length as u64)).ok()
}
