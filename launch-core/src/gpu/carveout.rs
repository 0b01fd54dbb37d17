//! How much of an SM's L1 cache becomes shared memory, when a launch states a preference.

use super::device::Gpu;
use crate::size::number::{max, min, round_up};

/// The sizes in KiB that an SM's shared memory can be set to, as in NVIDIA's `cuda_occupancy.h`.
const SIZES: [u64; 10] = [0, 8, 16, 32, 64, 100, 132, 164, 196, 228];

/// The smallest size that Turing offers.
const LEAST_OF_TURING: u64 = 32 << 10;

/// The shared memory of an SM of `gpu`, for a launch that prefers `percent` of the most and whose blocks each
/// have `shared` bytes. The driver takes the next size that is no less than the preference and holds one block.
pub(crate) const fn shared_per_sm(gpu: &Gpu, percent: u8, shared: u32) -> u32 {
    let (limits, most) = (&gpu.limits, gpu.limits.shared_per_sm as u64);
    let least = match gpu.capability.number() {
        // Before Volta, shared memory is no part of the cache.
        ..70 => most,
        75 => LEAST_OF_TURING,
        _ => 0,
    };
    let block = round_up(shared as u64 + limits.shared_reserved_per_block as u64, limits.shared_allocation_unit as u64);
    let (needed, mut at) = (max(max(most * percent as u64 / 100, block), least), 0);
    while at < SIZES.len() && SIZES[at] << 10 < needed {
        at += 1;
    }
    min(if at < SIZES.len() { SIZES[at] << 10 } else { needed }, most) as u32
}
