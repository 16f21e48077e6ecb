//! The values of the prelude's numeric modules, such as `i32` and `f64`.

use std::f64::consts;

use super::{Op, PrimType, Scalar};

/// A value of a numeric module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Member {
    Constant(Scalar),
    /// An operation at a type, as a curried function.
    Op(Op, PrimType),
    /// The commutative reduction of an array, with its neutral element.
    Fold(Op, Scalar),
}

/// The values of the module named after `ty`. Its types are `t`, and for a
/// floating-point type `int_t`, the unsigned type of the same size.
pub(crate) fn members(ty: PrimType) -> Vec<(&'static str, Member)> {
    let conversion = |&from: &PrimType| (from.into(), Member::Op(Op::Convert(ty), from));
    let mut members: Vec<_> = PrimType::ALL.iter().map(conversion).collect();
    if ty == PrimType::Bool {
        return members;
    }
    let operations = Op::ALL.iter().filter(|op| op.exists_at(ty));
    members.extend(operations.filter_map(|&op| Some((op.member_name()?, Member::Op(op, ty)))));
    members.extend([
        ("to_i64", Member::Op(Op::Convert(PrimType::I64), ty)),
        ("highest", Member::Constant(Scalar::highest(ty))),
        ("lowest", Member::Constant(Scalar::lowest(ty))),
        ("num_bits", Member::Constant(Scalar::int(PrimType::I32, ty.bits().into()))),
        ("sum", Member::Fold(Op::Add, Scalar::zero(ty))),
        ("product", Member::Fold(Op::Mul, Scalar::int(ty, 1))),
        ("maximum", Member::Fold(Op::Max, Scalar::lowest(ty))),
        ("minimum", Member::Fold(Op::Min, Scalar::highest(ty))),
    ]);
    if ty.is_float() {
        let constant = |value| Member::Constant(Scalar::float(ty, value));
        let after_one = Scalar::from_bits(ty, Scalar::int(ty, 1).bits() + 1);
        members.extend([
            ("to_f64", Member::Op(Op::Convert(PrimType::F64), ty)),
            ("to_bits", Member::Op(Op::Bitcast(ty.unsigned()), ty)),
            ("from_bits", Member::Op(Op::Bitcast(ty), ty.unsigned())),
            ("inf", constant(f64::INFINITY)),
            ("nan", constant(f64::NAN)),
            ("pi", constant(consts::PI)),
            ("e", constant(consts::E)),
            ("epsilon", constant(after_one.as_f64() - 1.0)),
        ]);
    }
    members
}
