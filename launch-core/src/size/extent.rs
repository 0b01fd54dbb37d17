//! Sizes as programs give them.

use super::number::Number;
use super::shape::{Axis, Dim3};

/// A size whose axes may be unknown, or far past any limit.
///
/// An unknown axis counts as 1, the least that it can legally be. So `block = (2048, n)` already breaks an upper limit,
/// whatever `n` is, and those rules need no special case. Only the rules of coverage, divisibility and equality must
/// look at which axes are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub(crate) axes: [u64; 3],
    pub(crate) known: [bool; 3],
    /// The first axis that was negative or past `u64::MAX`. One rule reports it, and all others treat it as unknown.
    pub(crate) out_of_range: Option<OutOfRange>,
}

/// An axis whose value does not fit in a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OutOfRange {
    pub(crate) axis: Axis,
    is_negative: bool,
    /// The value without its sign, low half first. A `u128` would align every `Extent` to 16 bytes.
    magnitude: [u64; 2],
}

impl OutOfRange {
    pub(crate) const fn value(&self) -> Number {
        Number::new(self.is_negative, (self.magnitude[1] as u128) << 64 | self.magnitude[0] as u128)
    }
}

impl Extent {
    /// A size of which nothing is known.
    pub const UNKNOWN: Self = Self { axes: [1; 3], known: [false; 3], out_of_range: None };

    /// 1 on each axis.
    pub const ONE: Self = Self::new([1; 3]);

    /// A size that is wholly known.
    #[inline(always)]
    pub const fn new(axes: [u64; 3]) -> Self {
        Self { axes, known: [true; 3], out_of_range: None }
    }

    /// The same size as `size`.
    #[inline]
    pub const fn of(size: Dim3) -> Self {
        Self::new([size.x as u64, size.y as u64, size.z as u64])
    }

    /// With `value` on `axis`.
    #[inline]
    pub const fn with(mut self, axis: Axis, value: Number) -> Self {
        let Some(fits) = value.to_u64() else {
            if self.out_of_range.is_none() {
                let magnitude = [value.magnitude() as u64, (value.magnitude() >> 64) as u64];
                self.out_of_range = Some(OutOfRange { axis, is_negative: value.is_negative(), magnitude });
            }
            return self.without(axis);
        };
        self.axes[axis as usize] = fits;
        self.known[axis as usize] = true;
        self
    }

    /// With `axis` unknown.
    #[inline]
    pub const fn without(mut self, axis: Axis) -> Self {
        self.axes[axis as usize] = 1;
        self.known[axis as usize] = false;
        self
    }

    /// With each of `axes` unknown if it is zero.
    pub(crate) const fn without_zeros_on(mut self, mut axes: &[Axis]) -> Self {
        while let [axis, rest @ ..] = axes {
            if self.axes[*axis as usize] == 0 {
                self = self.without(*axis);
            }
            axes = rest;
        }
        self
    }

    /// The size on each axis, with 1 for an unknown one.
    #[inline(always)]
    pub const fn axes(&self) -> [u64; 3] {
        self.axes
    }

    /// The product of the axes, or `u128::MAX` past it.
    #[inline]
    pub const fn volume(&self) -> u128 {
        (self.axes[0] as u128 * self.axes[1] as u128).saturating_mul(self.axes[2] as u128)
    }

    /// The size in the driver's type, if it is known and fits.
    #[inline]
    pub const fn dim3(&self) -> Option<Dim3> {
        let [x, y, z] = self.axes;
        if self.is_known() && x | y | z <= u32::MAX as u64 {
            Some(Dim3::new(x as u32, y as u32, z as u32))
        } else {
            None
        }
    }

    /// Whether every axis is known.
    #[inline(always)]
    pub const fn is_known(&self) -> bool {
        self.known[0] & self.known[1] & self.known[2]
    }

    #[inline]
    pub(crate) const fn has_zero(&self) -> bool {
        self.axes[0] == 0 || self.axes[1] == 0 || self.axes[2] == 0
    }

    /// Whether every known axis is 1.
    #[inline]
    pub(crate) const fn may_be_one(&self) -> bool {
        self.axes[0] == 1 && self.axes[1] == 1 && self.axes[2] == 1
    }

    /// Whether it is known to be `axes`.
    #[inline(always)]
    pub const fn is(&self, axes: &[u64; 3]) -> bool {
        self.is_known() && self.axes[0] == axes[0] && self.axes[1] == axes[1] && self.axes[2] == axes[2]
    }

    #[inline(always)]
    pub(crate) const fn same_as(&self, other: &Self) -> bool {
        self.axes[0] == other.axes[0] && self.axes[1] == other.axes[1] && self.axes[2] == other.axes[2]
    }
}
