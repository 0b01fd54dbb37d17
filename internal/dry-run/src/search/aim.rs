//! Solves for the threads that touch the end of each buffer.
//!
//! Most addresses are linear in the thread's coordinates:
//!
//! ```text
//! mad.lo.s32 %r1, %ctaid.x, %ntid.x, %tid.x;
//! mad.wide.s32 %rd2, %r1, 4, %rd1;
//! st.global.f32 [%rd2], %f1;
//! ```
//!
//! Following thread 0 and its neighbour on each axis gives the slopes: here 4 bytes for `%tid.x`, and `4 * %ntid.x`
//! for `%ctaid.x`. From those follow the last thread whose access fits the buffer, and the first whose access does
//! not. Both are then followed like any other thread, so a wrong guess can miss a fault but never invent one.

use std::cmp::Reverse;

use super::{FIRST, Search};
use crate::thread::machine::{Position, Touch};

/// One way to move through the launch: `stride` threads at a time along a coordinate.
#[derive(Clone, Copy)]
struct Move {
    coordinate: usize,
    stride: u32,
    /// How often it can be made before a larger move takes over.
    most: u32,
}

/// Warps get a move of their own, for the kernels in which each takes a row and one lane writes the result.
const MOVES: [Move; 7] = [
    Move { coordinate: 0, stride: 1, most: 31 },
    Move { coordinate: 0, stride: 32, most: u32::MAX },
    Move { coordinate: 1, stride: 1, most: u32::MAX },
    Move { coordinate: 2, stride: 1, most: u32::MAX },
    Move { coordinate: 3, stride: 1, most: u32::MAX },
    Move { coordinate: 4, stride: 1, most: u32::MAX },
    Move { coordinate: 5, stride: 1, most: u32::MAX },
];

/// How many of a thread's accesses to one region are tried as the start of a solution.
const MOST_ENDS: usize = 16;

/// A thread, and the bytes by which its address falls short of the one that was asked for.
struct Solution {
    thread: Position,
    shortfall: i64,
}

/// The bytes by which a move raises an address.
#[derive(Clone, Copy)]
struct Slope {
    along: Move,
    bytes: i64,
}

/// The access with which the origin thread reaches farthest into one region.
struct Target {
    farthest: Touch,
    /// Where that instruction starts in its first iteration. Slopes are measured there, since a neighbour may
    /// leave the loop sooner.
    first_start: i64,
    /// Where the origin's accesses to the region end, the farthest first.
    ends: Vec<i64>,
    /// The positive ones.
    slopes: Vec<Slope>,
}

impl Search<'_> {
    pub(super) fn aim(&mut self) -> Option<()> {
        self.aim_from(FIRST)?;
        // A stencil leaves its border alone, so its first thread touches nothing.
        for inset in [1, 4] {
            let origin = self.inset(inset);
            if !self.seen.contains_key(&origin) && self.has_untouched_buffer() {
                self.aim_from(origin)?;
            }
        }
        self.follow(self.last()).map(drop)
    }

    /// The thread that is `inset` threads into the first block on each axis.
    pub(super) fn inset(&self, inset: u32) -> Position {
        let [x, y, z, ..] = self.last();
        [x.min(inset), y.min(inset), z.min(inset), 0, 0, 0]
    }

    fn has_untouched_buffer(&self) -> bool {
        (0..self.uses.len()).any(|region| self.uses[region].is_none() && self.machine.is_buffer(region))
    }

    /// Aims at each region that the thread at `origin` is the first to touch.
    fn aim_from(&mut self, origin: Position) -> Option<()> {
        let is_new: Vec<bool> = self.uses.iter().map(Option::is_none).collect();
        self.follow_anew(origin)?;
        // Its neighbours would be cut short too.
        if self.machine.is_out_of_fuel() {
            return None;
        }
        let mut targets = self.targets();
        targets.retain(|target| is_new[target.farthest.region]);
        if targets.is_empty() {
            return Some(());
        }
        for along in MOVES {
            let mut neighbour = origin;
            neighbour[along.coordinate] += along.stride;
            if neighbour[along.coordinate] < self.extents[along.coordinate] {
                self.follow_anew(neighbour)?;
                for target in &mut targets {
                    let bytes =
                        self.first_start(&target.farthest).map_or(0, |start| start.saturating_sub(target.first_start));
                    target.slopes.extend((bytes > 0).then_some(Slope { along, bytes }));
                }
            }
        }
        for target in &mut targets {
            target.slopes.sort_by_key(|slope| Reverse(slope.bytes));
            self.aim_at(target, origin)?;
        }

        // The last block often has a partial tile, which the slopes between blocks do not lead into.
        let [x, y, z, ..] = origin;
        let [.., block_x, block_y, block_z] = self.last();
        let in_last_block = [x, y, z, block_x, block_y, block_z];
        targets.retain(|target| !self.has_reached_end(target.farthest.region));
        if in_last_block != origin && !targets.is_empty() {
            self.follow_anew(in_last_block)?;
            targets.iter_mut().for_each(|target| target.ends = self.ends_in(target.farthest.region));
            targets.iter().try_for_each(|target| self.aim_at(target, in_last_block))?;
        }
        Some(())
    }

    /// Follows the first thread that `target` predicts to overrun, and the one before it.
    fn aim_at(&mut self, target: &Target, origin: Position) -> Option<()> {
        let (Some(least), Some(&farthest)) = (target.slopes.last(), target.ends.first()) else { return Some(()) };
        let bytes = self.machine.region_bytes(target.farthest.region);
        let solve = |end: i64, beyond: i64| {
            self.solve(origin, &target.slopes, bytes.saturating_sub(end).saturating_add(beyond))
        };
        // If a thread takes several rows of a tile, the last row of a buffer need not be its farthest.
        let is_exact = |end: &i64| *end <= bytes && solve(*end, least.bytes).shortfall < least.bytes;
        let end = target.ends.iter().copied().find(is_exact).unwrap_or(farthest);
        let [outside, inside, utmost] = [least.bytes, 0, i64::MAX].map(|beyond| solve(end, beyond).thread);
        self.follow(outside)?;
        self.follow(inside)?;
        if self.found.is_some() {
            self.follow(utmost)?;
        }
        Some(())
    }

    fn has_reached_end(&self, region: usize) -> bool {
        self.uses[region].is_some_and(|used| used.farthest.offset >= self.machine.region_bytes(region))
    }

    /// One for each region that the latest thread touched.
    fn targets(&self) -> Vec<Target> {
        let mut farthest: Vec<Option<&Touch>> = vec![None; self.uses.len()];
        for touch in &self.machine.touches {
            match &mut farthest[touch.region] {
                Some(other) if other.end >= touch.end => {}
                own => *own = Some(touch),
            }
        }
        let target = |&farthest: &Touch| {
            let (first_start, ends) = (self.first_start(&farthest)?, self.ends_in(farthest.region));
            Some(Target { farthest, first_start, ends, slopes: Vec::new() })
        };
        farthest.into_iter().flatten().filter_map(target).collect()
    }

    /// Where the latest thread's farthest accesses to `region` end, the farthest first.
    fn ends_in(&self, region: usize) -> Vec<i64> {
        let touches = self.machine.touches.iter().filter(|touch| touch.region == region);
        let mut ends: Vec<i64> = touches.map(|touch| touch.end).collect();
        ends.sort_unstable();
        ends.into_iter().rev().take(MOST_ENDS).collect()
    }

    /// Where the latest thread first made the same access as `like`.
    fn first_start(&self, like: &Touch) -> Option<i64> {
        let same = self.machine.touches.iter().find(|touch| touch.step == like.step && touch.region == like.region);
        same.map(|touch| touch.start)
    }

    /// The thread whose address is as near as can be to `distance` bytes past that of `thread`, and no farther.
    /// The `slopes` are sorted, the steepest first.
    fn solve(&self, mut thread: Position, slopes: &[Slope], distance: i64) -> Solution {
        let mut distance = distance.max(0);
        for &Slope { along: Move { coordinate, stride, most }, bytes } in slopes {
            let room = (self.extents[coordinate] - 1 - thread[coordinate]) / stride;
            let count = (distance / bytes).min(room.min(most).into());
            thread[coordinate] += count as u32 * stride;
            distance -= count * bytes;
        }
        Solution { thread, shortfall: distance }
    }
}
