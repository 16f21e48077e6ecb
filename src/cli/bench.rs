//! `othala bench`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use clap::Args;
use serde_json::{Value as Json, json};

use super::cases::Cases;
use super::{Backend, Status, print};
use crate::test_block::{Case, Expected, Failure, Harness, Tests, is_excluded};
use crate::{Error, Options, Program};

/// A case is timed for at least this long.
const LEAST_TIME: Duration = Duration::from_millis(500);
/// Times have converged when the standard error of their mean is this share of it.
const STEADY: f64 = 0.01;
/// Converged or not, this many times are enough.
const MOST_RUNS: usize = 100_000;

/// Time the cases of test blocks
#[derive(Args)]
pub(super) struct Bench {
    #[command(flatten)]
    cases: Cases,
    /// The least number of timed calls
    #[arg(short, long, value_name = "N", default_value = "10")]
    runs: NonZeroUsize,
    /// Make exactly as many timed calls as --runs says
    #[arg(long)]
    no_convergence_phase: bool,
    /// Wait no longer than this for the times of a case to converge
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    convergence_max_seconds: u64,
    /// Write every time to FILE, as Futhark's tools read them
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    backend: Backend,
}

impl Bench {
    pub(super) fn run(mut self) -> Result<Status, Error> {
        self.cases.exclude.push("nobench".into());
        let options = self.backend.options(Options::from_env()?);
        let (mut results, mut status) = (json!({}), Status::Success);
        for file in self.cases.files()? {
            if !self.time_file(&file, &options, &mut results)? {
                status = Status::Rejected;
            }
        }
        if results == json!({}) {
            let help = "a case is a line such as `-- input { 1 }` after a line `-- ==`";
            return Err(Error::bad_option("there is no case to time", help));
        }
        if let Some(path) = &self.json {
            fs::write(path, format!("{results}\n"))
                .map_err(|cause| Error::unwritable(path.display(), &cause))?;
        }
        Ok(status)
    }

    /// Prints the times of a file's cases and adds them to `results`. Tells whether all pass.
    fn time_file(&self, file: &Path, options: &Options, results: &mut Json) -> Result<bool, Error> {
        let tests = Tests::read(file)?;
        let mut cases: Vec<_> = tests.titled_cases().filter(|it| self.wants(it.1)).collect();
        if cases.is_empty() || is_excluded(&tests.tags, &self.cases.exclude) {
            return Ok(true);
        }
        cases.sort_by_key(|(_, case)| tests.cases.iter().position(|it| it.entry == case.entry));
        let width = cases.iter().map(|(title, _)| title.chars().count() + 1).max().unwrap_or(0);
        let harness = &Harness::new(file, options.clone(), self.cases.timeout);
        let (program, mut all_pass) = (harness.compile()?, true);
        for group in cases.chunk_by(|(_, a), (_, b)| a.entry == b.entry) {
            let heading = match &*group[0].1.entry {
                "main" => file.display().to_string(),
                entry => format!("{}:{entry}", file.display()),
            };
            print(|out| writeln!(out, "{heading}"))?;
            for (title, case) in group {
                let timed = harness.in_time(|| self.time_case(harness, &program, case));
                all_pass &= timed.is_ok();
                let (line, result) = match timed {
                    Ok(times) => {
                        (times.to_string(), json!({"runtimes": times.whole(), "bytes": {}}))
                    }
                    Err(failure) => (failure.to_string(), json!(failure.to_string())),
                };
                print(|out| writeln!(out, "  {:width$} {line}", format!("{title}:")))?;
                results[&heading]["datasets"][title] = result;
            }
        }
        Ok(all_pass)
    }

    fn wants(&self, case: &Case) -> bool {
        self.cases.entry_point.as_ref().is_none_or(|entry| *entry == case.entry)
            && !is_excluded(&case.tags, &self.cases.exclude)
            && !matches!(case.expected, Expected::Error(_))
    }

    /// Checks the results of a warm-up call, and times the calls after it.
    fn time_case(
        &self,
        harness: &Harness<'_>,
        program: &Program,
        case: &Case,
    ) -> Result<Times, Failure> {
        let entry = program.entry_point(&case.entry)?;
        let args = case.arguments(harness, entry)?;
        let call = || harness.call(program, &case.entry, &args);
        case.verify(harness, entry, &args, &call()?.results)?;
        let (start, mut times) = (Instant::now(), Times::default());
        while !self.has_enough(&times, start.elapsed()) {
            times.add(call()?.time);
        }
        Ok(times)
    }

    fn has_enough(&self, times: &Times, spent: Duration) -> bool {
        let is_steady = spent >= LEAST_TIME && times.standard_error() <= STEADY * times.mean;
        let is_late = spent.as_secs() >= self.convergence_max_seconds;
        times.each.len() >= self.runs.get()
            && (self.no_convergence_phase || is_steady || is_late || times.each.len() >= MOST_RUNS)
    }
}

/// Microseconds, with their mean and variance kept up to date by Welford's method.
#[derive(Default)]
struct Times {
    each: Vec<f64>,
    mean: f64,
    squared_deviations: f64,
}

impl Times {
    fn add(&mut self, time: Duration) {
        let time = time.as_secs_f64() * 1e6;
        self.each.push(time);
        let deviation = time - self.mean;
        self.mean += deviation / self.each.len() as f64;
        self.squared_deviations += deviation * (time - self.mean);
    }

    fn standard_error(&self) -> f64 {
        let count = self.each.len() as f64;
        (self.squared_deviations / (count - 1.0).max(1.0) / count).sqrt()
    }

    fn whole(&self) -> Vec<u64> {
        self.each.iter().map(|time| time.round() as u64).collect()
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mean, margin, runs) = (self.mean, 1.96 * self.standard_error(), self.each.len());
        write!(f, "{mean:10.1} µs (95% CI: ±{margin:.1}; runs: {runs})")
    }
}
