//! What is known of a kernel, from its image or from the driver.

use super::signature::LaunchUsage;
use crate::gpu::capability::{Capability, Portability, PtxTarget};
use crate::gpu::limits::Limits;
use crate::gpu::registers::RegisterFile;
use crate::size::extent::Extent;
use crate::size::shape::Dim3;

/// Facts about one build of a kernel: its PTX for one target, or one cubin. A fact that is not known restricts nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelFacts {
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
    /// `.blocksareclusters`: the grid counts clusters, so each of its units has a cluster's threads.
    pub grid_counts_clusters: bool,
    /// The module's `.target`, or the target of a cubin.
    pub built_for: Option<PtxTarget>,
    /// Whether this build is a cubin, so that its registers and static shared memory are exact.
    pub is_cubin: bool,
    /// The members of its image in words, for messages. It is empty if the image is a lone PTX file.
    pub contents: &'static str,
    /// Whether a driver has loaded it, and so has accepted its static shared memory.
    pub is_loaded: bool,
    /// The most shared memory of a block, where the program has set the kernel's shared memory mode.
    pub shared_by_mode: Option<u32>,
    /// How the kernel uses the shape of its launch. It is `None` unless the strict checks apply.
    pub launch_usage: Option<LaunchUsage>,
}

impl KernelFacts {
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
        is_cubin: false,
        contents: "",
        is_loaded: false,
        shared_by_mode: None,
        launch_usage: None,
    };

    /// The facts of a loaded kernel.
    ///
    /// The driver's `max_threads` is the limit, and `registers` only lets a message explain it. If our arithmetic on
    /// the registers would give a lower limit than the driver's, they are treated as unknown.
    pub const fn loaded(limits: &Limits, registers: u32, max_threads: u32) -> Self {
        let explains = RegisterFile::of(limits).most_threads(registers) >= max_threads as u64
            && registers <= limits.max_registers_per_thread;
        let registers = if explains { registers } else { 0 };
        Self { registers, max_threads: Some(max_threads), is_loaded: true, ..Self::UNKNOWN }
    }

    /// Whether a GPU of `capability` runs this build. A cubin runs only within its major version, and a Tegra cubin
    /// only on its own chip.
    pub const fn runs_on(&self, capability: Capability) -> bool {
        match self.built_for {
            Some(PtxTarget { capability: built, portability: Portability::Later }) if self.is_cubin => {
                built.is_same_chip(capability) || (!built.is_tegra() && built.is_earlier_minor_of(capability))
            }
            Some(target) => target.runs_on(capability),
            None => true,
        }
    }

    /// The index of the build that the driver picks for a GPU of `capability`: the newest cubin that it runs, or else
    /// the newest PTX.
    pub const fn pick(builds: &[Self], capability: Capability) -> Option<usize> {
        let (mut best, mut at) = (None::<usize>, 0);
        while at < builds.len() {
            if builds[at].runs_on(capability)
                && !matches!(best, Some(best) if builds[best].preference() >= builds[at].preference())
            {
                best = Some(at);
            }
            at += 1;
        }
        best
    }

    /// The driver picks the build for which this is highest.
    const fn preference(&self) -> u32 {
        match self.built_for {
            Some(target) => (self.is_cubin as u32) << 16 | target.capability.number() << 2 | target.portability as u32,
            None => 0,
        }
    }

    /// The blocks that one unit of the grid stands for: a whole cluster with `.blocksareclusters`, or else one.
    #[inline]
    pub(crate) const fn grid_unit(&self) -> Extent {
        match self.required_cluster {
            Some(cluster) if self.grid_counts_clusters => Extent::of(cluster),
            _ => Extent::ONE,
        }
    }
}
