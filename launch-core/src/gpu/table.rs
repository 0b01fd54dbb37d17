//! The limits of every target. Each row states what differs from an earlier one.
//!
//! `docs/internals/targets.md` gives the sources.

use super::limits::{Limits, RegisterAllocation};
use crate::size::shape::Dim3;

/// A compute capability, as the number in its `sm_` name, and its limits.
pub(crate) struct Row(pub(crate) u32, pub(crate) Limits);

/// The number of rows in the first release. A range such as `sm_75..` and a family such as `sm_100f` cover only these
/// rows, so that adding a GPU never stops a program from compiling. New rows go after them, whatever their number.
pub(crate) const FIRST_RELEASE: usize = 32;

/// The most shared memory that any GPU gives a block whose kernel has not opted in.
pub(crate) const SHARED_WITHOUT_OPT_IN: u32 = FERMI.shared_per_block;

/// The most that a block may get in the driver's oversized mode: the 328 KiB setting that
/// `cuda_occupancy.h` has for sm_107. Only a loaded kernel tells whether it is in that mode.
pub(crate) const OVERSIZED_SHARED: u32 = 327 * KIB;

const KIB: u32 = 1024;

#[rustfmt::skip]
pub(crate) const TABLE: &[Row] = &[
    Row(10, TESLA),
    Row(11, TESLA),
    Row(12, TESLA_2),
    Row(13, TESLA_2),
    Row(20, FERMI),
    Row(21, FERMI),
    Row(30, Limits { max_registers_per_thread: 63, ..KEPLER }),
    Row(32, Limits { registers_per_block: 32 * KIB, ..KEPLER }),
    Row(35, KEPLER),
    Row(37, Limits { registers_per_sm: 128 * KIB, shared_per_sm: 112 * KIB, ..KEPLER }),
    Row(50, MAXWELL),
    Row(52, Limits { shared_per_sm: 96 * KIB, ..MAXWELL }),
    Row(53, Limits { registers_per_block: 32 * KIB, ..MAXWELL }),
    Row(60, Limits { warp_allocation_granularity: 2, ..PASCAL }),
    Row(61, Limits { shared_per_sm: 96 * KIB, ..PASCAL }),
    Row(62, Limits { registers_per_block: 32 * KIB, ..PASCAL }),
    Row(70, VOLTA),
    Row(72, VOLTA),
    Row(75, TURING),
    Row(80, AMPERE),
    Row(86, AMPERE_2),
    Row(87, Limits { max_threads_per_sm: 1536, max_blocks_per_sm: 16, ..AMPERE }),
    Row(88, AMPERE_2),
    Row(89, Limits { max_blocks_per_sm: 24, ..AMPERE_2 }),
    Row(90, HOPPER),
    Row(100, HOPPER),
    Row(101, THOR),
    Row(103, Limits { barriers_per_sm: Some(32), ..HOPPER }),
    Row(107, Limits { max_threads_per_sm: 1024, max_blocks_per_sm: 16, barriers_per_sm: Some(16), ..HOPPER }),
    Row(110, THOR),
    Row(120, BLACKWELL_2),
    Row(121, BLACKWELL_2),
];

const TESLA: Limits = Limits {
    max_threads_per_block: 512,
    max_block: Dim3::new(512, 512, 64),
    max_grid: Dim3::new(65535, 65535, 1),
    max_threads_per_sm: 768,
    max_blocks_per_sm: 8,
    registers_per_sm: 8 * KIB,
    registers_per_block: 8 * KIB,
    max_registers_per_thread: 124,
    register_allocation_unit: 256,
    register_allocation: RegisterAllocation::PerBlock,
    warp_allocation_granularity: 2,
    warp_launch_granularity: 2,
    shared_per_sm: 16 * KIB,
    shared_per_block: 16 * KIB,
    shared_per_block_optin: 16 * KIB,
    shared_reserved_per_block: 0,
    shared_allocation_unit: 512,
    barriers_per_sm: None,
    max_param_bytes: 256,
    max_portable_cluster: 0,
    max_cluster: 0,
    cooperative_launch: false,
};

const TESLA_2: Limits = Limits {
    max_threads_per_sm: 1024,
    registers_per_sm: 16 * KIB,
    registers_per_block: 16 * KIB,
    register_allocation_unit: 512,
    ..TESLA
};

const FERMI: Limits = Limits {
    max_threads_per_block: 1024,
    max_block: Dim3::new(1024, 1024, 64),
    max_grid: Dim3::new(65535, 65535, 65535),
    max_threads_per_sm: 1536,
    registers_per_sm: 32 * KIB,
    registers_per_block: 32 * KIB,
    max_registers_per_thread: 63,
    register_allocation_unit: 64,
    register_allocation: RegisterAllocation::PerWarp,
    shared_per_sm: 48 * KIB,
    shared_per_block: 48 * KIB,
    shared_per_block_optin: 48 * KIB,
    shared_allocation_unit: 128,
    max_param_bytes: 4096,
    ..TESLA
};

const KEPLER: Limits = Limits {
    max_grid: Dim3::new(2_147_483_647, 65535, 65535),
    max_threads_per_sm: 2048,
    max_blocks_per_sm: 16,
    registers_per_sm: 64 * KIB,
    registers_per_block: 64 * KIB,
    max_registers_per_thread: 255,
    register_allocation_unit: 256,
    warp_allocation_granularity: 4,
    warp_launch_granularity: 4,
    shared_allocation_unit: 256,
    ..FERMI
};

const MAXWELL: Limits = Limits { max_blocks_per_sm: 32, shared_per_sm: 64 * KIB, ..KEPLER };

const PASCAL: Limits = Limits { cooperative_launch: true, ..MAXWELL };

const VOLTA: Limits =
    Limits { shared_per_sm: 96 * KIB, shared_per_block_optin: 96 * KIB, max_param_bytes: 32764, ..PASCAL };

const TURING: Limits = Limits {
    max_threads_per_sm: 1024,
    max_blocks_per_sm: 16,
    shared_per_sm: 64 * KIB,
    shared_per_block_optin: 64 * KIB,
    ..VOLTA
};

const AMPERE: Limits = Limits {
    shared_per_sm: 164 * KIB,
    shared_per_block_optin: 163 * KIB,
    shared_reserved_per_block: KIB,
    shared_allocation_unit: 128,
    ..VOLTA
};

const AMPERE_2: Limits = Limits {
    max_threads_per_sm: 1536,
    max_blocks_per_sm: 16,
    shared_per_sm: 100 * KIB,
    shared_per_block_optin: 99 * KIB,
    ..AMPERE
};

const HOPPER: Limits = Limits {
    shared_per_sm: 228 * KIB,
    shared_per_block_optin: 227 * KIB,
    barriers_per_sm: Some(64),
    max_portable_cluster: 8,
    max_cluster: 16,
    ..AMPERE
};

const THOR: Limits =
    Limits { max_threads_per_sm: 1536, max_blocks_per_sm: 24, barriers_per_sm: Some(24), max_cluster: 8, ..HOPPER };

const BLACKWELL_2: Limits = Limits {
    max_threads_per_sm: 1536,
    max_blocks_per_sm: 24,
    shared_per_sm: 100 * KIB,
    shared_per_block_optin: 99 * KIB,
    barriers_per_sm: Some(24),
    ..HOPPER
};
