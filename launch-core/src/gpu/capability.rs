//! Compute capabilities, and which of them run a module's PTX.

use core::fmt;

/// A compute capability, such as 8.6. It displays as its target name, `sm_86`. No name has room for
/// a minor number past 9, so 8.10 displays as `sm_8.10`.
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

    /// `<=`, for const evaluation.
    pub(crate) const fn is_at_most(self, other: Self) -> bool {
        self.major < other.major || (self.major == other.major && self.minor <= other.minor)
    }

    /// One capability for both names of a chip: CUDA 13 renamed sm_101 to sm_110.
    const fn chip(self) -> Self {
        if matches!(self, Self { major: 10, minor: 1 }) { Self::new(11, 0) } else { self }
    }

    pub(crate) const fn is_same_chip(self, other: Self) -> bool {
        self.chip().major == other.chip().major && self.chip().minor == other.chip().minor
    }

    pub(crate) const fn is_tegra(self) -> bool {
        matches!(self.number(), 32 | 53 | 62 | 72 | 87 | 101 | 110)
    }

    /// Whether `other` has the same major version, and the same or a later minor one.
    pub(crate) const fn is_earlier_minor_of(self, other: Self) -> bool {
        self.major == other.major && self.minor <= other.minor
    }

    /// Whether nvcc has an architecture-specific target for it, such as `sm_90a`.
    pub(crate) const fn has_exact_target(self) -> bool {
        self.major >= 9
    }

    /// The text between the two numbers in its name: nothing in `sm_86`, and a point in `sm_8.10`.
    pub(crate) const fn separator(self) -> &'static str {
        if self.minor > 9 { "." } else { "" }
    }

    /// Whether code for this capability's `f` target runs on `other`.
    pub(crate) const fn family_includes(self, other: Self) -> bool {
        self.chip().major == other.chip().major && self.chip().is_at_most(other.chip())
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}{}{}", self.major, self.separator(), self.minor)
    }
}

/// The `.target` of a PTX module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PtxTarget {
    /// The oldest capability that runs it.
    pub capability: Capability,
    /// Which other capabilities run it.
    pub portability: Portability,
}

/// Which later GPUs run the code of a target, by the suffix of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portability {
    /// No suffix: all later GPUs.
    Later,
    /// The suffix `f`: later GPUs of the same family.
    Family,
    /// The suffix `a`: no other GPU.
    Exact,
}

impl PtxTarget {
    /// Reads any well-formed name, since PTX may be built for a GPU that the table lacks.
    pub fn parse(name: &str) -> Option<Self> {
        let rest = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"))?;
        let (digits, portability) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
            (Some(digits), _) => (digits, Portability::Exact),
            (_, Some(digits)) => (digits, Portability::Family),
            _ => (rest, Portability::Later),
        };
        if !digits.starts_with(|first| matches!(first, '1'..='9')) {
            return None;
        }
        Some(Self { capability: Capability::from_number(digits.parse().ok()?)?, portability })
    }

    /// The target with this number in its name, such as 86 for `sm_86`.
    pub fn numbered(number: u32, portability: Portability) -> Option<Self> {
        Some(Self { capability: Capability::from_number(number).filter(|_| number >= 10)?, portability })
    }

    /// Whether the driver can compile the PTX for a GPU of `capability`.
    pub const fn runs_on(self, capability: Capability) -> bool {
        match self.portability {
            Portability::Later => self.capability.is_at_most(capability) || self.capability.is_same_chip(capability),
            Portability::Family => self.capability.family_includes(capability),
            Portability::Exact => self.capability.is_same_chip(capability),
        }
    }

    pub(crate) const fn suffix(self) -> &'static str {
        match self.portability {
            Portability::Later => "",
            Portability::Family => "f",
            Portability::Exact => "a",
        }
    }
}

impl fmt::Display for PtxTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.capability, self.suffix())
    }
}
