//! The compute capabilities that the table knows.

use core::fmt;

use super::capability::Capability;
use super::limits::Limits;
use super::table::TABLE;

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
            if Self::at(row).capability().is_at_most(capability) && TABLE[row].0 > TABLE[best].0 {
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
