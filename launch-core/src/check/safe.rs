//! The rules that only a safe launch has on the host. Nothing lifts them.

use super::rule::{Finding, Rule};
use crate::gpu::owner::Owner;
use crate::model::argument::ArgumentIndex;
use crate::model::key::Key;

/// `CU_LAUNCH_ATTRIBUTE_PRIORITY`.
const PRIORITY: u32 = 8;

/// Something in a launch that only an `unsafe` one may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnsafePart {
    /// The kernel could leave bits in the buffer at this position that are no value of its element type.
    InvalidBits(ArgumentIndex),
    /// The program's own code gives the address and the length of the buffer at this position.
    ForeignBuffer(ArgumentIndex),
    /// The attribute with this `CUlaunchAttributeID` may hold handles or addresses, or change the order of kernels.
    RawAttribute(u32),
    /// `dependent` lets a kernel run while the memory of an earlier one is freed and used again.
    Overlap,
}

impl UnsafePart {
    /// The launch attribute with this `CUlaunchAttributeID`, unless a safe launch may have it.
    pub const fn of_attribute(id: u32) -> Option<Self> {
        if id == PRIORITY { None } else { Some(Self::RawAttribute(id)) }
    }

    pub(crate) const fn argument(self) -> Option<usize> {
        match self {
            Self::InvalidBits(position) | Self::ForeignBuffer(position) => Some(position.argument),
            Self::RawAttribute(_) | Self::Overlap => None,
        }
    }

    pub(crate) const fn finding(self) -> Finding {
        let (rule, key, value) = match self {
            Self::InvalidBits(_) => (Rule::InvalidBits, Key::Args, 1),
            Self::ForeignBuffer(_) => (Rule::ForeignBuffer, Key::Args, 1),
            Self::RawAttribute(id) => (Rule::RawAttribute, Key::Attributes, id),
            Self::Overlap => (Rule::UnsafeOverlap, Key::Dependent, 1),
        };
        Finding::new(rule, key, value as u128, 0, Owner::Launch)
    }
}
