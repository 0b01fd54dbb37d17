//! Works out the shape that a request stands for.

use crate::kernel::Kernel;
use crate::request::{Choice, Extent, Request};
use crate::shape::Shape;
use crate::{Axis, Dim3, rules};

/// A request with its omitted keys filled in. What is `auto` is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The grid, as given or as derived from `elements`.
    pub grid: Extent,
    /// The block that will run.
    pub block: Extent,
    /// Bytes of dynamic shared memory; 0 if not known.
    pub shared: u64,
    /// The cluster, the launch's or the kernel's own.
    pub cluster: Option<Extent>,
    /// Whether `elements` has a zero, so that nothing is to be launched.
    pub is_empty: bool,
}

impl Plan {
    /// The plan of `request` for `kernel`.
    #[inline(always)]
    pub const fn of(request: &Request, kernel: &Kernel) -> Self {
        let block = match (&request.block, kernel.required_block) {
            // The driver runs a block of one thread as the block that the kernel requires.
            (Choice::Sized(block), Some(required)) if block.is_known() && block.may_be_one() => Extent::of(required),
            (Choice::Sized(block), _) => *block,
            (_, Some(required)) => Extent::of(required),
            (_, None) => Extent::UNKNOWN,
        };
        let grid = match (&request.grid, &request.elements) {
            (Choice::Sized(grid), _) => *grid,
            (Choice::Omitted, Some(elements)) => covering(elements, &block),
            _ => Extent::UNKNOWN,
        };
        Self {
            grid,
            block,
            shared: request.shared_bytes(),
            cluster: request.cluster_of(kernel),
            is_empty: matches!(&request.elements, Some(elements) if elements.has_zero()),
        }
    }

    /// The numbers for the driver, if all are known and fit its types. An empty grid is all zeros.
    #[inline(always)]
    pub const fn shape(&self) -> Option<Shape> {
        let grid = if self.is_empty { Some(Dim3::new(0, 0, 0)) } else { self.grid.dim3() };
        match (grid, self.block.dim3()) {
            (Some(grid), Some(block)) if self.shared <= u32::MAX as u64 => {
                Some(Shape { grid, block, shared: self.shared as u32 })
            }
            _ => None,
        }
    }
}

/// The least grid of `block`s that covers `elements`.
#[inline(always)]
pub(crate) const fn covering(elements: &Extent, block: &Extent) -> Extent {
    let (mut grid, mut axis) = (Extent::UNKNOWN, 0);
    while axis < 3 {
        if elements.known[axis] && block.known[axis] && block.axes[axis] != 0 {
            grid.axes[axis] = elements.axes[axis].div_ceil(block.axes[axis]);
            grid.known[axis] = true;
        }
        axis += 1;
    }
    grid
}

impl Request {
    /// Bytes of dynamic shared memory; 0 if not known.
    #[inline(always)]
    pub(crate) const fn shared_bytes(&self) -> u64 {
        if self.shared.known[0] { self.shared.axes[0] } else { 0 }
    }

    /// The cluster, the launch's or the kernel's own.
    #[inline(always)]
    pub(crate) const fn cluster_of(&self, kernel: &Kernel) -> Option<Extent> {
        match (self.cluster, kernel.required_cluster) {
            (None, Some(required)) => Some(Extent::of(required)),
            (asked, _) => asked,
        }
    }

    /// What each axis of the grid must be a multiple of.
    pub const fn grid_step(&self, kernel: &Kernel) -> Extent {
        match self.cluster_of(kernel) {
            Some(cluster) if !kernel.grid_counts_clusters => cluster,
            _ => Extent::new([1; 3]),
        }
    }

    /// The shape of an ordinary launch, for which [`Bounds::admit`](crate::bounds::Bounds::admit) is
    /// the only check left. `None` is no verdict: the request needs a whole [`Case`](crate::case::Case).
    ///
    /// It is inlined so that the constants of a call site fold away.
    #[inline(always)]
    pub const fn ordinary(&self, kernel: &Kernel) -> Option<Shape> {
        let plan = Plan::of(self, kernel);
        let elements_known = match &self.elements {
            Some(elements) => elements.is_known(),
            None => true,
        };
        let ordinary = elements_known
            && self.shared.known[0]
            && !plan.is_empty
            && !self.cooperative
            && self.cluster.is_none()
            && !kernel.is_clustered()
            && rules::required_block(&plan, kernel).is_none()
            && rules::coverage(self, &plan, Axis::X).is_none()
            && rules::coverage(self, &plan, Axis::Y).is_none()
            && rules::coverage(self, &plan, Axis::Z).is_none();
        if ordinary { plan.shape() } else { None }
    }
}
