//! Chooses far blocks that may write where the first blocks do. With `out[y * 480 + x]` for rows of 640, that is the
//! block which has x = 480.

use super::{Survey, with};

/// The most blocks that are chosen.
const MOST_BLOCKS: usize = 2;

impl Survey<'_> {
    /// Each block that lies as far from the first, by the address of a write, as one step on another coordinate does.
    pub(in crate::threads) fn overlapping_blocks(&mut self) -> Option<Vec<[u32; 3]>> {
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
                // The second block is followed anyway.
                if let Some(Ok(index)) = index.map(u32::try_from)
                    && (2..self.extents[3 + axis]).contains(&index)
                    && !blocks.contains(&with([0; 3], axis, index))
                {
                    blocks.push(with([0; 3], axis, index));
                }
            }
        }
        blocks.truncate(MOST_BLOCKS);
        Some(blocks)
    }
}
