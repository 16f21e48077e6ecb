//! `othala diff`

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;

use super::{Status, choice, print, print_report};
use crate::test_block::{Harness, Tests, find_programs, is_excluded};
use crate::{Differential, Disagreement, Error, Options, Root, Target, Verdict};

/// The default of `--steps` under `--tests`: about a second for each stage.
const TEST_STEPS: u64 = 50_000_000;

/// Run a program at every stage of compilation, and name the first that changes its answer
///
/// Both paths to JoinIR must agree bit for bit, and so must the optimised program and native code.
/// A program with a float reduction may differ by 0.2% of its largest result.
#[derive(Args)]
pub(super) struct Diff {
    /// A program, with arguments on standard input; with --tests, any files and folders
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take the arguments from test blocks
    #[arg(long)]
    tests: bool,
    /// The entry point to call
    #[arg(short, long, value_name = "ENTRY", default_value = "main", conflicts_with = "tests")]
    entry_point: String,
    /// Pass over a call that takes the VM more steps [default: no limit, or 50000000 with --tests]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Compare only this target [default: all that this processor has]
    #[arg(long, value_parser = choice::<Target>())]
    target: Option<Target>,
}

#[derive(Default)]
struct Tally {
    agreed: usize,
    disagreed: usize,
    too_large: usize,
    /// Cases whose arguments cannot be read or made.
    without_values: usize,
    /// Programs that should compile and do not.
    broken: usize,
}

impl Diff {
    pub(super) fn run(self) -> Result<Status, Error> {
        let options = Options { target: self.target, ..Options::from_env()? };
        match &self.files[..] {
            _ if self.tests => self.run_tests(&options),
            [file] => {
                self.run_one(file, Options { entry: Some(self.entry_point.clone()), ..options })
            }
            _ => Err(Error::bad_option("`diff` takes one program", "use --tests for several")),
        }
    }

    fn run_one(&self, file: &Path, options: Options) -> Result<Status, Error> {
        let program = Differential::compile(Root::Path(file), &options)?;
        let args = program.entry_point(&self.entry_point)?.read_arguments(io::stdin().lock())?;
        let (line, status) = match program.compare(&self.entry_point, &args, self.steps)? {
            Verdict::Agreed => ("all stages agree".to_owned(), Status::Success),
            Verdict::TooLarge => ("passed over: too large for the VM".to_owned(), Status::Success),
            Verdict::Disagreed(disagreement) => (blame(&disagreement), Status::Disagreement),
        };
        print(|out| writeln!(out, "{line}")).map(|()| status)
    }

    fn run_tests(&self, options: &Options) -> Result<Status, Error> {
        let mut tally = Tally::default();
        for file in find_programs(&self.files)? {
            match self.test_file(&file, options, &mut tally) {
                Ok(()) => {}
                Err(error @ Error::Usage(_)) if self.files.contains(&file) => return Err(error),
                Err(error) => {
                    print_report(&error.report());
                    tally.broken += 1;
                }
            }
        }
        let Tally { agreed, disagreed, too_large, without_values, broken } = tally;
        print(|out| {
            writeln!(out, "{agreed} agree, {disagreed} disagree")?;
            writeln!(
                out,
                "passed over: {too_large} too large for the VM, {without_values} without input values, {broken} that do not compile"
            )
        })?;
        Ok(match (disagreed, broken) {
            (0, 0) => Status::Success,
            (0, _) => Status::Rejected,
            _ => Status::Disagreement,
        })
    }

    fn test_file(&self, file: &Path, options: &Options, tally: &mut Tally) -> Result<(), Error> {
        let tests = Tests::read(file)?;
        if tests.rejection.is_some() || is_excluded(&tests.tags, &[]) || tests.cases.is_empty() {
            return Ok(());
        }
        let program = Differential::compile(Root::Path(file), options)?;
        if let Some(flaw) = program.flaw() {
            tally.disagreed += 1;
            return print(|out| writeln!(out, "{}: {}", file.display(), blame(flaw)));
        }
        let harness = Harness::new(file, options.clone(), None);
        for (position, case) in tests.cases.iter().enumerate() {
            let entry = program.entry_point(&case.entry);
            let Ok(args) = entry.and_then(|entry| case.arguments(&harness, entry)) else {
                tally.without_values += 1;
                continue;
            };
            match program.compare(&case.entry, &args, self.steps.or(Some(TEST_STEPS)))? {
                Verdict::Agreed => tally.agreed += 1,
                Verdict::TooLarge => tally.too_large += 1,
                Verdict::Disagreed(disagreement) => {
                    tally.disagreed += 1;
                    let place =
                        format!("{}, case {} ({})", file.display(), position + 1, case.entry);
                    print(|out| writeln!(out, "{place}: {}", blame(&disagreement)))?;
                }
            }
        }
        Ok(())
    }
}

fn blame(disagreement: &Disagreement) -> String {
    format!("disagreement in {disagreement}")
}
