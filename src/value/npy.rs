//! NumPy's `.npy` files, each of which holds one value.

use std::io::{self, Read, Write};
use std::sync::Arc;

use npyz::{DType, NpyFile, Order, WriteOptions, WriterBuilder};
use strum::VariantArray;

use super::{Array, Storage, Value};
use crate::primitive::PrimType;

impl Value {
    /// Reads a `.npy` file in either order of bytes and of dimensions. An array of no dimensions
    /// is a scalar.
    pub fn read_npy(input: impl Read) -> io::Result<Self> {
        let file = NpyFile::new(input)?;
        let (dtype, order) = (file.dtype(), file.order());
        let shape: Vec<_> = file.shape().iter().map(|&size| size as usize).collect();
        let is_elem =
            |&ty: &PrimType| matches!(&dtype, DType::Plain(it) if it.to_string()[1..] == code(ty));
        let elem = PrimType::VARIANTS.iter().copied().find(is_elem).ok_or_else(|| {
            io::Error::other(format!("no scalar type corresponds to the dtype {}", dtype.descr()))
        })?;
        Array::length_in_bytes(elem, &shape).ok_or(io::ErrorKind::FileTooLarge)?;
        let elements = elements(file, elem).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("it ends before its last element"),
            _ => error,
        })?;
        let stored = Array::new(elem, shape, elements).into_value();
        Ok(if order == Order::Fortran { from_column_major(&stored) } else { stored })
    }

    /// Writes a `.npy` file.
    pub fn write_npy(&self, mut out: impl Write) -> io::Result<()> {
        let elem = self.kind().elem;
        let dtype = format!("<{}", code(elem)).parse().expect("NumPy has every scalar type");
        let shape: Vec<_> = self.shape().iter().map(|&size| size as u64).collect();
        let header = WriteOptions::new_header_only().dtype(DType::Plain(dtype)).shape(&shape);
        header.writer(&mut out).write_header_only()?;
        self.write_elements(out)
    }
}

/// NumPy's name for a type, without the order of bytes.
fn code(ty: PrimType) -> String {
    let letter = match ty {
        PrimType::Bool => 'b',
        _ if ty.is_float() => 'f',
        _ if ty.is_signed() => 'i',
        _ => 'u',
    };
    format!("{letter}{}", ty.bytes())
}

fn elements(file: NpyFile<impl Read>, elem: PrimType) -> io::Result<Arc<dyn Storage>> {
    Ok(match elem {
        PrimType::Bool => Arc::new(file.into_vec::<bool>()?),
        PrimType::I8 => Arc::new(file.into_vec::<i8>()?),
        PrimType::I16 => Arc::new(file.into_vec::<i16>()?),
        PrimType::I32 => Arc::new(file.into_vec::<i32>()?),
        PrimType::I64 => Arc::new(file.into_vec::<i64>()?),
        PrimType::U8 => Arc::new(file.into_vec::<u8>()?),
        PrimType::U16 => Arc::new(file.into_vec::<u16>()?),
        PrimType::U32 => Arc::new(file.into_vec::<u32>()?),
        PrimType::U64 => Arc::new(file.into_vec::<u64>()?),
        PrimType::F16 => {
            Arc::new(file.into_vec()?.into_iter().map(half::f16::to_bits).collect::<Vec<_>>())
        }
        PrimType::F32 => Arc::new(file.into_vec::<f32>()?),
        PrimType::F64 => Arc::new(file.into_vec::<f64>()?),
    })
}

fn from_column_major(stored: &Value) -> Value {
    Value::tabulate(stored.kind().elem, stored.shape(), |position| {
        let reverse = |(rest, reversed), size| (rest / size, reversed * size + rest % size);
        stored.get(stored.shape().iter().copied().rev().fold((position, 0), reverse).1)
    })
}
