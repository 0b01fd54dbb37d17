//! The list of rules, and the data that a broken rule yields.

use crate::gpu::owner::Owner;
use crate::model::checks::Checks;
use crate::model::key::Key;
use crate::size::number::Number;
use crate::size::shape::Axis;

macro_rules! rules {
    ($($(#[$doc:meta])+ $rule:ident = $name:literal $(in $($check:ident)|+)?,)+) => {
        /// A rule of launching. Each variant says what a [`Violation`](crate::Violation)'s value and limit are.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[$doc])+ $rule,)+
        }

        impl Rule {
            /// Every rule of this release.
            pub const ALL: &[Self] = &[$(Self::$rule),+];

            /// Its name in snake case, as in the JSON of `launch-check`.
            #[must_use]
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)+
                }
            }

            /// The checks that have this rule, in which `allow` can lift it. It is empty for a rule of the shape or
            /// the arguments, which every launch must keep.
            #[must_use]
            pub const fn checks(self) -> Checks {
                match self {
                    $(Self::$rule => Checks::NONE$($(.union(Checks::$check))+)?,)+
                }
            }
        }
    };
}

rules! {
    /// A size is negative. The limit is the least that it may be.
    NegativeSize = "negative_size",
    /// A size does not fit in 64 bits. The limit is the most that it may be.
    OversizedNumber = "oversized_number",
    /// An axis is zero. The limit is 1.
    ZeroSize = "zero_size",
    /// The blocks on one axis of the grid are past the limit.
    GridAxis = "grid_axis",
    /// The threads on one axis of the block are past the limit.
    BlockAxis = "block_axis",
    /// The threads of the block are past the GPU's limit.
    ThreadsPerBlock = "threads_per_block",
    /// The threads of the block are past the most whose registers fit.
    Registers = "registers",
    /// The kernel's registers for each thread are past the GPU's limit.
    RegistersPerThread = "registers_per_thread",
    /// The threads of the block are past the kernel's `__launch_bounds__` (`.maxntid`).
    LaunchBounds = "launch_bounds",
    /// One axis of the block differs from the kernel's `.reqntid`, which is the limit.
    RequiredBlock = "required_block",
    /// The launch's threads on one axis are fewer than its `elements`, which are the limit.
    Coverage = "coverage",
    /// The bytes of static plus dynamic shared memory are past the limit, or the static ones alone are
    /// past what ptxas allows.
    SharedMemory = "shared_memory",
    /// The GPU has no clusters. The value is the cluster's blocks, and the limit 0.
    ClusterUnsupported = "cluster_unsupported",
    /// The blocks of the cluster are past the limit.
    ClusterSize = "cluster_size",
    /// One axis of the grid is no multiple of the cluster's, which is the limit.
    ClusterDividesGrid = "cluster_divides_grid",
    /// One axis of the cluster differs from the kernel's `__cluster_dims__`, which is the limit.
    RequiredCluster = "required_cluster",
    /// The kernel needs a cluster and got none. The value is 0, and the limit 1.
    MissingCluster = "missing_cluster",
    /// The GPU has no cooperative launches. The value is 1, and the limit 0.
    CooperativeUnsupported = "cooperative_unsupported",
    /// The blocks of a cooperative grid are past the most that are resident at once.
    CooperativeGrid = "cooperative_grid",
    /// The number of arguments differs from the number of parameters, which is the limit.
    ArgumentCount = "argument_count",
    /// The bytes of an argument differ from its parameter's, which are the limit.
    ArgumentSize = "argument_size",
    /// An integer or a buffer is passed for a float of the same size, or the reverse. Value and limit are that size.
    /// Where `kernels!` declares the parameter so, this is always checked.
    ArgumentType = "argument_type" in STRICT,
    /// The bytes of all arguments are past the limit.
    ArgumentBytes = "argument_bytes",
    /// The GPU can run none of the image's code. The value is the `sm_` number of that code, and the limit is the
    /// GPU's.
    PtxTarget = "ptx_target",
    /// A thread goes outside a buffer, or through `None`. The value is the byte at which its access ends, or
    /// starts if that is negative, and the limit is the buffer's bytes.
    BufferOverrun = "buffer_overrun" in DRY_RUN | GUARD,
    /// A thread goes outside a shared array. Value and limit are as for a buffer.
    SharedOverrun = "shared_overrun" in DRY_RUN | GUARD,
    /// An address is no multiple of its access's size, which is the limit. The value is the remainder.
    Misaligned = "misaligned" in DRY_RUN | GUARD,
    /// One of `attributes` has a key of its own. The value is its `CUlaunchAttributeID`, and the limit 0.
    AttributeHasKey = "attribute_has_key",
    /// Strict: a `&` buffer is passed for a parameter that the kernel writes through. Value and limit are the bytes of
    /// a pointer.
    WrittenBorrow = "written_borrow" in STRICT,
    /// Strict: a buffer has other elements than the kernel computes on. Value and limit are the bytes of each.
    ElementType = "element_type" in STRICT,
    /// Strict: a value that is not an address is passed for a parameter that the kernel dereferences. Value and limit
    /// are the bytes of a pointer.
    PointerExpected = "pointer_expected" in STRICT,
    /// Strict: an axis of the block or of the grid that the kernel never reads is past the limit, which is 1.
    /// Threads: the same, for the grid of a kernel that reads no `blockIdx` at all.
    UnusedAxis = "unused_axis" in STRICT | THREADS,
    /// Strict: the kernel uses dynamic shared memory, and the launch has no `shared`. The value is 0, the limit 1.
    MissingShared = "missing_shared" in STRICT,
    /// Strict: a dependent launch of a kernel that never waits. The value is 1, and the limit 0.
    MissingWait = "missing_wait" in STRICT,
    /// A thread goes outside a local array, or a `__device__` or `__constant__` variable. Value and limit are as for a
    /// buffer.
    VariableOverrun = "variable_overrun" in GUARD,
    /// A thread of a safe launch uses an address that is in no buffer and no variable. The value is that address, and
    /// the limit 0.
    StrayAddress = "stray_address",
    /// Threads: the blocks on one axis of the grid are fewer than the kernel's bounds test lets through, which are the limit.
    ShortGrid = "short_grid" in THREADS,
    /// Threads: the threads on one axis of the block are fewer than the kernel needs. The limit is one more.
    ShortBlock = "short_block" in THREADS,
    /// Threads: a thread reads shared memory that none has written. The value is the 0 writes, and the limit 1.
    UnwrittenShared = "unwritten_shared" in THREADS,
    /// Threads: a thread reads shared memory that another warp writes. The value is the 0 barriers between the two, and
    /// the limit 1.
    MissingBarrier = "missing_barrier" in THREADS,
    /// Threads: two threads store different values to one element. The value is those 2, and the limit 1.
    WriteRace = "write_race" in THREADS,
    /// A safe launch has a `&mut` buffer whose elements are not known to be valid for any bits. The value is 1, and
    /// the limit 0.
    InvalidBits = "invalid_bits",
    /// A safe launch has a buffer of a type that is not cudarc's. The value is 1, and the limit 0.
    ForeignBuffer = "foreign_buffer",
    /// A safe launch has an attribute other than a priority. The value is its `CUlaunchAttributeID`, and the limit 0.
    RawAttribute = "raw_attribute",
    /// A safe launch is `dependent`. The value is 1, and the limit 0.
    UnsafeOverlap = "unsafe_overlap",
}

/// A broken rule, with its value and limit. A `Violation` is a finding plus what its message needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub(crate) rule: Rule,
    /// The key of the launch that is at fault.
    pub(crate) key: Key,
    pub(crate) axis: Option<Axis>,
    pub(crate) value: Number,
    pub(crate) limit: u64,
    pub(crate) owner: Owner,
}

impl Finding {
    #[inline]
    pub(crate) const fn new(rule: Rule, key: Key, value: u128, limit: u64, owner: Owner) -> Self {
        Self { rule, key, axis: None, value: Number::from_u128(value), limit, owner }
    }

    #[inline]
    pub(crate) const fn on(self, axis: Axis) -> Self {
        Self { axis: Some(axis), ..self }
    }
}
