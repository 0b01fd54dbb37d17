//! What a launch did.

use launch_core::__private::Shape;
use launch_core::Dim3;

use crate::driver::config::Dispatch;

/// The shape that [`launch!`](crate::launch) used, with everything that was `auto` or omitted filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launched {
    grid: Dim3,
    block: Dim3,
    shared: u32,
    cluster: Option<Dim3>,
    is_settled: bool,
}

impl Launched {
    pub(super) fn of(dispatch: &Dispatch) -> Self {
        let Dispatch { shape: Shape { grid, block, shared }, cluster, .. } = *dispatch;
        Self { grid, block, shared, cluster, is_settled: true }
    }

    pub(crate) fn while_searching(self) -> Self {
        Self { is_settled: false, ..self }
    }

    /// The blocks on each axis; all zero if the launch was skipped. For a kernel with
    /// `.blocksareclusters`, they are clusters.
    #[must_use]
    pub const fn grid(&self) -> Dim3 {
        self.grid
    }

    /// The threads of a block on each axis.
    #[must_use]
    pub const fn block(&self) -> Dim3 {
        self.block
    }

    /// The bytes of dynamic shared memory.
    #[must_use]
    pub const fn shared(&self) -> u32 {
        self.shared
    }

    /// The blocks of a cluster on each axis, the launch's or the kernel's own.
    #[must_use]
    pub const fn cluster(&self) -> Option<Dim3> {
        self.cluster
    }

    /// Whether the search of `tune = true` has settled for launches like this one. Without `tune` it has.
    #[must_use]
    pub const fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// Whether nothing was launched, because `elements` had a zero, or the grid with `skip_empty`.
    #[must_use]
    pub const fn is_skipped(&self) -> bool {
        self.grid.x == 0
    }
}
