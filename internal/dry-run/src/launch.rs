//! What is known of a launch.

use launch_core::__private::Shape;
use std::ops::Range;

use launch_core::__private::ArgumentIndex;
use launch_core::Dim3;

/// A launch whose shape is legal, and whose arguments fit its kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The blocks on each axis, also for a kernel whose grid counts clusters.
    pub grid: Dim3,
    /// The threads of a block.
    pub block: Dim3,
    /// The blocks of a cluster.
    pub cluster: Option<Dim3>,
    /// Whether the launch is cooperative.
    pub cooperative: bool,
    /// Bytes of dynamic shared memory.
    pub shared: u32,
    /// One for each parameter, and then one for each of `items`.
    pub arguments: &'a [Passed<'a>],
    /// The buffers inside structs, and the `None`s.
    pub items: &'a [Item],
}

/// Where the address of a buffer lies in a struct. The struct's own bytes mean nothing there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    /// Its argument, and its position in that.
    pub index: ArgumentIndex,
    /// The bytes from the start of the argument.
    pub offset: usize,
}

/// What a kernel reads from a parameter.
pub(crate) enum Content {
    Number(u64),
    /// The address of the buffer, or the null pointer, at this position of the arguments.
    Pointer(usize),
    Unknown,
}

impl Launch<'_> {
    fn first_item(&self) -> usize {
        self.arguments.len() - self.items.len()
    }

    /// What messages call the argument at `position`.
    pub(crate) fn index_of(&self, position: usize) -> ArgumentIndex {
        position.checked_sub(self.first_item()).map_or(ArgumentIndex::whole(position), |at| self.items[at].index)
    }

    /// What these `bytes`, at most 8, of the parameter at `position` hold.
    pub(crate) fn read(&self, position: usize, bytes: Range<usize>) -> Content {
        let overlaps =
            |item: &Item| item.index.argument == position && bytes.start < item.offset + 8 && item.offset < bytes.end;
        match (self.items.iter().position(overlaps), self.arguments[..self.first_item()].get(position)) {
            (Some(at), _)
                if bytes == (self.items[at].offset..self.items[at].offset + 8)
                    && self.arguments[self.first_item() + at] != Passed::Unknown =>
            {
                Content::Pointer(self.first_item() + at)
            }
            (None, Some(Passed::Bytes(given))) if bytes.end <= given.len() => {
                Content::Number(given[bytes].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
            }
            (None, Some(Passed::Buffer { .. } | Passed::Null)) if bytes == (0..8) => Content::Pointer(position),
            _ => Content::Unknown,
        }
    }
}

impl Launch<'_> {
    /// The launch with the same arguments, and another `shape`.
    pub(crate) fn with_shape(&self, Shape { grid, block, shared }: Shape) -> Self {
        Self { grid, block, shared, ..*self }
    }
}

/// One argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed<'a> {
    /// A value.
    Bytes(&'a [u8]),
    /// A buffer or a view.
    Buffer {
        /// Its size in bytes.
        bytes: u64,
        /// The size of an element.
        element_size: u32,
        /// Its address, modulo 256.
        phase: u8,
    },
    /// A null pointer.
    Null,
    /// An argument whose value cannot be read, or that decides no access.
    Unknown,
}
