//! The limits of one kind of GPU, as plain data.

use crate::size::shape::Dim3;

/// Threads in a warp, on every GPU.
pub(crate) const WARP: u64 = 32;

/// What a GPU allows. Sizes are bytes, and registers are 32 bits wide.
///
/// Get one from [`Target::limits`](crate::Target::limits) or from a [`Gpu`](crate::Gpu).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Most threads in a block: the limit on the product of its axes.
    pub max_threads_per_block: u32,
    /// Most threads on each axis of a block.
    pub max_block: Dim3,
    /// Most blocks on each axis of a grid.
    pub max_grid: Dim3,
    /// Most threads resident on an SM.
    pub max_threads_per_sm: u32,
    /// Most blocks resident on an SM.
    pub max_blocks_per_sm: u32,
    /// Registers of an SM.
    pub registers_per_sm: u32,
    /// Most registers that one block may take.
    pub registers_per_block: u32,
    /// Most registers that one thread may take.
    pub max_registers_per_thread: u32,
    /// Registers are handed out in multiples of this.
    pub register_allocation_unit: u32,
    /// Whether that multiple applies to each warp or to the whole block.
    pub register_allocation: RegisterAllocation,
    /// Partitions of an SM's register file. Warps are counted in multiples of this.
    pub warp_allocation_granularity: u32,
    /// The multiple to which a block's warps are rounded when a launch is checked. It differs from
    /// the partitions only on sm_60, which refuses what sm_61 would.
    pub warp_launch_granularity: u32,
    /// Shared memory of an SM, at its largest setting.
    pub shared_per_sm: u32,
    /// Most static plus dynamic shared memory of a block, without opting in.
    pub shared_per_block: u32,
    /// Most static plus dynamic shared memory of a block, once its kernel has opted in.
    pub shared_per_block_optin: u32,
    /// Shared memory that the driver reserves for each resident block.
    pub shared_reserved_per_block: u32,
    /// Shared memory is handed out in multiples of this.
    pub shared_allocation_unit: u32,
    /// Block barriers of an SM, where they limit occupancy (from sm_90).
    pub barriers_per_sm: Option<u32>,
    /// Most bytes of a kernel's parameters.
    pub max_param_bytes: u32,
    /// Most blocks in a portable cluster; 0 on a GPU without clusters.
    pub max_portable_cluster: u32,
    /// Most blocks in a cluster with `non_portable_cluster`; 0 on a GPU without clusters.
    pub max_cluster: u32,
    /// Whether cooperative launches are supported.
    pub cooperative_launch: bool,
}

/// The unit for which a GPU allocates registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterAllocation {
    /// A whole block at once (sm_1x).
    PerBlock,
    /// Each warp.
    PerWarp,
}
