//! What a launch did.

use launch_core::__private::Shape;
use launch_core::Dim3;

use crate::driver::config::Dispatch;

/// The shape that [`launch!`](crate::launch) used, with everything that was `auto` or omitted filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launched {
    grid: Axes,
    block: Axes,
    shared: u32,
    cluster: Option<Axes>,
    is_settled: bool,
}

/// A `Dim3` by another type, which makes the compiler copy it number by number. Whole, it goes through
/// temporaries, and reading those back takes a tenth of a launch's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Axes(u32, u32, u32);

impl Axes {
    #[inline(always)]
    fn of(size: &Dim3) -> Self {
        Self(size.x, size.y, size.z)
    }

    const fn dim3(self) -> Dim3 {
        Dim3::new(self.0, self.1, self.2)
    }
}

impl Launched {
    #[inline(always)]
    pub(super) fn of(dispatch: &Dispatch) -> Self {
        let Dispatch { shape: Shape { grid, block, shared }, cluster, .. } = dispatch;
        Self {
            grid: Axes::of(grid),
            block: Axes::of(block),
            shared: *shared,
            cluster: cluster.as_ref().map(Axes::of),
            is_settled: true,
        }
    }

    pub(crate) fn while_searching(self) -> Self {
        Self { is_settled: false, ..self }
    }

    /// The blocks on each axis; all zero if the launch was skipped. For a kernel with
    /// `.blocksareclusters`, they are clusters.
    #[must_use]
    pub const fn grid(&self) -> Dim3 {
        self.grid.dim3()
    }

    /// The threads of a block on each axis.
    #[must_use]
    pub const fn block(&self) -> Dim3 {
        self.block.dim3()
    }

    /// The bytes of dynamic shared memory.
    #[must_use]
    pub const fn shared(&self) -> u32 {
        self.shared
    }

    /// The blocks of a cluster on each axis, the launch's or the kernel's own.
    #[must_use]
    pub const fn cluster(&self) -> Option<Dim3> {
        match self.cluster {
            Some(cluster) => Some(cluster.dim3()),
            None => None,
        }
    }

    /// Whether the search of `tune = true` has settled for launches like this one. Without `tune` it has.
    #[must_use]
    pub const fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// Whether nothing was launched, because `elements` had a zero, or the grid with `skip_empty`.
    #[must_use]
    pub const fn is_skipped(&self) -> bool {
        self.grid.0 == 0
    }
}
