//! What a launch did.

use launch_core::__private::Shape;
use launch_core::Dim3;

/// The shape that [`launch!`](crate::launch) used, with everything that was `auto` or omitted filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launched {
    pub(crate) shape: Shape,
    pub(crate) cluster: Option<Dim3>,
}

impl Launched {
    pub(super) const NOTHING: Self =
        Self { shape: Shape { grid: Dim3::new(0, 0, 0), block: Dim3::new(0, 0, 0), shared: 0 }, cluster: None };

    /// The blocks on each axis; all zero if the launch was skipped. For a kernel with
    /// `.blocksareclusters`, they are clusters.
    #[must_use]
    pub const fn grid(&self) -> Dim3 {
        self.shape.grid
    }

    /// The threads of a block on each axis.
    #[must_use]
    pub const fn block(&self) -> Dim3 {
        self.shape.block
    }

    /// The bytes of dynamic shared memory.
    #[must_use]
    pub const fn shared(&self) -> u32 {
        self.shape.shared
    }

    /// The blocks of a cluster on each axis, the launch's or the kernel's own.
    #[must_use]
    pub const fn cluster(&self) -> Option<Dim3> {
        self.cluster
    }

    /// Whether nothing was launched, because `elements` had a zero.
    #[must_use]
    pub const fn is_skipped(&self) -> bool {
        self.shape.grid.x == 0
    }
}
