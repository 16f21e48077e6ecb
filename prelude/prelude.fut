-- | What every file can use without importing it.

open import "soacs"
open import "array"
open import "math"
open import "functional"
open import "ad"

-- | Short names for conversions between `i32` and the floating-point types.
def r32 (whole: i32) : f32 = f32.i32 whole
def r64 (whole: i32) : f64 = f64.i32 whole
def t32 (real: f32) : i32 = i32.f32 real
def t64 (real: f64) : i32 = i32.f64 real

-- | `!` as a function.
def not (holds: bool) : bool = !holds

-- | Gives `value`, and keeps the optimiser from learning anything about it.
def opaque 't (value: t) : t = #[opaque] value

-- | Gives `value`, and prints it on standard error.
def trace 't (value: t) : t = #[trace(trace)] value

-- | Gives `value`. Futhark's interpreter pauses here.
def break 't (value: t) : t = value
