//! Writes values in the textual and the binary format.

use std::fmt::{self, Display, Formatter};
use std::io::{self, Write};

use super::{Array, BINARY_VERSION, Form, Interface, Layout, Value};
use crate::primitive::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Binary,
}

impl Interface {
    /// Writes the leaves that a call gave, with the components of a tuple one after another.
    /// What the formats cannot express, such as a record, is always written as a line of text.
    pub fn write_results(
        &self,
        results: &[Value],
        format: Format,
        mut out: impl Write,
    ) -> io::Result<()> {
        let components = match &self.result.form {
            Form::Tuple(components) => components,
            single => std::slice::from_ref(single),
        };
        for form in components {
            match form.plain_leaf() {
                Some(leaf) => results[leaf].write(format, &mut out)?,
                None => writeln!(out, "{}", Part { form, leaves: results, indices: &[] })?,
            }
        }
        Ok(())
    }
}

impl Layout {
    /// The value that has these leaves, as source code would write it.
    pub fn show<'a>(&'a self, leaves: &'a [Value]) -> impl Display {
        Part { form: &self.form, leaves, indices: &[] }
    }
}

impl Value {
    /// Writes the value as binary data, or as a line of text.
    pub fn write(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        if format == Format::Text {
            return writeln!(out, "{self}");
        }
        let elem = self.kind().elem;
        out.write_all(&[b'b', BINARY_VERSION, self.shape().len() as u8])?;
        write!(out, "{:>4}", <&str>::from(elem))?;
        self.shape().iter().try_for_each(|&size| out.write_all(&(size as u64).to_le_bytes()))?;
        self.write_elements(out)
    }

    pub(super) fn write_elements(&self, mut out: impl Write) -> io::Result<()> {
        match self {
            Self::Scalar(it) => out.write_all(&it.bits().to_le_bytes()[..it.ty().bytes()]),
            Self::Array(array) => out.write_all(array.bytes()),
        }
    }
}

/// The textual format.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Array(array) => array.fmt(f),
        }
    }
}

/// The textual format.
impl Display for Array {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fn rows(array: &Array, shape: &[usize], row: usize, f: &mut Formatter<'_>) -> fmt::Result {
            let [size, inner @ ..] = shape else { return array.get(row).fmt(f) };
            list(f, ["[", "]"], 0..*size, |f, index| rows(array, inner, row * size + index, f))
        }
        if self.is_empty() {
            return write!(f, "empty({}{})", Self::show_shape(self.shape()), self.elem());
        }
        rows(self, self.shape(), 0, f)
    }
}

impl Form {
    /// The one leaf of a scalar or an array of scalars, which is all that the formats can express.
    pub fn plain_leaf(&self) -> Option<usize> {
        match self {
            Self::Scalar(leaf) => Some(*leaf),
            Self::Array(element) => element.plain_leaf(),
            _ => None,
        }
    }

    pub(crate) fn first_leaf(&self) -> usize {
        match self {
            Self::Scalar(leaf) | Self::Unit(leaf) | Self::Sum { tag: leaf, .. } => *leaf,
            Self::Array(inner) | Self::Abstract(_, inner) => inner.first_leaf(),
            Self::Tuple(components) => components[0].first_leaf(),
            Self::Record(fields) => fields[0].1.first_leaf(),
        }
    }
}

/// A value of any type, shown as source code would write it.
#[derive(Clone, Copy)]
struct Part<'a> {
    form: &'a Form,
    leaves: &'a [Value],
    /// Its position in the arrays around it, outermost first.
    indices: &'a [usize],
}

impl Part<'_> {
    fn scalar(self, leaf: usize) -> Scalar {
        let indices = self.indices.iter().zip(self.leaves[leaf].shape());
        self.leaves[leaf].get(indices.fold(0, |position, (index, size)| position * size + index))
    }
}

impl Display for Part<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let part = |form| Part { form, ..*self };
        match self.form {
            Form::Scalar(leaf) => self.scalar(*leaf).fmt(f),
            Form::Unit(_) => f.write_str("()"),
            Form::Array(element) => {
                let size = self.leaves[element.first_leaf()].shape()[self.indices.len()];
                list(f, ["[", "]"], 0..size, |f, index| {
                    Part { indices: &[self.indices, &[index]].concat(), ..part(element) }.fmt(f)
                })
            }
            Form::Tuple(components) => {
                list(f, ["(", ")"], components.iter(), |f, form| part(form).fmt(f))
            }
            Form::Record(fields) => list(f, ["{", "}"], fields.iter(), |f, (name, form)| {
                write!(f, "{name} = {}", part(form))
            }),
            Form::Sum { tag, constructors } => {
                // A caller may have passed any number as a tag.
                let tag = (self.scalar(*tag).bits() as usize).min(constructors.len() - 1);
                let (name, payload) = &constructors[tag];
                write!(f, "#{name}")?;
                payload.iter().try_for_each(|form| match part(form).to_string() {
                    text if text.starts_with(['#', '-']) => write!(f, " ({text})"),
                    text => write!(f, " {text}"),
                })
            }
            Form::Abstract(_, hidden) => part(hidden).fmt(f),
        }
    }
}

fn list<T>(
    f: &mut Formatter<'_>,
    [open, close]: [&str; 2],
    items: impl Iterator<Item = T>,
    mut write: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (position, item) in items.enumerate() {
        f.write_str(if position == 0 { "" } else { ", " })?;
        write(f, item)?;
    }
    f.write_str(close)
}
