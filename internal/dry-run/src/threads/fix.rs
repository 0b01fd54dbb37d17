//! Tries other shapes of a launch, until one passes the dry run and the rules that compare threads.

use launch_core::__private::{Hazard, Shape};
use launch_core::Dim3;
use launch_ptx::ir::Storage;

use super::survey::Reach;
use super::{BUDGET, Reshape, SURVEY_BUDGET, Threads, Work};
use crate::launch::Launch;
use crate::thread::machine::axes;

/// The most threads of a block on any GPU.
const MOST_THREADS: u32 = 1024;

/// An instruction of the dry run takes about as long as this many steps of a block.
const DRY_RUN_WEIGHT: i64 = 2;

pub(super) struct Search<'a> {
    pub(super) threads: &'a Threads,
    pub(super) launch: &'a Launch<'a>,
    pub(super) reshape: Reshape<'a>,
    pub(super) work: &'a mut Work,
}

impl Search<'_> {
    /// The fix for `hazard`, if a shape is one.
    pub(super) fn fix(&mut self, hazard: &Hazard) -> Option<Shape> {
        match hazard {
            Hazard::ShortGrid { .. } => self.wider_grid(),
            Hazard::UnusedAxis { .. } => {
                self.attempt(self.launch.block, self.threads.without_repeats(self.launch.grid))
            }
            _ => self.other_block(),
        }
    }

    /// The nearest other block that passes with the grid which the launch's own keys then give.
    pub(super) fn passing_block(&mut self) -> Option<Dim3> {
        self.blocks().into_iter().find(|&block| {
            let shape = (self.reshape)(block, None);
            shape.is_some_and(|shape| self.attempt(block, shape.grid) == Some(shape))
        })
    }

    /// Where an index depends on `gridDim`, a wider grid may pass by doing less.
    fn wider_grid(&mut self) -> Option<Shape> {
        let (shape, reach) = (self.trimmed_attempt(self.launch.block, self.launch.grid)?, self.reach(self.launch)?);
        self.reaches_as_far(shape, &reach)?.then_some(shape)
    }

    /// The nearest shape with another block that passes, and that reads and writes as far into each buffer as the launch does.
    fn other_block(&mut self) -> Option<Shape> {
        let launch = self.launch;
        let reach = self.reach(launch)?;
        for block in self.blocks() {
            let threads = |at: usize| u64::from(axes(launch.grid)[at]) * u64::from(axes(launch.block)[at]);
            let covering =
                [0, 1, 2].map(|at| threads(at).div_ceil(axes(block)[at].into()).try_into().unwrap_or(u32::MAX));
            // A kernel may give each block a row whatever its size, or each thread an element.
            let mut grids = vec![launch.grid, Dim3::new(covering[0], covering[1], covering[2])];
            grids.dedup();
            for grid in grids {
                let Some(shape) = self.trimmed_attempt(block, grid) else { continue };
                if self.reaches_as_far(shape, &reach)? {
                    return Some(shape);
                }
            }
        }
        None
    }

    fn reaches_as_far(&mut self, shape: Shape, reach: &[Reach; 2]) -> Option<bool> {
        Some(
            self.reach(&self.launch.with_shape(shape))?.iter().zip(reach).all(|(own, before)| own.is_as_far_as(before)),
        )
    }

    fn reach(&mut self, launch: &Launch<'_>) -> Option<[Reach; 2]> {
        // This has a budget of its own, so that a shape which has passed is not lost for lack of fuel.
        let (work, threads) = (&mut Work { fuel: SURVEY_BUDGET, ..Work::default() }, self.threads);
        let reach = [&threads.writes, &threads.reads].map(|accesses| accesses.survey(launch, work).reach());
        self.work.fuel -= SURVEY_BUDGET - work.fuel;
        let [writes, reads] = reach;
        Some([writes?, reads?])
    }

    /// [`Self::attempt`], without the blocks that would then write nothing.
    fn trimmed_attempt(&mut self, block: Dim3, grid: Dim3) -> Option<Shape> {
        let shape = self.attempt(block, grid)?;
        let trimmed = self.threads.writes.survey(&self.launch.with_shape(shape), self.work).trimmed();
        trimmed.filter(|&grid| grid != shape.grid).and_then(|grid| self.attempt(block, grid)).or(Some(shape))
    }

    /// The shape with `block` and `grid`, if it passes. A grid that is short is first widened.
    fn attempt(&mut self, block: Dim3, mut grid: Dim3) -> Option<Shape> {
        // One round for each axis that may be short, and one that passes.
        for _ in 0..4 {
            let shape = (self.work.fuel > 0).then(|| (self.reshape)(block, Some(grid)))??;
            let launch = self.launch.with_shape(shape);
            if !self.passes_dry_run(&launch, false) {
                return None;
            }
            // The shape gets the whole budget, as it will when it is launched.
            let mut work = Work { fuel: BUDGET, allowed: self.work.allowed, stops_early: true, ..Work::default() };
            let evidence = self.threads.evidence(&launch, &mut work);
            self.work.fuel -= BUDGET - work.fuel;
            match evidence.first().map(|found| found.hazard) {
                Some(Hazard::ShortGrid { axis, needed, .. }) => {
                    grid = shape.grid;
                    *[&mut grid.x, &mut grid.y, &mut grid.z][axis as usize] = needed;
                }
                Some(_) => return None,
                None => return self.passes_dry_run(&launch, true).then_some(shape),
            }
        }
        None
    }

    fn passes_dry_run(&mut self, launch: &Launch<'_>, is_full: bool) -> bool {
        let (program, allowed) = (&self.threads.dry_run, self.work.allowed);
        let report = if is_full {
            program.run_allowing(launch, allowed)
        } else {
            program.search_quickly(launch, &[], allowed).report
        };
        self.work.fuel -= DRY_RUN_WEIGHT * report.instructions as i64;
        report.fault.is_none()
    }

    /// The blocks to try, on the axes that the kernel reads. First come those that have a thread
    /// for each element of a shared array, then squares, and within each kind the nearest.
    fn blocks(&self) -> Vec<Dim3> {
        let own = self.launch.block;
        let is_flat = !self.threads.reads_thread_y;
        let arrays = self.threads.dry_run.variables.iter().filter(|variable| variable.storage == Storage::Shared);
        let elements = arrays.filter_map(|array| u32::try_from(array.bytes? / 4).ok());
        let fitted = elements.map(|count| {
            if is_flat { Dim3::new(count, 1, own.z) } else { Dim3::new(count.isqrt(), count.isqrt(), own.z) }
        });
        let fitted: Vec<Dim3> = fitted.filter(|block| !is_flat || block.x.is_multiple_of(32)).collect();

        let powers = || (0..=MOST_THREADS.ilog2()).map(|power| 1 << power);
        let heights = || powers().take(if is_flat { 1 } else { usize::MAX });
        let mut blocks: Vec<Dim3> = powers().flat_map(|x| heights().map(move |y| Dim3::new(x, y, own.z))).collect();
        blocks.retain(|block| block.volume() >= 32 && !fitted.contains(block));
        blocks.extend(&fitted);
        blocks.retain(|&block| block != own && (1..=MOST_THREADS.into()).contains(&block.volume()));
        let distance = |block: &Dim3| block.x.ilog2().abs_diff(own.x.ilog2()) + block.y.ilog2().abs_diff(own.y.ilog2());
        blocks.sort_by_key(|block| {
            (!fitted.contains(block), block.x != block.y, distance(block), block.volume() < own.volume(), block.x)
        });
        blocks.dedup();
        blocks
    }
}
