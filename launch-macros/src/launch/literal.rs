//! Exact arithmetic on integer literals.

use launch_core::Number;
use quote::ToTokens;
use syn::{BinOp, Error, LitInt};

/// The value of an expression of integer literals, with its type suffix if any of the literals has one.
#[derive(Clone)]
pub(super) struct Literal {
    pub(super) value: Number,
    suffix: String,
    /// The result of each `<<` so far. Rust silently drops the bits that a shift pushes out of its type, and the type
    /// may come from a later suffix, as in `(1 << 8) + 0u8`. So these are checked once there is a suffix.
    shifted: Vec<Number>,
}

impl Literal {
    /// Reads `literal`. It is negated before its range is checked, since `-128i8` is in range and `128i8` is not.
    pub(super) fn read(literal: &LitInt, negative: bool, at: &impl ToTokens) -> syn::Result<Self> {
        let (digits, suffix) = (literal.base10_digits(), literal.suffix().to_owned());
        let value = match (negative, digits.parse::<i128>()) {
            (false, Ok(value)) => Some(Number::from_i128(value)),
            (false, Err(_)) => digits.parse().ok().map(Number::from_u128),
            (true, _) => format!("-{digits}").replace("--", "").parse().ok().map(Number::from_i128),
        };
        let value =
            value.ok_or_else(|| Error::new_spanned(at, format!("{digits} is too large for any integer type")))?;
        Self { value, suffix, shifted: Vec::new() }.within_type(at)
    }

    pub(super) fn negate(self, at: &impl ToTokens) -> syn::Result<Self> {
        let value = self.signed().and_then(i128::checked_neg).ok_or_else(|| overflow(at))?;
        Self { value: Number::from_i128(value), ..self }.within_type(at)
    }

    pub(super) fn apply(self, operator: &BinOp, right: Self, at: &impl ToTokens) -> syn::Result<Self> {
        let (a, b) = self.signed().zip(right.signed()).ok_or_else(|| overflow(at))?;
        let is_shift = matches!(operator, BinOp::Shl(_) | BinOp::Shr(_));
        let value = match operator {
            BinOp::Div(_) | BinOp::Rem(_) if b == 0 => {
                return Err(Error::new_spanned(at, format!("`{}` divides by zero", at.to_token_stream())));
            }
            BinOp::Add(_) => a.checked_add(b),
            BinOp::Sub(_) => a.checked_sub(b),
            BinOp::Mul(_) => a.checked_mul(b),
            BinOp::Div(_) => a.checked_div(b),
            BinOp::Rem(_) => a.checked_rem(b),
            BinOp::Shl(_) => u32::try_from(b).ok().and_then(|by| a.checked_mul(2i128.checked_pow(by)?)),
            BinOp::Shr(_) => u32::try_from(b).ok().and_then(|by| a.checked_shr(by)),
            BinOp::BitAnd(_) => Some(a & b),
            BinOp::BitOr(_) => Some(a | b),
            _ => Some(a ^ b),
        };
        let suffix = if is_shift || !self.suffix.is_empty() { self.suffix } else { right.suffix };
        let (value, mut shifted) = (Number::from_i128(value.ok_or_else(|| overflow(at))?), self.shifted);
        match operator {
            BinOp::Shl(_) => shifted.push(value),
            BinOp::Shr(_) => {}
            _ => shifted.extend(right.shifted),
        }
        Self { value, suffix, shifted }.within_type(at)
    }

    fn signed(&self) -> Option<i128> {
        match self.value.is_negative() {
            true => 0i128.checked_sub_unsigned(self.value.magnitude()),
            false => self.value.magnitude().try_into().ok(),
        }
    }

    /// Refuses a value that does not fit the type of its suffix, which Rust would refuse or wrap.
    fn within_type(mut self, at: &impl ToTokens) -> syn::Result<Self> {
        let (is_signed, bits) = match self.suffix.split_at_checked(1) {
            None => return Ok(self),
            Some((sign @ ("i" | "u"), "size")) => (sign == "i", 64),
            Some((sign @ ("i" | "u"), bits @ ("8" | "16" | "32" | "64" | "128"))) => {
                (sign == "i", bits.parse().unwrap_or(128))
            }
            Some(_) => {
                let message = format!("`{}` is not an integer, and a size must be one", at.to_token_stream());
                return Err(Error::new_spanned(at, message));
            }
        };
        let most = u128::MAX >> (128 - bits + u32::from(is_signed));
        let fits = |value: &Number| match value.is_negative() {
            true => is_signed && value.magnitude() - 1 <= most,
            false => value.magnitude() <= most,
        };
        match std::mem::take(&mut self.shifted).into_iter().chain([self.value]).find(|value| !fits(value)) {
            None => Ok(self),
            Some(value) => Err(Error::new_spanned(at, format!("{value} does not fit in `{}`", self.suffix))),
        }
    }
}

/// Whether `operator` is one of those that a constant size may have.
pub(super) fn is_arithmetic(operator: &BinOp) -> bool {
    use BinOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
    matches!(operator, Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | Shl(_) | Shr(_) | BitAnd(_) | BitOr(_) | BitXor(_))
}

fn overflow(at: &impl ToTokens) -> Error {
    Error::new_spanned(at, format!("`{}` overflows 128 bits, far past any limit", at.to_token_stream()))
}
