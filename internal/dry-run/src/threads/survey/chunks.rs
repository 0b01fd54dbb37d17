//! Recognises a kernel that is written to be launched in chunks, since an argument tells it where its chunk starts:
//!
//! ```text
//! int i = start + blockIdx.x * blockDim.x + threadIdx.x;
//! if (i < n) y[i] = x[i];
//! ```
//!
//! The argument may count elements, blocks, rows or whole chunks.

use launch_core::__private::ThreadIndex;
use launch_core::Axis;

use super::{Certain, Survey, Touched, with};
use crate::launch::{Launch, Passed};
use crate::thread::machine::{Position, axes};

/// Up to 2 to this power is added to an argument, which is more than the work of a block in any likely unit.
const MOST_DOUBLINGS: u32 = 16;

impl Survey<'_> {
    /// Whether adding to some argument makes the first block access other elements, and leaves the last one no work.
    /// `access` is made past the grid on the axis `at`, where the bounds test lets `needed` blocks through.
    pub(super) fn has_start_argument(&mut self, access: &Certain, at: usize, needed: u32) -> Option<bool> {
        let ([.., x, y, z], region) = (access.thread, access.touch.region);
        let mut earliest = |index: u32| {
            let accesses = self.whole(&[with([x, y, z], at, index)])?.certain;
            Some(accesses.into_iter().find(|own| own.touch.region == region))
        };
        // A block on a border may access nothing.
        let (first, last) = (earliest(0)?.unwrap_or(*access), earliest(needed - 1)?.unwrap_or(*access));
        for position in 0..self.launch.arguments.len() {
            for more in (0..=MOST_DOUBLINGS).map(|power| 1 << power) {
                let moved = self.with_larger_argument(first.thread, position, more)?;
                let Some(start) = moved.start_like(&first.touch) else { break };
                if start != first.touch.start && !self.with_larger_argument(last.thread, position, more)?.has(region) {
                    return Some(true);
                }
            }
        }
        Some(false)
    }

    /// The same for any buffer that `thread` accesses.
    pub(in crate::threads) fn starts_any_by_argument(&mut self, thread: ThreadIndex, axis: Axis, needed: u32) -> bool {
        let ([x, y, z], [a, b, c]) = (axes(thread.thread), axes(thread.block));
        let accesses = self.one([x, y, z, a, b, c]).unwrap_or_default().firsts();
        accesses.iter().any(|access| self.has_start_argument(access, axis as usize, needed) == Some(true))
    }

    /// Whether adding 1 to some argument makes the first thread make `access`, which is made past its block.
    /// Then launches take turns, as with `(blockIdx.x * parts + part) * 256 + threadIdx.x`.
    pub(super) fn is_left_to_next_launch(&mut self, access: &Certain) -> Option<bool> {
        for position in 0..self.launch.arguments.len() {
            if self.with_larger_argument([0; 6], position, 1)?.start_like(&access.touch) == Some(access.touch.start) {
                return Some(true);
            }
        }
        Some(false)
    }

    /// The accesses of `thread` with `more` added to the argument at `position`, or none unless that may be an integer.
    fn with_larger_argument(&mut self, thread: Position, position: usize, more: u64) -> Option<Touched> {
        let Passed::Bytes(bytes @ ([_, _, _, _] | [_, _, _, _, _, _, _, _])) = self.launch.arguments[position] else {
            return Some(Touched::default());
        };
        let value = bytes.iter().rev().fold(0, |word: u64, &byte| word << 8 | u64::from(byte));
        let (larger, mut arguments) = (value.wrapping_add(more).to_le_bytes(), self.launch.arguments.to_vec());
        arguments[position] = Passed::Bytes(&larger[..bytes.len()]);
        self.accesses.survey(&Launch { arguments: &arguments, ..*self.launch }, self.work).one(thread)
    }
}
