//! `othala run`

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, value_parser};

use super::{Source, Status, choice, print, print_report};
use crate::{Engine, Error, Format, Lowering, Measurement, Options, Program, Stats, Target, Value};

/// Compile a program and call an entry point, with arguments from standard input
#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    source: Source,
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
    /// The number of threads; 0 is one for each core
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(..=1024))]
    num_threads: u16,
    /// Compile the entry point named by -e, or else all, and run nothing
    #[arg(long)]
    compile_only: bool,
    /// -O0 skips the optional passes
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = value_parser!(u8).range(..=3))]
    optimisation: u8,
    /// Print what one call allocates and copies to standard error
    #[arg(long)]
    stats: bool,
    /// Say on standard error which array operations are fused, threaded and vectorised
    #[arg(long)]
    remarks: bool,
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
}

impl Run {
    pub(super) fn run(self) -> Result<Status, Error> {
        let program = crate::compile(self.source.root(), &self.options()?)?;
        if !self.source.no_warnings {
            print_report(program.warnings());
        }
        if self.compile_only {
            return Ok(Status::Success);
        }
        let (entry, input) = (program.entry_point(self.entry())?, io::stdin().lock());
        let args = if input.is_terminal() {
            entry.read_leading_arguments(input)?
        } else {
            entry.read_arguments(input)?
        };
        let Measurement { results, stats, .. } = self.time_calls(&program, &args)?;
        if self.stats {
            print_stats(stats);
        }
        if !self.no_print_result {
            let format = if self.binary_output { Format::Binary } else { Format::Text };
            print(|out| entry.write_results(&results, format, out))?;
        }
        Ok(Status::Success)
    }

    fn entry(&self) -> &str {
        self.entry_point.as_deref().unwrap_or("main")
    }

    fn options(&self) -> Result<Options, Error> {
        let mut defaults = self.source.options()?;
        defaults.dumps.extend(self.remarks.then(|| "remarks".into()));
        Ok(Options {
            entry: if self.compile_only {
                self.entry_point.clone()
            } else {
                Some(self.entry().into())
            },
            optimise: self.optimisation > 0,
            engine: self.engine,
            lowering: self.lowering.unwrap_or(defaults.lowering),
            target: self.target,
            threads: NonZeroUsize::new(self.num_threads.into()),
            pool_memory: !self.no_pooling,
            ..defaults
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

fn print_stats(Stats { allocations, bytes_allocated, bytes_copied }: Stats) {
    let lines = [
        ("allocations", allocations),
        ("bytes_allocated", bytes_allocated),
        ("bytes_copied", bytes_copied),
    ];
    for (name, count) in lines {
        _ = writeln!(io::stderr(), "{name}: {count}");
    }
}
