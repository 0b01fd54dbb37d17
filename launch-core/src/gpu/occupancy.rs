//! How many blocks an SM holds at once.

use super::limits::{Limits, RegisterAllocation, WARP};
use super::registers::RegisterFile;
use crate::size::number::{how_many_fit, min, round_down, round_up};

/// What one block of a kernel takes. A resource that is not set does not limit occupancy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    threads: u32,
    registers: u32,
    shared: u32,
    barriers: u32,
}

impl Usage {
    /// A block of this many threads.
    #[must_use]
    pub const fn threads(threads: u32) -> Self {
        Self { threads, registers: 0, shared: 0, barriers: 0 }
    }

    /// With this many registers for each thread, as `nvcc -Xptxas -v` prints them.
    #[must_use]
    pub const fn registers(self, registers: u32) -> Self {
        Self { registers, ..self }
    }

    /// With this many bytes of static plus dynamic shared memory, opted in where that is needed.
    #[must_use]
    pub const fn shared(self, shared: u32) -> Self {
        Self { shared, ..self }
    }

    /// With this many block barriers. `__syncthreads` alone takes one, which never limits occupancy.
    #[must_use]
    pub const fn barriers(self, barriers: u32) -> Self {
        Self { barriers, ..self }
    }
}

/// Something of which an SM has a limited amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resource {
    /// Room for threads, which is taken a warp at a time.
    Threads,
    /// Slots for blocks.
    Blocks,
    /// Registers.
    Registers,
    /// Shared memory.
    SharedMemory,
    /// Block barriers.
    Barriers,
}

impl Resource {
    /// Its name in snake case, as in the JSON of `launch-check`.
    #[must_use]
    pub const fn name(self) -> &'static str {
        match self {
            Self::Threads => "threads",
            Self::Blocks => "blocks",
            Self::Registers => "registers",
            Self::SharedMemory => "shared_memory",
            Self::Barriers => "barriers",
        }
    }
}

/// How much of a launch one SM holds at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// Resident blocks; 0 if the block cannot launch.
    pub blocks_per_sm: u32,
    /// The threads of those blocks.
    pub threads_per_sm: u32,
    /// The resource that keeps one more block out. Of several, the first in [`Resource`]'s order.
    pub bound_by: Resource,
}

/// How many blocks that each take `usage` fit on one SM, as NVIDIA's `cuda_occupancy.h` counts them
/// with the default cache settings.
///
/// ```
/// use launch_core::{Capability, Occupancy, Resource, Target, Usage, occupancy};
///
/// const H100: Target = Target::new(Capability::new(9, 0)).unwrap();
/// const HEAVY: Occupancy = occupancy(H100.limits(), Usage::threads(128).registers(168));
/// assert_eq!((HEAVY.blocks_per_sm, HEAVY.bound_by), (3, Resource::Registers));
/// ```
#[must_use]
pub const fn occupancy(limits: &Limits, usage: Usage) -> Occupancy {
    let barriers = match limits.barriers_per_sm {
        Some(barriers) => how_many_fit(barriers as u64, usage.barriers as u64),
        None => u64::MAX,
    };
    let others = [
        (limits.max_blocks_per_sm as u64, Resource::Blocks),
        (by_registers(limits, usage), Resource::Registers),
        (by_shared(limits, usage), Resource::SharedMemory),
        (barriers, Resource::Barriers),
    ];
    let (mut least, mut next) = ((by_threads(limits, usage), Resource::Threads), 0);
    while next < others.len() {
        if others[next].0 < least.0 {
            least = others[next];
        }
        next += 1;
    }
    // `by_threads` keeps both figures within `max_threads_per_sm`.
    Occupancy { blocks_per_sm: least.0 as u32, threads_per_sm: least.0 as u32 * usage.threads, bound_by: least.1 }
}

const fn warps(usage: Usage) -> u64 {
    (usage.threads as u64).div_ceil(WARP)
}

const fn by_threads(limits: &Limits, usage: Usage) -> u64 {
    if usage.threads == 0 || usage.threads > limits.max_threads_per_block {
        return 0;
    }
    limits.max_threads_per_sm as u64 / WARP / warps(usage)
}

const fn by_registers(limits: &Limits, usage: Usage) -> u64 {
    let (file, threads) = (RegisterFile::of(limits), usage.threads as u64);
    if usage.registers > limits.max_registers_per_thread || threads > file.most_threads(usage.registers) {
        return 0;
    }
    let per_sm = limits.registers_per_sm as u64;
    match limits.register_allocation {
        RegisterAllocation::PerBlock => how_many_fit(per_sm, file.taken(threads, usage.registers)),
        RegisterAllocation::PerWarp => {
            let room = how_many_fit(per_sm, file.per_warp(usage.registers));
            how_many_fit(round_down(room, limits.warp_allocation_granularity as u64), warps(usage))
        }
    }
}

const fn by_shared(limits: &Limits, usage: Usage) -> u64 {
    if usage.shared > limits.shared_per_block_optin {
        return 0;
    }
    let taken = usage.shared as u64 + limits.shared_reserved_per_block as u64;
    how_many_fit(limits.shared_per_sm as u64, round_up(taken, limits.shared_allocation_unit as u64))
}

/// Saturates `value` to a `u32`, for a [`Usage`]. No GPU has room for `u32::MAX` of anything, so no result changes.
pub(crate) const fn saturate_u32(value: u64) -> u32 {
    min(value, u32::MAX as u64) as u32
}
