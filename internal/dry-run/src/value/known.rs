//! What a thread is known to have in a register.

use super::integer::{low, signed};

/// How much is known of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Unknown,
    /// All bits are known.
    Number,
    /// Only the lowest eight bits are known, which is enough for a kernel's test of alignment.
    LowBits,
    /// A pointer to the offset in `bits`, from the start of `region`.
    Pointer,
    /// A pointer to an unknown offset from the start of `region`.
    Somewhere,
}

/// Marks a value from a 32-bit result past `i32::MAX`, which is right only as a `u32`.
pub(crate) const PAST_SIGNED: u8 = 1;
/// Marks a value from a 32-bit result that wrapped.
pub(crate) const WRAPPED: u8 = 2;
/// Marks a rounded float product, which the assembler may fuse with a sum.
pub(crate) const MAY_FUSE: u8 = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub(crate) bits: u64,
    /// In a symbolic iteration of a loop, what each iteration adds to `bits`. Otherwise 0.
    pub(crate) step: i64,
    pub(crate) region: u32,
    pub(crate) kind: Kind,
    pub(crate) marks: u8,
}

impl Value {
    pub(crate) const UNKNOWN: Self = Self { bits: 0, step: 0, region: 0, kind: Kind::Unknown, marks: 0 };

    #[inline(always)]
    pub(crate) const fn number(bits: u64) -> Self {
        Self { bits, step: 0, region: 0, kind: Kind::Number, marks: 0 }
    }

    pub(crate) const fn start_of(region: u32) -> Self {
        Self { region, kind: Kind::Pointer, ..Self::UNKNOWN }
    }

    /// Whether it is the same number in every iteration.
    #[inline(always)]
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.kind, Kind::Number) && self.step == 0
    }

    #[inline(always)]
    pub(crate) fn points(&self) -> bool {
        matches!(self.kind, Kind::Pointer | Kind::Somewhere)
    }

    /// A pointer into the same region at an unknown offset, or unknown if this is no pointer.
    pub(crate) fn somewhere(&self) -> Self {
        if self.points() { Self { region: self.region, kind: Kind::Somewhere, ..Self::UNKNOWN } } else { Self::UNKNOWN }
    }

    /// The value as a register of this `width` holds it. A pointer's offset is sign-extended.
    #[inline(always)]
    pub(crate) fn within(mut self, width: u8) -> Self {
        self.bits =
            if matches!(self.kind, Kind::Pointer) { signed(self.bits, width) as u64 } else { low(self.bits, width) };
        if self.step != 0 {
            self.step = signed(self.step as u64, width);
        }
        self
    }

    /// Whether the same is known of both.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.kind == other.kind && self.bits == other.bits && self.step == other.step && self.region == other.region
    }

    /// The join: what is known of a value that is either this or `other`.
    pub(crate) fn or(&self, other: &Self) -> Self {
        if self.is(other) {
            Self { marks: self.marks & other.marks | (self.marks | other.marks) & MAY_FUSE, ..*self }
        } else if other.points() && self.region == other.region {
            self.somewhere()
        } else {
            Self::UNKNOWN
        }
    }

    /// The value after this many iterations of its loop.
    pub(crate) fn after(&self, iterations: u64, width: u8) -> Self {
        Self { bits: self.bits.wrapping_add((self.step as u64).wrapping_mul(iterations)), ..*self }.within(width)
    }
}
