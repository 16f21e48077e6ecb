//! Expands operations on floats. Arithmetic on `f16` is done in `f32` and rounded back.

use smallvec::SmallVec;

use crate::primitive::PrimType::{self, F16, F32, F64};
use crate::primitive::term::Term;
use crate::primitive::{Op, maths};

pub(super) fn expand<'a, V: Copy>(op: Op, ty: PrimType, args: &[Term<'a, V>]) -> Term<'a, V> {
    let sign = 1 << (ty.bits() - 1);
    match (op, args) {
        (Op::Neg, &[x]) => (x.bits() ^ sign).bitcast(ty),
        (Op::Abs, &[x]) => (x.bits() & !sign).bitcast(ty),
        (Op::Copysign, &[x, y]) => ((x.bits() & !sign) | y.sign_bit()).bitcast(ty),
        (Op::GetBit, &[bit, x]) => Term::apply(op, ty.unsigned(), &[bit, x.bits()]),
        (Op::SetBit, &[bit, x, value]) => {
            Term::apply(op, ty.unsigned(), &[bit, x.bits(), value]).bitcast(ty)
        }
        (Op::Nextafter, &[x, y]) => next_after(x, y),
        (Op::FromFraction, &[a, b]) => a.convert(ty) / b.convert(ty),
        _ if ty == F16 => through_single(op, args),
        (Op::Sgn, &[x]) => x.abs().gt(0.0).select(x.literal(1.0).binary(Op::Copysign, x), x),
        (Op::Isnan, &[x]) => x.ne(x),
        (Op::Isinf, &[x]) => x.abs().eq(f64::INFINITY),
        (Op::Recip, &[x]) => x.literal(1.0) / x,
        (Op::Rsqrt, &[x]) => x.unary(Op::Sqrt).unary(Op::Recip),
        (Op::Lerp, &[from, to, part]) => from + (to - from) * part,
        (Op::Mad, &[a, b, c]) => a * b + c,
        (Op::Mod, &[x, y]) => remainder(x, y),
        (Op::Hypot, &[x, y]) => hypotenuse(x, y),
        _ => maths::expand(op, args),
    }
}

fn through_single<'a, V: Copy>(op: Op, args: &[Term<'a, V>]) -> Term<'a, V> {
    // A sum of a product needs more than twice the precision to round as if only once.
    let wide = if op == Op::Fma { F64 } else { F32 };
    let widen = |&arg: &Term<'a, V>| if arg.ty == F16 { arg.convert(wide) } else { arg };
    let args: SmallVec<[_; 3]> = args.iter().map(widen).collect();
    Term::apply(op, wide, &args).convert(op.result(F16))
}

fn next_after<'a, V: Copy>(x: Term<'a, V>, y: Term<'a, V>) -> Term<'a, V> {
    let bits = x.bits();
    let grows = x.lt(y).eq(x.gt(0.0));
    let stepped = x.eq(0.0).select(y.sign_bit() | 1, grows.select(bits + 1, bits - 1));
    (x.lt(y) | x.gt(y)).select(stepped.bitcast(x.ty), x.eq(y).select(y, x + y))
}

/// A fused remainder that lies between zero and the divisor is exact.
fn remainder<'a, V: Copy>(x: Term<'a, V>, y: Term<'a, V>) -> Term<'a, V> {
    let (dividend, divisor) = (x.abs(), y.abs());
    let remainder = (dividend / divisor).unary(Op::Trunc).fma(-divisor, dividend);
    let is_exact = remainder.ge(0.0) & remainder.lt(divisor);
    remainder.binary(Op::Copysign, x).unless(!is_exact, Op::Mod, &[x, y])
}

/// The plain formula holds unless the squares overflow or underflow.
fn hypotenuse<'a, V: Copy>(x: Term<'a, V>, y: Term<'a, V>) -> Term<'a, V> {
    let squares = x.fma(x, y * y);
    let least = if x.ty == F32 { 1e-30 } else { 1e-290 };
    let is_zero = x.eq(0.0) & y.eq(0.0);
    let is_safe = (squares.gt(least) | is_zero) & squares.lt(f64::INFINITY);
    squares.unary(Op::Sqrt).unless(!is_safe, Op::Hypot, &[x, y])
}
