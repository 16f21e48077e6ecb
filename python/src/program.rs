//! A program's sources, and the code that this process has compiled from them.

use std::mem;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use othala::{Bundle, Options, Program, Root};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::entry::EntryPoint;
use crate::errors::raise;

/// How many forks lie between the first process and this one.
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Notes that this process is the child of a fork.
#[pyfunction]
pub(crate) fn forked() {
    FORKS.fetch_add(1, Relaxed);
}

/// The file at `path`, or `text` in its place, with all that it imports, as JSON.
#[pyfunction]
pub(crate) fn bundle(py: Python<'_>, path: PathBuf, text: Option<&str>) -> PyResult<String> {
    let root = text.map_or(Root::Path(&path), |text| Root::Source { path: &path, text });
    let bundle = py.detach(|| othala::bundle(root, &Options::default())).map_err(raise)?;
    serde_json::to_string(&bundle).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

#[pyclass(frozen, module = "othala._native")]
pub(crate) struct Compiled {
    /// The arguments that it was made from, which make it again in another process.
    #[pyo3(get)]
    pub(crate) recipe: (String, Option<NonZeroUsize>, bool),
    bundle: Bundle,
    options: Options,
    /// The code, and the value of [`FORKS`] when it was compiled.
    code: Mutex<(Arc<Program>, usize)>,
}

#[pymethods]
impl Compiled {
    #[new]
    fn new(
        py: Python<'_>,
        sources: String,
        threads: Option<NonZeroUsize>,
        strict: bool,
    ) -> PyResult<Self> {
        let bundle: Bundle = serde_json::from_str(&sources)
            .map_err(|cause| PyValueError::new_err(format!("the sources are damaged: {cause}")))?;
        let defaults = Options::from_env().map_err(raise)?;
        let options = Options { threads, strict, interruptible: true, ..defaults };
        let program = py.detach(|| othala::compile(Root::Bundle(&bundle), &options));
        let code = Mutex::new((Arc::new(program.map_err(raise)?), FORKS.load(Relaxed)));
        Ok(Self { recipe: (sources, threads, strict), bundle, options, code })
    }

    fn entry_points(this: &Bound<'_, Self>) -> PyResult<Vec<EntryPoint>> {
        let program = this.get().program()?;
        let entry = |interface| EntryPoint::new(this.clone().unbind(), interface);
        Ok(program.entry_points().iter().map(entry).collect())
    }

    fn release_memory(&self) -> PyResult<()> {
        self.program().map(|program| program.release_memory())
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        let program = self.program()?;
        let report = program.warnings();
        Ok(report.diagnostics.iter().map(|warning| warning.render(&report.sources)).collect())
    }
}

impl Compiled {
    /// The child of a fork has none of the threads of its parent's code, and may have inherited
    /// their locks. So it compiles its own, and never touches the old one, not even to free it.
    pub(crate) fn program(&self) -> PyResult<Arc<Program>> {
        let mut code = self.code.lock().unwrap_or_else(PoisonError::into_inner);
        let forks = FORKS.load(Relaxed);
        if code.1 != forks {
            let fresh =
                othala::compile(Root::Bundle(&self.bundle), &self.options).map_err(raise)?;
            mem::forget(mem::replace(&mut *code, (Arc::new(fresh), forks)));
        }
        Ok(code.0.clone())
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        let (program, forks) = self.code.get_mut().unwrap_or_else(PoisonError::into_inner);
        if *forks != FORKS.load(Relaxed) {
            mem::forget(program.clone());
        }
    }
}
