//! What a launch did.

use launch_core::__private::Shape;
use launch_core::{Checks, Dim3};

use crate::driver::config::Dispatch;

/// The shape that [`launch!`](crate::launch) used, with everything that was `auto` or omitted filled in.
///
/// `==` ignores [`checks`](Self::checks), which may differ between builds of one program.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Launched {
    grid: Dim3,
    block: Dim3,
    shared: u32,
    cluster: Option<Dim3>,
    is_settled: bool,
    checks: Checks,
}

impl PartialEq for Launched {
    fn eq(&self, other: &Self) -> bool {
        let Self { grid, block, shared, cluster, is_settled, checks: _ } = *self;
        (grid, block, shared, cluster, is_settled)
            == (other.grid, other.block, other.shared, other.cluster, other.is_settled)
    }
}

impl Launched {
    pub(super) fn of(dispatch: &Dispatch, checks: Checks) -> Self {
        let Dispatch { shape: Shape { grid, block, shared }, cluster, .. } = *dispatch;
        Self { grid, block, shared, cluster, is_settled: true, checks }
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

    /// The checks that ran, besides those of the shape and the arguments. One that was allowed or could not run is not
    /// among them, and neither is the dry run of a launch that was skipped.
    #[must_use]
    pub const fn checks(&self) -> Checks {
        self.checks
    }

    /// Whether nothing was launched, because `elements` had a zero, or the grid with `skip_empty`.
    #[must_use]
    pub const fn is_skipped(&self) -> bool {
        self.grid.x == 0
    }
}
