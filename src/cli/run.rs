//! `othala run`

use std::fs::{self, File};
use std::io::{self, BufReader, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;

use super::{Backend, Source, Status, print};
use crate::value::Given;
use crate::{Error, Format, Interface, Measurement, Options, Program, Value};

/// Compile a program and call an entry point, with arguments from standard input
#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    call: Call,
    /// Say on standard error which array operations are fused, threaded and vectorised
    #[arg(long)]
    remarks: bool,
}

/// What to call and how. An executable that `othala build` makes takes the same.
#[derive(Args)]
pub(super) struct Call {
    /// Arguments to use instead of standard input: .npy files, and values as text
    #[arg(value_name = "ARGUMENT", allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// Write a result to this .npy file instead of printing it; give one for each result
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The entry point to call [default: main]
    #[arg(short, long, value_name = "ENTRY")]
    entry_point: Option<String>,
    /// Print results in the binary format
    #[arg(short, long)]
    binary_output: bool,
    /// Make one warm-up call, then N timed ones
    #[arg(short, long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Write the microseconds of each timed call to FILE
    #[arg(short = 't', long, value_name = "FILE")]
    write_runtime_to: Option<PathBuf>,
    /// Do not print results
    #[arg(short, long)]
    no_print_result: bool,
    /// Compile the entry point named by -e, or else all, and run nothing
    #[arg(long)]
    compile_only: bool,
    /// Print what one call allocates and copies to standard error
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    backend: Backend,
}

impl Run {
    pub(super) fn run(self) -> Result<Status, Error> {
        let mut options = self.call.options(self.source.options()?);
        options.dumps.extend(self.remarks.then(|| "remarks".into()));
        self.call.run(&self.source.compile(&options)?)
    }
}

impl Call {
    pub(super) fn options(&self, defaults: Options) -> Options {
        let entry =
            if self.compile_only { self.entry_point.clone() } else { Some(self.entry().into()) };
        Options { entry, compile_only: self.compile_only, ..self.backend.options(defaults) }
    }

    pub(super) fn run(&self, program: &Program) -> Result<Status, Error> {
        if self.compile_only {
            return Ok(Status::Success);
        }
        let entry = program.entry_point(self.entry())?;
        let (files, leaves) = (self.output.len(), entry.result.leaves.len());
        if files != 0 && files != leaves {
            let message = format!("the result needs {leaves} of `--output`, not {files}");
            return Err(Error::bad_option(message, "name a file for each array and each scalar"));
        }
        let Measurement { results, stats, .. } =
            self.time_calls(program, &self.arguments(entry)?)?;
        if self.stats {
            _ = writeln!(io::stderr(), "{stats}");
        }
        for (path, result) in self.output.iter().zip(&results) {
            let written = File::create(path).and_then(|file| result.write_npy(file));
            written.map_err(|cause| Error::unwritable(path.display(), &cause))?;
        }
        if !self.no_print_result && self.output.is_empty() {
            let format = if self.binary_output { Format::Binary } else { Format::Text };
            print(|out| entry.write_results(&results, format, out))?;
        }
        Ok(Status::Success)
    }

    fn entry(&self) -> &str {
        self.entry_point.as_deref().unwrap_or("main")
    }

    fn arguments(&self, entry: &Interface) -> Result<Vec<Value>, Error> {
        let input = io::stdin().lock();
        Ok(if !self.arguments.is_empty() {
            entry.fit_arguments(
                self.arguments.iter().map(|it| given(it)).collect::<Result<_, _>>()?,
            )?
        } else if input.is_terminal() {
            entry.read_leading_arguments(input)?
        } else {
            entry.read_arguments(input)?
        })
    }

    /// Makes the calls, writes their times, and gives the last one.
    fn time_calls(&self, program: &Program, args: &[Value]) -> Result<Measurement, Error> {
        let mut last = program.measure(self.entry(), args)?;
        let mut times = if self.runs.is_some() { Vec::new() } else { vec![last.time] };
        for _ in 0..self.runs.map_or(0, NonZeroUsize::get) {
            // The next call can then use the same memory.
            drop(last);
            last = program.measure(self.entry(), args)?;
            times.push(last.time);
        }
        if let Some(path) = &self.write_runtime_to {
            let lines: String =
                times.iter().map(|time| format!("{}\n", time.as_micros())).collect();
            fs::write(path, lines).map_err(|cause| Error::unwritable(path.display(), &cause))?;
        }
        Ok(last)
    }
}

fn given(argument: &str) -> Result<Given, Error> {
    if !argument.ends_with(".npy") {
        return Ok(Given::Text(argument.into()));
    }
    let value = File::open(argument).and_then(|file| Value::read_npy(BufReader::new(file)));
    value.map(Given::Value).map_err(|cause| Error::unreadable(Path::new(argument), &cause))
}
