//! The scalar operations and their types.
//!
//! An operation is applied *at* a type, which is the type of its main operands.

use std::fmt;

use smallvec::SmallVec;
use strum::IntoStaticStr;

use super::PrimType;

/// Declares [`Op`] from rows of the form `domain (parameters) -> result: operations`.
macro_rules! operations {
    ($($domain:ident ($($param:ident),*) -> $result:ident:
        $($(#[$doc:meta])* $op:ident $($name:literal)?),+;)+) => {
        /// A scalar operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
        #[strum(serialize_all = "snake_case")]
        pub(crate) enum Op {
            $($($(#[$doc])* $op,)+)+
            /// To the given type. Integers wrap. A float is truncated to an integer of at
            /// least 32 bits and then wraps; NaN and the infinities give zero, and another
            /// float out of range gives what x86 does. Anything but zero is `true`.
            Convert(PrimType),
            /// The same bits at another numeric type of the same size.
            Bitcast(PrimType),
            /// Truncates a float to the given `i32` or `i64`, whose range it is in.
            MachineTruncate(PrimType),
        }

        impl Op {
            /// Every operation but the conversions.
            pub(crate) const ALL: &[Self] = &[$($(Self::$op,)+)+];

            fn row(self) -> (Domain, &'static [Slot], Slot) {
                match self {
                    $($(Self::$op)|+ => (Domain::$domain, &[$(Slot::$param),*], Slot::$result),)+
                    Self::Convert(to) => (Domain::Any, &[Slot::T], Slot::Fixed(to)),
                    Self::Bitcast(to) => (Domain::Number, &[Slot::T], Slot::Fixed(to)),
                    Self::MachineTruncate(to) => (Domain::Float, &[Slot::T], Slot::Fixed(to)),
                }
            }

            /// What the prelude's numeric modules call it, if they have it.
            pub(crate) fn member_name(self) -> Option<&'static str> {
                match self {
                    $($(Self::$op => Some([$($name,)? self.into()][0]).filter(|name: &&str| !name.is_empty()),)+)+
                    Self::Convert(_) | Self::Bitcast(_) | Self::MachineTruncate(_) => None,
                }
            }
        }
    };
}

// A string is the name in the numeric modules where that differs; "" keeps it out of them.
operations! {
    Any (Bool, T, T) -> T: Select "";
    Any (T, T) -> Bool: Eq "==", Ne "!=", Lt "<", Le "<=", Gt ">", Ge ">=";
    Number (T, T) -> T:
        Add "+", Sub "-", Mul "*",
        /// Integers round towards negative infinity.
        Div "/",
        /// Has the sign of the divisor for integers, and of the dividend for floats.
        Mod "%",
        Pow "**",
        /// `a` if `a < b` or `b` is NaN, and otherwise `b`.
        Min,
        /// `a` if `a > b` or `b` is NaN, and otherwise `b`.
        Max;
    Number (T) -> T: Neg, Abs, Sgn;
    Number (I32, T) -> I32: GetBit;
    Number (I32, T, I32) -> T: SetBit;
    Bits (T, T) -> T: And "&", Or "|", Xor "^";
    Bits (T) -> T: Not;
    Int (T, T) -> T:
        /// Rounds towards zero.
        Quot "//",
        /// Has the sign of the dividend.
        Rem "%%",
        /// [`Op::Quot`] by a divisor that is neither 0 nor, if signed, -1. Any other may trap.
        MachineQuot "",
        /// [`Op::Rem`] by a divisor that is neither 0 nor, if signed, -1. Any other may trap.
        MachineRem "",
        Shl "<<",
        /// Arithmetic on signed types and logical on unsigned ones.
        Shr ">>",
        LogicalShr ">>>",
        RotateLeft "",
        MulHi;
    Int (T, T, T) -> T: MadHi;
    Int (T, T) -> Bool:
        /// `0 <= a < b`, given that `b` is not negative: an unsigned comparison.
        InBounds "";
    Int (T) -> I32: Popc, Clz, Ctz;
    Float (T) -> T:
        Recip, Sqrt, Rsqrt, Cbrt, Exp, Log, Log2, Log10, Log1p,
        Sin, Cos, Tan, Sinpi, Cospi, Tanpi, Asin, Acos, Atan, Asinpi, Acospi, Atanpi,
        Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Gamma, Lgamma, Erf, Erfc,
        Ceil, Floor, Trunc,
        /// Ties go to the even neighbour.
        Round;
    Float (T, T) -> T: Atan2, Atan2pi, Hypot, Nextafter, Copysign;
    Float (T, T, T) -> T:
        Lerp,
        /// A product and a sum, each rounded.
        Mad,
        /// A product and a sum, rounded once.
        Fma;
    Float (T, I32) -> T: Ldexp;
    Float (I64, I64) -> T: FromFraction;
    Float (T) -> Bool: Isinf, Isnan;
}

/// The types at which an operation exists.
#[derive(Clone, Copy)]
enum Domain {
    Any,
    Number,
    /// Integers and booleans.
    Bits,
    Int,
    Float,
}

/// A parameter's or a result's type, given the type that the operation is applied at.
#[derive(Clone, Copy)]
enum Slot {
    T,
    Bool,
    I32,
    I64,
    Fixed(PrimType),
}

impl Slot {
    fn at(self, ty: PrimType) -> PrimType {
        match self {
            Self::T => ty,
            Self::Bool => PrimType::Bool,
            Self::I32 => PrimType::I32,
            Self::I64 => PrimType::I64,
            Self::Fixed(fixed) => fixed,
        }
    }
}

impl Op {
    pub(crate) fn exists_at(self, ty: PrimType) -> bool {
        match self.row().0 {
            Domain::Any => true,
            Domain::Number => ty != PrimType::Bool,
            Domain::Bits => !ty.is_float(),
            Domain::Int => ty.is_int(),
            Domain::Float => ty.is_float(),
        }
    }

    pub(crate) fn params(self, ty: PrimType) -> SmallVec<[PrimType; 3]> {
        self.row().1.iter().map(|slot| slot.at(ty)).collect()
    }

    pub(crate) fn result(self, ty: PrimType) -> PrimType {
        self.row().2.at(ty)
    }

    /// Whether back ends implement it at this type. [`expand`](super::expand) defines the rest.
    pub(crate) fn is_basic(self, ty: PrimType) -> bool {
        use PrimType::{Bool, F16, F32, F64, I32, I64, U16};
        match (self, ty) {
            (Self::Select, _) => true,
            (Self::Bitcast(to), F16) | (Self::Bitcast(F16), to) => to == U16,
            (_, F16) => false,
            (Self::Convert(to) | Self::Bitcast(to), _) if to == ty => false,
            (Self::Convert(F32 | F64), _) => matches!(ty, I32 | I64 | F32 | F64),
            (Self::Convert(to), _) => to.is_int() && !ty.is_float(),
            (Self::Bitcast(_) | Self::Eq | Self::Ne, _) => true,
            (Self::And | Self::Or | Self::Xor | Self::Not, _) => true,
            (_, Bool) => false,
            (Self::Lt | Self::Le | Self::Min | Self::Max, _) => true,
            (Self::Add | Self::Sub | Self::Mul, _) => true,
            (Self::Div | Self::Sqrt | Self::Fma | Self::MachineTruncate(_), _) => ty.is_float(),
            (Self::Floor | Self::Ceil | Self::Trunc | Self::Round, _) => true,
            (Self::Abs, _) => ty.is_signed(),
            (Self::Shl | Self::Shr | Self::RotateLeft | Self::MulHi, _) => true,
            (Self::Popc | Self::Clz | Self::Ctz | Self::MachineQuot | Self::MachineRem, _) => true,
            _ => false,
        }
    }

    /// The operation that gives the same result with its two operands swapped.
    pub(crate) fn mirrored(self) -> Option<Self> {
        match self {
            Self::Lt => Some(Self::Gt),
            Self::Le => Some(Self::Ge),
            Self::Gt => Some(Self::Lt),
            Self::Ge => Some(Self::Le),
            _ => self.is_commutative().then_some(self),
        }
    }

    pub(crate) fn is_commutative(self) -> bool {
        use Op::{Add, And, Eq, Max, Min, Mul, MulHi, Ne, Or, Xor};
        matches!(self, Add | Mul | Min | Max | And | Or | Xor | Eq | Ne | MulHi)
    }

    pub(crate) fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Convert(to) => write!(f, "to_{to}"),
            Self::Bitcast(to) => write!(f, "as_{to}"),
            Self::MachineTruncate(to) => write!(f, "truncate_to_{to}"),
            _ => f.write_str(self.into()),
        }
    }
}
