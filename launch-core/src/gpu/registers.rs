//! How a GPU hands out registers.

use super::limits::{Limits, RegisterAllocation, WARP};
use crate::size::number::{how_many_fit, round_down, round_up};

/// The limits that decide whether a block's registers fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RegisterFile {
    pub(crate) per_block: u32,
    pub(crate) unit: u32,
    pub(crate) warp_multiple: u32,
    pub(crate) allocation: RegisterAllocation,
}

impl RegisterFile {
    pub(crate) const fn of(limits: &Limits) -> Self {
        Self {
            per_block: limits.registers_per_block,
            unit: limits.register_allocation_unit,
            warp_multiple: limits.warp_launch_granularity,
            allocation: limits.register_allocation,
        }
    }

    /// The registers that a warp takes when each thread has `registers`.
    pub(crate) const fn per_warp(&self, registers: u32) -> u64 {
        match self.allocation {
            RegisterAllocation::PerWarp => round_up(registers as u64 * WARP, self.unit as u64),
            RegisterAllocation::PerBlock => registers as u64 * WARP,
        }
    }

    /// The warps that count against the limit for a block of `threads`, after rounding up.
    pub(crate) const fn charged_warps(&self, threads: u64) -> u64 {
        round_up(threads.div_ceil(WARP), self.warp_multiple as u64)
    }

    /// The registers that a block of `threads` takes.
    pub(crate) const fn taken(&self, threads: u64, registers: u32) -> u64 {
        round_up(self.charged_warps(threads).saturating_mul(self.per_warp(registers)), self.unit as u64)
    }

    /// The most threads in a block whose registers fit.
    pub(crate) const fn most_threads(&self, registers: u32) -> u64 {
        let warps = how_many_fit(round_down(self.per_block as u64, self.unit as u64), self.per_warp(registers));
        round_down(warps, self.warp_multiple as u64).saturating_mul(WARP)
    }
}
