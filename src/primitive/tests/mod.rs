//! Tests of the scalar operations, and the edge values that tests of back ends share.

mod derivatives;
mod expansions;

use itertools::Itertools;

use super::{Op, PrimType, Scalar};

/// Every operation, at every type where it exists.
pub(crate) fn operations() -> impl Iterator<Item = (Op, PrimType)> {
    PrimType::ALL.iter().flat_map(|&ty| {
        let same_size = move |to: &&PrimType| to.bytes() == ty.bytes() && **to != PrimType::Bool;
        (Op::ALL.iter().copied())
            .chain(PrimType::ALL.iter().map(|&to| Op::Convert(to)))
            .chain(PrimType::ALL.iter().filter(same_size).map(|&to| Op::Bitcast(to)))
            .chain([PrimType::I32, PrimType::I64].map(Op::MachineTruncate))
            .filter(move |op| op.exists_at(ty))
            .map(move |op| (op, ty))
    })
}

/// The values of a type at which operations tend to go wrong.
pub(crate) fn edge_values(ty: PrimType) -> Vec<Scalar> {
    let mut values = vec![Scalar::lowest(ty), Scalar::highest(ty)];
    if ty.is_float() {
        let greatest = Scalar::highest(ty).bits() - 1;
        values.extend([1, greatest].map(|bits| Scalar::from_bits(ty, bits)));
        let magnitudes = [0.0, 0.3, 0.5, 1.0, 1.5, 2.5, 200.7, 2_147_483_648.0, 3e9, 1e19];
        values.extend(magnitudes.iter().flat_map(|&x| [x, -x]).map(|x| Scalar::float(ty, x)));
        values.push(Scalar::float(ty, f64::NAN));
    } else {
        let (width, highest) = (ty.bits().into(), Scalar::highest(ty).as_int());
        let small = [0, 1, 2, 3, 7, -1, -2, -7, 100, width - 1, width, highest / 2 + 1];
        let large = [highest - 1, 0x0123_4567_89ab_cdef, (1 << 62) + (1 << 38) + 1];
        values.extend(small.into_iter().chain(large).map(|n| Scalar::int(ty, n)));
    }
    values.into_iter().unique().collect()
}

/// Every combination of edge values that the operation is defined on.
pub(crate) fn edge_arguments(op: Op, ty: PrimType) -> Vec<Vec<Scalar>> {
    let is_defined = |args: &Vec<Scalar>| match op {
        Op::MachineQuot | Op::MachineRem => !matches!(args[1].as_int(), 0 | -1),
        Op::MachineTruncate(to) => {
            let lowest = Scalar::lowest(to).as_f64();
            (lowest..-lowest).contains(&args[0].as_f64())
        }
        _ => true,
    };
    op.params(ty)
        .into_iter()
        .map(edge_values)
        .multi_cartesian_product()
        .filter(is_defined)
        .collect()
}

/// Whether two scalars have the same bits, or are both NaN.
pub(crate) fn same(a: Scalar, b: Scalar) -> bool {
    a == b || (a.ty() == b.ty() && a.as_f64().is_nan() && b.as_f64().is_nan())
}
