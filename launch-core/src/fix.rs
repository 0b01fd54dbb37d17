//! Finds a legal launch near an illegal one.

use crate::bounds::Bound;
use crate::case::{Case, Findings};
use crate::limits::WARP;
use crate::number::{max, min, round_down, round_up, saturate};
use crate::request::{Choice, Extent, Key, Request};
use crate::{Axis, Rule, rules};

/// A request that passes every rule that the original was judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fix {
    /// The request to write instead.
    pub request: Request,
    /// How its threads relate to those asked for.
    pub remedy: Remedy,
}

/// What a [`Fix`] did to the grid and the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// On each axis it has at least the threads asked for.
    Resized,
    /// The grid and the block changed places.
    Swapped,
    /// This axis of the grid and x changed places.
    Moved(Axis),
    /// It has at least the threads asked for, spread over other axes.
    Folded,
    /// No legal launch has that many threads.
    TooLarge,
    /// Some size is not known, so the fix is legal but may have fewer threads.
    Partial,
}

impl Case {
    /// One fix for all violations together. It is judged before it is offered, so there is none when
    /// the kernel itself is at fault.
    pub const fn fix(&self) -> Option<Fix> {
        let mut case = Self { resident: None, ..*self };
        case.forget_unfit();
        case.fix_shared();
        case.fix_cluster();
        case.request.cooperative &= rules::cooperative_supported(&case.request, &case.bounds).is_none();
        let fix = case.fix_geometry();
        case.request = fix.request;
        // A fix for the shape is still worth having when the PTX needs building again.
        case.bounds.cannot_run = None;
        if case.is_legal() { Some(fix) } else { None }
    }

    const fn forget_unfit(&mut self) {
        let Request { grid, elements, block, shared, cluster, .. } = &mut self.request;
        shared.unfit = None;
        if let Choice::Sized(size) = grid {
            size.unfit = None;
        }
        if let Choice::Sized(size) = block {
            size.unfit = None;
        }
        if let Some(size) = elements {
            size.unfit = None;
        }
        if let Some(size) = cluster {
            size.unfit = None;
        }
    }

    const fn fix_shared(&mut self) {
        if rules::shared(self.plan().shared, self.kernel.static_shared, &self.bounds).is_some() {
            let room = self.bounds.shared.limit.saturating_sub(self.kernel.static_shared);
            self.request.shared = Extent::new([room as u64, 1, 1]);
        }
    }

    const fn fix_cluster(&mut self) {
        if rules::required_cluster(&self.plan(), &self.kernel).is_some() {
            self.request.cluster = Some(match self.kernel.required_cluster {
                Some(required) => Extent::of(required),
                None => Extent::new([1; 3]),
            });
        }
        if let Some(cluster) = &mut self.request.cluster {
            *cluster = without_zeros(*cluster);
        }
        let Some(cluster) = self.plan().cluster else { return };
        match rules::cluster_size(&self.request, &cluster, &self.bounds) {
            None => {}
            Some(finding) if matches!(finding.rule, Rule::ClusterUnsupported) => self.request.cluster = None,
            Some(_) if cluster.volume() <= self.bounds.cluster.limit as u128 => {
                self.request.non_portable_cluster = true
            }
            Some(_) => {
                let bound = rules::cluster_bound(&self.request, &self.bounds);
                self.request.cluster = shrink(cluster.axes, [1; 3], &[bound; 3], bound);
            }
        }
    }

    /// Tries the remedies for the grid and the block, from the one that changes the kernel least.
    const fn fix_geometry(&self) -> Fix {
        let plan = self.plan();
        if self.is_legal() {
            return Fix { request: self.request, remedy: Remedy::Resized };
        }
        let mut ignored = Findings::NONE;
        let block_is_legal = self.judge_block(&plan, &mut ignored);
        if !block_is_legal && let Some(fix) = self.swapped() {
            return fix;
        }
        let block = if block_is_legal { plan.block } else { self.legal_block(plan.block.axes, [1; 3]) };
        let Some(wanted) = self.wanted_threads(block_is_legal) else { return self.partial(block) };

        if let Some(fix) = self.attempt(block, self.grid_for(wanted, &block), Remedy::Resized) {
            return fix;
        }
        if block_is_legal && let Some(fix) = self.moved(block, self.grid_for(wanted, &block)) {
            return fix;
        }
        // A block that is `auto` or not known yet is not ours to change.
        let (other, widest) = if block.is_known() {
            let widest = [self.bounds.threads.limit as u64, 1, 1];
            (self.legal_block(plan.block.axes, self.least_block_for(wanted)), self.legal_block(widest, [1; 3]))
        } else {
            (block, block)
        };
        if let Some(fix) = self.attempt(other, self.grid_for(wanted, &other), Remedy::Resized) {
            fix
        } else if let Some(fix) = self.folded(block, wanted) {
            fix
        } else if let Some(fix) = self.folded(widest, wanted) {
            fix
        } else {
            let grid = self.within_grid(self.grid_for(wanted, &block));
            Fix { request: self.rewritten(block, grid, false), remedy: Remedy::TooLarge }
        }
    }

    /// A grid of whole warps beside an oversized block is most likely the block.
    const fn swapped(&self) -> Option<Fix> {
        match (self.request.size(Key::Grid), self.request.size(Key::Block)) {
            (Some(grid), Some(block)) if grid.is_known() && block.is_known() && grid.volume() % WARP as u128 == 0 => {
                self.attempt(*grid, *block, Remedy::Swapped)
            }
            _ => None,
        }
    }

    const fn moved(&self, block: Extent, mut grid: Extent) -> Option<Fix> {
        let axis = if grid.axes[1] > self.bounds.grid[1].limit as u64 { Axis::Y } else { Axis::Z };
        if self.request.elements.is_some() || grid.axes[axis as usize] <= self.bounds.grid[axis as usize].limit as u64 {
            return None;
        }
        grid.axes.swap(0, axis as usize);
        grid.known.swap(0, axis as usize);
        self.attempt(block, grid, Remedy::Moved(axis))
    }

    /// Spreads the blocks over the axes, with as few as possible on z and then on y.
    const fn folded(&self, block: Extent, wanted: [u128; 3]) -> Option<Fix> {
        let threads = wanted[0].saturating_mul(wanted[1]).saturating_mul(wanted[2]);
        let (step, largest) = (self.step(), self.within_grid(Extent::new([u64::MAX; 3])).axes);
        let blocks = threads.div_ceil(block.volume());
        let z = round_up(saturate(blocks.div_ceil(largest[0] as u128 * largest[1] as u128)), step[2]);
        let y = round_up(saturate(blocks.div_ceil(largest[0] as u128 * z as u128)), step[1]);
        let x = round_up(saturate(blocks.div_ceil(y as u128 * z as u128)), step[0]);
        self.attempt(block, Extent::new([x, y, z]), Remedy::Folded)
    }

    /// For a launch whose threads cannot be counted yet: each known axis is brought within limits.
    const fn partial(&self, block: Extent) -> Fix {
        let grid = self.plan().grid;
        if let Some(fix) = self.moved(block, grid) {
            return fix;
        }
        let mut request = self.rewritten(block, self.within_grid(without_zeros(grid)), false);
        let kept = Request { grid: self.request.grid, elements: self.request.elements, ..request };
        if (Self { request: kept, ..*self }).is_legal() {
            request = kept;
        }
        Fix { request, remedy: Remedy::Partial }
    }

    const fn attempt(&self, block: Extent, grid: Extent, remedy: Remedy) -> Option<Fix> {
        let request = self.rewritten(block, grid, matches!(remedy, Remedy::Resized | Remedy::Swapped));
        if (Self { request, ..*self }).is_legal() { Some(Fix { request, remedy }) } else { None }
    }

    /// The request with this block and this grid, changing no key that gives them already.
    const fn rewritten(&self, block: Extent, grid: Extent, keep_elements: bool) -> Request {
        let mut case = *self;
        if !block.same_as(&self.plan().block) {
            case.request.block = Choice::Sized(block);
        }
        if !keep_elements {
            case.request.elements = None;
        }
        if !keep_elements || !grid.same_as(&case.plan().grid) {
            case.request.grid = Choice::Sized(grid);
        }
        case.request
    }

    /// The threads asked for on each axis, if they can be told. A zero is taken to mean 1.
    const fn wanted_threads(&self, block_is_legal: bool) -> Option<[u128; 3]> {
        let plan = self.plan();
        let block = without_zeros(plan.block);
        let (mut wanted, mut axis) = ([1; 3], 0);
        let grid = match (&self.request.grid, &self.request.elements) {
            (Choice::Sized(grid), _) if grid.is_known() && (block.is_known() || block_is_legal) => Some(grid),
            (Choice::Omitted, Some(elements)) if elements.is_known() && block.is_known() && !plan.is_empty => None,
            _ => return None,
        };
        while axis < 3 {
            if let Some(grid) = grid {
                wanted[axis] = max(grid.axes[axis], 1) as u128 * block.axes[axis] as u128;
            }
            if let (Some(elements), true) = (&self.request.elements, block.known[axis] && !plan.is_empty)
                && elements.axes[axis] as u128 > wanted[axis]
            {
                wanted[axis] = elements.axes[axis] as u128;
            }
            axis += 1;
        }
        Some(wanted)
    }

    const fn step(&self) -> [u64; 3] {
        self.request.grid_step(&self.kernel).axes
    }

    const fn grid_for(&self, wanted: [u128; 3], block: &Extent) -> Extent {
        let (step, mut grid, mut axis) = (self.step(), [1; 3], 0);
        while axis < 3 {
            grid[axis] = round_up(saturate(wanted[axis].div_ceil(block.axes[axis] as u128)), step[axis]);
            axis += 1;
        }
        Extent::new(grid)
    }

    /// `grid` in whole clusters, and no larger than the limits.
    const fn within_grid(&self, mut grid: Extent) -> Extent {
        let (step, mut axis) = (self.step(), 0);
        while axis < 3 {
            if grid.known[axis] {
                let largest = max(round_down(self.bounds.grid[axis].limit as u64, step[axis]), 1);
                grid.axes[axis] = min(round_up(grid.axes[axis], step[axis]), largest);
            }
            axis += 1;
        }
        grid
    }

    /// The least block with which the largest grid reaches `wanted`.
    const fn least_block_for(&self, wanted: [u128; 3]) -> [u64; 3] {
        let largest = self.within_grid(Extent::new([u64::MAX; 3])).axes;
        let (mut least, mut axis) = ([1; 3], 0);
        while axis < 3 {
            let needed = saturate(wanted[axis].div_ceil(largest[axis] as u128));
            least[axis] = min(needed, u32::MAX as u64).next_power_of_two();
            axis += 1;
        }
        least
    }

    /// A legal block like `asked`, and if possible no smaller than `least`.
    const fn legal_block(&self, asked: [u64; 3], least: [u64; 3]) -> Extent {
        match (self.kernel.required_block, shrink(asked, least, &self.bounds.block, self.bounds.threads)) {
            (Some(required), _) => Extent::of(required),
            (None, Some(block)) => block,
            (None, None) => Extent::new([1; 3]),
        }
    }
}

const fn without_zeros(mut size: Extent) -> Extent {
    size.axes = [max(size.axes[0], 1), max(size.axes[1], 1), max(size.axes[2], 1)];
    size
}

/// Brings each axis between `least` and its limit, then cuts the longest until the product fits.
const fn shrink(asked: [u64; 3], least: [u64; 3], limits: &[Bound; 3], product: Bound) -> Option<Extent> {
    let (mut size, mut axis) = (Extent::new(asked), 0);
    while axis < 3 {
        size.axes[axis] = min(max(asked[axis], least[axis]), max(limits[axis].limit as u64, 1));
        axis += 1;
    }
    let most = product.limit as u64;
    while size.volume() > most as u128 {
        let (mut longest, mut axis) = (None::<usize>, 0);
        while axis < 3 {
            if size.axes[axis] > least[axis] && !matches!(longest, Some(other) if size.axes[other] > size.axes[axis]) {
                longest = Some(axis);
            }
            axis += 1;
        }
        let Some(axis) = longest else { return None };
        let length = size.axes[axis];
        // A row keeps all the warps that fit; anything else falls to the next power of two.
        let is_row = size.volume() == length as u128 && most >= WARP;
        size.axes[axis] = max(if is_row { round_down(most, WARP) } else { 1 << (length - 1).ilog2() }, least[axis]);
    }
    Some(size)
}
