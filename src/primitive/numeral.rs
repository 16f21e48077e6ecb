//! The spelling of numbers, shared by source code and the textual value format.

use std::borrow::Cow;

use super::{PrimType, Scalar};

/// A number as written: a sign, a radix prefix, digits with underscores, a fraction, an exponent
/// and a type suffix, all but the digits optional.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numeral<'a> {
    is_negative: bool,
    radix: u32,
    /// What stands between the radix prefix and the suffix.
    digits: &'a str,
    /// Whether there is a point or an exponent.
    pub is_fractional: bool,
    pub suffix: Option<PrimType>,
}

impl<'a> Numeral<'a> {
    /// Takes all of `text` apart, if it is a number.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let is_negative = text.starts_with('-');
        let text = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (radix, text) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            _ => (10, text),
        };
        let whole = skip_digits(text, radix);
        let mut rest = whole;
        let mut has_digits = whole.len() < text.len();
        if let Some(fraction) = rest.strip_prefix('.').filter(|_| radix != 2) {
            rest = skip_digits(fraction, radix);
            has_digits |= rest.len() < fraction.len();
        }
        let markers = if radix == 16 { ['p', 'P'] } else { ['e', 'E'] };
        if let Some(exponent) = rest.strip_prefix(markers).filter(|_| radix != 2) {
            let exponent = exponent.strip_prefix(['-', '+']).unwrap_or(exponent);
            rest = skip_digits(exponent, 10);
            has_digits &= rest.len() < exponent.len();
        }
        let suffix = match rest {
            "" => None,
            _ => Some(rest.parse().ok().filter(|&ty| ty != PrimType::Bool)?),
        };
        let digits = &text[..text.len() - rest.len()];
        let is_fractional = rest.len() < whole.len();
        has_digits.then_some(Self { is_negative, radix, digits, is_fractional, suffix })
    }

    /// The nearest value of type `ty`, or `None` if the number is outside its range.
    pub(crate) fn value(self, ty: PrimType) -> Option<Scalar> {
        if ty.is_float() {
            return self.overflowing(ty).filter(|value| value.as_f64().is_finite());
        }
        let integer = self.integer()?;
        Some(Scalar::int(ty, integer)).filter(|value| value.as_int() == integer)
    }

    /// Like [`Self::value`], but an integer wraps and a float may become infinite.
    pub(crate) fn overflowing(self, ty: PrimType) -> Option<Scalar> {
        if !ty.is_float() {
            return Some(Scalar::int(ty, self.integer()?));
        }
        let digits = self.plain_digits();
        let magnitude = match (self.radix, ty) {
            // Going through `f64` would round twice.
            (10, PrimType::F32) => digits.parse::<f32>().ok()?.into(),
            (10, _) => digits.parse().ok()?,
            _ => binary_float(&digits, self.radix, ty),
        };
        Some(Scalar::float(ty, if self.is_negative { -magnitude } else { magnitude }))
    }

    /// The number, if it is written as an integer of at most 127 bits.
    fn integer(self) -> Option<i128> {
        let magnitude = i128::from_str_radix(&self.plain_digits(), self.radix).ok()?;
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    fn plain_digits(self) -> Cow<'a, str> {
        if self.digits.contains('_') {
            self.digits.replace('_', "").into()
        } else {
            self.digits.into()
        }
    }
}

/// What follows the digits at the start of `text`. An underscore may follow any digit.
fn skip_digits(text: &str, radix: u32) -> &str {
    if text.starts_with('_') {
        return text;
    }
    let is_digit = |&byte: &u8| byte == b'_' || char::from(byte).is_digit(radix);
    &text[text.bytes().take_while(is_digit).count()..]
}

/// Reads hexadecimal or binary digits, with a point and a `p` exponent if any, for the type `ty`.
fn binary_float(digits: &str, radix: u32, ty: PrimType) -> f64 {
    let (digits, exponent) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digit_bits = radix.ilog2();
    // As a float, an exponent of any length saturates.
    let exponent: f64 = exponent.parse().expect("an exponent is decimal digits");
    let mut exponent = exponent - fraction.len() as f64 * f64::from(digit_bits);
    // Digits that do not fit only set the lowest bit, which is enough to break a tie. For the
    // narrow types the mantissa stays exact in an `f64`, so that it is rounded once.
    let mantissa_bits = if ty == PrimType::F64 { 64 } else { 53 };
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()).filter_map(|digit| digit.to_digit(radix)) {
        if mantissa >> (mantissa_bits - digit_bits) == 0 {
            mantissa = mantissa << digit_bits | u64::from(digit);
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += f64::from(digit_bits);
        }
    }
    libm::scalbn(mantissa as f64, exponent as i32)
}
