//! Finds out whether the grid is short: whether the kernel's guard would let a block past it write new elements.
//!
//! It follows only the part of the kernel that decides its writes to buffers, one thread at a time. Most launches
//! are settled by a few threads of the first block past the grid, which write nothing.

use std::ops::Range;

use launch_core::__private::{Hazard, Location, Origin, ThreadIndex};
use launch_core::{Axis, Dim3};
use launch_ptx::Code;

use super::{Evidence, Work};
use crate::launch::{Launch, Passed};
use crate::program::Program;
use crate::program::origins::{Origins, Regions};
use crate::program::step::Action;
use crate::report::Gap;
use crate::thread::machine::{Machine, Position, Touch, axes};

/// The most instructions for one thread.
const THREAD_BUDGET: u32 = 20_000;

/// A launch that takes no more instructions than this is followed whole.
const WHOLE_LAUNCH: u128 = 400_000;

/// No axis of a grid has more blocks.
const MOST_BLOCKS: u32 = i32::MAX as u32;

/// The part of a kernel that decides its writes to buffers.
pub(super) struct Writes {
    program: Program,
    origins: Origins,
}

/// The writes of one thread to one buffer. Those of a loop that was skipped lie between the ones that were seen.
struct Footprint {
    region: usize,
    bytes: Range<i64>,
    /// Each write starts at a multiple of this from the first, and has at most `size` bytes.
    stride: u64,
    size: i64,
}

/// A write that a thread certainly makes.
#[derive(Clone, Copy)]
struct Write {
    thread: Position,
    touch: Touch,
}

/// The writes of some threads.
#[derive(Default)]
struct Written {
    certain: Vec<Write>,
    footprints: Vec<Footprint>,
    /// The buffers that they may also write anywhere.
    unseen: Regions,
}

/// Each method that returns an `Option` gives `None` once the budget is spent.
pub(super) struct Survey<'a> {
    writes: &'a Writes,
    launch: &'a Launch<'a>,
    machine: Machine<'a>,
    /// How many values each coordinate of a thread has, or 1 if the writes do not depend on it.
    extents: Position,
    work: &'a mut Work,
}

impl Writes {
    pub(super) fn new(code: &Code) -> Self {
        let program = Program::of_writes(code);
        Self { origins: Origins::of(&program), program }
    }

    pub(super) fn survey<'a>(&'a self, launch: &'a Launch<'a>, work: &'a mut Work) -> Survey<'a> {
        let mut machine = Machine::new(&self.program, launch);
        machine.unseen = Some(Vec::new());
        Survey { writes: self, launch, extents: machine.extents(), machine, work }
    }
}

impl Survey<'_> {
    /// The first axis on which the grid is short.
    pub(super) fn short_grid(&mut self) -> Option<Evidence> {
        let mut launched = None;
        Axis::ALL.into_iter().find_map(|axis| self.short_axis(axis, &mut launched))
    }

    /// `corners` keeps the writes of the launch's corner blocks from one axis to the next.
    fn short_axis(&mut self, axis: Axis, corners: &mut Option<Written>) -> Option<Evidence> {
        let at = axis as usize;
        let mut blocks = self.corners();
        blocks.retain(|block| block[at] == 0);
        blocks.iter_mut().for_each(|block| block[at] = axes(self.launch.grid)[at]);
        if !self.machine.reads_block_index(at) {
            return None;
        }
        // This comes first since it is cheap, and rules out each kernel that has no guard.
        let sampled = self.sample(&blocks)?;
        let mut guarded: Vec<(usize, u32)> = Vec::new();
        let mut regions = Vec::from_iter(sampled.certain.iter().map(|write| write.touch.region));
        regions.sort_unstable();
        regions.dedup();
        for region in regions {
            let write = sampled.certain.iter().find(|write| write.touch.region == region)?;
            if self.is_inside(&sampled, region) && !self.is_covered_by_first_block(write, at)? {
                guarded.extend(self.guard_end(&blocks, at, region).map(|needed| (region, needed)));
            }
        }
        if guarded.is_empty() {
            return None;
        }

        let before = self.work.fuel;
        let past = self.whole(&blocks)?;
        let each_block = (before - self.work.fuel) as u128 / blocks.len() as u128;
        if corners.is_none() {
            *corners = Some(self.whole(&self.corners())?);
        }
        let corners = corners.as_ref()?;
        let mut candidates = past.certain;
        candidates.retain(|write| {
            guarded.iter().any(|&(region, _)| region == write.touch.region)
                && !self.is_unseen(corners, write.touch.region)
        });
        candidates.sort_by_key(|write| (write.touch.region, write.touch.start));
        let reach = self.reach_of(corners);
        let is_beyond = |write: &&Write| {
            reach[write.touch.region]
                .as_ref()
                .is_none_or(|reach| write.touch.start >= reach.end || write.touch.end <= reach.start)
        };
        // A small launch shows all that it writes. Of a large one, the corners show how far its writes reach.
        let blocks: u128 = self.extents[3..].iter().map(|&blocks| u128::from(blocks)).product();
        let write = match blocks * each_block <= WHOLE_LAUNCH {
            true => {
                let all =
                    self.whole(&Vec::from_iter(positions([self.extents[3], self.extents[4], self.extents[5]])))?;
                let is_exact = !self.machine.has_lossy_skip;
                let reach = self.reach_of(&all);
                let is_outside = |touch: &Touch| {
                    reach[touch.region]
                        .as_ref()
                        .is_none_or(|reach| touch.start >= reach.end || touch.end <= reach.start)
                };
                let is_new = |write: &&Write| {
                    !self.is_unseen(&all, write.touch.region)
                        && (is_outside(&write.touch) || (is_exact && !all.may_have(&write.touch)))
                };
                candidates
                    .iter()
                    .take(1)
                    .find(is_new)
                    .or_else(|| candidates.iter().filter(is_beyond).take(1).find(is_new))
            }
            false => candidates.iter().find(is_beyond),
        }?;
        let needed = guarded.iter().find(|&&(region, _)| region == write.touch.region)?.1;
        self.evidence(write, axis, needed)
    }

    fn evidence(&self, write: &Write, axis: Axis, needed: u32) -> Option<Evidence> {
        let (program, [x, y, z, block @ ..]) = (&self.writes.program, write.thread);
        let position = write.touch.region - program.variables.len();
        let Passed::Buffer { element_size, .. } = self.launch.arguments[position] else { return None };
        let Action::Check(access) = program.all.steps[write.touch.step].action else { return None };
        let writer = ThreadIndex { thread: Dim3::new(x, y, z), block: Dim3::new(block[0], block[1], block[2]) };
        let location = Location { origin: Origin::Buffer(position), offset: write.touch.start, size: element_size };
        let line = access.line.filter(|line| !line.is_in_toolkit);
        Some(Evidence { hazard: Hazard::ShortGrid { writer, location, axis, needed }, line, array: None })
    }

    /// Whether the same thread of the first block on the axis `at` makes `write` too, as in a grid-stride loop.
    fn is_covered_by_first_block(&mut self, write: &Write, at: usize) -> Option<bool> {
        let (mut thread, mut written) = (write.thread, Written::default());
        thread[3 + at] = 0;
        self.follow(thread, &mut written)?;
        Some(self.is_unseen(&written, write.touch.region) || written.may_have(&write.touch))
    }

    /// The blocks on the axis `at` that the guard lets write to `region`, if it ends the work inside that buffer.
    /// `blocks` are past the grid on that axis, and write to it.
    fn guard_end(&mut self, blocks: &[[u32; 3]], at: usize, region: usize) -> Option<u32> {
        let moved = |index: u32| Vec::from_iter(blocks.iter().map(|&block| with(block, at, index)));
        let (mut busy, mut distance, mut idle) = (blocks.first()?[at], 1u32, None);
        while idle != Some(busy + 1) {
            let index = idle.map_or(busy.saturating_add(distance), |idle| busy.midpoint(idle));
            let written =
                self.sample(&moved(index)).filter(|written| index <= MOST_BLOCKS && self.is_inside(written, region))?;
            match written.has(region) {
                true => (busy, distance) = (index, distance.saturating_mul(2)),
                false => idle = Some(index),
            }
        }
        let (last, next) = (self.whole(&moved(busy))?, self.whole(&moved(busy + 1))?);
        (self.is_inside(&last, region) && self.is_inside(&next, region) && !next.has(region)).then_some(busy + 1)
    }

    /// The grid without the blocks at its far ends that write nothing.
    pub(super) fn trimmed(&mut self) -> Option<Dim3> {
        let mut grid = axes(self.launch.grid);
        for at in (0..3).filter(|&at| self.extents[3 + at] > 1).collect::<Vec<_>>() {
            let (mut busy, mut idle) = (0, grid[at]);
            while busy + 1 < idle {
                let index = busy.midpoint(idle);
                if self.sample(&[with([0; 3], at, index)])?.is_empty() { idle = index } else { busy = index }
            }
            if idle < grid[at] && self.whole(&[with([0; 3], at, idle)])?.is_empty() {
                grid[at] = idle;
            }
        }
        Some(Dim3::new(grid[0], grid[1], grid[2]))
    }

    /// For each region, the end of the farthest write of the blocks at the grid's corners.
    pub(super) fn reach(&mut self) -> Option<Vec<i64>> {
        let written = self.whole(&self.corners())?;
        Some(self.reach_of(&written).into_iter().map(|bytes| bytes.map_or(0, |bytes| bytes.end)).collect())
    }

    /// For each region, the bytes from the first that is `written` to the last.
    fn reach_of(&self, written: &Written) -> Vec<Option<Range<i64>>> {
        let mut reach = vec![None::<Range<i64>>; self.machine.region_count()];
        for Footprint { region, bytes, .. } in &written.footprints {
            let own = reach[*region].get_or_insert(bytes.clone());
            *own = own.start.min(bytes.start)..own.end.max(bytes.end);
        }
        reach
    }

    fn is_unseen(&self, written: &Written, region: usize) -> bool {
        written.unseen.meets(Regions::of(&self.writes.program, region))
    }

    /// Whether all that is `written` to `region` has been seen, and lies inside it.
    fn is_inside(&self, written: &Written, region: usize) -> bool {
        let is_inside = |bytes: &Range<i64>| bytes.start >= 0 && bytes.end <= self.machine.region_bytes(region);
        !self.is_unseen(written, region)
            && written.footprints.iter().all(|own| own.region != region || is_inside(&own.bytes))
    }

    fn corners(&self) -> Vec<[u32; 3]> {
        let counts = [3, 4, 5].map(|at| self.extents[at].min(2));
        positions(counts).map(|corner| [0, 1, 2].map(|at| corner[at] * (self.extents[3 + at] - 1))).collect()
    }

    /// Follows a few threads along the diagonal of each of `blocks`.
    fn sample(&mut self, blocks: &[[u32; 3]]) -> Option<Written> {
        let last = [0, 1, 2].map(|at| self.extents[at] - 1);
        let mut threads =
            vec![[0; 3], last.map(|last| last.min(1)), last.map(|last| last.min(4)), last.map(|last| last / 2), last];
        threads.dedup();
        self.follow_all(blocks, &threads)
    }

    /// Follows each thread of `blocks`.
    fn whole(&mut self, blocks: &[[u32; 3]]) -> Option<Written> {
        self.follow_all(blocks, &Vec::from_iter(positions([self.extents[0], self.extents[1], self.extents[2]])))
    }

    fn follow_all(&mut self, blocks: &[[u32; 3]], threads: &[[u32; 3]]) -> Option<Written> {
        let mut written = Written::default();
        for &[a, b, c] in blocks {
            threads.iter().try_for_each(|&[x, y, z]| self.follow([x, y, z, a, b, c], &mut written))?;
        }
        Some(written)
    }

    fn follow(&mut self, thread: Position, written: &mut Written) -> Option<()> {
        if self.work.fuel <= 0 {
            self.work.note_gap(&Gap::Budget);
            return None;
        }
        let (Writes { program, origins }, followed) = (self.writes, self.machine.follow(thread, THREAD_BUDGET));
        self.work.fuel -= (followed.instructions + 4 * self.machine.touches.len() as u64) as i64;
        if !followed.has_returned {
            written.unseen = Regions::ALL;
        }
        for &at in self.machine.unseen.iter().flatten() {
            written.unseen.add(match &program.all.steps[at].action {
                Action::Check(access) => origins.of_place(&access.place),
                _ => Regions::ALL,
            });
        }
        let first = written.footprints.len();
        for &touch in self.machine.touches.iter().filter(|touch| self.machine.is_buffer(touch.region)) {
            written.certain.extend(touch.is_certain.then_some(Write { thread, touch }));
            let size = touch.end - touch.start;
            match written.footprints[first..].iter_mut().find(|own| own.region == touch.region) {
                Some(own) => {
                    own.stride = greatest_common_divisor(own.stride, own.bytes.start.abs_diff(touch.start));
                    (own.bytes, own.size) =
                        (own.bytes.start.min(touch.start)..own.bytes.end.max(touch.end), own.size.max(size));
                }
                None => written.footprints.push(Footprint {
                    region: touch.region,
                    bytes: touch.start..touch.end,
                    stride: 0,
                    size,
                }),
            }
        }
        Some(())
    }
}

impl Written {
    fn is_empty(&self) -> bool {
        self.footprints.is_empty() && self.unseen == Regions::NONE
    }

    fn has(&self, region: usize) -> bool {
        self.footprints.iter().any(|own| own.region == region)
    }

    /// Whether a write that was seen, or one of a skipped loop, may overlap `touch`.
    fn may_have(&self, touch: &Touch) -> bool {
        self.footprints.iter().any(|own| {
            let last_byte = (touch.end - 1).abs_diff(own.bytes.start);
            let is_on_stride =
                own.stride == 0 || last_byte % own.stride < (touch.end - touch.start - 1 + own.size) as u64;
            own.region == touch.region && touch.start < own.bytes.end && own.bytes.start < touch.end && is_on_stride
        })
    }
}

fn with(mut block: [u32; 3], axis: usize, index: u32) -> [u32; 3] {
    block[axis] = index;
    block
}

/// All positions within a size, with x changing fastest.
fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

fn greatest_common_divisor(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { greatest_common_divisor(other, one % other) }
}
