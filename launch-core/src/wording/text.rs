//! A string that const evaluation can write to.

use core::fmt;

use crate::gpu::capability::Capability;
use crate::gpu::owner::Owner;
use crate::model::argument::ArgumentIndex;
use crate::size::extent::Extent;

/// Any one message fits several times over, since none has a list or a long name in it.
const CAPACITY: usize = 4096;

/// Text of a bounded length.
#[derive(Clone, Debug)]
pub struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Default for Text {
    fn default() -> Self {
        Self::new()
    }
}

impl Text {
    /// Writes `argument 2` or `item 1 of argument 2`.
    pub(crate) const fn argument(&mut self, index: ArgumentIndex) -> &mut Self {
        if let Some(item) = index.item {
            self.str("item ").num(item as u64 + 1).str(" of ");
        }
        self.str("argument ").wide(index.argument as u128 + 1)
    }

    /// No text.
    pub const fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    /// What has been written.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }

    /// The bytes that can still be written.
    pub const fn room(&self) -> usize {
        CAPACITY - self.len
    }

    /// Appends `piece` if all of it fits, and otherwise nothing.
    pub const fn str(&mut self, piece: &str) -> &mut Self {
        if piece.len() <= self.room() {
            self.bytes.split_at_mut(self.len).1.split_at_mut(piece.len()).0.copy_from_slice(piece.as_bytes());
            self.len += piece.len();
        }
        self
    }

    /// Appends `value` in decimal.
    pub const fn wide(&mut self, value: u128) -> &mut Self {
        if value >= 10 {
            self.wide(value / 10);
        }
        self.str(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"][(value % 10) as usize])
    }

    pub(crate) const fn num(&mut self, value: u64) -> &mut Self {
        self.wide(value as u128)
    }

    /// Appends a count with its noun, as in `1 block` or `2 blocks`.
    pub(crate) const fn count(&mut self, value: u128, noun: &str) -> &mut Self {
        self.wide(value).str(" ").str(noun).str(if value == 1 { "" } else { "s" })
    }

    /// Starts a `help:` line.
    pub(crate) const fn help(&mut self) -> &mut Self {
        self.str("\nhelp: ")
    }

    /// Appends all three axes, with `_` for an unknown one.
    pub(crate) const fn axes(&mut self, size: &Extent) -> &mut Self {
        self.str("(").axis(size, 0).str(", ").axis(size, 1).str(", ").axis(size, 2).str(")")
    }

    /// Appends a size as a person writes it, without trailing axes of 1.
    pub(crate) const fn size(&mut self, size: &Extent) -> &mut Self {
        match (size.known[1] && size.axes[1] == 1, size.known[2] && size.axes[2] == 1) {
            (true, true) => self.axis(size, 0),
            (false, true) => self.str("(").axis(size, 0).str(", ").axis(size, 1).str(")"),
            (_, false) => self.axes(size),
        }
    }

    const fn axis(&mut self, size: &Extent, axis: usize) -> &mut Self {
        if size.known[axis] { self.num(size.axes[axis]) } else { self.str("_") }
    }

    pub(crate) const fn capability(&mut self, capability: Capability) -> &mut Self {
        self.str("sm_").num(capability.major as u64).str(capability.separator()).num(capability.minor as u64)
    }

    pub(crate) const fn owner(&mut self, owner: Owner) -> &mut Self {
        match owner {
            Owner::Target(target) => self.capability(target.capability()),
            Owner::Device { ordinal, capability } => {
                self.str("GPU ").num(ordinal as u64).str(" (").capability(capability).str(")")
            }
            Owner::AnyGpu => self.str("every GPU"),
            Owner::Kernel => self.str("the kernel"),
            Owner::Launch => self.str("the launch"),
            Owner::LaunchConfig => self.str("a LaunchConfig"),
        }
    }

    /// Appends the limit and its owner, as in `, but sm_35 allows 1024`.
    pub(crate) const fn but_allows(&mut self, owner: Owner, limit: u64) -> &mut Self {
        match owner {
            Owner::AnyGpu => self.str(", but no GPU allows more than ").num(limit),
            _ => self.str(", but ").owner(owner).str(" allows ").num(limit),
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Text::new().owner(*self).as_str())
    }
}
