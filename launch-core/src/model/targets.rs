//! Sets of targets.

use core::fmt;

use super::bounds::Bounds;
use crate::gpu::capability::Portability;
use crate::gpu::table::{FIRST_RELEASE, TABLE};
use crate::gpu::target::Target;

/// The GPUs that a launch must be legal on. It is never empty.
///
/// Write one with `targets!`, or parse one from text such as `"sm_75.."` or `"[sm_75, sm_90a]"`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Targets {
    pub(crate) rows: Rows,
    /// The strictest of their limits, combined once so that a launch compares with a single set.
    pub(crate) bounds: Bounds,
}

impl Targets {
    /// The set of one target.
    #[must_use]
    pub const fn only(target: Target) -> Self {
        Self { rows: Rows::of(target), bounds: Bounds::of_target(target) }
    }

    /// The targets of both sets.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        match self.rows.union(other.rows).targets() {
            Some(both) => both,
            None => self,
        }
    }

    /// Whether `target` is one of them.
    #[must_use]
    pub const fn contains(&self, target: Target) -> bool {
        self.rows.contains(target)
    }

    /// Each target, in the order of the table.
    pub fn iter(&self) -> impl Iterator<Item = Target> + use<> {
        let rows = self.rows;
        Target::all().filter(move |&target| rows.contains(target))
    }
}

impl Bounds {
    /// The limits of the named targets, or of any GPU.
    #[inline]
    pub const fn of_targets(targets: Option<&Targets>) -> &Self {
        match targets {
            Some(targets) => &targets.bounds,
            None => &Self::ANY_GPU,
        }
    }
}

impl fmt::Debug for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A set of targets as a bit mask of rows in the table. A macro writes a set into its expansion in this form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rows(pub u64);

const _: () = assert!(TABLE.len() <= u64::BITS as usize, "`Rows` needs more bits");

impl Rows {
    /// The rows of `targets`, or no rows for `None`.
    #[inline(always)]
    pub const fn of_targets(targets: Option<&Targets>) -> Self {
        match targets {
            Some(targets) => targets.rows,
            None => Self(0),
        }
    }

    const fn of(target: Target) -> Self {
        Self(1 << target.row)
    }

    /// The rows of both.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) const fn contains(self, target: Target) -> bool {
        self.0 & Self::of(target).0 != 0
    }

    /// The range `first..=last` or `first..`. Besides `first` and `last` themselves, it has only rows of the first
    /// release.
    pub(crate) const fn range(first: Target, last: Option<Target>) -> Self {
        let (mut rows, highest) = match last {
            Some(last) => (Self::of(first).union(Self::of(last)), last.capability().number()),
            None => (Self::of(first), u32::MAX),
        };
        let mut row = 0;
        while row < FIRST_RELEASE {
            if first.capability().number() <= TABLE[row].0 && TABLE[row].0 <= highest {
                rows = rows.union(Self::of(Target::at(row)));
            }
            row += 1;
        }
        rows
    }

    /// These targets with their strictest limits, or `None` if there are no rows.
    pub const fn targets(self) -> Option<Targets> {
        let (mut folded, mut row) = (None::<Bounds>, 0);
        while row < TABLE.len() {
            if self.contains(Target::at(row)) {
                let bounds = Bounds::of_target(Target::at(row));
                folded = Some(match folded {
                    Some(folded) => folded.strictest(&bounds),
                    None => bounds,
                });
            }
            row += 1;
        }
        match folded {
            Some(bounds) => Some(Targets { rows: self, bounds }),
            None => None,
        }
    }
}

/// One name, such as `sm_90a` or `compute_80`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TargetName {
    pub(crate) target: Target,
    pub(crate) portability: Portability,
}

impl TargetName {
    /// The targets that the name stands for: its own, and with the suffix `f` the later ones of its family.
    pub(crate) const fn rows(self) -> Rows {
        let (mut rows, mut row) = (Rows::of(self.target), 0);
        while row < FIRST_RELEASE && matches!(self.portability, Portability::Family) {
            if self.target.capability().family_includes(Target::at(row).capability()) {
                rows = rows.union(Rows::of(Target::at(row)));
            }
            row += 1;
        }
        rows
    }
}
