//! The strictest limits of everything that a launch must satisfy, each with its owner.

use super::kernel::KernelFacts;
use crate::gpu::device::Gpu;
use crate::gpu::owner::Owner;
use crate::gpu::registers::RegisterFile;
use crate::gpu::table::{SHARED_WITHOUT_OPT_IN, TABLE};
use crate::gpu::target::Target;
use crate::size::shape::Dim3;

/// A limit, and whose it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The most that is allowed.
    pub limit: u32,
    /// Who allows no more.
    pub owner: Owner,
}

impl Bound {
    /// The lower limit. Of equal limits it is the first, so that a message names the user's target and not the device.
    const fn strictest(self, other: Self) -> Self {
        if other.limit < self.limit { other } else { self }
    }

    const fn loosest(self, other: Self) -> Self {
        Self { limit: if other.limit > self.limit { other.limit } else { self.limit }, owner: Owner::AnyGpu }
    }

    const fn each_axis(limit: Dim3, owner: Owner) -> [Self; 3] {
        [Self { limit: limit.x, owner }, Self { limit: limit.y, owner }, Self { limit: limit.z, owner }]
    }
}

/// All the limits that a launch is checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub(crate) grid: [Bound; 3],
    pub(crate) block: [Bound; 3],
    pub(crate) threads: Bound,
    pub(crate) shared: Bound,
    pub(crate) static_shared: Bound,
    pub(crate) param_bytes: Bound,
    pub(crate) registers_per_thread: Bound,
    pub(crate) portable_cluster: Bound,
    pub(crate) cluster: Bound,
    /// 1 with cooperative launches, 0 without.
    pub(crate) cooperative: Bound,
    /// The register file, if the kernel's registers are what limits `threads`.
    pub(crate) out_of_registers: Option<RegisterFile>,
    /// The kernel's registers for each thread, on the target that limits `threads`.
    pub(crate) registers: u32,
    /// A GPU that cannot run the kernel's code.
    pub(crate) cannot_run: Option<Owner>,
}

/// Applies `Bound::$combine` to each limit of two sets.
macro_rules! combine {
    ($a:ident, $b:ident, $combine:ident) => {
        Bounds {
            grid: combine!($a, $b, $combine, grid),
            block: combine!($a, $b, $combine, block),
            threads: $a.threads.$combine($b.threads),
            shared: $a.shared.$combine($b.shared),
            static_shared: $a.static_shared.$combine($b.static_shared),
            param_bytes: $a.param_bytes.$combine($b.param_bytes),
            registers_per_thread: $a.registers_per_thread.$combine($b.registers_per_thread),
            portable_cluster: $a.portable_cluster.$combine($b.portable_cluster),
            cluster: $a.cluster.$combine($b.cluster),
            cooperative: $a.cooperative.$combine($b.cooperative),
            ..*$a
        }
    };
    ($a:ident, $b:ident, $combine:ident, $axes:ident) => {
        [$a.$axes[0].$combine($b.$axes[0]), $a.$axes[1].$combine($b.$axes[1]), $a.$axes[2].$combine($b.$axes[2])]
    };
}

impl Bounds {
    /// The loosest limits of all GPUs. They apply when no target is named.
    pub const ANY_GPU: Self = {
        // A static is evaluated once, here, and a constant in each crate that uses it.
        static FOLDED: Bounds = {
            let (mut any, mut row) = (Bounds::of_target(Target::at(0)), 0);
            while row < TABLE.len() {
                any = any.loosest(&Bounds::of_target(Target::at(row)));
                row += 1;
            }
            any
        };
        FOLDED
    };

    pub(crate) const fn of_target(target: Target) -> Self {
        Self::of_gpu(&Gpu::of_target(target), &KernelFacts::UNKNOWN)
    }

    /// The limits of `gpu` for `kernel`, which was compiled for it.
    pub const fn of_gpu(gpu: &Gpu, kernel: &KernelFacts) -> Self {
        let (limits, owner) = (&gpu.limits, gpu.owner);
        let file = RegisterFile::of(limits);
        let by_registers = file.most_threads(kernel.registers);
        let out_of_registers = by_registers < limits.max_threads_per_block as u64;
        let threads = if out_of_registers { by_registers as u32 } else { limits.max_threads_per_block };
        // ptxas allows more than the default only for a target with the suffix `a`. The driver
        // compiles any PTX as for that target, where its GPU has one.
        let static_shared =
            if gpu.capability.has_exact_target() { limits.shared_per_block_optin } else { limits.shared_per_block };
        Self {
            grid: Bound::each_axis(limits.max_grid, owner),
            block: Bound::each_axis(limits.max_block, owner),
            threads: Bound { limit: threads, owner },
            shared: Bound { limit: limits.shared_per_block_optin, owner },
            static_shared: Bound { limit: static_shared, owner },
            param_bytes: Bound { limit: limits.max_param_bytes, owner },
            registers_per_thread: Bound { limit: limits.max_registers_per_thread, owner },
            portable_cluster: Bound { limit: limits.max_portable_cluster, owner },
            cluster: Bound { limit: limits.max_cluster, owner },
            cooperative: Bound { limit: limits.cooperative_launch as u32, owner },
            out_of_registers: if out_of_registers { Some(file) } else { None },
            registers: kernel.registers,
            cannot_run: if kernel.runs_on(gpu.capability) { None } else { Some(owner) },
        }
    }

    /// The stricter of each limit.
    pub const fn strictest(&self, other: &Self) -> Self {
        let stricter = if other.threads.limit < self.threads.limit { other } else { self };
        Self {
            out_of_registers: stricter.out_of_registers,
            registers: stricter.registers,
            cannot_run: if self.cannot_run.is_some() { self.cannot_run } else { other.cannot_run },
            ..combine!(self, other, strictest)
        }
    }

    const fn loosest(&self, other: &Self) -> Self {
        combine!(self, other, loosest)
    }

    /// Adds the kernel's own limits, such as its `__launch_bounds__`.
    #[inline]
    pub const fn within(mut self, kernel: &KernelFacts) -> Self {
        if let Some(limit) = kernel.max_threads
            && limit < self.threads.limit
        {
            self.threads = Bound { limit, owner: Owner::Kernel };
            self.out_of_registers = None;
        }
        if let Some(limit) = kernel.shared_by_mode
            && (limit < self.shared.limit || limit > Self::ANY_GPU.shared.limit)
        {
            self.shared = Bound { limit, owner: Owner::Kernel };
        }
        match kernel.max_cluster {
            Some(limit) => self.with_cluster(Bound { limit, owner: Owner::Kernel }),
            None => self,
        }
    }

    /// With clusters no larger than `bound`, portable or not.
    pub const fn with_cluster(mut self, bound: Bound) -> Self {
        self.portable_cluster = self.portable_cluster.strictest(bound);
        self.cluster = self.cluster.strictest(bound);
        self
    }

    /// With only the shared memory that a kernel gets without opting in.
    #[inline]
    pub const fn without_opt_in(mut self) -> Self {
        self.shared = self.shared.strictest(Bound { limit: SHARED_WITHOUT_OPT_IN, owner: Owner::LaunchConfig });
        self
    }
}
