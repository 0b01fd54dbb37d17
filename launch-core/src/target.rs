//! Compute capabilities, and the ones that the table knows.

use core::fmt;

use crate::Limits;
use crate::table::TABLE;

/// A compute capability, such as 8.6. It displays as its target name, `sm_86`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Capability {
    /// The number before the point.
    pub major: u8,
    /// The number after the point.
    pub minor: u8,
}

impl Capability {
    /// The capability `major.minor`.
    #[must_use]
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    pub(crate) const fn from_number(number: u32) -> Option<Self> {
        if number / 10 > u8::MAX as u32 { None } else { Some(Self::new((number / 10) as u8, (number % 10) as u8)) }
    }

    /// The number in the `sm_` name.
    pub(crate) const fn number(self) -> u32 {
        self.major as u32 * 10 + self.minor as u32
    }

    /// [`Self::number`], the same for both names of one chip: CUDA 13 renamed sm_101 to sm_110.
    pub(crate) const fn chip(self) -> u32 {
        match self.number() {
            101 => 110,
            number => number,
        }
    }

    /// Whether code for this capability's `f` target runs on `other`.
    pub(crate) const fn family_includes(self, other: Self) -> bool {
        self.chip() / 10 == other.chip() / 10 && self.chip() <= other.chip()
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.number())
    }
}

/// A compute capability whose limits are known. Parse one from a name such as `"sm_86"`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    pub(crate) row: u8,
}

impl Target {
    /// The target of exactly this capability, if the table has it.
    #[must_use]
    pub const fn new(capability: Capability) -> Option<Self> {
        let target = Self::nearest_below(capability);
        let found = target.capability();
        if found.major == capability.major && found.minor == capability.minor { Some(target) } else { None }
    }

    /// Every target that this release knows.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len()).map(Self::at)
    }

    /// Its compute capability.
    #[must_use]
    pub const fn capability(self) -> Capability {
        let number = TABLE[self.row as usize].0;
        Capability::new((number / 10) as u8, (number % 10) as u8)
    }

    /// Its limits.
    #[must_use]
    pub const fn limits(self) -> &'static Limits {
        &TABLE[self.row as usize].1
    }

    pub(crate) const fn at(row: usize) -> Self {
        Self { row: row as u8 }
    }

    /// The newest target that is not newer than `capability`, or else the oldest of all.
    pub(crate) const fn nearest_below(capability: Capability) -> Self {
        let (mut best, mut row) = (0, 0);
        while row < TABLE.len() {
            if TABLE[row].0 <= capability.number() && TABLE[row].0 > TABLE[best].0 {
                best = row;
            }
            row += 1;
        }
        Self::at(best)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.capability().fmt(f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
