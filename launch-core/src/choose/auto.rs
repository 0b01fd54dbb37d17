//! Chooses the sizes of `block = auto` and `grid = auto`.

use crate::check::case::Case;
use crate::check::shape as rules;
use crate::gpu::device::Gpu;
use crate::gpu::limits::WARP;
use crate::gpu::occupancy::saturate_u32;
use crate::model::bounds::{Bound, Bounds};
use crate::model::kernel::KernelFacts;
use crate::model::key::Key;
use crate::model::plan::grid_covering;
use crate::model::request::{Choice, Request};
use crate::size::extent::Extent;
use crate::size::number::{Number, max, min, round_down};
use crate::size::shape::{Axis, Dim3};

/// Threads of a block, best first where occupancy is equal. `docs/performance.md` has the timings.
const PREFERRED: [u64; 11] = [256, 128, 512, 1024, 64, 32, 16, 8, 4, 2, 1];

/// The width of a block with several axes, if the data is at least that wide. A stencil is 2% faster with two warps
/// than with one.
const ROW: u64 = 2 * WARP;

/// A small launch gets smaller blocks so that more SMs have work, but none below this: one warp cannot hide latency.
const MIN_SPREAD_BLOCK: u64 = 2 * WARP;

/// The closure given for `shared`, if there is one. It returns the bytes for a block.
pub type PerBlock<'a> = Option<&'a dyn Fn(Dim3) -> Number>;

/// A block that `auto` considers.
#[derive(Clone, Copy)]
struct Candidate {
    block: [u64; 3],
    threads: u64,
    /// The threads resident on one SM with this block, on the GPU that holds the fewest.
    resident: u64,
}

impl Case {
    /// Chooses the block for `block = auto` on `gpus`, and then calls `shared` for that block.
    ///
    /// The block is the first of `PREFERRED` with the highest occupancy, halved while it would leave SMs idle.
    pub fn with_auto_block(self, gpus: &[Gpu], shared: PerBlock<'_>) -> Self {
        if !matches!(self.request.block, Choice::Auto) || self.kernel.required_block.is_some() {
            return self.with_shared(shared);
        }
        let least = self.least_block();
        let (room, mut best) = (threads_per_sm(gpus), None::<Candidate>);
        for threads in PREFERRED {
            let most_resident = best.map_or(0, |best| best.resident);
            // A block below a warp takes the room of a whole one, so it is only ever a last resort.
            if most_resident >= room || (threads < WARP && best.is_some()) {
                break;
            }
            best = self.candidate(&least, threads, gpus, shared).filter(|new| new.resident > most_resident).or(best);
        }
        let Some(mut best) = best else { return self.with_any_block(gpus, shared) };
        while best.threads > MIN_SPREAD_BLOCK
            && self.leaves_sms_idle(&Extent::new(best.block), gpus)
            && let Some(smaller @ Candidate { resident: 1.., .. }) =
                self.candidate(&least, best.threads / 2, gpus, shared)
        {
            best = smaller;
        }
        self.with_block(Extent::new(best.block), shared)
    }

    /// The candidate with this many `threads` that is at least `least` on each axis, or `None` if it is illegal.
    fn candidate(&self, least: &Extent, threads: u64, gpus: &[Gpu], shared: PerBlock<'_>) -> Option<Candidate> {
        if threads > self.bounds.threads.limit.into() || least.volume() > threads.into() {
            return None;
        }
        let block = self.request.arrange(*least, threads, &self.bounds);
        // A `Case` is large, so it is copied only if `shared` or a cooperative grid depends on the block.
        let resident = if shared.is_none() && !self.request.cooperative {
            self.resident_threads(gpus, threads)
        } else {
            let case = self.with_block(block, shared);
            let has_room = shared.is_none()
                || rules::shared(case.request.shared_bytes(), self.kernel.static_shared, &self.bounds).is_none();
            let fits = has_room && (!self.request.cooperative || case.with_resident_on(gpus).is_legal());
            fits.then(|| case.resident_threads(gpus, threads))?
        };
        Some(Candidate { block: block.axes, threads, resident })
    }

    /// Whether `elements` take fewer of this `block` than one of `gpus` has SMs, and a smaller block would give more.
    fn leaves_sms_idle(&self, block: &Extent, gpus: &[Gpu]) -> bool {
        let (Some(elements), None) = (&self.request.elements, self.request.size(Key::Grid)) else { return false };
        let unit = self.kernel.grid_unit();
        let blocks = grid_covering(elements, block, &unit).volume().saturating_mul(unit.volume());
        !self.request.is_empty() && gpus.iter().any(|gpu| gpu.sms.is_some_and(|sms| blocks < sms.into()))
    }

    /// The fallback when no preferred block is legal. A cooperative launch tries every block of powers of two, since
    /// its grid may fit only with a shape that wastes few threads.
    fn with_any_block(self, gpus: &[Gpu], shared: PerBlock<'_>) -> Self {
        let blocks = self.powers_of_two().take_while(|_| self.request.cooperative);
        let found =
            blocks.map(|block| self.with_block(block, shared)).find(|case| case.with_resident_on(gpus).is_legal());
        // No block helps. Take a legal one, so that the error blames the key that is at fault.
        let threads = min(PREFERRED[0], max(self.bounds.threads.limit as u64, 1));
        found.unwrap_or_else(|| self.with_block(self.request.arrange(Extent::ONE, threads, &self.bounds), shared))
    }

    /// Each block of powers of two whose threads are within the limit, from the widest on.
    pub fn powers_of_two(&self) -> impl Iterator<Item = Extent> + use<> {
        const POWERS: u32 = 11;
        let most = self.bounds.threads.limit;
        let powers = |next: u32| [POWERS - 1 - next / POWERS.pow(2), next / POWERS % POWERS, next % POWERS];
        let blocks = (0..POWERS.pow(3)).map(move |next| Extent::new(powers(next).map(|power| 1 << power)));
        blocks.filter(move |block| block.volume() <= most.into())
    }

    /// Records that the GPU holds `resident` blocks at once. This chooses the grid for `grid = auto`, and lets a
    /// cooperative grid be checked.
    pub const fn with_resident(mut self, resident: Bound) -> Self {
        self.resident = Some(resident);
        if !matches!(self.request.grid, Choice::Auto) {
            return self;
        }
        let plan = self.plan();
        let step = self.request.grid_step(&self.kernel);
        if step.has_zero() || plan.is_empty {
            return self;
        }
        let wanted = match &self.request.elements {
            Some(elements) => plan.covering(elements).axes,
            None => [u64::MAX, 1, 1],
        };
        let mut room = (resident.limit as u128 / step.volume() / plan.unit.volume()) as u64;
        let (mut grid, mut axis) = (step.axes, 0);
        while axis < 3 {
            let allowed = self.bounds.grid[axis].limit as u64 / step.axes[axis];
            let steps = max(min(min(wanted[axis].div_ceil(step.axes[axis]), allowed), room), 1);
            grid[axis] *= steps;
            room /= steps;
            axis += 1;
        }
        // The kernel strides over the rest, so the grid need not cover `elements`.
        self.chosen.grid = Some(grid);
        self
    }

    /// The largest grid that is resident at once, to offer in place of this grid and of `elements`. A launch with
    /// clusters gets `None`, since only the driver knows how they pack.
    pub(crate) const fn largest_resident_grid(&self) -> Option<Extent> {
        let (Some(resident), None, Choice::Sized(_) | Choice::Omitted) =
            (self.resident, self.plan().cluster, self.request.block)
        else {
            return None;
        };
        let request = Request { grid: Choice::Auto, elements: None, ..self.request };
        let largest = Self { request, ..*self }.with_resident(resident);
        if largest.is_legal() { Some(largest.plan().grid) } else { None }
    }

    /// With the fewest SMs that any of `gpus` is known to have.
    #[inline]
    pub const fn with_sms_of(mut self, mut gpus: &[Gpu]) -> Self {
        while let [gpu, rest @ ..] = gpus {
            if let Some(limit) = gpu.sms
                && !matches!(self.sms, Some(least) if least.limit <= limit)
            {
                self.sms = Some(Bound { limit, owner: gpu.owner });
            }
            gpus = rest;
        }
        self
    }

    /// [`Self::with_resident`], with the count computed from occupancy and not asked of the driver. GPUs with an
    /// unknown number of SMs are left out.
    pub const fn with_resident_on(self, gpus: &[Gpu]) -> Self {
        let (threads, mut least, mut next) = (self.plan().block.volume(), None::<Bound>, 0);
        while next < gpus.len() {
            let gpu = &gpus[next];
            if let Some(sms) = gpu.sms {
                let limit = saturate_u32(sms as u64 * self.occupancy(gpu, threads).blocks_per_sm as u64);
                if !matches!(least, Some(least) if least.limit <= limit) {
                    least = Some(Bound { limit, owner: gpu.owner });
                }
            }
            next += 1;
        }
        match least {
            Some(resident) => self.with_sms_of(gpus).with_resident(resident),
            None => self,
        }
    }

    /// The same launch, with the same choices for `auto`, checked against `gpu` alone and the `kernel` there.
    pub const fn on(&self, gpu: &Gpu, kernel: &KernelFacts) -> Self {
        let mut alone = Self::new(self.request, Bounds::of_gpu(gpu, kernel), *kernel);
        alone.chosen = self.chosen;
        alone = alone.with_resident_on(core::slice::from_ref(gpu));
        if self.chosen.grid.is_some() {
            alone.chosen = self.chosen;
        }
        alone
    }

    /// The threads resident on one SM with blocks of `threads`, on whichever of `gpus` holds the fewest.
    const fn resident_threads(&self, gpus: &[Gpu], threads: u64) -> u64 {
        let (mut least, mut next) = (u64::MAX, 0);
        while next < gpus.len() {
            least = min(least, self.occupancy(&gpus[next], threads as u128).threads_per_sm as u64);
            next += 1;
        }
        least
    }

    /// The least block, in powers of two, with which the given or the largest grid covers `elements`.
    const fn least_block(&self) -> Extent {
        let (mut block, mut axis) = (Extent::ONE, 0);
        let (Some(elements), false) = (&self.request.elements, matches!(self.request.grid, Choice::Auto)) else {
            return block;
        };
        let step = self.request.grid_step(&self.kernel);
        while axis < 3 {
            let blocks = match self.request.size(Key::Grid) {
                Some(grid) => grid.axes[axis],
                None => round_down(self.bounds.grid[axis].limit as u64, step.axes[axis]),
            };
            let needed = elements.axes[axis].div_ceil(max(blocks, 1)).div_ceil(self.kernel.grid_unit().axes[axis]);
            block.axes[axis] = min(needed, self.bounds.block[axis].limit as u64).next_power_of_two();
            axis += 1;
        }
        block
    }

    /// Takes `block` as the choice for `block = auto`, and calls `shared` for it.
    #[inline]
    pub fn with_block(mut self, block: Extent, shared: PerBlock<'_>) -> Self {
        self.chosen.block = Some(block.axes);
        self.with_shared(shared)
    }

    /// Calls the closure `shared` for the block. It is not called for an illegal block, on which the program's
    /// arithmetic might overflow.
    #[inline]
    fn with_shared(mut self, shared: PerBlock<'_>) -> Self {
        if let Some(shared) = shared {
            let block = self.plan().block;
            let legal = block.dim3().filter(|size| (1..=self.bounds.threads.limit.into()).contains(&size.volume()));
            self.request.shared = Some(legal.map_or(Extent::UNKNOWN, |block| Extent::ONE.with(Axis::X, shared(block))));
        }
        self
    }
}

impl Request {
    /// Doubles the axes of `block` until it has `threads`: x up to [`ROW`], so that memory accesses
    /// coalesce, then y and z in turn as far as the data reaches, then x again.
    const fn arrange(&self, mut block: Extent, threads: u64, bounds: &Bounds) -> Extent {
        let data = match &self.elements {
            Some(elements) => elements.axes,
            None => [1; 3],
        };
        let mut doublings = threads.ilog2().saturating_sub(block.volume().ilog2());
        while doublings > 0 {
            let [x, y, z] = block.axes;
            let room_on_y = y < data[1] && y * 2 <= bounds.block[1].limit as u64;
            let room_on_z = z < data[2] && z * 2 <= bounds.block[2].limit as u64;
            if !room_on_y && !room_on_z && x << doublings <= bounds.block[0].limit as u64 {
                block.axes[0] <<= doublings;
                break;
            }
            let axis = match (x < min(data[0], ROW), room_on_y, room_on_z) {
                (false, true, _) if y <= z || !room_on_z => 1,
                (false, _, true) => 2,
                _ if x * 2 <= bounds.block[0].limit as u64 => 0,
                _ => break,
            };
            block.axes[axis] *= 2;
            doublings -= 1;
        }
        block
    }
}

/// The most threads that every one of `gpus` holds on an SM.
const fn threads_per_sm(gpus: &[Gpu]) -> u64 {
    match gpus {
        [] => u64::MAX,
        [first, rest @ ..] => min(first.limits.max_threads_per_sm as u64, threads_per_sm(rest)),
    }
}
