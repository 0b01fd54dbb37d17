//! Finds out whether the kernel's bounds test would let a thread past the block write a new element. That is so if the kernel
//! has a larger block built in, or needs a thread for each column of a row:
//!
//! ```text
//! int i = blockIdx.x * 256 + threadIdx.x;
//! if (i < n) y[i] = x[i];
//! ```

use launch_core::__private::Hazard;
use launch_core::Axis;
use launch_ptx::ir::Special;

use super::{Certain, Survey, positions, with};
use crate::thread::machine::axes;
use crate::threads::Evidence;

impl Survey<'_> {
    /// The first axis on which the block is short.
    pub(in crate::threads) fn short_block(&mut self) -> Option<Evidence> {
        Axis::ALL.into_iter().find_map(|axis| self.short_block_axis(axis))
    }

    fn short_block_axis(&mut self, axis: Axis) -> Option<Evidence> {
        let at = axis as usize;
        // A kernel that asks for the size of its block is taken to fit any.
        if !self.machine.reads(Special::Thread(at)) || self.machine.reads(Special::Threads(at)) {
            return None;
        }
        let past = with([0; 6], at, axes(self.launch.block)[at]);
        let touched = self.one(past)?;
        for access in touched.firsts() {
            let region = access.touch.region;
            if self.is_inside(&touched, region)
                && self.tested_end(past[at], region, |own, index| own.one(with(past, at, index))).is_some()
                && self.is_left_out(&access)?
                && !self.is_left_to_next_launch(&access)?
            {
                return self.evidence(&access, |writer, location| Hazard::ShortBlock { writer, location, axis });
            }
        }
        None
    }

    /// Whether no launched thread makes `access`, which is that of a thread past the first block.
    fn is_left_out(&mut self, access: &Certain) -> Option<bool> {
        // Where each block moves on from the one before by the same distance, only the first few can reach back to it.
        let Some(first) = self.one([0; 6])?.start_like(&access.touch) else { return Some(false) };
        for at in 3..6 {
            let mut distances = Vec::new();
            for index in [1, 2, self.extents[at] / 4, self.extents[at] / 2] {
                if (1..self.extents[at]).contains(&index) {
                    let start = self.one(with([0; 6], at, index))?.start_like(&access.touch);
                    distances.extend(start.map(|start| (i128::from(start) - i128::from(first)) / i128::from(index)));
                }
            }
            if distances.iter().any(|&distance| distance != distances[0] || distance < 0) {
                return Some(false);
            }
        }
        // The first blocks on an axis come first, since one of those makes the access in most right launches.
        let mut blocks = Vec::from_iter(positions([3, 4, 5].map(|at| self.extents[at].min(3))));
        blocks.sort_by_key(|block| block.iter().sum::<u32>());
        for block in blocks {
            let launched = self.whole(&[block])?;
            if self.may_have(&launched, &access.touch) || self.machine.has_lossy_skip {
                return Some(false);
            }
        }
        Some(true)
    }
}
