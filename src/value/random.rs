//! Makes up values of given types.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{Array, Problem, Value};
use crate::primitive::{PrimType, Scalar};

/// A source of evenly distributed values. The same seed gives the same values.
pub(crate) struct Generator {
    rng: Rng,
    /// The least and the greatest value of a type. Without an entry, floats lie between zero and
    /// one, and other types take all their values.
    pub bounds: BTreeMap<PrimType, [Scalar; 2]>,
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), bounds: BTreeMap::new() }
    }

    pub(crate) fn reseed(&mut self, seed: u64) {
        self.rng.seed(seed);
    }

    /// A value of the type that `text` names, such as `[2][3]f32`, or `None` if it names none.
    pub(crate) fn value(&mut self, text: &str) -> Result<Option<Value>, Problem> {
        let Some((elem, shape)) = sized_type(text) else { return Ok(None) };
        Array::length_in_bytes(elem, &shape)
            .filter(|&length| Vec::<u8>::new().try_reserve_exact(length).is_ok())
            .ok_or_else(|| Problem::TooLarge(text.into()))?;
        let bounds = self.bounds_of(elem);
        Ok(Some(Value::tabulate(elem, &shape, |_| self.between(bounds))))
    }

    pub(crate) fn bounds_of(&self, ty: PrimType) -> [Scalar; 2] {
        self.bounds.get(&ty).copied().unwrap_or(if ty.is_int() {
            [Scalar::lowest(ty), Scalar::highest(ty)]
        } else {
            [Scalar::zero(ty), Scalar::int(ty, 1)]
        })
    }

    /// Both bounds are inclusive and finite, and have the same type.
    pub(crate) fn between(&mut self, [low, high]: [Scalar; 2]) -> Scalar {
        if low.ty().is_float() {
            let (share, from, to) = (self.rng.f64(), low.as_f64(), high.as_f64());
            Scalar::float(low.ty(), (from * (1.0 - share) + to * share).clamp(from, to))
        } else {
            let step = self.rng.u64(..=(high.as_int() - low.as_int()) as u64);
            Scalar::int(low.ty(), low.as_int() + i128::from(step))
        }
    }

    pub(crate) fn up_to(&mut self, most: u64) -> u64 {
        self.rng.u64(..=most)
    }
}

fn sized_type(text: &str) -> Option<(PrimType, Vec<usize>)> {
    let mut parts = text.split(']').map(str::trim);
    let elem = parts.next_back()?.parse().ok()?;
    let shape = parts.map(|part| part.strip_prefix('[')?.trim().replace('_', "").parse().ok());
    Some((elem, shape.collect::<Option<_>>()?))
}
