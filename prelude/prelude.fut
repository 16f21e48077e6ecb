-- | What every file can use without importing it.

open import "soacs"
open import "array"
open import "math"
open import "functional"
open import "ad"

-- | Short names for conversions between `i32` and the floating-point types.
def r32 (x: i32) : f32 = f32.i32 x
def r64 (x: i32) : f64 = f64.i32 x
def t32 (x: f32) : i32 = i32.f32 x
def t64 (x: f64) : i32 = i32.f64 x

-- | `!` as a function.
def not (x: bool) : bool = !x

-- | Gives `x`, and keeps the optimiser from learning anything about it.
def opaque 't (x: t) : t = #[opaque] x

-- | Gives `x`, and prints it on standard error.
def trace 't (x: t) : t = #[trace(trace)] x

-- | Gives `x`. Futhark's interpreter pauses here.
def break 't (x: t) : t = x
