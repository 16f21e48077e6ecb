//! How the leaves of a type appear in Python.

use itertools::Itertools;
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
            _ => Self::Opaque { ty: spell(form, layout), leaves: form.leaves() },
        }
    }
}

fn spell(form: &Form, layout: &Layout) -> String {
    let part = |form| spell(form, layout);
    match form {
        Form::Scalar(leaf) => layout.leaves[*leaf].elem.to_string(),
        Form::Unit(_) => "()".into(),
        Form::Array(row) => format!("[]{}", part(row)),
        Form::Tuple(components) => format!("({})", components.iter().map(part).format(", ")),
        Form::Record(fields) => {
            let fields = fields.iter().map(|(name, form)| format!("{name}: {}", part(form)));
            format!("{{{}}}", fields.format(", "))
        }
        Form::Sum { constructors, .. } => {
            let spelt = constructors.iter().map(|(name, payload)| {
                std::iter::once(format!("#{name}")).chain(payload.iter().map(part)).join(" ")
            });
            format!("({})", spelt.format(" | "))
        }
        Form::Abstract(name, hidden) => format!("({name} = {})", part(hidden)),
    }
}
