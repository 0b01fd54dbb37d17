//! The rules for one memory access, and the description of a thread that breaks one.

use super::rule::Rule;
use crate::model::argument::ArgumentIndex;
use crate::size::shape::Dim3;

/// A thread that makes a bad access. The dry run has found that it certainly would, or a guard has stopped it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Witness {
    /// Its `threadIdx`.
    pub thread: Dim3,
    /// Its `blockIdx`.
    pub block: Dim3,
    /// The position from 0 of the argument that the address came from; `None` for shared memory or a variable.
    pub argument: Option<usize>,
    /// Where the access starts, in bytes from the start of that buffer, view, array or variable. For a
    /// `stray_address`, it is the address itself.
    pub offset: i64,
    /// The bytes of the access.
    pub size: u32,
    /// Whether it writes. An atomic does.
    pub is_write: bool,
}

/// The memory that an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The buffer or view that this argument is.
    Buffer(ArgumentIndex),
    /// The null pointer of this argument, which is `None`.
    Null(ArgumentIndex),
    /// A `__shared__` array.
    StaticShared,
    /// The `extern __shared__` array.
    DynamicShared,
    /// A `__device__` or `__constant__` variable.
    Variable,
    /// The local arrays of a function, which compilers keep together.
    Stack,
    /// The argument at this position, which is a value.
    Value(usize),
    /// No buffer and no variable.
    Stray,
}

impl Origin {
    /// The rule that an access outside it breaks.
    pub const fn overrun(self) -> Rule {
        match self {
            Self::Buffer(_) | Self::Null(_) => Rule::BufferOverrun,
            Self::StaticShared | Self::DynamicShared => Rule::SharedOverrun,
            Self::Variable | Self::Stack | Self::Value(_) => Rule::VariableOverrun,
            Self::Stray => Rule::StrayAddress,
        }
    }
}

/// Memory that a launch gives a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// Which argument or shared array it is.
    pub origin: Origin,
    /// Its size in bytes.
    pub bytes: u64,
    /// The bytes of an element; 1 where that is not known.
    pub element_size: u32,
    /// A power of two. The memory's address modulo this is known, and is `phase`.
    pub alignment: u32,
    /// The memory's address modulo `alignment`.
    pub phase: u32,
}

/// A kernel may add a whole address to a null pointer. So an access at this offset from null, or farther, is not
/// reported.
const NEAR_NULL: u64 = 1 << 32;

impl Memory {
    /// Whether any of `size` bytes at `offset` lies outside it.
    #[inline(always)]
    pub const fn is_outside(&self, offset: i64, size: u32) -> bool {
        offset < 0 || offset as u64 + size as u64 > self.bytes
    }

    /// The rule that an access of `size` bytes at `offset` breaks, if any. Its address must be a multiple of `aligned`,
    /// which is a power of two.
    #[inline(always)]
    pub const fn broken_rule(&self, offset: i64, size: u32, aligned: u32) -> Option<Rule> {
        let known = if aligned < self.alignment { aligned } else { self.alignment };
        match self.origin {
            Origin::Null(_) if offset.unsigned_abs() >= NEAR_NULL => None,
            origin if self.is_outside(offset, size) => Some(origin.overrun()),
            _ if (offset as u32).wrapping_add(self.phase) & (known - 1) != 0 => Some(Rule::Misaligned),
            _ => None,
        }
    }

    /// Whether the access is to an aligned word of 16 or 32 bits that holds some of this memory's bytes. A smaller
    /// atomic works on that whole word and leaves the other bytes as they are, which breaks no rule.
    pub const fn is_enclosing_word(&self, offset: i64, size: u32) -> bool {
        let is_aligned = matches!(size, 2 | 4) && (offset as u32).wrapping_add(self.phase).is_multiple_of(size);
        is_aligned && offset > -(size as i64) && (offset as i128) < self.bytes as i128 && self.bytes > 0
    }
}

/// An access that breaks a rule, with all that its message tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadAccess {
    /// The rule, from [`Memory::broken_rule`].
    pub rule: Rule,
    /// Where the address came from.
    pub memory: Memory,
    /// The `threadIdx`.
    pub thread: Dim3,
    /// The `blockIdx`.
    pub block: Dim3,
    /// Bytes from the start of `memory`. Of the threads that were followed, none certainly reaches farther.
    pub offset: i64,
    /// The bytes of the access.
    pub size: u32,
    /// What its address must be a multiple of.
    pub aligned: u32,
    /// Whether it writes.
    pub is_write: bool,
    /// Whether a 32-bit index wrapped on the way to the address.
    pub has_wrapped: bool,
}

impl BadAccess {
    /// The public part of it, for [`Violation::witness`](crate::Violation::witness).
    pub const fn witness(&self) -> Witness {
        let argument = match self.memory.origin {
            Origin::Buffer(index) | Origin::Null(index) => Some(index.argument),
            Origin::Value(position) => Some(position),
            _ => None,
        };
        let Self { thread, block, offset, size, is_write, .. } = *self;
        Witness { thread, block, argument, offset, size, is_write }
    }
}
