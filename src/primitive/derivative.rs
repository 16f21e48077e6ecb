//! The derivative of each scalar operation, for forward and reverse mode alike.
//!
//! A partial derivative scales a number, so the same rule carries a tangent from an operand to
//! the result and an adjoint from the result to that operand. Integer arithmetic follows the
//! rules for reals, and a conversion converts the derivative too. Comparisons, rounding and
//! operations on bits are piecewise constant.

use std::cell::RefCell;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use smallvec::SmallVec;

use super::term::Term;
use super::{Arithmetic, Op, PrimType, Scalar};

impl Op {
    /// Whether the result has a derivative other than zero with respect to an operand.
    pub(crate) fn varies_with(self, ty: PrimType, position: usize) -> bool {
        use Op::*;
        match self {
            Select => position > 0,
            Copysign | Ldexp | Nextafter => position == 0,
            Pow => position == 0 || ty.is_float(),
            Convert(to) => ty != PrimType::Bool && to != PrimType::Bool,
            Not => ty == PrimType::Bool,
            Eq | Ne | Lt | Le | Gt | Ge | InBounds | Isinf | Isnan => false,
            Sgn | Ceil | Floor | Trunc | Round | FromFraction => false,
            And | Or | Xor | Shl | Shr | LogicalShr | RotateLeft | GetBit | SetBit => false,
            Popc | Clz | Ctz | MulHi | MadHi => false,
            MachineQuot | MachineRem | MachineTruncate(_) => false,
            _ => true,
        }
    }

    /// Whether it is a costly function whose derivative follows from its result alone.
    pub(crate) fn is_derived_from_result(self) -> bool {
        matches!(self, Op::Exp | Op::Tan | Op::Tanpi | Op::Tanh | Op::Cbrt)
    }
}

/// An operation that has been applied.
#[derive(Clone, Copy)]
pub(crate) struct Applied<'a, V> {
    pub(crate) op: Op,
    pub(crate) ty: PrimType,
    pub(crate) args: &'a [V],
    pub(crate) result: V,
}

/// `seed` times the derivative of an operation with respect to an operand that it
/// [varies with](Op::varies_with). The seed has the type `from`, and the product `to`.
pub(crate) fn chain<A: Arithmetic>(
    arithmetic: &mut A,
    Applied { op, ty, args, result }: Applied<'_, A::Value>,
    position: usize,
    seed: A::Value,
    [from, to]: [PrimType; 2],
) -> A::Value {
    let arithmetic = RefCell::new(arithmetic);
    let term = |value, ty| Term::new(&arithmetic, value, ty);
    let args: SmallVec<[_; 3]> =
        args.iter().zip(op.params(ty)).map(|(&arg, ty)| term(arg, ty)).collect();
    let (seed, result) = (term(seed, from), term(result, op.result(ty)));
    let product = match (op, &args[..]) {
        (Op::Convert(_), _) => seed.convert(to),
        (Op::Bitcast(_), _) => seed.bitcast(to),
        (_, &[x]) => unary(op, x, result, seed),
        (_, &[x, y]) => binary(op, [x, y], position == 0, result, seed),
        (_, &[x, y, z]) => ternary(op, [x, y, z], position, seed),
        _ => panic!("an operation has one to three operands"),
    };
    product.value()
}

fn unary<'a, V: Copy>(op: Op, x: Term<'a, V>, r: Term<'a, V>, seed: Term<'a, V>) -> Term<'a, V> {
    let one = x.literal(1);
    let root = |square: Term<'a, V>| square.unary(Op::Sqrt);
    let bell = || (-(x * x)).unary(Op::Exp) * FRAC_2_SQRT_PI;
    let in_half_turns = |op| unary(op, x, r, seed) / PI;
    match op {
        Op::Not => seed,
        Op::Neg => -seed,
        Op::Abs => seed * x.unary(Op::Sgn),
        Op::Recip => -(seed * (r * r)),
        Op::Sqrt => seed / (r + r),
        Op::Rsqrt => seed * (r * r * r * -0.5),
        Op::Cbrt => seed / (r * r * 3.0),
        Op::Exp => seed * r,
        Op::Log => seed / x,
        Op::Log2 => seed / (x * LN_2),
        Op::Log10 => seed / (x * LN_10),
        Op::Log1p => seed / (x + one),
        Op::Sin => seed * x.unary(Op::Cos),
        Op::Cos => -(seed * x.unary(Op::Sin)),
        Op::Tan => seed * (r * r + one),
        Op::Sinpi => seed * (x.unary(Op::Cospi) * PI),
        Op::Cospi => seed * (x.unary(Op::Sinpi) * -PI),
        Op::Tanpi => seed * ((r * r + one) * PI),
        Op::Asin => seed / root(one - x * x),
        Op::Acos => -(seed / root(one - x * x)),
        Op::Atan => seed / (x * x + one),
        Op::Asinpi => in_half_turns(Op::Asin),
        Op::Acospi => in_half_turns(Op::Acos),
        Op::Atanpi => in_half_turns(Op::Atan),
        Op::Sinh => seed * x.unary(Op::Cosh),
        Op::Cosh => seed * x.unary(Op::Sinh),
        Op::Tanh => seed * (one - r * r),
        Op::Asinh => seed / root(x * x + one),
        Op::Acosh => seed / root(x * x - one),
        Op::Atanh => seed / (one - x * x),
        Op::Gamma => seed * (r * digamma(x)),
        Op::Lgamma => seed * digamma(x),
        Op::Erf => seed * bell(),
        Op::Erfc => -(seed * bell()),
        _ => panic!("{op} has no derivative"),
    }
}

fn binary<'a, V: Copy>(
    op: Op,
    [x, y]: [Term<'a, V>; 2],
    is_first: bool,
    r: Term<'a, V>,
    seed: Term<'a, V>,
) -> Term<'a, V> {
    let (zero, one) = (x.literal(0), x.literal(1));
    match (op, is_first) {
        (Op::Add, _) | (Op::Sub | Op::Mod | Op::Rem | Op::Nextafter, true) => seed,
        (Op::Sub, false) => -seed,
        (Op::Mul, true) => seed * y,
        (Op::Mul, false) => seed * x,
        (Op::Div | Op::Quot, true) => seed.binary(op, y),
        (Op::Div | Op::Quot, false) => -(seed * r.binary(op, y)),
        (Op::Mod, false) if x.ty.is_float() => -(seed * (x / y).unary(Op::Trunc)),
        (Op::Mod, false) => -(seed * (x / y)),
        (Op::Rem, false) => -(seed * x.binary(Op::Quot, y)),
        (Op::Pow, true) if y.as_constant() == Some(Scalar::int(y.ty, 2)) => seed * (x + x),
        (Op::Pow, true) => seed * y.eq(zero).select(zero, y * x.binary(op, y - one)),
        (Op::Pow, false) => seed * x.le(zero).select(zero, r * x.unary(Op::Log)),
        // The first operand wins a tie.
        (Op::Min | Op::Max, true) => r.eq(x).select(seed, zero),
        (Op::Min | Op::Max, false) => r.eq(x).select(zero, seed),
        (Op::Atan2, true) => seed * (y / (x * x + y * y)),
        (Op::Atan2, false) => -(seed * (x / (x * x + y * y))),
        (Op::Atan2pi, _) => binary(Op::Atan2, [x, y], is_first, r, seed) / PI,
        (Op::Hypot, true) => seed * (x / r),
        (Op::Hypot, false) => seed * (y / r),
        (Op::Copysign, true) => seed * (one.binary(op, x) * one.binary(op, y)),
        (Op::Ldexp, true) => seed.binary(op, y),
        _ => panic!("{op} has no derivative"),
    }
}

fn ternary<'a, V: Copy>(
    op: Op,
    [x, y, z]: [Term<'a, V>; 3],
    position: usize,
    seed: Term<'a, V>,
) -> Term<'a, V> {
    match (op, position) {
        (Op::Select, 1) => x.select(seed, 0),
        (Op::Select, 2) => x.select(seed.literal(0), seed),
        (Op::Mad | Op::Fma, 0) => seed * y,
        (Op::Mad | Op::Fma, 1) => seed * x,
        (Op::Mad | Op::Fma, _) => seed,
        (Op::Lerp, 0) => seed * (z.literal(1) - z),
        (Op::Lerp, 1) => seed * z,
        (Op::Lerp, _) => seed * (y - x),
        _ => panic!("{op} has no derivative"),
    }
}

/// The derivative of `lgamma`, in operations that have derivatives themselves.
fn digamma<V: Copy>(narrow: Term<'_, V>) -> Term<'_, V> {
    /// How far the recurrence moves the argument, for the asymptotic series to be accurate.
    const SHIFT: i128 = 12;
    /// `B(2k) / 2k` for the Bernoulli numbers `B`, from `k = 1`.
    const SERIES: [f64; 6] =
        [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0, -691.0 / 32760.0];

    let x = narrow.convert(PrimType::F64);
    let (one, is_reflected) = (x.literal(1), x.lt(0.0));
    let positive = is_reflected.select(one - x, x);
    let far = positive + SHIFT;
    let square = one / (far * far);
    let series = SERIES.iter().rfold(x.literal(0), |sum, &term| (sum + term) * square);
    let asymptote = far.unary(Op::Log) - x.literal(0.5) / far - series;
    let value = (0..SHIFT).fold(asymptote, |sum, step| sum - one / (positive + step));
    // The tangent has no pole where it is not wanted.
    let pole = x.literal(PI) / is_reflected.select(x, 0.25).unary(Op::Tanpi);
    is_reflected.select(value - pole, value).convert(narrow.ty)
}
