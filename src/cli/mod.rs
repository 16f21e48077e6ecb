//! The `othala` command, with one file for each subcommand.

mod aliases;
mod bench;
mod build;
mod cases;
mod check;
mod dataset;
mod diff;
mod eval;
mod explain;
mod plan;
mod repl;
mod run;
mod server;
mod test;

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum, value_parser};
use strum::VariantNames;

use crate::driver::tuning;
use crate::{Engine, Error, Lowering, Options, Program, Report, Root, Target};

/// Runs the subcommand that the arguments of the process name, or else the program that
/// `othala build` has put in this executable.
pub fn main() -> ExitCode {
    report_panics_as_bugs();
    let outcome = match build::embedded_program() {
        Some(bundle) => build::Built::parse().run(&bundle),
        None => Command::parse().run(),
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
    Test(test::Test),
    Bench(bench::Bench),
    Repl(repl::Repl),
    Eval(eval::Eval),
    Dataset(dataset::Dataset),
    Server(server::Server),
    Build(build::Build),
    Diff(diff::Diff),
    Aliases(aliases::Aliases),
    Plan(plan::Plan),
    Explain(explain::Explain),
}

impl Command {
    fn run(self) -> Result<Status, Error> {
        match self {
            Self::Check(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Repl(command) => command.run(),
            Self::Eval(command) => command.run(),
            Self::Dataset(command) => command.run(),
            Self::Server(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Aliases(command) => command.run(),
            Self::Plan(command) => command.run(),
            Self::Explain(command) => command.run(),
        }
    }
}

/// The exit status. `clap` also gives 2 for bad usage, and a panic gives 101.
#[derive(Clone, Copy)]
enum Status {
    Success = 0,
    /// Also for a test that fails.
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

    /// Compiles the program, and prints its warnings.
    fn compile(&self, options: &Options) -> Result<Program, Error> {
        let program = crate::compile(self.root(), options)?;
        if !self.no_warnings {
            print_report(program.warnings());
        }
        Ok(program)
    }
}

/// The flags of every subcommand that runs programs.
#[derive(Args)]
struct Backend {
    /// The number of threads; 0 is one for each core
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(..=1024))]
    num_threads: u16,
    /// -O0 skips the optional passes
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = value_parser!(u8).range(..=3))]
    optimisation: u8,
    /// What runs the program
    #[arg(long, default_value_t, value_parser = choice::<Engine>())]
    engine: Engine,
    /// The path from MIR to JoinIR [default: OTHALA_LOWERING, or else ownership]
    #[arg(long, value_parser = choice::<Lowering>())]
    lowering: Option<Lowering>,
    /// The vector instructions to use [default: the widest that this processor has]
    #[arg(long, value_parser = choice::<Target>())]
    target: Option<Target>,
    /// Return freed memory to the system at once, so that a memory checker can follow it
    #[arg(long)]
    no_pooling: bool,
    /// Give a value to the expressions marked #[param(NAME)]
    #[arg(long, value_name = "NAME=INTEGER", value_parser = |text: &str| tuning::setting(text).ok_or("expected NAME=INTEGER"))]
    param: Vec<(String, i64)>,
}

impl Backend {
    fn options(&self, defaults: Options) -> Options {
        Options {
            optimise: self.optimisation > 0,
            engine: self.engine,
            lowering: self.lowering.unwrap_or(defaults.lowering),
            target: self.target,
            threads: NonZeroUsize::new(self.num_threads.into()),
            pool_memory: !self.no_pooling,
            tuning: self.param.clone(),
            ..defaults
        }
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
