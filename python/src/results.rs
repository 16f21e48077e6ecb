//! Makes Python's objects from the leaves of a result.

use othala::{Array, PrimType, Scalar, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::arguments::GivenArray;
use crate::buffer::{Exported, dtype, ndarray};
use crate::opaque::Opaque;
use crate::structure::Structure;

pub(crate) fn build<'py>(
    py: Python<'py>,
    structure: &Structure,
    leaves: Vec<Value>,
    gifts: &[GivenArray<'_, 'py>],
) -> PyResult<Bound<'py, PyAny>> {
    Builder { py, leaves: leaves.into_iter().map(Some).collect(), gifts }.part(structure)
}

struct Builder<'a, 'py> {
    py: Python<'py>,
    /// Each is moved out when it is used, so the last of those that share memory is not copied.
    leaves: Vec<Option<Value>>,
    gifts: &'a [GivenArray<'a, 'py>],
}

impl<'py> Builder<'_, 'py> {
    fn part(&mut self, structure: &Structure) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        match structure {
            Structure::Plain(leaf, _) => match self.take(*leaf) {
                Value::Scalar(scalar) => self.number(scalar),
                Value::Array(array) => self.array(array),
            },
            Structure::Unit(_) => Ok(PyTuple::empty(py).into_any()),
            Structure::Tuple(parts) => {
                let components = parts.iter().map(|part| self.part(part));
                Ok(PyTuple::new(py, components.collect::<PyResult<Vec<_>>>()?)?.into_any())
            }
            Structure::Record(parts) => {
                let dict = PyDict::new(py);
                parts.iter().try_for_each(|(name, part)| dict.set_item(name, self.part(part)?))?;
                Ok(dict.into_any())
            }
            Structure::Opaque { ty, leaves } => {
                let leaves = leaves.iter().map(|&leaf| self.take(leaf)).collect();
                Opaque::new(ty.clone(), leaves).into_bound_py_any(py)
            }
        }
    }

    fn take(&mut self, leaf: usize) -> Value {
        self.leaves[leaf].take().expect("a leaf belongs to one part of its type")
    }

    fn number(&self, scalar: Scalar) -> PyResult<Bound<'py, PyAny>> {
        match scalar.ty() {
            PrimType::Bool => (scalar.bits() != 0).into_bound_py_any(self.py),
            PrimType::U64 => scalar.bits().into_bound_py_any(self.py),
            ty if ty.is_float() => scalar.as_f64().into_bound_py_any(self.py),
            _ => (scalar.as_int() as i64).into_bound_py_any(self.py),
        }
    }

    fn array(&self, array: Array) -> PyResult<Bound<'py, PyAny>> {
        let array = array.unshared();
        let (shape, dtype) = (PyTuple::new(self.py, array.shape())?, dtype(array.elem()));
        let start = array.bytes().as_ptr().addr();
        // NumPy shortens a chain of its own views, so `x = f(give(x))` holds on to no history.
        let (memory, offset) = match self.gifts.iter().find(|it| it.addresses.contains(&start)) {
            Some(gift) => (gift.object.clone(), start - gift.addresses.start),
            None => (Exported::new(array).into_bound_py_any(self.py)?, 0),
        };
        ndarray(self.py)?.call1((shape, dtype, memory, offset))
    }
}
