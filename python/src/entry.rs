//! An entry point as a Python callable.

use itertools::Itertools;
use othala::{Error, Fault, Interface};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::arguments::Arguments;
use crate::errors::{raise, refuse};
use crate::interrupt::Watch;
use crate::program::Compiled;
use crate::results;
use crate::structure::Structure;

/// An entry point of a program. It takes its arguments by position or by name.
#[pyclass(frozen, module = "othala")]
pub(crate) struct EntryPoint {
    compiled: Py<Compiled>,
    #[pyo3(get, name = "__name__")]
    name: String,
    /// The name and the type, as the source writes them.
    #[pyo3(get)]
    signature: String,
    params: Vec<Parameter>,
    result: Structure,
}

pub(crate) struct Parameter {
    name: Option<String>,
    /// How a message names the argument.
    pub(crate) subject: String,
    pub(crate) structure: Structure,
    pub(crate) leaves: usize,
}

#[pymethods]
impl EntryPoint {
    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, objects) = (args.py(), self.bind(args, kwargs)?);
        let program = self.compiled.get().program()?;
        loop {
            let mut arguments = Arguments::gather(&self.params, &objects)?;
            let passed = arguments.pass()?;
            py.check_signals()?;
            let watch = Watch::start();
            let interrupt = watch.flag();
            let outcome = py.detach(|| program.apply_until(&self.name, passed, interrupt));
            drop(watch);
            if matches!(&outcome, Err(Error::Run(error, _)) if error.fault == Fault::Interrupted) {
                py.check_signals()?;
                // A handler that raises nothing wants the work to go on.
                if !arguments.is_destructive {
                    continue;
                }
            }
            return results::build(py, &self.result, outcome.map_err(raise)?, &arguments.gifts);
        }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        let restore = py.import("othala._program")?.getattr("restore_entry_point")?;
        Ok((restore, (self.compiled.get().recipe.clone(), self.name.clone())))
    }

    fn __repr__(&self) -> String {
        format!("<othala.EntryPoint {}>", self.signature)
    }
}

impl EntryPoint {
    pub(crate) fn new(compiled: Py<Compiled>, interface: &Interface) -> Self {
        let params = interface.params.iter().enumerate().map(|(position, param)| Parameter {
            name: param.name.as_deref().map(String::from),
            subject: format!("argument {} ({param})", position + 1),
            structure: Structure::of(&param.layout),
            leaves: param.layout.leaves.len(),
        });
        Self {
            compiled,
            name: interface.name.to_string(),
            signature: interface.to_string(),
            params: params.collect(),
            result: Structure::of(&interface.result),
        }
    }

    /// The object for each parameter. A `()` may be left out.
    fn bind<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let mut objects = args.iter().map(Some).collect_vec();
        if objects.len() > self.params.len() {
            let problem = format!("too many arguments: {} were passed", objects.len());
            return Err(refuse(&self.signature, &problem));
        }
        objects.resize(self.params.len(), None);
        for (key, object) in kwargs.into_iter().flatten() {
            let key: String = key.extract()?;
            let position = self.params.iter().position(|param| param.name.as_ref() == Some(&key));
            let unknown = || refuse(&self.signature, &format!("no parameter is named `{key}`"));
            let position = position.ok_or_else(unknown)?;
            if objects[position].replace(object).is_some() {
                return Err(refuse(&self.params[position].subject, "it is passed twice"));
            }
        }
        let require = |(object, param): (Option<_>, &Parameter)| match param.structure {
            Structure::Unit(_) => {
                Ok(object.unwrap_or_else(|| PyTuple::empty(args.py()).into_any()))
            }
            _ => object.ok_or_else(|| refuse(&param.subject, "it is missing")),
        };
        objects.into_iter().zip(&self.params).map(require).collect()
    }
}
