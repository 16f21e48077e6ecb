//! Othala's errors as Python's exceptions.

use othala::Error;
use pyo3::{PyErr, import_exception};

import_exception!(othala._errors, ArgumentError);
import_exception!(othala._errors, CompileError);
import_exception!(othala._errors, RunError);

pub(crate) fn raise(error: Error) -> PyErr {
    let report = error.report();
    let details = (report.to_string(), report.diagnostics.first().map_or("", |first| first.code));
    match error {
        Error::Input(error) => ArgumentError::new_err((error.to_string(), details.1)),
        Error::Run(..) => RunError::new_err(details),
        _ => CompileError::new_err(details),
    }
}

/// An argument, named by `subject`, cannot be used.
pub(crate) fn refuse(subject: &str, problem: &str) -> PyErr {
    ArgumentError::new_err((format!("{subject}: {problem}"),))
}
