//! Compiles and calls the program under test, within a limit on time if there is one.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::Failure;
use crate::ast::Root;
use crate::driver::{Error, Measurement, Options, Program, compile};
use crate::runtime::Call;
use crate::value::Value;

/// What the cases of one file run in.
pub struct Harness<'a> {
    pub(super) file: &'a Path,
    pub(super) options: Options,
    timeout: Option<Duration>,
    /// Stops every call.
    is_late: AtomicBool,
}

impl<'a> Harness<'a> {
    /// With a `timeout`, the program is compiled so that its loops can be stopped.
    pub fn new(file: &'a Path, options: Options, timeout: Option<Duration>) -> Self {
        let options =
            Options { interruptible: options.interruptible || timeout.is_some(), ..options };
        Self { file, options, timeout, is_late: AtomicBool::new(false) }
    }

    /// Compiles every entry point.
    pub fn compile(&self) -> Result<Program, Error> {
        compile(Root::Path(self.file), &self.options)
    }

    pub fn call(
        &self,
        program: &Program,
        entry: &str,
        args: &[Value],
    ) -> Result<Measurement, Error> {
        program.run(entry, Call { interrupt: &self.is_late, ..Call::of(args) })
    }

    /// Runs one case, which fails if it outlasts the timeout, whatever its stopped calls lead to.
    pub fn in_time<T>(&self, case: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let Some(timeout) = self.timeout else { return case() };
        let verdict = thread::scope(|scope| {
            let (_running, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                let is_late = finished.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
                self.is_late.store(is_late, Ordering::Relaxed);
            });
            case()
        });
        if self.is_late.swap(false, Ordering::Relaxed) {
            return Err(Failure::Unexpected(format!("it takes longer than {timeout:?}")));
        }
        verdict
    }
}
