//! The owner of a limit, which a message names.

use super::capability::Capability;
use super::target::Target;

/// Whose limit a launch broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Owner {
    /// The strictest of the targets named.
    Target(Target),
    /// Every GPU's: none allows more.
    AnyGpu,
    /// A real device's, as it reports it.
    #[non_exhaustive]
    Device {
        /// Its number among the machine's GPUs.
        ordinal: u32,
        /// Its compute capability.
        capability: Capability,
    },
    /// The kernel's.
    Kernel,
    /// The launch's own: another of its keys sets the limit.
    Launch,
    /// The limit of cudarc's `LaunchConfig`, which can express less than `launch!`.
    LaunchConfig,
}

impl Owner {
    pub(crate) const fn capability(self) -> Option<Capability> {
        match self {
            Self::Target(target) => Some(target.capability()),
            Self::Device { capability, .. } => Some(capability),
            _ => None,
        }
    }
}
