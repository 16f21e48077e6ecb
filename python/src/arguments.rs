//! Takes Python's objects apart into the leaves of a call's arguments.

use std::ops::Range;

use itertools::Itertools;
use othala::{Argument, Kind, PrimType, Scalar, Value};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyTuple};

use crate::buffer::{Imported, dtype, ndarray};
use crate::entry::Parameter;
use crate::errors::refuse;
use crate::opaque::Opaque;
use crate::structure::Structure;

/// An argument that the call may overwrite. `othala.give` makes one.
#[pyclass(frozen, module = "othala")]
pub(crate) struct Gift(Py<PyAny>);

#[pymethods]
impl Gift {
    #[new]
    fn new(value: Py<PyAny>) -> Self {
        Self(value)
    }
}

/// The leaves of all arguments.
#[derive(Default)]
pub(crate) struct Arguments<'p, 'py> {
    leaves: Vec<Leaf<'p>>,
    /// The arrays that are given away.
    pub(crate) gifts: Vec<GivenArray<'p, 'py>>,
    /// Whether anything is given away, so that the call cannot be made twice.
    pub(crate) is_destructive: bool,
}

pub(crate) struct GivenArray<'p, 'py> {
    pub(crate) object: Bound<'py, PyAny>,
    pub(crate) addresses: Range<usize>,
    subject: &'p str,
}

enum Leaf<'p> {
    Empty,
    Owned(Value),
    /// With the subject of its parameter.
    Lent(Imported, &'p str),
}

/// Where in the arguments an object stands.
#[derive(Clone, Copy)]
struct Place<'p> {
    subject: &'p str,
    first_leaf: usize,
    is_given: bool,
}

impl<'p, 'py> Arguments<'p, 'py> {
    pub(crate) fn gather(params: &'p [Parameter], objects: &[Bound<'py, PyAny>]) -> PyResult<Self> {
        let mut this = Self::default();
        for (param, object) in params.iter().zip(objects) {
            let first_leaf = this.leaves.len();
            this.leaves.resize_with(first_leaf + param.leaves, || Leaf::Empty);
            let place = Place { subject: &param.subject, first_leaf, is_given: false };
            this.add(&param.structure, object, place)?;
        }
        this.refuse_overlaps()?;
        Ok(this)
    }

    /// Moves out what is owned, and lends the rest.
    pub(crate) fn pass(&mut self) -> PyResult<Vec<Argument<'_>>> {
        let arguments = self.leaves.iter_mut().map(|leaf| match leaf {
            Leaf::Lent(lent, subject) => {
                Argument::from_bytes(lent.elem, lent.shape(), lent.bytes())
                    .ok_or_else(|| refuse(subject, "its bools have bytes other than 0 and 1"))
            }
            _ => match std::mem::replace(leaf, Leaf::Empty) {
                Leaf::Owned(value) => Ok(value.into()),
                _ => unreachable!("every leaf is filled, and is passed once"),
            },
        });
        arguments.collect()
    }

    fn add(
        &mut self,
        structure: &Structure,
        object: &Bound<'py, PyAny>,
        place: Place<'p>,
    ) -> PyResult<()> {
        if let Ok(gift) = object.cast::<Gift>() {
            self.is_destructive = true;
            let place = Place { is_given: true, ..place };
            return self.add(structure, gift.get().0.bind(object.py()), place);
        }
        let mismatch = |wanted: String| {
            let found = match object.cast::<Opaque>() {
                Ok(opaque) => format!("one of type {}", opaque.get().ty),
                Err(_) => format!("{:.60}", format!("{object:?}")),
            };
            refuse(place.subject, &format!("expected {wanted}, found {found}"))
        };
        match structure {
            Structure::Plain(leaf, kind) => {
                self.leaves[place.first_leaf + leaf] = match kind.rank {
                    0 => Leaf::Owned(scalar(object, *kind, place)?.into()),
                    _ => self.array(object, *kind, place)?,
                };
            }
            Structure::Unit(leaf) => {
                components(object, 0).ok_or_else(|| mismatch("()".into()))?;
                self.leaves[place.first_leaf + leaf] = Leaf::Owned(false.into());
            }
            Structure::Tuple(parts) => {
                let objects = components(object, parts.len())
                    .ok_or_else(|| mismatch(format!("a tuple of {} values", parts.len())))?;
                parts.iter().zip(objects).try_for_each(|(part, it)| self.add(part, &it, place))?;
            }
            Structure::Record(parts) => {
                let names = parts.iter().map(|(name, _)| name.as_str());
                let objects = fields(object, names.clone()).ok_or_else(|| {
                    mismatch(format!("a dict with the keys {}", names.format(", ")))
                })?;
                parts
                    .iter()
                    .zip(objects)
                    .try_for_each(|(part, it)| self.add(&part.1, &it, place))?;
            }
            Structure::Opaque { ty, leaves } => {
                let opaque = object.cast::<Opaque>().ok().filter(|it| it.get().ty == *ty);
                let opaque = opaque.ok_or_else(|| mismatch(format!("a handle of type {ty}")))?;
                let values = opaque.get().leaves(place.is_given);
                let values = values.ok_or_else(|| refuse(place.subject, "it was given away"))?;
                for (leaf, value) in leaves.iter().zip(values) {
                    self.leaves[place.first_leaf + leaf] = Leaf::Owned(value);
                }
            }
        }
        Ok(())
    }

    fn array(
        &mut self,
        object: &Bound<'py, PyAny>,
        kind: Kind,
        place: Place<'p>,
    ) -> PyResult<Leaf<'p>> {
        refuse_masks(object, place)?;
        let imported = Imported::of(object, kind);
        if !place.is_given {
            let imported = match imported {
                None => Imported::of(&convert(object, kind, place)?, kind),
                fitting => fitting,
            };
            return Ok(Leaf::Lent(imported.expect("a converted array fits"), place.subject));
        }
        let given = imported.and_then(|it| Some((it.addresses(), it.into_array()?)));
        let (addresses, array) = given.ok_or_else(|| {
            let (rank, dtype) = (kind.rank, dtype(kind.elem));
            let wanted = format!("a writable, C-contiguous, {rank}-dimensional {dtype} array");
            refuse(place.subject, &format!("only {wanted} can be given away"))
        })?;
        self.gifts.push(GivenArray { object: object.clone(), addresses, subject: place.subject });
        Ok(Leaf::Owned(array.into()))
    }

    /// Compiled code relies on a consumed array having no other name.
    fn refuse_overlaps(&self) -> PyResult<()> {
        for GivenArray { addresses, subject, .. } in &self.gifts {
            let spans = self.leaves.iter().filter_map(|leaf| match leaf {
                Leaf::Lent(lent, _) => Some(lent.bytes().as_ptr_range()),
                Leaf::Owned(Value::Array(array)) => Some(array.bytes().as_ptr_range()),
                _ => None,
            });
            let overlaps = spans.filter(|it| {
                it.start.addr().max(addresses.start) < it.end.addr().min(addresses.end)
            });
            if overlaps.count() > 1 {
                return Err(refuse(subject, "it is given away, but overlaps another argument"));
            }
        }
        Ok(())
    }
}

fn scalar(object: &Bound<'_, PyAny>, kind: Kind, place: Place<'_>) -> PyResult<Scalar> {
    if let Some(scalar) = fitting_scalar(object, kind.elem) {
        return Ok(scalar);
    }
    let converted = convert(object, kind, place)?.call_method0("item")?;
    Ok(fitting_scalar(&converted, kind.elem).expect("a converted number fits"))
}

/// A Python `bool`, `int` or `float` that plainly has a place in the type.
fn fitting_scalar(object: &Bound<'_, PyAny>, elem: PrimType) -> Option<Scalar> {
    if elem.is_float() {
        let number = object.cast::<PyFloat>().ok()?.value();
        let scalar = Scalar::float(elem, number);
        return (scalar.as_f64().is_finite() == number.is_finite()).then_some(scalar);
    }
    let number: i128 = match object.cast::<PyBool>() {
        Ok(truth) => truth.is_true().into(),
        Err(_) if elem == PrimType::U64 => {
            object.cast::<PyInt>().ok()?.extract::<u64>().ok()?.into()
        }
        Err(_) => object.cast::<PyInt>().ok()?.extract::<i64>().ok()?.into(),
    };
    Some(Scalar::int(elem, number)).filter(|scalar| scalar.as_int() == number)
}

/// A NumPy array of this kind with the value of `object`.
fn convert<'py>(
    object: &Bound<'py, PyAny>,
    kind: Kind,
    place: Place<'_>,
) -> PyResult<Bound<'py, PyAny>> {
    static CONVERT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let convert = CONVERT.import(object.py(), "othala._convert", "convert")?;
    convert.call1((object, dtype(kind.elem), kind.rank, place.subject))
}

fn refuse_masks(object: &Bound<'_, PyAny>, place: Place<'_>) -> PyResult<()> {
    static REFUSE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if !object.is_exact_instance(ndarray(object.py())?) {
        REFUSE
            .import(object.py(), "othala._convert", "refuse_masks")?
            .call1((object, place.subject))?;
    }
    Ok(())
}

fn components<'py>(object: &Bound<'py, PyAny>, count: usize) -> Option<Vec<Bound<'py, PyAny>>> {
    let tuple = object.cast::<PyTuple>().ok().cloned();
    let tuple = tuple.or_else(|| Some(object.cast::<PyList>().ok()?.to_tuple()))?;
    (tuple.len() == count).then(|| tuple.iter().collect())
}

fn fields<'a, 'py>(
    object: &Bound<'py, PyAny>,
    names: impl ExactSizeIterator<Item = &'a str>,
) -> Option<Vec<Bound<'py, PyAny>>> {
    let dict = object.cast::<PyDict>().ok().filter(|dict| dict.len() == names.len())?;
    names.map(|name| dict.get_item(name).ok()?).collect()
}
