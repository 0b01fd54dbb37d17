//! What an instruction reads or writes in memory.

use super::{Operand, Span, Type};

/// One access to memory.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// Where it starts.
    pub address: Address,
    /// The state space of the address.
    pub space: Space,
    /// Whether it reads or writes.
    pub direction: Direction,
    /// Which bytes it touches.
    pub extent: Extent,
    /// What the GPU needs the address to be a multiple of.
    pub alignment: u32,
    /// Whether it is volatile, atomic or ordered among threads. The assembler neither drops nor narrows such an access.
    pub is_ordered: bool,
}

/// `[base + offset]`.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// [`Operand::Unknown`] for any other form.
    pub base: Operand,
    /// In bytes.
    pub offset: i64,
    /// Its text, with the brackets.
    pub span: Span,
}

impl Address {
    pub(super) const UNKNOWN: Self = Self { base: Operand::Unknown, offset: 0, span: Span { start: 0, end: 0 } };
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// None is named, so the address tells.
    Generic,
    /// `.global`.
    Global,
    /// `.shared`, of this block.
    Shared,
    /// `.shared::cluster`: the shared memory of any block of the cluster.
    Cluster,
    /// `.local`.
    Local,
    /// `.param`.
    Param,
    /// `.const`.
    Const,
    /// Memory that a handle or a descriptor leads to: a texture, a surface, a tensor or tensor memory.
    Described,
}

impl Space {
    /// Whether it holds a thread's own stack or parameters.
    #[inline(always)]
    pub fn is_private(self) -> bool {
        matches!(self, Self::Local | Self::Param)
    }
}

/// What an [`Access`] does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// It only reads.
    Read,
    /// It only writes.
    Write,
    /// It reads and writes, as an atomic does.
    Update,
    /// It only tells a cache about the address, as `prefetch` does.
    Hint,
}

impl Direction {
    /// Whether it changes memory.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

/// The bytes that an [`Access`] touches, from its address on.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// A fixed number.
    Bytes {
        /// How many.
        count: u32,
        /// A bit for each of the first 32 that belongs to a `_` lane, which is not touched.
        skipped: u32,
    },
    /// As many as this operand says, as for a bulk copy.
    Counted(Operand),
    /// The source of a `cp.async` that may read fewer bytes than it writes.
    Prefix {
        /// How many it writes.
        most: u32,
        /// A number of bytes to read, or a predicate that is true if none are read.
        taken: Operand,
    },
    /// 16 bytes, but only in the first lanes of a warp. `ldmatrix` and `stmatrix` ignore the addresses of the others.
    Row {
        /// How many lanes give an address.
        lanes: u8,
    },
    /// A matrix that a warp loads or stores together. The operand is the stride: the elements from one line to the next.
    Tile(Tile, Operand),
    /// The instruction alone does not tell.
    Unknown,
}

/// The shape in memory of a `wmma` matrix.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Its rows, or its columns if it is laid out by those.
    pub lines: u16,
    /// The elements of a line.
    pub length: u16,
    /// The bits of an element.
    pub element_bits: u8,
}

/// The values that a load, a store or an atomic moves.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The type of a lane.
    pub ty: Type,
    /// 1, or the length of a vector.
    pub lanes: u8,
}

impl Transfer {
    /// All of its bytes.
    pub fn bytes(&self) -> u32 {
        u32::from(self.ty.bits / 8) * u32::from(self.lanes)
    }
}
