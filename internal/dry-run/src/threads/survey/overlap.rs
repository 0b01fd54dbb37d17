//! Chooses the blocks that may write where the first block does.

use super::{Survey, with};
use crate::thread::machine::{Touch, axes};

/// The most far blocks that are chosen.
const MOST_FAR_BLOCKS: usize = 2;

/// A block that is worth following whole if the first block makes one of its `writes` too.
pub(in crate::threads) struct Rival {
    pub(in crate::threads) block: [u32; 3],
    /// Those of a few of its threads.
    pub(in crate::threads) writes: Vec<Touch>,
}

impl Survey<'_> {
    /// The neighbours of the first block, then some far blocks.
    pub(in crate::threads) fn rivals(&mut self) -> Option<Vec<Rival>> {
        let grid = axes(self.launch.grid);
        let mut blocks = Vec::from_iter((0..3).filter(|&axis| grid[axis] > 1).map(|axis| with([0; 3], axis, 1)));
        blocks.extend(self.far_blocks()?);
        let rival = |block: [u32; 3]| {
            Some(Rival { block, writes: self.sample(&[block])?.certain.iter().map(|write| write.touch).collect() })
        };
        blocks.into_iter().map(rival).collect()
    }

    /// Each block that lies as far from the first, by the address of a write, as one step on another coordinate does.
    /// With `out[y * 480 + x]` for rows of 640, that is the block which has x = 480.
    fn far_blocks(&mut self) -> Option<Vec<[u32; 3]>> {
        // The first thread is often on a border, and writes nothing.
        let origin = std::array::from_fn(|at| u32::from(at < 3 && self.extents[at] > 2));
        let (own, mut steps, mut blocks) = (self.one(origin)?, Vec::new(), Vec::new());
        for at in 0..6 {
            steps.push(if self.extents[at] > 1 { Some(self.one(with(origin, at, origin[at] + 1))?) } else { None });
        }
        for access in own.firsts() {
            let stride = |at: usize| Some(steps[at].as_ref()?.start_like(&access.touch)?.abs_diff(access.touch.start));
            for (axis, other) in (0..3).flat_map(|axis| (0..6).map(move |other| (axis, other))) {
                let index = stride(other).zip(stride(3 + axis)).and_then(|(far, near)| far.checked_div(near));
                if let Some(Ok(index)) = index.map(u32::try_from)
                    && (2..self.extents[3 + axis]).contains(&index)
                    && !blocks.contains(&with([0; 3], axis, index))
                {
                    blocks.push(with([0; 3], axis, index));
                }
            }
        }
        blocks.truncate(MOST_FAR_BLOCKS);
        Some(blocks)
    }
}
