//! Works out the shape that a request stands for.

use super::kernel::KernelFacts;
use super::request::{Choice, Request};
use crate::size::extent::Extent;
use crate::size::number::round_up;
use crate::size::shape::{Dim3, Shape};

/// The sizes that were chosen for `auto`, once the GPU is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AutoSizes {
    pub(crate) grid: Option<[u64; 3]>,
    pub(crate) block: Option<[u64; 3]>,
}

impl AutoSizes {
    pub(crate) const NONE: Self = Self { grid: None, block: None };
}

/// A request with its omitted keys filled in. What is `auto` is unknown until it is chosen.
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
    /// The blocks that one unit of the grid stands for: a cluster with `.blocksareclusters`, or else one.
    pub unit: Extent,
    /// Whether nothing is to be launched.
    pub is_empty: bool,
}

impl Plan {
    pub(crate) const fn of(request: &Request, kernel: &KernelFacts, chosen: &AutoSizes) -> Self {
        let block = match (&request.block, &kernel.required_block, &chosen.block) {
            // The driver runs a block of one thread as the block that the kernel requires.
            (Choice::Sized(block), Some(required), _) if block.is_known() && block.may_be_one() => {
                Extent::of(*required)
            }
            (Choice::Sized(block), ..) => *block,
            (_, Some(required), _) => Extent::of(*required),
            (_, None, Some(chosen)) => Extent::new(*chosen),
            (_, None, None) => Extent::UNKNOWN,
        };
        let (unit, cluster) = (kernel.grid_unit(), request.cluster_of(kernel));
        let grid = match (&request.grid, &request.elements, &chosen.grid) {
            (Choice::Sized(grid), ..) => *grid,
            (Choice::Auto, _, Some(chosen)) => Extent::new(*chosen),
            // The program left both the grid and the block open, so the grid takes whole clusters.
            (Choice::Omitted, Some(elements), _) if matches!((&request.block, &cluster), (Choice::Auto, Some(_))) => {
                rounded_up(grid_covering(elements, &block, &unit), &request.grid_step(kernel))
            }
            (Choice::Omitted, Some(elements), _) => grid_covering(elements, &block, &unit),
            _ => Extent::UNKNOWN,
        };
        Self { grid, block, shared: request.shared_bytes(), cluster, unit, is_empty: request.is_empty() }
    }

    /// The threads that one unit of the grid has on `axis`.
    #[inline]
    pub const fn stride(&self, axis: usize) -> u64 {
        self.block.axes[axis].saturating_mul(self.unit.axes[axis])
    }

    /// The threads of the launch on `axis`, if they are known.
    pub const fn threads(&self, axis: usize) -> Option<u128> {
        match self.grid.known[axis] && self.block.known[axis] {
            true => Some(self.grid.axes[axis] as u128 * self.stride(axis) as u128),
            false => None,
        }
    }

    /// The blocks of the launch.
    pub const fn blocks(&self) -> u128 {
        self.grid.volume().saturating_mul(self.unit.volume())
    }

    /// The least grid that covers `elements`.
    pub const fn covering(&self, elements: &Extent) -> Extent {
        grid_covering(elements, &self.block, &self.unit)
    }

    /// The numbers for the driver, if all are known and fit its types. An empty grid is all zeros.
    #[inline]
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

/// The least grid with a thread for each of `elements`, if each of its units has `unit` blocks of `block` threads.
#[inline(always)]
pub(crate) const fn grid_covering(elements: &Extent, block: &Extent, unit: &Extent) -> Extent {
    /// The units on one axis, if they are known.
    #[inline(always)]
    const fn on(axis: usize, elements: &Extent, block: &Extent, unit: &Extent) -> (u64, bool) {
        match (elements.axes[axis], block.axes[axis].saturating_mul(unit.axes[axis])) {
            (_, stride) if stride == 0 || !(elements.known[axis] && block.known[axis]) => (1, false),
            (elements @ (0 | 1), _) => (elements, true),
            (elements, stride) => ((elements - 1) / stride + 1, true),
        }
    }
    let (x, y, z) = (on(0, elements, block, unit), on(1, elements, block, unit), on(2, elements, block, unit));
    Extent { axes: [x.0, y.0, z.0], known: [x.1, y.1, z.1], out_of_range: None }
}

/// `grid` with each known axis a multiple of that of `step`.
const fn rounded_up(mut grid: Extent, step: &Extent) -> Extent {
    let mut axis = 0;
    while axis < 3 {
        if grid.known[axis] {
            grid.axes[axis] = round_up(grid.axes[axis], step.axes[axis]);
        }
        axis += 1;
    }
    grid
}

impl Request {
    /// Whether there is no work, so that the launch is skipped. A grid of zero with `elements` that are not zero is a
    /// mistake, whatever `skip_empty` says.
    #[inline]
    pub(crate) const fn is_empty(&self) -> bool {
        let may_skip = self.skip_empty && matches!(&self.grid, Choice::Sized(grid) if grid.has_zero());
        match &self.elements {
            Some(elements) => elements.has_zero() || (may_skip && !elements.is_known()),
            None => may_skip,
        }
    }

    /// Bytes of dynamic shared memory; 0 if not known.
    #[inline]
    pub(crate) const fn shared_bytes(&self) -> u64 {
        match &self.shared {
            Some(shared) if shared.known[0] => shared.axes[0],
            _ => 0,
        }
    }

    /// The cluster, the launch's or the kernel's own.
    #[inline]
    pub(crate) const fn cluster_of(&self, kernel: &KernelFacts) -> Option<Extent> {
        match (&self.cluster, &kernel.required_cluster) {
            (Some(asked), _) => Some(*asked),
            (None, Some(required)) => Some(Extent::of(*required)),
            (None, None) => None,
        }
    }

    /// What each axis of the grid must be a multiple of.
    pub const fn grid_step(&self, kernel: &KernelFacts) -> Extent {
        match self.cluster_of(kernel) {
            Some(cluster) if !kernel.grid_counts_clusters => cluster,
            _ => Extent::ONE,
        }
    }
}
