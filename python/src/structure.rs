//! How the leaves of a type appear in Python.

use othala::{Form, Kind, Layout};

/// A `usize` is a position among the leaves of the whole type.
pub(crate) enum Structure {
    /// A number or a NumPy array.
    Plain(usize, Kind),
    Unit(usize),
    Tuple(Vec<Self>),
    Record(Vec<(String, Self)>),
    /// The type is spelt out in full, so that it means the same in every program.
    Opaque {
        ty: String,
        leaves: Vec<usize>,
    },
}

impl Structure {
    pub(crate) fn of(layout: &Layout) -> Self {
        Self::part(&layout.form, layout)
    }

    fn part(form: &Form, layout: &Layout) -> Self {
        let part = |form| Self::part(form, layout);
        if let Some(leaf) = form.plain_leaf() {
            return Self::Plain(leaf, layout.leaves[leaf].kind());
        }
        match form {
            Form::Unit(leaf) => Self::Unit(*leaf),
            Form::Tuple(components) => Self::Tuple(components.iter().map(part).collect()),
            Form::Record(fields) => {
                Self::Record(fields.iter().map(|(name, it)| (name.to_string(), part(it))).collect())
            }
            _ => Self::Opaque { ty: form.spell(&layout.leaves, true), leaves: form.leaves() },
        }
    }
}
