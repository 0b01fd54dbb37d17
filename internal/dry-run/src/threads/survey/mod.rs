//! Follows single threads through the part of a kernel that decides its writes to buffers, or its reads of them.
//!
//! That is far cheaper than following a block, and works for threads that the launch does not have.

mod chunks;
mod overlap;
mod short_block;
mod short_grid;

use std::ops::Range;

use launch_core::__private::{Hazard, Location, Origin, ThreadIndex};
use launch_core::Dim3;
use launch_ptx::Code;

pub(super) use self::overlap::Rival;
use super::{Evidence, Work};
use crate::launch::{Launch, Passed};
use crate::program::Program;
use crate::program::origins::{Origins, Regions};
use crate::program::step::Action;
use crate::report::Gap;
use crate::thread::machine::{Machine, Position, Touch, axes};

/// The most instructions for one thread.
const THREAD_BUDGET: u32 = 20_000;

/// No axis of a grid has more blocks.
const MOST_BLOCKS: u32 = i32::MAX as u32;

/// The part of a kernel that decides one kind of access to buffers.
pub(super) struct Accesses {
    program: Program,
    origins: Origins,
    are_writes: bool,
}

/// The accesses of one thread to one buffer. Those of a loop that was skipped lie between the ones that were seen.
struct Footprint {
    region: usize,
    bytes: Range<i64>,
    /// Each access starts at a multiple of this from the first, and has at most `size` bytes.
    stride: u64,
    size: i64,
}

/// An access that a thread certainly makes.
#[derive(Clone, Copy)]
struct Certain {
    thread: Position,
    touch: Touch,
}

/// The accesses of some threads.
#[derive(Default)]
struct Touched {
    certain: Vec<Certain>,
    footprints: Vec<Footprint>,
    /// The buffers that they may also access anywhere.
    unseen: Regions,
}

/// For each region, the bytes from the first that is accessed to the last.
pub(super) struct Reach(Vec<Option<Range<i64>>>);

/// Each method that returns an `Option` gives `None` once the budget is spent.
pub(super) struct Survey<'a> {
    accesses: &'a Accesses,
    launch: &'a Launch<'a>,
    machine: Machine<'a>,
    /// How many values each coordinate of a thread has, or 1 if the accesses do not depend on it.
    extents: Position,
    /// Whether a block past the grid may make an access that depends on data, or that no bounds test ends.
    pub(super) hides_end_of_work: bool,
    work: &'a mut Work,
}

impl Accesses {
    pub(super) fn writes(code: &Code) -> Self {
        Self::new(code, true)
    }

    pub(super) fn reads(code: &Code) -> Self {
        Self::new(code, false)
    }

    fn new(code: &Code, are_writes: bool) -> Self {
        let program = Program::of_buffers(code, are_writes);
        Self { origins: Origins::of(&program), program, are_writes }
    }

    pub(super) fn survey<'a>(&'a self, launch: &'a Launch<'a>, work: &'a mut Work) -> Survey<'a> {
        let mut machine = Machine::new(&self.program, launch);
        machine.unseen = Some(Vec::new());
        Survey { accesses: self, launch, extents: machine.extents(), machine, hides_end_of_work: false, work }
    }
}

impl Survey<'_> {
    /// The grid without the blocks at its far ends that access nothing.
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

    /// That of the blocks at the grid's corners.
    pub(super) fn reach(&mut self) -> Option<Reach> {
        let touched = self.whole(&self.corners())?;
        Some(self.reach_of(&touched))
    }

    fn reach_of(&self, touched: &Touched) -> Reach {
        let mut reach = vec![None::<Range<i64>>; self.machine.region_count()];
        for Footprint { region, bytes, .. } in &touched.footprints {
            let own = reach[*region].get_or_insert(bytes.clone());
            *own = own.start.min(bytes.start)..own.end.max(bytes.end);
        }
        Reach(reach)
    }

    /// The evidence whose witness makes this `access`.
    fn evidence(&self, access: &Certain, hazard: impl FnOnce(ThreadIndex, Location) -> Hazard) -> Option<Evidence> {
        let (program, [x, y, z, block @ ..]) = (&self.accesses.program, access.thread);
        let position = access.touch.region - program.variables.len();
        let Passed::Buffer { element_size, .. } = self.launch.arguments[position] else { return None };
        let Action::Check(step) = program.all.steps[access.touch.step].action else { return None };
        let thread = ThreadIndex { thread: Dim3::new(x, y, z), block: Dim3::new(block[0], block[1], block[2]) };
        let location = Location {
            origin: Origin::Buffer(self.launch.index_of(position)),
            offset: access.touch.start,
            size: element_size,
        };
        let line = step.line.filter(|line| !line.is_in_toolkit);
        Some(Evidence { hazard: hazard(thread, location), line, array: None })
    }

    /// The first index past `busy` at which the kernel's bounds test ends the accesses to `region`, if that is inside the
    /// buffer. `follow` gives the accesses at an index.
    fn tested_end(
        &mut self,
        mut busy: u32,
        region: usize,
        follow: impl Fn(&mut Self, u32) -> Option<Touched>,
    ) -> Option<u32> {
        let (mut distance, mut idle) = (1u32, None);
        while idle != Some(busy + 1) {
            let index = idle.map_or(busy.saturating_add(distance), |idle| busy.midpoint(idle));
            let touched =
                follow(self, index).filter(|touched| index <= MOST_BLOCKS && self.is_inside(touched, region))?;
            match touched.has(region) {
                true => (busy, distance) = (index, distance.saturating_mul(2)),
                false => idle = Some(index),
            }
        }
        idle
    }

    fn is_unseen(&self, touched: &Touched, region: usize) -> bool {
        touched.unseen.meets(Regions::of(&self.accesses.program, region))
    }

    /// Whether all the accesses to `region` have been seen, and lie inside it.
    fn is_inside(&self, touched: &Touched, region: usize) -> bool {
        let is_inside = |bytes: &Range<i64>| bytes.start >= 0 && bytes.end <= self.machine.region_bytes(region);
        !self.is_unseen(touched, region)
            && touched.footprints.iter().all(|own| own.region != region || is_inside(&own.bytes))
    }

    /// Whether one of the accesses, seen or not, may overlap `touch`.
    fn may_have(&self, touched: &Touched, touch: &Touch) -> bool {
        self.is_unseen(touched, touch.region) || touched.footprints.iter().any(|own| own.may_have(touch))
    }

    fn corners(&self) -> Vec<[u32; 3]> {
        let counts = [3, 4, 5].map(|at| self.extents[at].min(2));
        positions(counts).map(|corner| [0, 1, 2].map(|at| corner[at] * (self.extents[3 + at] - 1))).collect()
    }

    /// Follows a few threads along the diagonal of each of `blocks`, and the last of its first row.
    fn sample(&mut self, blocks: &[[u32; 3]]) -> Option<Touched> {
        let last = [0, 1, 2].map(|at| self.extents[at] - 1);
        let diagonal =
            [[0; 3], last.map(|last| last.min(1)), last.map(|last| last.min(4)), last.map(|last| last / 2), last];
        let mut threads = [&diagonal[..], &[[last[0], 0, 0]]].concat();
        threads.sort_unstable();
        threads.dedup();
        self.follow_all(blocks, &threads)
    }

    /// Follows each thread of `blocks`.
    fn whole(&mut self, blocks: &[[u32; 3]]) -> Option<Touched> {
        self.follow_all(blocks, &Vec::from_iter(positions([self.extents[0], self.extents[1], self.extents[2]])))
    }

    fn follow_all(&mut self, blocks: &[[u32; 3]], threads: &[[u32; 3]]) -> Option<Touched> {
        let mut touched = Touched::default();
        for &[a, b, c] in blocks {
            threads.iter().try_for_each(|&[x, y, z]| self.follow([x, y, z, a, b, c], &mut touched))?;
        }
        Some(touched)
    }

    fn one(&mut self, thread: Position) -> Option<Touched> {
        let mut touched = Touched::default();
        self.follow(thread, &mut touched).map(|()| touched)
    }

    fn follow(&mut self, thread: Position, touched: &mut Touched) -> Option<()> {
        if self.work.fuel <= 0 {
            self.work.note_gap(&Gap::Budget);
            return None;
        }
        let (Accesses { program, origins, .. }, followed) = (self.accesses, self.machine.follow(thread, THREAD_BUDGET));
        self.work.fuel -= (followed.instructions + 4 * self.machine.touches.len() as u64) as i64;
        if !followed.has_returned {
            touched.unseen = Regions::ALL;
        }
        for &at in self.machine.unseen.iter().flatten() {
            touched.unseen.add(match &program.all.steps[at].action {
                Action::Check(access) => origins.of_place(&access.place),
                _ => Regions::ALL,
            });
        }
        let first = touched.footprints.len();
        for &touch in self.machine.touches.iter().filter(|touch| self.machine.is_buffer(touch.region)) {
            touched.certain.extend((touch.forks == 0).then_some(Certain { thread, touch }));
            let (region, size) = (touch.region, touch.end - touch.start);
            match touched.footprints[first..].iter_mut().find(|own| own.region == region) {
                Some(own) => {
                    own.stride = greatest_common_divisor(own.stride, own.bytes.start.abs_diff(touch.start));
                    own.bytes = own.bytes.start.min(touch.start)..own.bytes.end.max(touch.end);
                    own.size = own.size.max(size);
                }
                None => touched.footprints.push(Footprint { region, bytes: touch.start..touch.end, stride: 0, size }),
            }
        }
        Some(())
    }
}

impl Touched {
    fn is_empty(&self) -> bool {
        self.footprints.is_empty() && self.unseen == Regions::NONE
    }

    fn has(&self, region: usize) -> bool {
        self.footprints.iter().any(|own| own.region == region)
    }

    /// The first certain access to each region.
    fn firsts(&self) -> Vec<Certain> {
        let mut firsts = self.certain.clone();
        firsts.sort_by_key(|access| access.touch.region);
        firsts.dedup_by_key(|access| access.touch.region);
        firsts
    }

    /// Where the first certain access of the same instruction as `other` starts.
    fn start_like(&self, other: &Touch) -> Option<i64> {
        let mut touches = self.certain.iter().map(|access| access.touch);
        touches.find(|own| (own.step, own.region) == (other.step, other.region)).map(|own| own.start)
    }
}

impl Footprint {
    fn may_have(&self, touch: &Touch) -> bool {
        let overlaps = self.region == touch.region && touch.start < self.bytes.end && self.bytes.start < touch.end;
        let length = touch.end.abs_diff(touch.start) + self.size.unsigned_abs() - 1;
        overlaps && (self.stride == 0 || (touch.end - 1).abs_diff(self.bytes.start) % self.stride < length)
    }
}

impl Reach {
    /// Whether it goes at least as far into each region as `other` does.
    pub(super) fn is_as_far_as(&self, other: &Self) -> bool {
        let end = |bytes: &Option<Range<i64>>| bytes.as_ref().map_or(0, |bytes| bytes.end);
        self.0.iter().zip(&other.0).all(|(own, other)| end(own) >= end(other))
    }

    fn lacks(&self, touch: &Touch) -> bool {
        self.0[touch.region].as_ref().is_none_or(|bytes| touch.start >= bytes.end || touch.end <= bytes.start)
    }
}

fn with<const N: usize>(mut position: [u32; N], at: usize, index: u32) -> [u32; N] {
    position[at] = index;
    position
}

/// All positions within a size, with x changing fastest.
fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

fn greatest_common_divisor(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { greatest_common_divisor(other, one % other) }
}
