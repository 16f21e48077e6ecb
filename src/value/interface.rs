//! How an entry point looks from outside.
//!
//! A call passes the leaves of each argument in turn, and gets the leaves of the result. A leaf
//! is a scalar or an array of scalars: an array of records has a leaf for each field.

use std::fmt::{self, Display};

use itertools::Itertools;
use smol_str::SmolStr;

use crate::primitive::PrimType;

/// The parameters and the result of an entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interface {
    pub name: SmolStr,
    pub params: Vec<Parameter>,
    pub result: Layout,
    /// What stands in each `#[...]` before the definition.
    pub attributes: Vec<String>,
}

/// A parameter of an entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: Option<SmolStr>,
    /// Whether a call may overwrite the arrays of the argument.
    pub consumed: bool,
    pub layout: Layout,
}

/// A type, and the leaves that stand for a value of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The type as the user writes it.
    pub text: String,
    pub form: Form,
    pub leaves: Vec<LeafType>,
}

/// The structure of a type. A `usize` is a position in [`Layout::leaves`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Scalar(usize),
    /// `()`. Its leaf is a `bool` that is `false`, so that an array of them has a shape.
    Unit(usize),
    /// Adds an outer dimension to every leaf inside it.
    Array(Box<Form>),
    Tuple(Vec<Form>),
    Record(Vec<(SmolStr, Form)>),
    /// The leaf `tag` is an unsigned integer: a position in `constructors`. Payloads may share
    /// leaves, and those of the other constructors hold anything of the right shape.
    Sum {
        tag: usize,
        constructors: Vec<(SmolStr, Vec<Form>)>,
    },
    /// An abstract type, by name, and what it hides.
    Abstract(SmolStr, Box<Form>),
}

/// A scalar type if `shape` is empty, and otherwise an array type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeafType {
    pub elem: PrimType,
    pub shape: Vec<Extent>,
}

/// What a type says about one dimension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Nothing, or something that the entry point computes and checks for itself.
    Any,
    Fixed(i64),
    /// Equal to every dimension of the interface with the same `id`. An anonymous size has an
    /// empty name. If an earlier `i64` parameter has this name, the size is its value.
    Named {
        id: usize,
        name: SmolStr,
    },
    Sum(Box<[Self; 2]>),
    Difference(Box<[Self; 2]>),
    Product(Box<[Self; 2]>),
}

/// As a definition starts: `scale (k: f32) (xs: [n]f32) : [n]f32`.
impl Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params =
            self.params.iter().format_with("", |it, write| write(&format_args!(" ({it})")));
        write!(f, "{}{params} : {}", self.name, self.result.text)
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, text) = (self.name.as_deref().unwrap_or("_"), &self.layout.text);
        let star = if self.consumed && !text.contains('*') { "*" } else { "" };
        write!(f, "{name}: {star}{text}")
    }
}

impl Form {
    /// The forms directly inside this one.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Scalar(_) | Self::Unit(_) => Vec::new(),
            Self::Array(inner) | Self::Abstract(_, inner) => vec![inner],
            Self::Tuple(components) => components.iter().collect(),
            Self::Record(fields) => fields.iter().map(|(_, form)| form).collect(),
            Self::Sum { constructors, .. } => constructors.iter().flat_map(|it| &it.1).collect(),
        }
    }

    /// The type as source code writes it, without sizes or abbreviations. If it `reveals` what
    /// abstract types hide, it means the same in every program.
    pub fn spell(&self, leaves: &[LeafType], reveals: bool) -> String {
        let spell = |form: &Self| form.spell(leaves, reveals);
        let atom = |form: &Self| match form {
            Self::Sum { .. } => format!("({})", spell(form)),
            _ => spell(form),
        };
        match self {
            Self::Scalar(leaf) => leaves[*leaf].elem.to_string(),
            Self::Unit(_) => "()".into(),
            Self::Array(row) => format!("[]{}", atom(row)),
            Self::Tuple(components) => format!("({})", components.iter().map(spell).format(", ")),
            Self::Record(fields) => {
                let fields = fields.iter().map(|(name, it)| format!("{name}: {}", spell(it)));
                format!("{{{}}}", fields.format(", "))
            }
            Self::Sum { constructors, .. } => {
                let mut variants = constructors.iter().map(|(name, payload)| {
                    [format!("#{name}")].into_iter().chain(payload.iter().map(atom)).join(" ")
                });
                variants.join(" | ")
            }
            Self::Abstract(name, hidden) if reveals => format!("({name} = {})", spell(hidden)),
            Self::Abstract(name, _) => name.to_string(),
        }
    }

    /// The constructors of the sum whose tag is `leaf`, unless that is in the payload of another.
    pub(super) fn constructors_at(&self, leaf: usize) -> Option<&[(SmolStr, Vec<Self>)]> {
        match self {
            Self::Sum { tag, constructors } => (*tag == leaf).then_some(constructors),
            Self::Scalar(_) | Self::Unit(_) => None,
            Self::Array(inner) | Self::Abstract(_, inner) => inner.constructors_at(leaf),
            Self::Tuple(components) => components.iter().find_map(|it| it.constructors_at(leaf)),
            Self::Record(fields) => fields.iter().find_map(|(_, it)| it.constructors_at(leaf)),
        }
    }

    /// The positions of its leaves, in the order in which it first mentions them.
    pub fn leaves(&self) -> Vec<usize> {
        let own = match self {
            Self::Scalar(leaf) | Self::Unit(leaf) | Self::Sum { tag: leaf, .. } => Some(*leaf),
            _ => None,
        };
        own.into_iter().chain(self.parts().into_iter().flat_map(Self::leaves)).unique().collect()
    }
}
