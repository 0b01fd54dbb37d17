//! Chooses the sizes of `block = auto` and `grid = auto`.

use crate::bounds::{Bound, Bounds};
use crate::case::Case;
use crate::kernel::Kernel;
use crate::limits::WARP;
use crate::number::{max, min, round_down, round_up};
use crate::occupancy::amount;
use crate::plan::covering;
use crate::request::{Choice, Extent, Key, Request};
use crate::{Axis, Gpu, rules};

/// Threads of a block, best first where occupancy is equal. `docs/performance.md` has the timings.
const PREFERRED: [u64; 11] = [256, 128, 512, 1024, 64, 32, 16, 8, 4, 2, 1];

/// The width of a block over data that is wider. A stencil is 2% faster with two warps than with one.
const ROW: u64 = 2 * WARP;

impl Case {
    /// Settles `block = auto`: the legal power of two that keeps most threads resident on `gpus`.
    pub const fn with_auto_block(self, gpus: &[Gpu]) -> Self {
        if !matches!(self.request.block, Choice::Auto) {
            return self;
        }
        if let Some(required) = self.kernel.required_block {
            return self.with_block(Extent::of(required));
        }
        let (least, room) = (self.least_block(), threads_per_sm(gpus));
        let (mut best, mut most_resident, mut next) = (None, 0, 0);
        while next < PREFERRED.len() && most_resident < room {
            let threads = PREFERRED[next];
            next += 1;
            // A block below a warp takes the room of a whole one, so it is only ever a last resort.
            let is_idle = threads < WARP && best.is_some();
            if is_idle || threads > self.bounds.threads.limit as u64 || least.volume() > threads as u128 {
                continue;
            }
            let resident = self.resident_threads(gpus, threads);
            if resident > most_resident {
                let candidate = self.with_block(self.request.arrange(least, threads, &self.bounds));
                if !self.request.cooperative || candidate.with_resident_on(gpus).is_legal() {
                    (best, most_resident) = (Some(candidate), resident);
                }
            }
        }
        match best {
            Some(best) => best,
            None => self.with_any_block(gpus),
        }
    }

    /// The threads of `block = auto` where [nothing constrains it](Request::takes_usual_block), so that
    /// they can be worked out once for a kernel.
    pub const fn usual_threads(gpu: &Gpu, kernel: Kernel) -> u32 {
        let open = Self::new(Request::new().auto_block(), Bounds::of_gpu(gpu, &kernel), kernel);
        open.with_auto_block(core::slice::from_ref(gpu)).plan().block.volume() as u32
    }

    /// Tries every block of powers of two: a cooperative grid may fit only with few idle threads.
    const fn with_any_block(self, gpus: &[Gpu]) -> Self {
        const POWERS: u32 = 11;
        let mut next = 0;
        while self.request.cooperative && next < POWERS.pow(3) {
            let powers = [POWERS - 1 - next / POWERS.pow(2), next / POWERS % POWERS, next % POWERS];
            let block = Extent::new([1 << powers[0], 1 << powers[1], 1 << powers[2]]);
            if block.volume() <= self.bounds.threads.limit as u128
                && self.with_block(block).with_resident_on(gpus).is_legal()
            {
                return self.with_block(block);
            }
            next += 1;
        }
        // No block helps. Take a legal one, so that the error blames the key that is at fault.
        let threads = min(PREFERRED[0], max(self.bounds.threads.limit as u64, 1));
        self.with_block(self.request.arrange(Extent::new([1; 3]), threads, &self.bounds))
    }

    /// Settles `grid = auto`, and lets a cooperative grid be judged, now that the GPU is known to
    /// hold a grid of `resident` at once.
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
            Some(elements) => covering(elements, &plan.block).axes,
            None => [u64::MAX, 1, 1],
        };
        let mut room = (resident.limit as u128 / step.volume()) as u64;
        let (mut grid, mut axis) = (step.axes, 0);
        while axis < 3 {
            let allowed = self.bounds.grid[axis].limit as u64 / step.axes[axis];
            let steps = max(min(min(wanted[axis].div_ceil(step.axes[axis]), allowed), room), 1);
            grid[axis] *= steps;
            room /= steps;
            axis += 1;
        }
        // The kernel strides over the rest, so the grid need not cover `elements`.
        self.request.elements = None;
        self.request.grid = Choice::Sized(Extent::new(grid));
        self
    }

    /// [`Self::with_resident`] by arithmetic, for those of `gpus` whose SMs are known.
    pub const fn with_resident_on(self, gpus: &[Gpu]) -> Self {
        let (threads, mut least, mut next) = (self.plan().block.volume(), None::<Bound>, 0);
        while next < gpus.len() {
            let gpu = &gpus[next];
            if let Some(sms) = gpu.sms {
                let limit = amount(sms as u64 * self.occupancy(gpu, threads).blocks_per_sm as u64);
                if !matches!(least, Some(least) if least.limit <= limit) {
                    least = Some(Bound { limit, owner: gpu.owner });
                }
            }
            next += 1;
        }
        match least {
            Some(resident) => self.with_resident(resident),
            None => self,
        }
    }

    /// The threads on the emptiest SM of `gpus`.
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
        let (mut block, mut axis) = (Extent::new([1; 3]), 0);
        let (Some(elements), false) = (&self.request.elements, matches!(self.request.grid, Choice::Auto)) else {
            return block;
        };
        let step = self.request.grid_step(&self.kernel);
        while axis < 3 {
            let blocks = match self.request.size(Key::Grid) {
                Some(grid) => grid.axes[axis],
                None => round_down(self.bounds.grid[axis].limit as u64, step.axes[axis]),
            };
            let needed = elements.axes[axis].div_ceil(max(blocks, 1));
            block.axes[axis] = min(needed, self.bounds.block[axis].limit as u64).next_power_of_two();
            axis += 1;
        }
        block
    }

    /// With `block` as the choice. The program left the grid open too, so it takes whole clusters.
    const fn with_block(mut self, block: Extent) -> Self {
        self.request.block = Choice::Sized(block);
        if matches!(self.request.grid, Choice::Omitted)
            && self.request.cluster_of(&self.kernel).is_some()
            && let plan = self.plan()
            && !plan.is_empty
        {
            let (step, mut grid, mut axis) = (self.request.grid_step(&self.kernel), plan.grid, 0);
            while axis < 3 {
                grid.axes[axis] = round_up(grid.axes[axis], step.axes[axis]);
                axis += 1;
            }
            self.request.grid = Choice::Sized(grid);
        }
        self
    }
}

impl Request {
    /// Whether `block = auto` depends on no more than the kernel, the GPU and the rank of `elements`:
    /// there is no dynamic shared memory, and `bounds` allow a grid for even the least block.
    #[inline]
    pub const fn takes_usual_block(&self, bounds: &Bounds) -> bool {
        let (Self { grid: Choice::Omitted, block: Choice::Auto, elements: Some(elements), .. }, 0) =
            (self, self.shared_bytes())
        else {
            return false;
        };
        rules::grid_axis(elements, bounds, Axis::X).is_none()
            && rules::grid_axis(elements, bounds, Axis::Y).is_none()
            && rules::grid_axis(elements, bounds, Axis::Z).is_none()
    }

    /// With a block of the [usual threads](Case::usual_threads).
    #[inline]
    pub const fn with_usual_block(mut self, threads: u32, bounds: &Bounds) -> Self {
        self.block = Choice::Sized(self.arrange(Extent::new([1; 3]), threads as u64, bounds));
        self
    }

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
