//! Values that Python can only hold and pass back.

use std::sync::{Mutex, PoisonError};

use othala::Value;
use pyo3::prelude::*;

/// A sum, an array of records or a value of an abstract type. It can be passed to any entry
/// point that takes the same type, also one of another program.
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
    fn __repr__(&self) -> String {
        format!("<othala.Opaque {}>", self.ty)
    }
}
