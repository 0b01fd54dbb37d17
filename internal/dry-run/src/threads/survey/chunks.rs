//! Recognises a kernel that is written to be launched in chunks, since an argument tells it where its chunk starts:
//!
//! ```text
//! int i = start + blockIdx.x * blockDim.x + threadIdx.x;
//! if (i < n) y[i] = x[i];
//! ```

use super::{Certain, Survey, Touched, with};
use crate::launch::{Launch, Passed};
use crate::thread::machine::{Position, axes};

impl Survey<'_> {
    /// Whether adding to some argument has the effect of adding to the index of the thread that makes `access`, or of its
    /// block, on the axis `at`. The kernel's guard lets `needed` blocks through there.
    pub(super) fn has_start_argument(&mut self, access: &Certain, at: usize, needed: u32) -> Option<bool> {
        let Certain { thread, touch } = *access;
        for (coordinate, end) in
            [(at, u64::from(needed) * u64::from(axes(self.launch.block)[at])), (3 + at, needed.into())]
        {
            let next = self.one(with(thread, coordinate, thread[coordinate] + 1))?.start_like(&touch);
            for position in (0..self.launch.arguments.len()).filter(|_| next.is_some_and(|next| next != touch.start)) {
                if self.with_larger_argument(thread, position, 1)?.start_like(&touch) == next
                    && !self.with_larger_argument(thread, position, end)?.has(touch.region)
                {
                    return Some(true);
                }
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
