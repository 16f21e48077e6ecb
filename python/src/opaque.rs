//! Values that Python can only hold, pickle and pass back.

use std::sync::{Mutex, PoisonError};

use othala::{Format, Value};
use pyo3::prelude::*;

use crate::errors::{raise, refuse};

/// A sum, an array of records or a value of an abstract type. It can be passed to any entry
/// point that takes the same type, also one of another program or, pickled, of another process.
#[pyclass(frozen, module = "othala")]
pub(crate) struct Opaque {
    pub(crate) ty: String,
    /// Absent once the value has been given away.
    leaves: Mutex<Option<Vec<Value>>>,
}

impl Opaque {
    pub(crate) fn new(ty: String, leaves: Vec<Value>) -> Self {
        Self { ty, leaves: Mutex::new(Some(leaves)) }
    }

    pub(crate) fn leaves(&self, is_given: bool) -> Option<Vec<Value>> {
        let mut leaves = self.leaves.lock().unwrap_or_else(PoisonError::into_inner);
        if is_given { leaves.take() } else { leaves.clone() }
    }
}

#[pymethods]
impl Opaque {
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py>> {
        let leaves =
            self.leaves(false).ok_or_else(|| refuse(&self.__repr__(), "it was given away"))?;
        let mut data = Vec::new();
        leaves.iter().try_for_each(|leaf| leaf.write(Format::Binary, &mut data))?;
        let restore = py.import("othala._native")?.getattr("restore_opaque")?;
        Ok((restore, (self.ty.clone(), data)))
    }

    fn __repr__(&self) -> String {
        format!("<othala.Opaque {}>", self.ty)
    }
}

/// Unpickles a handle, whose leaves are in the binary format.
#[pyfunction]
pub(crate) fn restore_opaque(ty: String, data: &[u8]) -> PyResult<Opaque> {
    Ok(Opaque::new(ty, Value::read_all(data).map_err(|error| raise(error.into()))?))
}
