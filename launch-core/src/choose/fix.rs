//! Finds a legal launch near an illegal one.

use crate::check::case::{Case, Findings};
use crate::check::rule::Rule;
use crate::check::shape as rules;
use crate::gpu::limits::WARP;
use crate::model::bounds::{Bound, Bounds};
use crate::model::key::Key;
use crate::model::request::{Choice, Request};
use crate::size::extent::Extent;
use crate::size::number::{max, min, round_down, round_up, saturate};
use crate::size::shape::Axis;

/// A request that passes every rule that the original was checked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fix {
    /// The request to write instead.
    pub request: Request,
    /// What was changed, and how its threads compare with those asked for.
    pub remedy: Remedy,
    /// Whether it has more threads than were asked for, so that the kernel must check its bounds.
    pub has_spare_threads: bool,
}

impl Fix {
    const fn new(request: Request, remedy: Remedy) -> Self {
        Self { request, remedy, has_spare_threads: false }
    }
}

/// What a [`Fix`] did to the grid and the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The sizes changed, and each axis has at least the threads asked for.
    Resized,
    /// The grid and the block changed places.
    Swapped,
    /// This axis of the grid and x changed places.
    Moved(Axis),
    /// It has at least the threads asked for, but spread over other axes.
    Folded,
    /// No legal launch has that many threads.
    TooLarge,
    /// The grid is `auto` or was made smaller. It may have far fewer threads, so the kernel must loop over its data.
    Looping,
    /// Some size is not known, so the fix is legal but may have fewer threads.
    Partial,
}

impl Case {
    /// Finds one request that fixes all violations together, and checks it before returning it.
    ///
    /// It ignores the violations that no other shape would fix: a negative or oversized number, too much shared memory,
    /// code for another GPU, and the strict checks.
    pub const fn fix(&self) -> Option<Fix> {
        let mut case = Self { resident: None, ..*self };
        case.chosen.grid = None;
        case.ignore_unfixable();
        case.fix_cluster();
        case.request.cooperative &= rules::cooperative_supported(&case.request, &case.bounds).is_none();
        let mut fix = case.fix_geometry();
        let wanted = case.wanted_threads(false);
        case.request = fix.request;
        if matches!(case.request.grid, Choice::Auto) && !case.plan().block.same_as(&self.plan().block) {
            fix.remedy = Remedy::Looping;
        }

        if case.request.cooperative && !case.plan().is_empty {
            // The count of resident blocks holds only for the original block. For another, rely on one block for each
            // SM.
            let resident =
                if case.has_same_blocks_as(self) && self.resident.is_some() { self.resident } else { self.sms };
            if !matches!(case.request.grid, Choice::Auto) && !case.stays_resident(self, resident) {
                (case.request.grid, case.request.elements) = (Choice::Auto, self.request.elements);
                case.ignore_unfixable();
                fix = Fix::new(case.request, Remedy::Looping);
            }
            if let Some(resident) = resident {
                case = case.with_resident(resident);
            }
        }
        if let (Some(wanted), Remedy::Resized | Remedy::Moved(_) | Remedy::Folded) = (wanted, fix.remedy) {
            let (plan, asked) = (case.plan(), self.plan());
            let is_new = !plan.grid.same_as(&asked.grid) || !plan.block.same_as(&asked.block);
            fix.has_spare_threads = is_new && plan.grid.volume().saturating_mul(plan.block.volume()) > product(wanted);
        }
        if case.is_legal() { Some(fix) } else { None }
    }

    /// Removes the causes of the violations that [`Self::fix`] ignores, mostly by making their values unknown.
    const fn ignore_unfixable(&mut self) {
        let Request { grid, elements, block, shared, cluster, .. } = &mut self.request;
        if let Some(shared) = shared {
            shared.out_of_range = None;
        }
        if let Choice::Sized(size) = grid {
            make_unknown(size, &Axis::ALL);
        }
        if let Choice::Sized(size) = block {
            match self.kernel.required_block {
                // A block with a zero does not show how many threads were meant, so take the required one and keep the
                // grid.
                Some(required) if size.has_zero() => *size = Extent::of(required),
                _ => make_unknown(size, &[Axis::X]),
            }
        }
        if let Some(size) = elements {
            make_unknown(size, if self.is_config { &Axis::ALL } else { &[] });
        }
        if let Some(size) = cluster {
            make_unknown(size, &[]);
        }
        if rules::shared(self.request.shared_bytes(), self.kernel.static_shared, &self.bounds).is_some() {
            self.request.shared = Some(Extent::UNKNOWN);
        }
        (self.kernel.static_shared, self.kernel.launch_usage, self.bounds.cannot_run) = (0, None, None);
    }

    /// Whether the block, the shared memory and the cluster are those of `other`, so that as many blocks are resident.
    const fn has_same_blocks_as(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.plan(), other.plan());
        ours.block.same_as(&theirs.block)
            && ours.shared == theirs.shared
            && self.request.grid_step(&self.kernel).same_as(&other.request.grid_step(&other.kernel))
    }

    /// Whether this cooperative grid is known to fit on the GPU, so that it can be offered in place of the `asked` one.
    const fn stays_resident(&self, asked: &Self, resident: Option<Bound>) -> bool {
        let plan = self.plan();
        match resident {
            _ if !plan.grid.is_known() && !plan.block.same_as(&asked.plan().block) => false,
            Some(_) if plan.cluster.is_some() && asked.resident.is_none() => false,
            Some(_) => rules::cooperative_fits(&plan, resident).is_none(),
            // With no GPU known, only a launch that is no larger than the program's own is safe to offer.
            None => plan.blocks() <= asked.plan().blocks() && plan.block.volume() <= asked.plan().block.volume(),
        }
    }

    const fn fix_cluster(&mut self) {
        if rules::required_cluster(&self.plan(), &self.kernel).is_some() {
            self.request.cluster = Some(match self.kernel.required_cluster {
                Some(required) => Extent::of(required),
                None => Extent::ONE,
            });
        }
        if let Some(cluster) = &mut self.request.cluster {
            *cluster = zeros_as_ones(*cluster);
        }
        let Some(cluster) = self.plan().cluster else { return };
        match rules::cluster_size(&self.request, &cluster, &self.bounds) {
            None => {}
            Some(finding) if matches!(finding.rule, Rule::ClusterUnsupported) => {
                self.request.cluster = Some(Extent::ONE)
            }
            Some(_) if cluster.volume() <= self.bounds.cluster.limit as u128 => {
                self.request.non_portable_cluster = true
            }
            Some(_) => {
                let bound = rules::cluster_bound(&self.request, &self.bounds);
                self.request.cluster = shrink(cluster.axes, [1; 3], &[bound; 3], bound);
            }
        }
    }

    /// Fixes the grid and the block. The remedies that need the least change to the kernel are tried first.
    const fn fix_geometry(&self) -> Fix {
        let plan = self.plan();
        if self.is_legal() {
            return Fix::new(self.request, Remedy::Resized);
        }
        let mut ignored = Findings::keeping(0);
        let block_is_legal = self.check_block(&plan, &mut ignored);
        if plan.block.volume() > Bounds::ANY_GPU.threads.limit as u128
            && let Some(fix) = self.swapped()
        {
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
        // Try other blocks, unless the block is `auto` or not known yet.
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
            Fix::new(self.rewritten(block, grid, false), Remedy::TooLarge)
        }
    }

    /// Tries the grid and the block exchanged. If no GPU allows the block and the grid is a multiple of 32, they were
    /// most likely swapped.
    const fn swapped(&self) -> Option<Fix> {
        match (self.request.size(Key::Grid), self.request.size(Key::Block)) {
            (Some(grid), Some(block)) if grid.is_known() && block.is_known() && grid.volume() % WARP as u128 == 0 => {
                self.attempt(*grid, *block, Remedy::Swapped)
            }
            _ => None,
        }
    }

    /// Tries exchanging an axis of the grid that is too long with x, which has a far higher limit.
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
        let (step, largest) = (self.step(), self.within_grid(Extent::new([u64::MAX; 3])).axes);
        let blocks = product(wanted).div_ceil(block.volume());
        let z = round_up(saturate(blocks.div_ceil(largest[0] as u128 * largest[1] as u128)), step[2]);
        let y = round_up(saturate(blocks.div_ceil(largest[0] as u128 * z as u128)), step[1]);
        let x = round_up(saturate(blocks.div_ceil(y as u128 * z as u128)), step[0]);
        self.attempt(block, Extent::new([x, y, z]), Remedy::Folded)
    }

    /// The fix for a launch with unknown sizes, whose threads cannot be counted: each known axis is brought within its
    /// limit.
    const fn partial(&self, block: Extent) -> Fix {
        let grid = self.plan().grid;
        if matches!(self.request.grid, Choice::Omitted) && block.is_known() && !self.plan().block.is_known() {
            let fix = Self { request: self.request.block(block), ..*self }.fix_geometry();
            return if matches!(fix.remedy, Remedy::Resized) { Fix::new(fix.request, Remedy::Partial) } else { fix };
        }
        if let Some(fix) = self.moved(block, grid) {
            return fix;
        }
        let request = self.rewritten(block, self.within_grid(grid), false);
        let kept = Request { grid: self.request.grid, elements: self.request.elements, ..request };
        if (Self { request: kept, ..*self }).is_legal() {
            return Fix::new(kept, Remedy::Partial);
        }
        let (asked, fixed) = (grid.axes, self.within_grid(grid).axes);
        if fixed[0] < asked[0] || fixed[1] < asked[1] || fixed[2] < asked[2] {
            return Fix::new(request, Remedy::Looping);
        }
        Fix { request, remedy: Remedy::Partial, has_spare_threads: !grid.same_as(&Extent::new(fixed)) }
    }

    /// The fix with this block and this grid, if that is legal.
    const fn attempt(&self, block: Extent, grid: Extent, remedy: Remedy) -> Option<Fix> {
        let request = self.rewritten(block, grid, matches!(remedy, Remedy::Resized | Remedy::Swapped));
        if (Self { request, ..*self }).is_legal() { Some(Fix::new(request, remedy)) } else { None }
    }

    /// The request with this block and this grid. A key that already leads to the right size is left as written.
    const fn rewritten(&self, block: Extent, grid: Extent, keep_elements: bool) -> Request {
        let mut case = *self;
        // `auto` would choose anew for another grid, so the fix names the block that it was made for.
        let is_chosen = matches!(self.request.block, Choice::Auto) && block.is_known();
        if !block.same_as(&self.plan().block) || (is_chosen && !keep_elements) {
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

    /// The threads asked for on each axis, or `None` if they are not known. A zero in the block counts as 1. With
    /// `.blocksareclusters`, each cluster counts as one block.
    const fn wanted_threads(&self, block_is_legal: bool) -> Option<[u128; 3]> {
        let plan = self.plan();
        let block = zeros_as_ones(plan.block);
        let (mut wanted, mut axis) = ([1; 3], 0);
        let grid = match (&self.request.grid, &self.request.elements) {
            (Choice::Sized(grid), _) if grid.is_known() && (block.is_known() || block_is_legal) && !plan.is_empty => {
                Some(grid)
            }
            (Choice::Omitted, Some(elements)) if elements.is_known() && block.is_known() && !plan.is_empty => None,
            _ => return None,
        };
        while axis < 3 {
            if let Some(grid) = grid {
                wanted[axis] = grid.axes[axis] as u128 * block.axes[axis] as u128;
            }
            if let (Some(elements), true) = (&self.request.elements, block.known[axis])
                && let needed = elements.axes[axis].div_ceil(plan.unit.axes[axis]) as u128
                && needed > wanted[axis]
            {
                wanted[axis] = needed;
            }
            axis += 1;
        }
        Some(wanted)
    }

    /// What each axis of the grid must be a multiple of.
    const fn step(&self) -> [u64; 3] {
        self.request.grid_step(&self.kernel).axes
    }

    /// The smallest grid of whole clusters that has the `wanted` threads with this block.
    const fn grid_for(&self, wanted: [u128; 3], block: &Extent) -> Extent {
        let (step, mut grid, mut axis) = (self.step(), [1; 3], 0);
        while axis < 3 {
            grid[axis] = round_up(saturate(wanted[axis].div_ceil(block.axes[axis] as u128)), step[axis]);
            axis += 1;
        }
        Extent::new(grid)
    }

    /// Rounds `grid` up to whole clusters, and cuts it to the limits.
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

    /// The smallest block, in powers of two, with which the largest legal grid has the `wanted` threads.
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

    /// A legal block that is close to `asked`, and if possible no smaller than `least`.
    const fn legal_block(&self, asked: [u64; 3], least: [u64; 3]) -> Extent {
        match (self.kernel.required_block, shrink(asked, least, &self.bounds.block, self.bounds.threads)) {
            (Some(required), _) => Extent::of(required),
            (None, Some(block)) => block,
            (None, None) => Extent::ONE,
        }
    }
}

const fn product(threads: [u128; 3]) -> u128 {
    threads[0].saturating_mul(threads[1]).saturating_mul(threads[2])
}

/// Makes an axis unknown if it is out of range for a `u64`, or if it is one of `axes` and zero.
const fn make_unknown(size: &mut Extent, axes: &[Axis]) {
    *size = Extent { out_of_range: None, ..size.without_zeros_on(axes) };
}

const fn zeros_as_ones(mut size: Extent) -> Extent {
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
        // A size with one axis keeps as many whole warps as fit. Otherwise the axis drops to the next power of two.
        let is_row = size.volume() == length as u128 && most >= WARP;
        size.axes[axis] = max(if is_row { round_down(most, WARP) } else { 1 << (length - 1).ilog2() }, least[axis]);
    }
    Some(size)
}
