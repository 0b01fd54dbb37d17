//! What several GPUs demand of one kernel together, when each may run another code of its image.

use super::bounds::Bounds;
use super::kernel::KernelFacts;
use super::targets::Targets;
use crate::gpu::device::Gpu;
use crate::gpu::owner::Owner;
use crate::gpu::table::TABLE;
use crate::gpu::target::Target;

/// The limits of some GPUs, and the facts of the code that has the least room on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageBounds {
    /// What each GPU allows the code that it runs.
    pub bounds: Bounds,
    /// Those of the code with the least shared memory to spare.
    pub facts: KernelFacts,
}

impl ImageBounds {
    /// Of `gpu`, for the one among `builds` that it would run. There is at least one.
    pub const fn of_gpu(gpu: &Gpu, builds: &[KernelFacts]) -> Self {
        match KernelFacts::pick(builds, gpu.capability) {
            Some(at) => Self { bounds: Bounds::of_gpu(gpu, &builds[at]).within(&builds[at]), facts: builds[at] },
            // Another GPU's registers and shared memory tell nothing of this one.
            None if !builds[0].contents.is_empty() => {
                let facts = KernelFacts { registers: 0, static_shared: 0, ..builds[0] };
                Self { bounds: Bounds::of_gpu(gpu, &facts), facts }
            }
            None => Self { bounds: Bounds::of_gpu(gpu, &builds[0]), facts: builds[0] },
        }
    }

    /// Of each of `targets`.
    pub const fn of_targets(targets: &Targets, builds: &[KernelFacts]) -> Self {
        // One PTX file is the same for all, so their limits are folded already.
        let (mut all, is_plain) = (Self { bounds: targets.bounds, facts: builds[0] }, builds[0].contents.is_empty());
        let (mut is_first, mut row) = (true, 0);
        while row < TABLE.len() {
            let target = Target::at(row);
            row += 1;
            if !targets.contains(target) {
                continue;
            }
            if !is_plain {
                let one = Self::of_gpu(&Gpu::of_target(target), builds);
                (all, is_first) = (if is_first { one } else { all.strictest(&one) }, false);
            } else if !builds[0].runs_on(target.capability()) {
                all.bounds.cannot_run = Some(Owner::Target(target));
                break;
            }
        }
        all
    }

    /// Of both.
    pub const fn strictest(&self, other: &Self) -> Self {
        let tighter = if other.spare_shared() < self.spare_shared() { other } else { self };
        let mut both = Self { bounds: self.bounds.strictest(&other.bounds), facts: tighter.facts };
        both.bounds.shared = tighter.bounds.shared;
        both
    }

    /// The limits for a kernel that is loaded, whose GPU runs it whatever the others do.
    pub const fn once_loaded(&self) -> Bounds {
        Bounds { cannot_run: None, ..self.bounds }
    }

    const fn spare_shared(&self) -> i64 {
        self.bounds.shared.limit as i64 - self.facts.static_shared as i64
    }
}
