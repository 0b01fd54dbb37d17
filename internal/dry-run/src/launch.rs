//! What is known of a launch.

use launch_core::__private::Shape;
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
    /// One for each parameter.
    pub arguments: &'a [Passed<'a>],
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
