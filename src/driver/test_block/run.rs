//! Runs all that the test blocks of a file say.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::time::Duration;

use regex_lite::Regex;

use super::{Case, Expected, Failure, Harness, Tests, is_excluded, property};
use crate::ast::Root;
use crate::driver::{Error, Options, Program, check};

/// Which tests to run, and how.
#[derive(Clone, Debug, Default)]
pub struct Runner {
    pub options: Options,
    pub depth: Depth,
    /// The one entry point whose cases run, instead of all.
    pub entry: Option<String>,
    /// Files and cases with one of these tags do not run.
    pub excluded: Vec<String>,
    /// Whether messages must match every pattern after `error:` and `warning:`. Otherwise only
    /// patterns that start with a code count, because the others may be worded for Futhark.
    pub matches_messages: bool,
    /// Decides the arguments of properties.
    pub seed: u64,
    /// How long a case or a property may take.
    pub timeout: Option<Duration>,
}

/// How far programs are taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    Check,
    Compile,
    #[default]
    Run,
}

/// What became of one file.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Whether its tags ruled the file out.
    pub is_skipped: bool,
    /// How many cases and properties ran.
    pub cases: usize,
    pub failures: Vec<String>,
}

impl Runner {
    /// Runs the tests of the program at `file`. One without any must compile.
    pub fn run(&self, file: &Path) -> Outcome {
        let mut outcome = Outcome::default();
        let verdict = panic::catch_unwind(AssertUnwindSafe(|| self.run_file(file, &mut outcome)));
        let verdict = verdict.unwrap_or(Err(Failure::Unexpected("the compiler panicked".into())));
        outcome.failures.extend(verdict.err().map(|failure| failure.to_string()));
        outcome
    }

    fn run_file(&self, file: &Path, outcome: &mut Outcome) -> Result<(), Failure> {
        let tests = Tests::read(file)?;
        outcome.is_skipped = is_excluded(&tests.tags, &self.excluded);
        if outcome.is_skipped {
            return Ok(());
        }
        let options =
            Options { strict: self.options.strict || tests.is_strict, ..self.options.clone() };
        let harness = &Harness::new(file, options, self.timeout);
        let Some(program) = self.prepare(harness, &tests)? else { return Ok(()) };
        let is_wanted = |entry: &String| self.entry.as_ref().is_none_or(|wanted| wanted == entry);
        let mut record = |what: &dyn Display, verdict: Result<(), Failure>| {
            outcome.cases += 1;
            outcome.failures.extend(verdict.err().map(|failure| format!("{what}: {failure}")));
        };
        for (title, case) in tests.titled_cases() {
            if is_wanted(&case.entry) && !is_excluded(&case.tags, &self.excluded) {
                let verdict = harness.in_time(|| self.run_case(harness, &program, case));
                record(&format_args!("entry {}, case {title}", case.entry), verdict);
            }
        }
        for name in tests.properties.iter().filter(|name| is_wanted(name)) {
            let verdict = harness.in_time(|| property::test(harness, &program, name, self.seed));
            record(&format_args!("property {name}"), verdict);
        }
        Ok(())
    }

    /// Checks the verdict on the program and its warnings, and gives it if it is to run.
    fn prepare(&self, harness: &Harness<'_>, tests: &Tests) -> Result<Option<Program>, Failure> {
        let accepted = match self.depth {
            Depth::Check => {
                check(Root::Path(harness.file), &harness.options).map(|warnings| (warnings, None))
            }
            _ => harness.compile().map(|it| (it.warnings().clone(), Some(it))),
        };
        match (accepted, &tests.rejection) {
            (Err(Error::Rejected(errors)), Some(pattern)) => {
                self.expect(&errors, pattern).map(|()| None)
            }
            (Err(error), _) => Err(error.into()),
            (Ok(_), Some(_)) => {
                Err(Failure::Unexpected("it is accepted, but must be rejected".into()))
            }
            (Ok((warnings, program)), None) => {
                tests.warnings.iter().try_for_each(|pattern| self.expect(&warnings, pattern))?;
                Ok(program.filter(|_| self.depth == Depth::Run))
            }
        }
    }

    fn run_case(
        &self,
        harness: &Harness<'_>,
        program: &Program,
        case: &Case,
    ) -> Result<(), Failure> {
        let entry = program.entry_point(&case.entry)?;
        let call = case
            .arguments(harness, entry)
            .and_then(|args| Ok((harness.call(program, &case.entry, &args)?.results, args)));
        match (call, &case.expected) {
            (Ok((results, args)), _) => case.verify(harness, entry, &args, &results),
            (Err(error @ (Error::Input(_) | Error::Run(..))), Expected::Error(pattern)) => {
                self.expect(&error, pattern)
            }
            (Err(error), _) => Err(error.into()),
        }
    }

    /// Checks that a line of `message` contains `pattern`, as text or as a regular expression.
    fn expect(&self, message: &dyn Display, pattern: &str) -> Result<(), Failure> {
        let phase = pattern.split_once('/').map(|(phase, _)| phase);
        let is_code = matches!(phase, Some("syntax" | "type" | "alias" | "input" | "run"));
        if !is_code && !self.matches_messages {
            return Ok(());
        }
        let (message, regex) = (message.to_string(), Regex::new(pattern));
        // The source that a message quotes could hold the pattern itself.
        let mut lines = message.lines().filter(|line| !line.contains("| --"));
        if lines.any(|it| it.contains(pattern) || regex.as_ref().is_ok_and(|re| re.is_match(it))) {
            return Ok(());
        }
        Err(Failure::Unexpected(format!("expected `{pattern}` in: {message}")))
    }
}
