//! The `othala` command, with one file for each subcommand.

mod aliases;
mod check;
mod diff;
mod explain;
mod plan;
mod run;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use strum::VariantNames;

use crate::{Error, Options, Report, Root};

/// Runs the subcommand that the arguments of the process name.
pub fn main() -> ExitCode {
    report_panics_as_bugs();
    let outcome = match Command::parse() {
        Command::Check(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Aliases(command) => command.run(),
        Command::Plan(command) => command.run(),
        Command::Explain(command) => command.run(),
    };
    let status = outcome.unwrap_or_else(|error| {
        print_report(&error.report());
        Status::from(&error)
    });
    ExitCode::from(status as u8)
}

/// Compiles Futhark programs to native code in milliseconds, and runs them
#[derive(Parser)]
#[command(name = "othala", version)]
enum Command {
    Check(check::Check),
    Run(run::Run),
    Diff(diff::Diff),
    Aliases(aliases::Aliases),
    Plan(plan::Plan),
    Explain(explain::Explain),
}

/// The exit status. `clap` also gives 2 for bad usage, and a panic gives 101.
#[derive(Clone, Copy)]
enum Status {
    Success = 0,
    Rejected = 1,
    BadUsage = 2,
    RunError = 3,
    Disagreement = 4,
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        match error {
            Error::Rejected(_) => Self::Rejected,
            Error::Usage(_) | Error::Input(_) => Self::BadUsage,
            Error::Run(..) => Self::RunError,
        }
    }
}

/// The arguments of every subcommand that takes a program.
#[derive(Args)]
struct Source {
    /// A .fut file, or a .json syntax tree
    file: PathBuf,
    /// Check aliases by written signatures alone
    #[arg(long)]
    strict: bool,
    /// Print no warnings
    #[arg(short = 'w', long)]
    no_warnings: bool,
}

impl Source {
    fn root(&self) -> Root<'_> {
        Root::Path(&self.file)
    }

    fn options(&self) -> Result<Options, Error> {
        Ok(Options { strict: self.strict, ..Options::from_env()? })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum OutputFormat {
    Text,
    Json,
}

/// Parses an enum of the library, and lists its variants in the help.
fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

/// Writes to standard output. A reader that has seen enough and closes the pipe is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::unwritable("standard output", &cause))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, in colour on a terminal. There is nowhere to report a failure.
fn print_report(report: &Report) {
    for diagnostic in &report.diagnostics {
        _ = writeln!(anstream::stderr(), "{}\n", diagnostic.render_styled(&report.sources));
    }
}

fn report_panics_as_bugs() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        _ = writeln!(io::stderr(), "This is a bug in Othala. Please report it with the program.");
    }));
}
