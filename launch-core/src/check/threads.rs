//! The rules that compare the threads of a launch, and the evidence of a launch that breaks one.

use super::access::{Origin, Witness};
use super::rule::{Finding, Rule};
use crate::gpu::owner::Owner;
use crate::model::key::Key;
use crate::size::shape::{Axis, Dim3};

/// One thread of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadIndex {
    /// Its `threadIdx`.
    pub thread: Dim3,
    /// Its `blockIdx`.
    pub block: Dim3,
}

/// An element of a buffer or of shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The memory that it lies in.
    pub origin: Origin,
    /// Bytes from the start of that memory.
    pub offset: i64,
    /// The bytes of an element. Shared memory has no type, so there it is the size of the value that is accessed.
    pub size: u32,
}

/// Work that a launch leaves undone, or threads that get in each other's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// A thread of a block past the grid would access an element that no launched thread does.
    ShortGrid {
        /// That thread.
        thread: ThreadIndex,
        /// That element.
        location: Location,
        /// Whether it would write. A read counts only where the writes do not show how much work there is.
        is_write: bool,
        /// The axis on which its block is past the grid.
        axis: Axis,
        /// The blocks on that axis that the kernel's bounds test lets through.
        needed: u32,
    },
    /// A thread past the first block would write an element that no launched thread writes.
    ShortBlock {
        /// That thread, which is the first past the block.
        writer: ThreadIndex,
        /// That element.
        location: Location,
        /// The axis on which it is past the block.
        axis: Axis,
    },
    /// A thread reads shared memory that no thread has written, and the value reaches a buffer.
    UnwrittenShared {
        /// That thread.
        reader: ThreadIndex,
        /// What it reads.
        location: Location,
        /// Whether a thread writes it afterwards.
        is_written_later: bool,
    },
    /// A thread reads shared memory that another warp writes, with no barrier between the two.
    MissingBarrier {
        /// That thread.
        reader: ThreadIndex,
        /// The thread of the other warp.
        writer: ThreadIndex,
        /// What both access.
        location: Location,
    },
    /// Two threads store different values to one element, and nothing orders them.
    WriteRace {
        /// Those threads.
        writers: [ThreadIndex; 2],
        /// What both write.
        location: Location,
        /// Whether each changes what it has read there, as `+=` does.
        is_update: bool,
    },
    /// The grid has several blocks on an axis, and the kernel can neither tell them apart nor share out work with an atomic.
    UnusedAxis {
        /// The first such axis.
        axis: Axis,
        /// Whether the kernel reads `blockIdx` on another axis.
        reads_another: bool,
    },
}

impl Hazard {
    /// The rule that it breaks.
    pub const fn rule(&self) -> Rule {
        match self {
            Self::ShortGrid { .. } => Rule::ShortGrid,
            Self::ShortBlock { .. } => Rule::ShortBlock,
            Self::UnwrittenShared { .. } => Rule::UnwrittenShared,
            Self::MissingBarrier { .. } => Rule::MissingBarrier,
            Self::WriteRace { .. } => Rule::WriteRace,
            Self::UnusedAxis { .. } => Rule::UnusedAxis,
        }
    }

    /// The part of it that programs can read. Of two threads, that is the one which the message names first.
    pub const fn witness(&self) -> Option<Witness> {
        let (ThreadIndex { thread, block }, Location { origin, offset, size }, is_write) = match *self {
            Self::ShortGrid { thread, location, is_write, .. } => (thread, location, is_write),
            Self::ShortBlock { writer, location, .. } | Self::WriteRace { writers: [writer, _], location, .. } => {
                (writer, location, true)
            }
            Self::UnwrittenShared { reader, location, .. } | Self::MissingBarrier { reader, location, .. } => {
                (reader, location, false)
            }
            Self::UnusedAxis { .. } => return None,
        };
        let argument = if let Origin::Buffer(index) = origin { Some(index.argument) } else { None };
        Some(Witness { thread, block, argument, offset, size, is_write })
    }

    /// Its value and its limit, in a launch with this `grid`.
    pub(crate) const fn finding(&self, grid: Dim3) -> Finding {
        let blocks = [grid.x as u128, grid.y as u128, grid.z as u128];
        let (rule, owner) = (self.rule(), Owner::Kernel);
        match *self {
            Self::ShortGrid { axis, needed, .. } => {
                Finding::new(rule, Key::Grid, blocks[axis as usize], needed as u64, owner).on(axis)
            }
            Self::ShortBlock { writer: ThreadIndex { thread, .. }, axis, .. } => {
                let threads = [thread.x, thread.y, thread.z][axis as usize];
                Finding::new(rule, Key::Block, threads as u128, threads as u64 + 1, owner).on(axis)
            }
            Self::UnusedAxis { axis, .. } => Finding::new(rule, Key::Grid, blocks[axis as usize], 1, owner).on(axis),
            Self::UnwrittenShared { .. } => Finding::new(rule, Key::Block, 0, 1, owner),
            Self::MissingBarrier { .. } => Finding::new(rule, Key::Block, 0, 1, owner),
            Self::WriteRace { .. } => Finding::new(rule, Key::Block, 2, 1, owner),
        }
    }
}
