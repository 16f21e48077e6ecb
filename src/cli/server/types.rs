//! Types as the protocol knows them: without sizes, and each with a name.

use itertools::Itertools;

use crate::{Form, LeafType};

/// Its leaves are in the order in which its form first mentions them.
#[derive(Clone)]
pub(super) struct Type {
    pub name: String,
    pub form: Form,
    pub leaves: Vec<LeafType>,
}

/// A type inside a larger one.
#[derive(Clone)]
pub(super) struct Part {
    pub ty: Type,
    /// Where its leaves are among those of the larger type.
    pub positions: Vec<usize>,
}

impl Part {
    /// The part that `form` describes, without the `outer` first dimensions of its `leaves`.
    pub(super) fn new(form: &Form, leaves: &[LeafType], outer: usize) -> Self {
        let positions = form.leaves();
        let leaf = |&at: &usize| LeafType {
            elem: leaves[at].elem,
            shape: leaves[at].shape[outer..].into(),
        };
        let (form, leaves) = (renumber(form, &positions), positions.iter().map(leaf).collect_vec());
        let name = form.spell(&leaves, false);
        Self { ty: Type { name, form, leaves }, positions }
    }
}

impl Type {
    pub(super) fn kind(&self) -> &'static str {
        match self.form {
            Form::Scalar(_) => "primitive",
            Form::Array(_) => "array",
            Form::Unit(_) | Form::Tuple(_) | Form::Record(_) => "record",
            Form::Sum { .. } => "sum",
            Form::Abstract(..) => "opaque",
        }
    }

    /// Whether the two differ at most in their names and sizes.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let kinds = |ty: &Self| ty.leaves.iter().map(LeafType::kind).collect_vec();
        self.form == other.form && kinds(self) == kinds(other)
    }

    /// The rank of an array, and its element.
    pub(super) fn element(&self) -> Option<(usize, Part)> {
        let (rank, element) = peel(&self.form);
        (rank > 0).then(|| (rank, Part::new(element, &self.leaves, rank)))
    }

    /// The fields of a record or a tuple. Those of an array of records are arrays.
    pub(super) fn fields(&self) -> Option<Vec<(String, Part)>> {
        let (rank, element) = peel(&self.form);
        let names = match element {
            Form::Unit(_) => Vec::new(),
            Form::Tuple(components) => (0..components.len()).map(|at| at.to_string()).collect(),
            Form::Record(fields) => fields.iter().map(|(name, _)| name.to_string()).collect(),
            _ => return None,
        };
        let parts = element.parts().into_iter().map(|field| {
            let form = (0..rank).fold(field.clone(), |row, _| Form::Array(Box::new(row)));
            Part::new(&form, &self.leaves, 0)
        });
        Some(names.into_iter().zip(parts).collect())
    }

    /// The constructors of a sum, whose tag is its first leaf, with their payloads.
    pub(super) fn variants(&self) -> Option<Vec<(String, Vec<Part>)>> {
        let Form::Sum { constructors, .. } = &self.form else { return None };
        let parts =
            |payload: &[Form]| payload.iter().map(|it| Part::new(it, &self.leaves, 0)).collect();
        Some(constructors.iter().map(|(name, it)| (name.to_string(), parts(it))).collect())
    }

    /// The types that commands can get at from a value of this one.
    pub(super) fn parts(&self) -> impl Iterator<Item = Self> + use<> {
        let element = self.element().map(|(_, part)| part);
        let fields = self.fields().into_iter().flatten().map(|(_, part)| part);
        let payloads = self.variants().into_iter().flatten().flat_map(|(_, parts)| parts);
        element.into_iter().chain(fields).chain(payloads).map(|part| part.ty)
    }
}

/// The number of arrays around a form, and what is inside them all.
fn peel(form: &Form) -> (usize, &Form) {
    let Form::Array(row) = form else { return (0, form) };
    let (rank, element) = peel(row);
    (rank + 1, element)
}

/// `form` with each leaf replaced by its place in `positions`.
fn renumber(form: &Form, positions: &[usize]) -> Form {
    let leaf = |old| positions.iter().position(|it| it == old).expect("it lists every leaf");
    let inner = |form: &Form| renumber(form, positions);
    let each = |forms: &[Form]| forms.iter().map(inner).collect();
    match form {
        Form::Scalar(old) => Form::Scalar(leaf(old)),
        Form::Unit(old) => Form::Unit(leaf(old)),
        Form::Array(row) => Form::Array(Box::new(inner(row))),
        Form::Tuple(components) => Form::Tuple(each(components)),
        Form::Record(fields) => {
            Form::Record(fields.iter().map(|(name, it)| (name.clone(), inner(it))).collect())
        }
        Form::Sum { tag, constructors } => Form::Sum {
            tag: leaf(tag),
            constructors: constructors.iter().map(|(name, it)| (name.clone(), each(it))).collect(),
        },
        Form::Abstract(name, hidden) => Form::Abstract(name.clone(), Box::new(inner(hidden))),
    }
}
