//! Integers of any width and sign, and the arithmetic that `const fn` lacks.

use core::fmt;

/// A value of any primitive integer type, from `i128::MIN` to `u128::MAX`.
///
/// An error reports the number that the program gave, so it needs room for all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    negative: bool,
    magnitude: u128,
}

impl Number {
    pub(super) const fn new(negative: bool, magnitude: u128) -> Self {
        Self { negative, magnitude }
    }

    /// The number equal to `value`.
    #[inline]
    #[must_use]
    pub const fn from_u128(value: u128) -> Self {
        Self { negative: false, magnitude: value }
    }

    /// The number equal to `value`.
    #[inline]
    #[must_use]
    pub const fn from_i128(value: i128) -> Self {
        Self { negative: value < 0, magnitude: value.unsigned_abs() }
    }

    /// Whether the number is below zero.
    #[inline]
    #[must_use]
    pub const fn is_negative(self) -> bool {
        self.negative
    }

    /// The number without its sign.
    #[inline]
    #[must_use]
    pub const fn magnitude(self) -> u128 {
        self.magnitude
    }

    /// The number as a `u64`, if it is one.
    #[inline]
    #[must_use]
    pub const fn to_u64(self) -> Option<u64> {
        if self.negative || self.magnitude > u64::MAX as u128 { None } else { Some(self.magnitude as u64) }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        write!(f, "{sign}{}", self.magnitude)
    }
}

pub(crate) const fn min(a: u64, b: u64) -> u64 {
    if a < b { a } else { b }
}

pub(crate) const fn max(a: u64, b: u64) -> u64 {
    if a > b { a } else { b }
}

/// Saturates `value` to a `u64`, for a number that is only compared with a limit.
pub(crate) const fn saturate(value: u128) -> u64 {
    if value > u64::MAX as u128 { u64::MAX } else { value as u64 }
}

/// Rounds `value` up to a multiple of `unit`. A unit of zero leaves it as it is.
pub(crate) const fn round_up(value: u64, unit: u64) -> u64 {
    let unit = max(unit, 1);
    value.div_ceil(unit).saturating_mul(unit)
}

/// Rounds `value` down to a multiple of `unit`. A unit of zero leaves it as it is.
pub(crate) const fn round_down(value: u64, unit: u64) -> u64 {
    value - value % max(unit, 1)
}

/// How many items of size `each` fit in `room`. For a size of zero it is `u64::MAX`.
pub(crate) const fn how_many_fit(room: u64, each: u64) -> u64 {
    match room.checked_div(each) {
        Some(count) => count,
        None => u64::MAX,
    }
}
