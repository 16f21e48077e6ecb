//! Reads and checks the arguments of an entry point.
//!
//! Compiled code trusts its arguments to have the element types and ranks of its parameters, so
//! every call passes through [`Interface::check_arguments`].

use std::io::Read;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::read::{Reader, Reading};
use super::{
    Argument, Array, Extent, Form, InputError, Interface, Kind, Layout, LeafType, Parameter, Place,
    Problem, Value,
};
use crate::primitive::Scalar;

/// One leaf of an argument, from a source other than a stream.
#[derive(Clone)]
pub(crate) enum Given {
    Value(Value),
    /// In the textual format, to be read at the type of its parameter.
    Text(String),
}

impl Given {
    fn read(self, kind: Kind) -> Result<Reading, Problem> {
        match self {
            Self::Value(value) => Ok(Reading { stated_sizes: value.shape().len(), value }),
            Self::Text(text) => {
                let mut reader = Reader::new(text.as_bytes());
                let (reading, _) = reader.value(kind)?;
                reader.end().map(|()| reading)
            }
        }
    }
}

impl Interface {
    /// Reads the leaves of the arguments, each as text or binary. They must be all of `input`.
    pub fn read_arguments(&self, input: impl Read) -> Result<Vec<Value>, InputError> {
        read_values(&self.params, input, true)
    }

    /// Like [`Self::read_arguments`], but does not wait for the end of `input`, as for a person
    /// who is typing it.
    pub fn read_leading_arguments(&self, input: impl Read) -> Result<Vec<Value>, InputError> {
        read_values(&self.params, input, false)
    }

    /// Makes the leaves of the arguments from one `given` for each. `()` takes none.
    pub(crate) fn fit_arguments(&self, given: Vec<Given>) -> Result<Vec<Value>, InputError> {
        let mut given = given.into_iter();
        let args = gather(&self.params, |kind| {
            let reading = given.next().ok_or(Problem::Missing).and_then(|leaf| leaf.read(kind));
            (reading, None)
        })?;
        given.next().map_or(Ok(args), |_| {
            Err(InputError { argument: None, place: None, problem: Problem::Extra })
        })
    }

    /// Reads the leaves of a result, as a test states them.
    pub fn read_results(&self, input: impl Read) -> Result<Vec<Value>, InputError> {
        read_values(
            &[Parameter { name: None, consumed: false, layout: self.result.clone() }],
            input,
            true,
        )
    }

    /// Checks that `args` are the leaves of arguments for this entry point.
    pub(crate) fn check_arguments(&self, args: &[Argument<'_>]) -> Result<(), InputError> {
        let (mut rest, mut sizes) = (args.iter(), Sizes::default());
        for slot in slots(&self.params) {
            let value = rest.next().ok_or(Problem::Missing);
            let checked = value.and_then(|value| sizes.check(slot, value, slot.ty.shape.len()));
            checked.map_err(|problem| slot.error(None, problem))?;
        }
        // Arithmetic may mention a size that only a later argument gives.
        for (slot, value) in slots(&self.params).zip(args).filter(|(_, it)| !it.shape().is_empty())
        {
            let checked = sizes.check(slot, value, slot.ty.shape.len());
            checked.map_err(|problem| slot.error(None, problem))?;
        }
        rest.next().map_or(Ok(()), |_| {
            Err(InputError { argument: None, place: None, problem: Problem::Extra })
        })
    }
}

fn read_values(
    params: &[Parameter],
    input: impl Read,
    is_whole: bool,
) -> Result<Vec<Value>, InputError> {
    let mut reader = Reader::new(input);
    let values = gather(params, |kind| match reader.value(kind) {
        Ok((reading, start)) => (Ok(reading), Some(start)),
        Err(problem) => (Err(problem), Some(reader.place())),
    })?;
    if is_whole && let Err(problem) = reader.end() {
        return Err(InputError { argument: None, place: Some(reader.place()), problem });
    }
    Ok(values)
}

/// Takes each leaf from `next`, which also tells the place to blame, and checks the sizes.
fn gather(
    params: &[Parameter],
    mut next: impl FnMut(Kind) -> (Result<Reading, Problem>, Option<Place>),
) -> Result<Vec<Value>, InputError> {
    let (mut sizes, mut readings) = (Sizes::default(), Vec::new());
    for slot in slots(params) {
        // `()` has only one value, so it takes no input.
        let (reading, place) = match slot.param.layout.form {
            Form::Unit(_) => (Ok(Reading { value: false.into(), stated_sizes: 0 }), None),
            _ => next(slot.ty.kind()),
        };
        let reading = reading.map_err(|problem| slot.error(place, slot.explained(problem)))?;
        let checked = sizes.check(slot, &(&reading.value).into(), reading.stated_sizes);
        checked.map_err(|problem| slot.error(place, problem))?;
        readings.push(reading);
    }
    Ok(slots(params)
        .zip(readings)
        .map(|(slot, reading)| sizes.complete(slot.ty, reading))
        .collect())
}

/// One leaf of one parameter.
#[derive(Clone, Copy)]
struct Slot<'a> {
    position: usize,
    param: &'a Parameter,
    /// Its position among the leaves of the parameter.
    leaf: usize,
    ty: &'a LeafType,
}

fn slots(params: &[Parameter]) -> impl Iterator<Item = Slot<'_>> {
    params.iter().enumerate().flat_map(|(position, param)| {
        param.layout.leaves.iter().enumerate().map(move |(leaf, ty)| Slot {
            position,
            param,
            leaf,
            ty,
        })
    })
}

impl Slot<'_> {
    fn error(self, place: Option<Place>, problem: Problem) -> InputError {
        let argument = Some((self.position, self.param.to_string()));
        InputError { argument, place, problem }
    }

    /// Adds how a compound type is given, if `problem` may come from not knowing that.
    fn explained(self, problem: Problem) -> Problem {
        let Layout { form, leaves, .. } = &self.param.layout;
        let is_compound = leaves.len() > 1 || form.constructors_at(0).is_some();
        let is_misspelt = matches!(
            problem,
            Problem::Missing | Problem::Malformed { .. } | Problem::WrongType { .. }
        );
        if !(is_compound && is_misspelt) {
            return problem;
        }
        let mut parts = leaves.iter().enumerate().map(|(leaf, ty)| {
            let Some(constructors) = form.constructors_at(leaf) else {
                return ty.kind().to_string();
            };
            let mut choices = constructors
                .iter()
                .enumerate()
                .map(|(tag, (name, _))| format!("{tag} for #{name}"));
            format!("{} ({})", ty.kind(), choices.join(", "))
        });
        Problem::InParts { cause: Box::new(problem), parts: parts.join(", then ") }
    }

    /// If this leaf chooses among constructors, checks that `value` does.
    fn check_tags(self, value: &Argument<'_>) -> Result<(), Problem> {
        let Some(constructors) = self.param.layout.form.constructors_at(self.leaf) else {
            return Ok(());
        };
        let count = constructors.len();
        let highest = match value.as_value() {
            Some(value) => value.scalars().map(Scalar::bits).max(),
            None => value.bytes().and_then(|tags| tags.iter().max()).map(|&tag| tag.into()),
        };
        highest
            .filter(|&tag| tag >= count as u64)
            .map_or(Ok(()), |found| Err(Problem::NoConstructor { found, count }))
    }
}

/// The sizes that the arguments so far have given, each with the position of the one that did.
#[derive(Default)]
struct Sizes<'a> {
    dimensions: FxHashMap<usize, (i64, usize)>,
    parameters: FxHashMap<&'a str, (i64, usize)>,
}

impl<'a> Sizes<'a> {
    /// Checks the type of `value`, and its first `stated` sizes.
    fn check(
        &mut self,
        slot: Slot<'a>,
        value: &Argument<'_>,
        stated: usize,
    ) -> Result<(), Problem> {
        let expected = slot.ty.kind();
        if value.kind() != expected {
            return Err(Problem::WrongType {
                expected,
                found: format!("one of type {}", value.kind()),
            });
        }
        slot.check_tags(value)?;
        for (extent, &size) in slot.ty.shape.iter().zip(value.shape()).take(stated) {
            let found = size as i64;
            match (self.expected(extent), extent) {
                (Some((expected, origin)), _) if expected != found => {
                    return Err(Problem::SizeMismatch { found, expected, origin });
                }
                (None, Extent::Named { id, .. }) => {
                    _ = self.dimensions.insert(*id, (found, slot.position))
                }
                _ => {}
            }
        }
        if let (Some(name), Form::Scalar(_)) = (&slot.param.name, &slot.param.layout.form)
            && let Some(size) = value.as_value().and_then(Value::as_scalar::<i64>)
        {
            self.parameters.insert(name, (size, slot.position));
        }
        Ok(())
    }

    /// The size that a dimension must have, if that is settled, and what settles it.
    fn expected(&self, extent: &Extent) -> Option<(i64, String)> {
        match extent {
            Extent::Any => None,
            // The payload of a constructor that is not chosen has zero for a negative size.
            Extent::Sum(_) | Extent::Difference(_) | Extent::Product(_) => {
                Some((self.compute(extent)?.max(0), "its type and the other sizes make it".into()))
            }
            Extent::Fixed(size) => Some((*size, "its type says".into())),
            Extent::Named { id, name } => {
                let &(size, from) =
                    self.dimensions.get(id).or(self.parameters.get(name.as_str()))?;
                let name = if name.is_empty() { "it".into() } else { format!("`{name}`") };
                Some((size, format!("argument {} sets {name} to", from + 1)))
            }
        }
    }

    fn compute(&self, extent: &Extent) -> Option<i64> {
        let (op, operands): (fn(i64, i64) -> i64, _) = match extent {
            Extent::Sum(operands) => (i64::wrapping_add, operands),
            Extent::Difference(operands) => (i64::wrapping_sub, operands),
            Extent::Product(operands) => (i64::wrapping_mul, operands),
            _ => return Some(self.expected(extent)?.0),
        };
        Some(op(self.compute(&operands[0])?, self.compute(&operands[1])?))
    }

    /// Gives the rows of a `[]` the sizes that the types and the other arguments call for.
    fn complete(&self, ty: &LeafType, reading: Reading) -> Value {
        let (stated, unstated) = (reading.stated_sizes, &ty.shape[reading.stated_sizes..]);
        if unstated.is_empty() {
            return reading.value;
        }
        let size = |extent| self.expected(extent).map_or(0, |(size, _)| size.max(0) as usize);
        let shape =
            reading.value.shape()[..stated].iter().copied().chain(unstated.iter().map(size));
        Value::Array(Array::from_scalars(ty.elem, shape.collect(), []))
    }
}
