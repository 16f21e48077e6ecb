//! Tests a property, an entry point `t -> bool`, on random candidates, and shrinks the first for
//! which it is false or fails.
//!
//! Its attribute `#[prop(gen(f), shrink(g), size(N))]` may name entry points that make and shrink
//! candidates. What `gen` makes may have an invariant, so only `shrink` shrinks it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Failure, Harness};
use crate::driver::{Error, Program};
use crate::primitive::{PrimType, Scalar};
use crate::value::{Extent, Form, Generator, Interface, Layout, Value, element_count};

const CANDIDATES: u64 = 100;
/// The greatest size of a dimension, unless the attribute gives one.
const DEFAULT_SIZE: u64 = 50;
/// The most calls of the property that shrinking makes.
const MAX_SHRINKS: usize = 10_000;

pub(super) fn test(
    harness: &Harness<'_>,
    program: &Program,
    name: &str,
    seed: u64,
) -> Result<(), Failure> {
    let entry = program.entry_point(name)?;
    let gives_bool = matches!(entry.result.form, Form::Scalar(_))
        && entry.result.leaves[0].elem == PrimType::Bool;
    let ([param], true) = (&entry.params[..], gives_bool) else {
        return Err(Failure::Unexpected("it must take one argument and give a `bool`".into()));
    };
    let space = Space::of(&param.layout);
    if space.is_abstract && setting(entry, "gen").is_none() {
        return Err(Failure::Unexpected("an abstract type needs `#[prop(gen(f))]`".into()));
    }
    let mut search = Search { harness, program, entry, space, generator: Generator::new(seed) };
    for round in 1..=CANDIDATES {
        let candidate = search.candidate(round)?;
        if search.refutes(&candidate) {
            let smallest = search.shrink(candidate)?;
            let shown = param.layout.show(&smallest);
            return Err(Failure::Unexpected(match search.call(name, &smallest) {
                Ok(_) => format!("it is false for {shown} (seed {seed})"),
                Err(error) => format!("it fails for {shown} (seed {seed}): {error}"),
            }));
        }
    }
    Ok(())
}

/// What `#[prop(name(value))]` gives as the value.
fn setting<'a>(entry: &'a Interface, name: &str) -> Option<&'a str> {
    let lists = entry.attributes.iter().filter_map(|attribute| attribute.strip_prefix("prop("));
    let mut settings = lists.flat_map(|list| list.split(',')).filter_map(|it| it.split_once('('));
    settings.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim_end_matches(')'))
}

struct Search<'a> {
    harness: &'a Harness<'a>,
    program: &'a Program,
    entry: &'a Interface,
    space: Space<'a>,
    generator: Generator,
}

impl Search<'_> {
    fn call(&self, entry: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
        Ok(self.harness.call(self.program, entry, args)?.results)
    }

    fn candidate(&mut self, round: u64) -> Result<Vec<Value>, Error> {
        let size = setting(self.entry, "size").and_then(|size| size.parse().ok());
        let size = size.unwrap_or(DEFAULT_SIZE);
        let Some(make) = setting(self.entry, "gen") else {
            // Small candidates come first.
            let size = size.saturating_mul(round).div_ceil(CANDIDATES);
            return Ok(self.space.sample(size, &mut self.generator));
        };
        let seed = self.generator.up_to(u64::MAX);
        self.call(make, &[(size as i64).into(), seed.into()])
    }

    fn refutes(&self, candidate: &[Value]) -> bool {
        let results = self.call(&self.entry.name, candidate);
        !results.is_ok_and(|results| results[0] == true.into())
    }

    fn shrink(&mut self, mut smallest: Vec<Value>) -> Result<Vec<Value>, Error> {
        if let Some(shrink) = setting(self.entry, "shrink") {
            for _ in 0..MAX_SHRINKS {
                let args = [&smallest[..], &[self.generator.up_to(u64::MAX).into()]].concat();
                let smaller = self.call(shrink, &args)?;
                if smaller != smallest && self.refutes(&smaller) {
                    smallest = smaller;
                }
            }
        } else if setting(self.entry, "gen").is_none() {
            let mut budget = 0..MAX_SHRINKS;
            loop {
                let tried = self.space.smaller(&smallest).zip(&mut budget).map(|(it, _)| it);
                let Some(smaller) = { tried }.find(|it| self.refutes(it)) else { break };
                smallest = smaller;
            }
        }
        Ok(smallest)
    }
}

/// The values of a type.
struct Space<'a> {
    layout: &'a Layout,
    /// The sizes that are free, each with the leaves and dimensions that share it.
    sizes: IndexMap<Size, Vec<(usize, usize)>>,
    /// The greatest value of each leaf that is the tag of a sum, or a `()`.
    limits: Vec<Option<u64>>,
    is_abstract: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Size {
    Named(usize),
    /// Of this dimension of the array that starts with this leaf.
    Unnamed {
        leaf: usize,
        dimension: usize,
    },
}

impl<'a> Space<'a> {
    fn of(layout: &'a Layout) -> Self {
        let limits = vec![None; layout.leaves.len()];
        let mut space = Self { layout, sizes: IndexMap::new(), limits, is_abstract: false };
        space.visit(&layout.form, 0);
        space
    }

    /// `form` is inside `depth` arrays.
    fn visit(&mut self, form: &Form, depth: usize) {
        match form {
            Form::Array(element) => {
                let leaf = form.first_leaf();
                let size = match self.layout.leaves[leaf].shape[depth] {
                    Extent::Fixed(_) => None,
                    Extent::Named { id, .. } => Some(Size::Named(id)),
                    _ => Some(Size::Unnamed { leaf, dimension: depth }),
                };
                if let Some(size) = size {
                    let users = form.leaves().into_iter().map(|leaf| (leaf, depth));
                    self.sizes.entry(size).or_default().extend(users);
                }
                return self.visit(element, depth + 1);
            }
            Form::Unit(leaf) => self.limit(*leaf, 0),
            Form::Sum { tag, constructors } => self.limit(*tag, constructors.len() as u64 - 1),
            Form::Abstract(..) => self.is_abstract = true,
            _ => {}
        }
        form.parts().into_iter().for_each(|part| self.visit(part, depth));
    }

    /// The payloads of a sum may share the leaf, so the tightest limit holds.
    fn limit(&mut self, leaf: usize, most: u64) {
        self.limits[leaf] = Some(self.limits[leaf].map_or(most, |earlier| earlier.min(most)));
    }

    /// A value with no dimension larger than `size`. Half the time the numbers of a leaf are no
    /// larger either, so that equal ones occur.
    fn sample(&self, size: u64, generator: &mut Generator) -> Vec<Value> {
        let mut shapes = self.layout.leaves.iter().map(|leaf| leaf.least_shape()).collect_vec();
        for users in self.sizes.values() {
            let chosen = generator.up_to(size) as usize;
            users.iter().for_each(|&(leaf, dimension)| shapes[leaf][dimension] = chosen);
        }
        let leaves = self.layout.leaves.iter().zip(shapes).zip(&self.limits);
        let values = leaves.map(|((leaf, shape), limit)| {
            let (ty, near) = (leaf.elem, i128::from(size.min(i8::MAX as u64)));
            let between = |low, high| [Scalar::int(ty, low), Scalar::int(ty, high)];
            let bounds = match limit {
                Some(most) => between(0, i128::from(*most)),
                None if generator.up_to(1) == 0 => generator.bounds_of(ty),
                None if ty.is_signed() || ty.is_float() => between(-near, near),
                None => between(0, near),
            };
            Value::tabulate(ty, &shape, |_| generator.between(bounds))
        });
        values.collect()
    }

    /// Values like `leaves`: first with fewer rows, then with an element nearer to zero.
    fn smaller(&self, leaves: &[Value]) -> impl Iterator<Item = Vec<Value>> {
        let shorter = self.sizes.values().flat_map(move |users| {
            let size = leaves[users[0].0].shape()[users[0].1];
            let lengths = halvings(size as i128).map(|length| length as usize);
            let cuts = lengths.flat_map(move |length| {
                (0..=size - length).step_by(length).map(move |start| start..start + length)
            });
            cuts.map(move |cut| {
                let mut leaves = leaves.to_vec();
                for &(leaf, dimension) in users.iter().unique() {
                    leaves[leaf] = without(&leaves[leaf], dimension, &cut);
                }
                leaves
            })
        });
        let simpler = leaves.iter().enumerate().flat_map(move |(leaf, value)| {
            let changes = value.scalars().enumerate().flat_map(|(position, scalar)| {
                nearer_zero(scalar).into_iter().map(move |nearer| (position, nearer))
            });
            changes.map(move |(position, nearer)| {
                let elements = value.scalars().enumerate();
                let elements = elements.map(|(at, old)| if at == position { nearer } else { old });
                let mut leaves = leaves.to_vec();
                leaves[leaf] = Value::from_scalars(nearer.ty(), value.shape(), elements);
                leaves
            })
        });
        shorter.chain(simpler)
    }
}

/// `value` without the rows `cut` of a dimension.
fn without(value: &Value, dimension: usize, cut: &std::ops::Range<usize>) -> Value {
    let mut shape = value.shape().to_vec();
    let (size, stride) = (shape[dimension], element_count(&shape[dimension + 1..]));
    shape[dimension] -= cut.len();
    let kept = value.scalars().enumerate().filter(|(at, _)| !cut.contains(&(at / stride % size)));
    Value::from_scalars(value.kind().elem, &shape, kept.map(|(_, scalar)| scalar))
}

/// Numbers between zero and `scalar`, zero first.
fn nearer_zero(scalar: Scalar) -> Vec<Scalar> {
    let ty = scalar.ty();
    let whole = if ty.is_float() { scalar.as_f64() as i128 } else { scalar.as_int() };
    let numbers = halvings(whole).map(|step| whole - step).chain([whole]);
    numbers.map(|number| Scalar::int(ty, number)).filter(|&it| it != scalar).collect()
}

/// `start`, its half and so on, but not zero.
fn halvings(start: i128) -> impl Iterator<Item = i128> {
    std::iter::successors(Some(start), |step| Some(step / 2)).take_while(|&step| step != 0)
}
