//! The checks that a launch may have besides those of its shape and its arguments.

use core::{fmt, ops};

/// A set of the checks that need a kernel's PTX. The shape and the arguments of a launch are always checked.
///
/// It displays as the names in `checks = [..]`.
///
/// ```
/// use launch_core::Checks;
///
/// let checks = Checks::DRY_RUN | Checks::STRICT;
/// assert!(checks.contains(Checks::STRICT));
/// assert_eq!(checks.to_string(), "dry_run, strict");
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Checks(pub(crate) u8);

impl Checks {
    /// No check.
    pub const NONE: Self = Self(0);
    /// `dry_run` finds a bad access that is certain.
    pub const DRY_RUN: Self = Self(1);
    /// `strict` finds a slip against the kernel's signature.
    pub const STRICT: Self = Self(2);
    /// `threads` finds work that is left undone, and threads that get in each other's way.
    pub const THREADS: Self = Self(4);
    /// `guard` finds every bad access, on the GPU.
    pub const GUARD: Self = Self(8);
    /// Every check of this release.
    pub const ALL: Self = Self((1 << NAMED.len()) - 1);

    /// The checks of either set. This is `|`, for constants.
    #[must_use]
    #[inline(always)]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The checks of this set that are not in `other`.
    #[must_use]
    #[inline(always)]
    pub const fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether it has each check of `other`.
    #[must_use]
    #[inline(always)]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether it has no check.
    #[must_use]
    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Each of its checks, as a set of one.
    pub fn iter(self) -> impl Iterator<Item = Self> {
        NAMED.into_iter().map(|(_, check)| check).filter(move |&check| self.contains(check))
    }
}

pub(crate) const NAMED: [(&str, Checks); 4] =
    [("dry_run", Checks::DRY_RUN), ("strict", Checks::STRICT), ("threads", Checks::THREADS), ("guard", Checks::GUARD)];

impl ops::BitOr for Checks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl ops::BitOrAssign for Checks {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.union(other);
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = NAMED.into_iter().filter(|&(_, check)| self.contains(check)).map(|(name, _)| name);
        f.write_str(names.next().unwrap_or("none"))?;
        names.try_for_each(|name| write!(f, ", {name}"))
    }
}

impl fmt::Debug for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Checks({self})")
    }
}

/// What one launch, one module or one command line says about the checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Asked {
    pub(crate) checks: Checks,
    /// Those of `checks` whose findings are errors even under `warn`.
    pub(crate) enforced: Checks,
    pub(crate) allowed: Allowed,
}

/// The checks and the rules that `allow` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowed {
    pub(crate) checks: Checks,
    /// A bit for each rule, at its position in `Rule::ALL`.
    pub(crate) rules: u64,
}

impl Allowed {
    /// Nothing is allowed.
    pub const NONE: Self = Self { checks: Checks::NONE, rules: 0 };

    /// What either allows.
    #[inline(always)]
    pub const fn union(self, other: Self) -> Self {
        Self { checks: Checks(self.checks.0 | other.checks.0), rules: self.rules | other.rules }
    }

    /// The rules that it names, as one word.
    #[inline(always)]
    pub const fn rule_bits(self) -> u64 {
        self.rules
    }

    /// The reverse of [`Self::rule_bits`].
    pub const fn of_rule_bits(rules: u64) -> Self {
        Self { checks: Checks::NONE, rules }
    }
}

impl From<Checks> for Allowed {
    fn from(checks: Checks) -> Self {
        Self { checks, rules: 0 }
    }
}

impl Asked {
    /// Nothing is asked for, and nothing is allowed.
    pub const NONE: Self = Self { checks: Checks::NONE, enforced: Checks::NONE, allowed: Allowed::NONE };

    /// With `checks` asked for too.
    pub const fn check(self, checks: Checks) -> Self {
        Self { checks: self.checks.union(checks), ..self }
    }

    /// With `allowed` allowed too.
    pub const fn allow(self, allowed: Allowed) -> Self {
        Self { allowed: self.allowed.union(allowed), ..self }
    }

    /// With the key `strict`. `#[strict]` and `load_module_strict` are `strict(true)` for a module.
    pub const fn strict(self, is_on: bool) -> Self {
        self.switch(Checks::STRICT, is_on)
    }

    /// With a key such as `dry_run = is_on`. Programs may rely on the errors of such a key, so `warn` leaves them.
    #[inline]
    pub const fn switch(self, check: Checks, is_on: bool) -> Self {
        match is_on {
            true => Self { enforced: self.enforced.union(check), ..self.check(check) },
            false => self.allow(Allowed { checks: check, rules: 0 }),
        }
    }

    /// What either says.
    pub const fn union(self, other: Self) -> Self {
        Self { enforced: self.enforced.union(other.enforced), ..self.check(other.checks).allow(other.allowed) }
    }

    /// The checks that it asks for and does not allow.
    pub const fn wanted(self) -> Checks {
        self.checks.difference(self.allowed.checks)
    }

    /// What it allows.
    pub const fn allowed(self) -> Allowed {
        self.allowed
    }

    /// As numbers, for a macro to write.
    pub const fn to_bits(self) -> [u64; 4] {
        [self.checks.0 as u64, self.enforced.0 as u64, self.allowed.checks.0 as u64, self.allowed.rules]
    }

    /// The reverse of [`Self::to_bits`].
    #[inline]
    pub const fn from_bits([checks, enforced, allowed, rules]: [u64; 4]) -> Self {
        let allowed = Allowed { checks: Checks(allowed as u8), rules };
        Self { checks: Checks(checks as u8), enforced: Checks(enforced as u8), allowed }
    }
}
