//! The limits on one kernel across several GPUs. Each GPU may run a different build of it from the same fatbin.

use super::bounds::Bounds;
use super::kernel::KernelFacts;
use super::targets::Targets;
use crate::gpu::device::Gpu;
use crate::gpu::owner::Owner;
use crate::gpu::table::TABLE;
use crate::gpu::target::Target;

/// The strictest limits of some GPUs, with the facts of one build of the kernel to check against them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageBounds {
    /// The strictest of the limits that each GPU sets for the build that it runs.
    pub bounds: Bounds,
    /// The facts of the build that has the least shared memory to spare.
    pub facts: KernelFacts,
}

impl ImageBounds {
    /// The limits of `gpu` for the one of `builds` that it would run. `builds` is not empty.
    pub const fn of_gpu(gpu: &Gpu, builds: &[KernelFacts]) -> Self {
        match KernelFacts::pick(builds, gpu.capability) {
            Some(at) => Self { bounds: Bounds::of_gpu(gpu, &builds[at]).within(&builds[at]), facts: builds[at] },
            // No build runs on this GPU, and the registers and shared memory of another GPU's build do not apply.
            None if !builds[0].contents.is_empty() => {
                let facts = KernelFacts { registers: 0, static_shared: 0, ..builds[0] };
                Self { bounds: Bounds::of_gpu(gpu, &facts), facts }
            }
            None => Self { bounds: Bounds::of_gpu(gpu, &builds[0]), facts: builds[0] },
        }
    }

    /// The strictest limits of all `targets`.
    pub const fn of_targets(targets: &Targets, builds: &[KernelFacts]) -> Self {
        // A lone PTX file is the same for every target, so the limits that `targets` has combined already apply.
        let (mut all, is_lone_ptx) = (Self { bounds: targets.bounds, facts: builds[0] }, builds[0].contents.is_empty());
        let (mut is_first, mut row) = (true, 0);
        while row < TABLE.len() {
            let target = Target::at(row);
            row += 1;
            if !targets.contains(target) {
                continue;
            }
            if !is_lone_ptx {
                let one = Self::of_gpu(&Gpu::of_target(target), builds);
                (all, is_first) = (if is_first { one } else { all.strictest(&one) }, false);
            } else if !builds[0].runs_on(target.capability()) {
                all.bounds.cannot_run = Some(Owner::Target(target));
                break;
            }
        }
        all
    }

    /// The strictest limits of both.
    pub const fn strictest(&self, other: &Self) -> Self {
        let tighter = if other.spare_shared() < self.spare_shared() { other } else { self };
        let mut both = Self { bounds: self.bounds.strictest(&other.bounds), facts: tighter.facts };
        both.bounds.shared = tighter.bounds.shared;
        both
    }

    /// The limits for a kernel that is already loaded. Its own GPU runs it, so it is no error that another target could
    /// not.
    pub const fn once_loaded(&self) -> Bounds {
        Bounds { cannot_run: None, ..self.bounds }
    }

    const fn spare_shared(&self) -> i64 {
        self.bounds.shared.limit as i64 - self.facts.static_shared as i64
    }
}
