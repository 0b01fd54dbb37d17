//! Finds out whether the kernel's bounds test would let a block past the grid access new elements.
//!
//! Most launches are settled by a few threads of the first block past the grid, which access nothing.

use launch_core::__private::Hazard;
use launch_core::Axis;
use launch_ptx::ir::Special;

use super::{Certain, Survey, Touched, positions, with};
use crate::program::origins::Regions;
use crate::thread::machine::axes;
use crate::threads::Evidence;

/// A launch that takes no more instructions than this is followed whole.
const WHOLE_LAUNCH: u128 = 150_000;

/// A buffer that blocks past the grid access, until the kernel's bounds test ends that.
struct Bounded {
    region: usize,
    /// The blocks that it lets through.
    needed: u32,
}

impl Survey<'_> {
    /// The first axis on which the grid is short.
    pub(in crate::threads) fn short_grid(&mut self) -> Option<Evidence> {
        Axis::ALL.into_iter().find_map(|axis| self.short_axis(axis))
    }

    fn short_axis(&mut self, axis: Axis) -> Option<Evidence> {
        let (at, mut blocks) = (axis as usize, self.corners());
        if !self.machine.reads(Special::Block(at)) {
            return None;
        }
        blocks.retain(|block| block[at] == 0);
        blocks.iter_mut().for_each(|block| block[at] = axes(self.launch.grid)[at]);
        let bounded = self.bounded(&blocks, at).filter(|bounded| !bounded.is_empty())?;
        let needed =
            |access: &Certain| bounded.iter().find(|own| own.region == access.touch.region).map(|own| own.needed);

        let before = self.work.fuel;
        let mut candidates = self.whole(&blocks)?.certain;
        let each_block = before.abs_diff(self.work.fuel) / blocks.len() as u64;
        candidates.retain(|access| needed(access).is_some());
        candidates.sort_by_key(|access| (access.touch.region, access.touch.start));
        let access = self.first_new(&candidates, each_block)?;
        let (needed, is_write) = (needed(&access)?, self.accesses.are_writes);
        if self.has_start_argument(&access, at, needed)? {
            return None;
        }
        self.evidence(&access, |thread, location| Hazard::ShortGrid { thread, location, is_write, axis, needed })
    }

    /// The buffers that `blocks` would go on to access. They are the first past the grid on the axis `at`.
    fn bounded(&mut self, blocks: &[[u32; 3]], at: usize) -> Option<Vec<Bounded>> {
        let moved = |index: u32| Vec::from_iter(blocks.iter().map(|&block| with(block, at, index)));
        let (sampled, mut bounded) = (self.sample(blocks)?, Vec::new());
        self.hides_end_of_work |= sampled.unseen != Regions::NONE || sampled.certain.len() < sampled.footprints.len();
        for Certain { thread, touch } in sampled.firsts() {
            // In a grid-stride loop, the same thread of the first block makes the access too.
            let (region, of_first_block) = (touch.region, self.one(with(thread, 3 + at, 0))?);
            if self.is_inside(&sampled, region) && !self.may_have(&of_first_block, &touch) {
                let Some(needed) = self.tested_end(thread[3 + at], region, |own, index| own.sample(&moved(index)))
                else {
                    self.hides_end_of_work = true;
                    continue;
                };
                let (last, next) = (self.whole(&moved(needed - 1))?, self.whole(&moved(needed))?);
                let is_confirmed = self.is_inside(&last, region) && self.is_inside(&next, region) && !next.has(region);
                bounded.extend(is_confirmed.then_some(Bounded { region, needed }));
            }
        }
        Some(bounded)
    }

    /// The first of `candidates` that no launched thread makes. A block takes about `each_block` instructions.
    ///
    /// A small launch shows all that it accesses. Of a large one, the corners show how far its accesses reach.
    fn first_new(&mut self, candidates: &[Certain], each_block: u64) -> Option<Certain> {
        let grid = [3, 4, 5].map(|at| self.extents[at]);
        let is_small =
            grid.iter().map(|&blocks| u128::from(blocks)).product::<u128>() * u128::from(each_block) <= WHOLE_LAUNCH;
        let launched: Touched = self.whole(&if is_small { positions(grid).collect() } else { self.corners() })?;
        let reach = self.reach_of(&launched);
        let mut seen = candidates.iter().filter(|access| !self.is_unseen(&launched, access.touch.region));
        let is_exact = is_small && !self.machine.has_lossy_skip;
        let in_a_hole = seen.clone().next().filter(|first| is_exact && !self.may_have(&launched, &first.touch));
        in_a_hole.or_else(|| seen.find(|access| reach.lacks(&access.touch))).copied()
    }
}
