//! Each rule of differentiation against a central difference.

use crate::primitive::evaluate::Evaluator;
use crate::primitive::{Applied, Op, PrimType, Scalar, chain, evaluate};

const F64: PrimType = PrimType::F64;

#[test]
fn every_derivative_matches_a_difference() {
    let points = [[0.3, 0.8, 0.45], [1.7, -0.6, 2.2], [-0.35, 2.0, -1.3], [-2.6, -1.1, 0.2]];
    // Setting a low bit is a step function whose steps are too fine for a difference to see.
    let is_smooth = |op: &&Op| op.exists_at(F64) && op.result(F64) == F64 && **op != Op::SetBit;
    for &op in Op::ALL.iter().filter(is_smooth) {
        let params = op.params(F64);
        for position in (0..params.len()).filter(|&at| params[at] == F64) {
            let compared = points.iter().filter(|point| compare(op, position, &point[..]));
            assert!(compared.count() > 0, "{op} is never defined");
        }
    }
}

/// Tells whether the operation is defined around the point.
fn compare(op: Op, position: usize, point: &[f64]) -> bool {
    const STEP: f64 = 1e-6;
    let args = |step: f64| -> Vec<Scalar> {
        let arg = |(at, ty): (usize, PrimType)| match ty {
            F64 => Scalar::float(ty, point[at] + if at == position { step } else { 0.0 }),
            _ => Scalar::int(ty, point[at] as i128),
        };
        op.params(F64).into_iter().enumerate().map(arg).collect()
    };
    let at = |step| evaluate(op, F64, &args(step));
    let difference = (at(STEP).as_f64() - at(-STEP).as_f64()) / (2.0 * STEP);
    let applied = Applied { op, ty: F64, args: &args(0.0), result: at(0.0) };
    let derivative = match op.varies_with(F64, position) {
        true => {
            chain(&mut Evaluator, applied, position, Scalar::int(F64, 3), [F64; 2]).as_f64() / 3.0
        }
        false => 0.0,
    };
    let is_wrong = (derivative - difference).abs() > 1e-7 * (1.0 + difference.abs());
    assert!(
        difference.is_nan() || (derivative.is_finite() && !is_wrong),
        "{op}, operand {position}, at {point:?}: {derivative}, but the difference is {difference}"
    );
    !difference.is_nan()
}
