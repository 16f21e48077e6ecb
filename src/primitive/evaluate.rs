//! Computes operations on scalars, for the VM and the constant folder.

use super::{Arithmetic, Op, PrimType, Scalar, expand, library};

/// The result of an operation that exists at `ty`, on arguments of the right types.
#[inline]
pub(crate) fn evaluate(op: Op, ty: PrimType, args: &[Scalar]) -> Scalar {
    let direct = match (op, args) {
        (Op::Select, &[condition, a, b]) => Some(if condition.as_bool() { a } else { b }),
        (Op::Bitcast(to), &[a]) => Some(Scalar::from_bits(to, a.bits())),
        _ => match ty {
            PrimType::F16 => None,
            PrimType::F32 => at_f32(op, args),
            PrimType::F64 => at_f64(op, args),
            _ => at_integer(op, ty, args),
        },
    };
    direct.unwrap_or_else(|| through_expansion(op, ty, args))
}

#[inline(never)]
fn through_expansion(op: Op, ty: PrimType, args: &[Scalar]) -> Scalar {
    expand(&mut Evaluator, op, ty, args).unwrap_or_else(|| panic!("{op} does not exist at {ty}"))
}

/// The basic operations on integers and booleans, and the comparisons.
#[inline]
fn at_integer(op: Op, ty: PrimType, args: &[Scalar]) -> Option<Scalar> {
    let (first, last) = (args[0], args[args.len() - 1]);
    let (a, b) = (first.as_int(), last.as_int());
    let width = ty.bits();
    let amount = b as u32 & (width - 1);
    let count = |count: u32| Some(Scalar::from_bits(PrimType::I32, count.into()));
    let result = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::MulHi => a.wrapping_mul(b) >> width,
        Op::MachineQuot => a.checked_div(b).unwrap_or(0),
        Op::MachineRem => a.checked_rem(b).unwrap_or(0),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Abs => a.abs(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not if ty == PrimType::Bool => a ^ 1,
        Op::Not => !a,
        Op::Shl => a << amount,
        Op::Shr => a >> amount,
        Op::RotateLeft => {
            let shifted = i128::from(first.bits()) << amount;
            shifted | shifted >> width
        }
        Op::Popc => return count(first.bits().count_ones()),
        Op::Clz => return count(first.bits().leading_zeros() - (64 - width)),
        Op::Ctz => return count(first.bits().trailing_zeros().min(width)),
        Op::Convert(to) if op.is_basic(ty) => return Some(Scalar::int(to, a)),
        _ => return compare(op, a, b),
    };
    Some(Scalar::from_bits(ty, result as u64))
}

/// Defines the basic operations at a floating-point type, and the comparisons.
macro_rules! at_float {
    ($name:ident, $float:ident, $ty:ident) => {
        #[inline]
        fn $name(op: Op, args: &[Scalar]) -> Option<Scalar> {
            let number = |arg: Scalar| $float::from_bits(arg.bits() as _);
            let (a, b) = (number(args[0]), number(args[args.len() - 1]));
            let result = match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                Op::Min if a < b || b.is_nan() => a,
                Op::Max if a > b || b.is_nan() => a,
                Op::Min | Op::Max => b,
                Op::Sqrt => a.sqrt(),
                Op::Floor => a.floor(),
                Op::Ceil => a.ceil(),
                Op::Trunc => a.trunc(),
                Op::Round => a.round_ties_even(),
                Op::Fma => a.mul_add(number(args[1]), b),
                Op::Convert(to @ (PrimType::F32 | PrimType::F64)) if to != PrimType::$ty => {
                    return Some(Scalar::float(to, a.into()));
                }
                Op::MachineTruncate(to) => return Some(Scalar::from_bits(to, a as i64 as u64)),
                _ => return compare(op, a, b),
            };
            Some(Scalar::from_bits(PrimType::$ty, result.to_bits().into()))
        }
    };
}

at_float!(at_f32, f32, F32);
at_float!(at_f64, f64, F64);

#[inline]
fn compare<T: PartialOrd>(op: Op, a: T, b: T) -> Option<Scalar> {
    Some(Scalar::bool(match op {
        Op::Eq => a == b,
        Op::Ne => a != b,
        Op::Lt => a < b,
        Op::Le => a <= b,
        Op::Gt => a > b,
        Op::Ge => a >= b,
        _ => return None,
    }))
}

/// The arithmetic that computes at once.
pub(super) struct Evaluator;

impl Arithmetic for Evaluator {
    type Value = Scalar;

    fn constant(&mut self, value: Scalar) -> Scalar {
        value
    }

    /// An expansion for a constant gives the same bits as the general one, and takes longer
    /// to work out than one use of it saves.
    fn as_constant(&self, _: Scalar) -> Option<Scalar> {
        None
    }

    fn apply(&mut self, op: Op, ty: PrimType, args: &[Scalar]) -> Scalar {
        evaluate(op, ty, args)
    }

    fn library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[Scalar],
        when: Scalar,
        otherwise: Scalar,
    ) -> Scalar {
        if when.as_bool() { library(op, ty, args) } else { otherwise }
    }
}
