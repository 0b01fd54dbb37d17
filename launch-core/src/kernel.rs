//! What is known of a kernel, from its PTX or from the driver.

use core::fmt;

use crate::registers::RegisterFile;
use crate::{Capability, Dim3, Limits};

/// Facts about a kernel. One that is not known imposes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Registers of a thread; 0 if not known.
    pub registers: u32,
    /// Bytes of static shared memory, or a lower bound of them.
    pub static_shared: u32,
    /// The product of `.maxntid`, or the driver's figure.
    pub max_threads: Option<u32>,
    /// `.reqntid`.
    pub required_block: Option<Dim3>,
    /// `.reqnctapercluster`.
    pub required_cluster: Option<Dim3>,
    /// `.explicitcluster`.
    pub needs_cluster: bool,
    /// `.maxclusterrank`.
    pub max_cluster: Option<u32>,
    /// `.blocksareclusters`: the grid counts clusters, so nothing needs to divide it.
    pub grid_counts_clusters: bool,
    /// The module's `.target`.
    pub built_for: Option<PtxTarget>,
}

impl Kernel {
    /// A kernel of which nothing is known.
    pub const UNKNOWN: Self = Self {
        registers: 0,
        static_shared: 0,
        max_threads: None,
        required_block: None,
        required_cluster: None,
        needs_cluster: false,
        max_cluster: None,
        grid_counts_clusters: false,
        built_for: None,
    };

    /// A loaded kernel. The driver's `max_threads` decides, and the registers only explain it: they
    /// are dropped where this GPU allows more than our arithmetic would.
    pub const fn loaded(limits: &Limits, registers: u32, max_threads: u32) -> Self {
        let explains = RegisterFile::of(limits).most_threads(registers) >= max_threads as u64
            && registers <= limits.max_registers_per_thread;
        Self { registers: if explains { registers } else { 0 }, max_threads: Some(max_threads), ..Self::UNKNOWN }
    }

    /// Whether a launch of it always involves a cluster.
    #[inline]
    pub const fn is_clustered(&self) -> bool {
        self.required_cluster.is_some() || self.needs_cluster
    }
}

/// The `.target` of a PTX module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PtxTarget {
    /// The oldest capability that runs it.
    pub capability: Capability,
    /// Which others do.
    pub portability: Portability,
}

/// What the suffix of a target name says of later GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portability {
    /// No suffix: all of them run the code.
    Later,
    /// `f`: those of the same family do.
    Family,
    /// `a`: none does.
    Exact,
}

impl PtxTarget {
    /// Whether the driver can compile the PTX for a GPU of `capability`.
    pub const fn runs_on(self, capability: Capability) -> bool {
        match self.portability {
            Portability::Later => {
                self.capability.number() <= capability.number() || self.capability.chip() <= capability.chip()
            }
            Portability::Family => self.capability.family_includes(capability),
            Portability::Exact => self.capability.chip() == capability.chip(),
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
