//! When results count as those that a test expects.

use itertools::Itertools;

use crate::primitive::Scalar;
use crate::value::Value;

/// How far floating-point results may be off, as a share of the largest one expected.
const TOLERANCE: f64 = 0.002;

/// How results differ from those that a test expects, if they do.
pub fn mismatch(found: &[Value], expected: &[Value]) -> Option<String> {
    let [found_types, expected_types] =
        [found, expected].map(|values| values.iter().map(Value::sized_type).join(" "));
    if found_types != expected_types {
        return Some(format!("the results have the types {found_types}, not {expected_types}"));
    }
    found.iter().zip(expected).enumerate().find_map(|(result, (found, expected))| {
        let magnitudes = expected.scalars().map(|scalar| scalar.as_f64().abs());
        let allowance = TOLERANCE * magnitudes.filter(|size| size.is_finite()).fold(1.0, f64::max);
        let pairs = found.scalars().zip(expected.scalars());
        let (at, (found, expected)) =
            pairs.enumerate().find(|(_, pair)| !is_close(*pair, allowance))?;
        Some(format!("element {at} of result {result} is {found}, not {expected}"))
    })
}

fn is_close((found, expected): (Scalar, Scalar), allowance: f64) -> bool {
    let (a, b) = (found.as_f64(), expected.as_f64());
    found == expected
        || found.ty().is_float() && ((a - b).abs() <= allowance || a.is_nan() && b.is_nan())
}
