//! One GPU: a real device, or a target standing for any device of its kind.

use super::capability::Capability;
use super::limits::Limits;
use super::owner::Owner;
use super::target::Target;

/// A GPU and the limits that it reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gpu {
    /// Its compute capability.
    pub capability: Capability,
    /// Its limits.
    pub limits: Limits,
    /// The number of its multiprocessors (SMs). It is `None` for a target, since GPUs of one target differ in this.
    pub sms: Option<u32>,
    pub(crate) owner: Owner,
}

impl Gpu {
    /// Any GPU of `target`.
    #[must_use]
    pub const fn of_target(target: Target) -> Self {
        Self { capability: target.capability(), limits: *target.limits(), sms: None, owner: Owner::Target(target) }
    }

    /// The owner that a [`Violation`](crate::Violation) of its limits names.
    #[must_use]
    pub const fn owner(&self) -> Owner {
        self.owner
    }

    /// How many threads it holds at once: its SMs times the threads of an SM.
    #[must_use]
    pub const fn max_resident_threads(&self) -> Option<u64> {
        match self.sms {
            Some(sms) => Some(sms as u64 * self.limits.max_threads_per_sm as u64),
            None => None,
        }
    }
}

/// A real device with the limits of the table, for the caller to overwrite with those that the device reports.
///
/// Limits that no device reports, such as allocation units, stay those of the newest target that is not newer than the
/// device.
pub const fn device(ordinal: u32, capability: Capability) -> Gpu {
    let limits = *Target::nearest_below(capability).limits();
    Gpu { capability, limits, sms: None, owner: Owner::Device { ordinal, capability } }
}
