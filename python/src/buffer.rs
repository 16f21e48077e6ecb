//! Memory that crosses between Python and Othala through the buffer protocol.
//!
//! Python has no way to lock a buffer. As with NumPy's own functions that release the GIL, the
//! caller must not change an argument from another thread while a call runs.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ops::Range;
use std::slice;

use othala::{Array, Kind, PrimType};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// The class of NumPy's arrays.
pub(crate) fn ndarray(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    NDARRAY.import(py, "numpy", "ndarray")
}

/// NumPy's name for a scalar type.
pub(crate) fn dtype(elem: PrimType) -> &'static str {
    match elem {
        PrimType::Bool => "bool",
        PrimType::I8 => "int8",
        PrimType::I16 => "int16",
        PrimType::I32 => "int32",
        PrimType::I64 => "int64",
        PrimType::U8 => "uint8",
        PrimType::U16 => "uint16",
        PrimType::U32 => "uint32",
        PrimType::U64 => "uint64",
        PrimType::F16 => "float16",
        PrimType::F32 => "float32",
        PrimType::F64 => "float64",
    }
}

/// The elements of a Python object, which are dense, aligned and in this machine's byte order.
pub(crate) struct Imported {
    buffer: PyUntypedBuffer,
    pub(crate) elem: PrimType,
}

impl Imported {
    /// The elements of `object`, if it is an array of this kind that needs no conversion.
    pub(crate) fn of(object: &Bound<'_, PyAny>, Kind { elem, rank }: Kind) -> Option<Self> {
        let buffer = PyUntypedBuffer::get(object).ok()?;
        let family = match buffer.format().to_bytes() {
            b"?" => "bool",
            [b'b' | b'h' | b'i' | b'l' | b'q'] => "int",
            [b'B' | b'H' | b'I' | b'L' | b'Q'] => "uint",
            [b'e' | b'f' | b'd'] => "float",
            _ => return None,
        };
        let fits = dtype(elem).starts_with(family)
            && (buffer.item_size(), buffer.dimensions()) == (elem.bytes(), rank)
            && buffer.is_c_contiguous()
            && buffer.buf_ptr().addr().is_multiple_of(elem.bytes());
        fits.then_some(Self { buffer, elem })
    }

    pub(crate) fn shape(&self) -> &[usize] {
        self.buffer.shape()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        if self.buffer.len_bytes() == 0 {
            return &[];
        }
        // SAFETY: The buffer is contiguous, and its exporter keeps it until it is released.
        unsafe { slice::from_raw_parts(self.buffer.buf_ptr().cast(), self.buffer.len_bytes()) }
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        let start = self.buffer.buf_ptr().addr();
        start..start + self.buffer.len_bytes()
    }

    /// An array that a call may overwrite, unless the elements are read-only or invalid.
    pub(crate) fn into_array(self) -> Option<Array> {
        let shape = self.shape().to_vec();
        (!self.buffer.readonly()).then(|| Array::from_owner(self.elem, &shape, Writable(self)))?
    }
}

struct Writable(Imported);

impl AsRef<[u8]> for Writable {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl AsMut<[u8]> for Writable {
    fn as_mut(&mut self) -> &mut [u8] {
        let buffer = &self.0.buffer;
        if buffer.len_bytes() == 0 {
            return &mut [];
        }
        // SAFETY: The buffer is contiguous and writable, and the caller has given it away.
        unsafe { slice::from_raw_parts_mut(buffer.buf_ptr().cast(), buffer.len_bytes()) }
    }
}

/// Holds the elements of a result for the NumPy array that is made over them.
#[pyclass(frozen, module = "othala._native")]
pub(crate) struct Exported {
    address: usize,
    bytes: usize,
    _array: Array,
}

impl Exported {
    /// Copies an array only if it shares its memory, as a constant of the program does.
    pub(crate) fn new(array: Array) -> Self {
        let mut array = array.unshared();
        let start = array.as_mut_ptr().expect("an unshared array is writable");
        Self { address: start as usize, bytes: array.bytes().len(), _array: array }
    }
}

#[pymethods]
impl Exported {
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let (start, bytes) = (this.get().address as *mut _, this.get().bytes.cast_signed());
        // SAFETY: Python passes a view to fill. The view keeps this object alive, and with it
        // the elements, which nothing in Rust reads again.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, bytes, 0, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}
