//! `othala test`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::cases::Cases;
use super::{Backend, Status, print};
use crate::test_block::{Depth, Outcome, Runner};
use crate::{Engine, Error, Options};

/// Run the test blocks of programs
#[derive(Args)]
pub(super) struct Test {
    #[command(flatten)]
    cases: Cases,
    /// Check the programs, and run nothing
    #[arg(short = 't', long)]
    check_only: bool,
    /// Compile the programs, and run nothing
    #[arg(short = 'C', long, conflicts_with = "check_only")]
    compile_only: bool,
    /// Check aliases by written signatures alone
    #[arg(long)]
    strict: bool,
    /// Hold messages to every pattern after `error:` and `warning:`, not only to codes
    #[arg(long)]
    match_messages: bool,
    /// The seed for the arguments of properties [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many programs to test at once [default: one for each core]
    #[arg(short = 'j', long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    #[command(flatten)]
    backend: Backend,
}

impl Test {
    pub(super) fn run(self) -> Result<Status, Error> {
        let (runner, files) = (self.runner()?, self.cases.files()?);
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} programs, {msg} failed");
        let bar = ProgressBar::new(files.len() as u64).with_message("0");
        bar.set_style(style.expect("the template is well-formed"));
        let (mut failed, mut skipped, mut cases) = (0, 0, 0);
        self.run_in_parallel(&runner, &files, |file, outcome| {
            failed += usize::from(!outcome.failures.is_empty());
            skipped += usize::from(outcome.is_skipped);
            cases += outcome.cases;
            bar.set_message(failed.to_string());
            bar.inc(1);
            outcome.failures.iter().try_for_each(|failure| {
                bar.suspend(|| print(|out| writeln!(out, "{}: {failure}", file.display())))
            })
        })?;
        bar.finish_and_clear();
        let passed = files.len() - failed - skipped;
        print(|out| {
            writeln!(out, "{passed} passed, {failed} failed, {skipped} skipped; cases run: {cases}")
        })?;
        Ok(if failed == 0 { Status::Success } else { Status::Rejected })
    }

    fn runner(&self) -> Result<Runner, Error> {
        let options = self.backend.options(Options {
            strict: self.strict,
            compile_only: self.compile_only,
            ..Options::from_env()?
        });
        let mut excluded = self.cases.exclude.clone();
        excluded.push("notest".into());
        if options.engine == Engine::Vm {
            excluded.push("compiled".into());
        }
        Ok(Runner {
            options,
            depth: match (self.check_only, self.compile_only) {
                (true, _) => Depth::Check,
                (_, true) => Depth::Compile,
                _ => Depth::Run,
            },
            entry: self.cases.entry_point.clone(),
            excluded,
            timeout: self.cases.timeout,
            matches_messages: self.match_messages,
            seed: self.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        })
    }

    /// Calls `report` on this thread as each file is done. The workers are plain threads, because
    /// one of Rayon's would start on another file while it waits for a program's own threads.
    fn run_in_parallel(
        &self,
        runner: &Runner,
        files: &[PathBuf],
        mut report: impl FnMut(&PathBuf, Outcome) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let workers = self.concurrency.or(thread::available_parallelism().ok());
        let (next, (sender, done)) = (&AtomicUsize::new(0), mpsc::channel());
        thread::scope(|scope| {
            for sender in vec![sender; workers.map_or(1, NonZeroUsize::get).min(files.len())] {
                scope.spawn(move || {
                    while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed))
                        && sender.send((file, runner.run(file))).is_ok()
                    {}
                });
            }
            done.into_iter().try_for_each(|(file, outcome)| report(file, outcome))
        })
    }
}
