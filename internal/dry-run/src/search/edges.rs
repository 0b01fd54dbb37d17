//! Finds the threads at which a branch starts to go the other way.
//!
//! ```text
//! setp.ge.s32 %p1, %r1, %r2;
//! @%p1 bra DONE;
//! st.global.f32 [%rd1], %f1;
//! ```
//!
//! The thread that stores farthest is the last for which `%p1` is false. In general, an access reaches farthest at
//! the edge of a run of threads whose comparisons all come out the same. So from each thread that has reached
//! farthest, the search bisects lines of threads for such edges. Where an index may rise and fall, as a remainder
//! does, it also climbs toward larger indices, and samples the rest.

use std::collections::VecDeque;

use super::{Extremes, FIRST, RegionUse, Search};
use crate::program::variation::Pair;
use crate::thread::machine::Position;

/// The instructions that sampling may take.
const SAMPLE_BUDGET: u64 = 16_000;

/// How many threads of one line are followed to find its edges: from its end, then from its start.
const PROBES: [u32; 2] = [48, 16];

/// A thread on a line, by its index there.
#[derive(Clone, Copy)]
struct Probe {
    index: u64,
    path: u64,
}

/// The direction of a line of threads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    /// One of the six coordinates of a [`Position`].
    Coordinate(usize),
    /// A global index, such as `blockIdx.x * blockDim.x + threadIdx.x`.
    Global(Pair),
    /// The global indices on x and y, kept equal.
    Diagonal,
}

const X: Direction = Direction::Global(Pair::of_axis(0));
const Y: Direction = Direction::Global(Pair::of_axis(1));
const Z: Direction = Direction::Global(Pair::of_axis(2));

impl Search<'_> {
    pub(super) fn bisect(&mut self) -> Option<()> {
        let last = self.last();
        self.follow(FIRST)?;
        self.follow(last)?;
        self.follow(last.map(|most| most / 2))?;
        // These threads are inside the border that a stencil leaves alone.
        for inset in [1, 4] {
            self.follow(self.inset(inset))?;
        }
        self.explore(last)?;
        self.explore(FIRST)?;
        self.explore_extremes()?;
        if self.program.variation.is_irregular && self.found.is_none() {
            for region in 0..self.uses.len() {
                if let Some(RegionUse { first_thread, farthest }) = self.uses[region] {
                    self.climb(region, first_thread)?;
                    self.climb(region, farthest.thread)?;
                }
            }
            self.sample()?;
            self.explore_extremes()?;
        }
        if self.machine.has_lossy_skip && self.found.is_none() {
            self.machine.skips_only_exactly = true;
            for corner in [last].into_iter().chain((FIRST != last).then_some(FIRST)) {
                self.follow_anew(corner)?;
            }
        }
        Some(())
    }

    /// Explores from each thread that has reached farthest, until none is new.
    fn explore_extremes(&mut self) -> Option<()> {
        loop {
            let before = self.explored.len();
            for is_forward in [true, false] {
                for at in 0..self.accesses.len() {
                    if let Some(Extremes { end, start }) = self.extremes[self.accesses[at]] {
                        self.explore(if is_forward { end.thread } else { start.thread })?;
                    }
                }
            }
            self.spent += self.accesses.len() as u64;
            if self.explored.len() == before {
                return Some(());
            }
        }
    }

    /// Bisects each line through the thread at `position`.
    fn explore(&mut self, position: Position) -> Option<()> {
        if !self.explored.insert(position) {
            return Some(());
        }
        let (extents, pairs) = (self.extents, &self.program.variation.pairs);
        let has = |coordinate: usize| extents[coordinate] > 1;
        let whole =
            pairs.iter().map(|&pair| (has(pair.thread) && has(3 + pair.block)).then_some(Direction::Global(pair)));
        let single = [0, 1, 2, 3, 4, 5].map(|coordinate| has(coordinate).then_some(Direction::Coordinate(coordinate)));
        let diagonal = ((has(0) || has(3)) && (has(1) || has(4))).then_some(Direction::Diagonal);
        whole.chain(single).chain([diagonal]).flatten().try_for_each(|direction| self.scan(direction, position))
    }

    fn length(&self, direction: Direction) -> u64 {
        match direction {
            Direction::Coordinate(coordinate) => self.extents[coordinate].into(),
            Direction::Global(Pair { thread, block }) => {
                u64::from(self.extents[thread]) * u64::from(self.extents[3 + block])
            }
            Direction::Diagonal => self.length(X).min(self.length(Y)),
        }
    }

    fn index(&self, direction: Direction, position: &Position) -> u64 {
        match direction {
            Direction::Coordinate(coordinate) => position[coordinate].into(),
            Direction::Global(Pair { thread, block }) => {
                u64::from(position[3 + block]) * u64::from(self.extents[thread]) + u64::from(position[thread])
            }
            Direction::Diagonal => self.index(X, position).min(self.length(direction) - 1),
        }
    }

    /// The thread at `index` of the line through `position`.
    fn along(&self, direction: Direction, mut position: Position, index: u64) -> Position {
        match direction {
            Direction::Coordinate(coordinate) => position[coordinate] = index as u32,
            Direction::Global(Pair { thread, block }) => {
                let threads = u64::from(self.extents[thread]);
                (position[thread], position[3 + block]) = ((index % threads) as u32, (index / threads) as u32);
            }
            Direction::Diagonal => {
                return self.along(Y, self.along(X, position, index), index);
            }
        }
        position
    }

    /// Follows the threads on both sides of each change of path along a line, the outermost first.
    fn scan(&mut self, direction: Direction, through: Position) -> Option<()> {
        if !self.scanned.insert((direction, self.along(direction, through, 0))) {
            return Some(());
        }
        // The thread that the line goes through is often at an edge itself.
        let (last, own) = (self.length(direction) - 1, self.index(direction, &through));
        let stops = [own.saturating_sub(1), own, (own + 1).min(last), (own + 2).min(last), last];
        let (mut runs, mut low) = (VecDeque::with_capacity(32), self.probe(direction, through, 0)?);
        for index in stops {
            if index > low.index {
                let high = self.probe(direction, through, index)?;
                runs.push_back([std::mem::replace(&mut low, high), high]);
            }
        }
        for (is_from_end, mut probes) in [true, false].into_iter().zip(PROBES) {
            while probes > 0
                && let Some([low, high]) = if is_from_end { runs.pop_back() } else { runs.pop_front() }
            {
                if low.path != high.path && high.index - low.index > 1 {
                    let middle = self.probe(direction, through, low.index.midpoint(high.index))?;
                    if is_from_end {
                        runs.extend([[low, middle], [middle, high]]);
                    } else {
                        runs.push_front([middle, high]);
                        runs.push_front([low, middle]);
                    }
                    probes -= 1;
                }
            }
        }
        Some(())
    }

    fn probe(&mut self, direction: Direction, through: Position, index: u64) -> Option<Probe> {
        self.spent += 4;
        Some(Probe { index, path: self.follow(self.along(direction, through, index))?.path })
    }

    /// Moves from `position` by ever smaller powers of two, for as long as that reaches farther into `region`.
    fn climb(&mut self, region: usize, mut position: Position) -> Option<()> {
        let seen = self.follow(position)?;
        let mut end = self.ends[seen.ends + region];
        for direction in [X, Y, Z] {
            let length = self.length(direction);
            for distance in (0..length.next_power_of_two().ilog2()).rev().map(|power| 1 << power) {
                let index = self.index(direction, &position);
                for index in [index.checked_add(distance), index.checked_sub(distance)]
                    .into_iter()
                    .flatten()
                    .filter(|&index| index < length)
                {
                    let other = self.along(direction, position, index);
                    let seen = self.follow(other)?;
                    if self.ends[seen.ends + region] > end {
                        (end, position) = (self.ends[seen.ends + region], other);
                        break;
                    }
                }
            }
        }
        Some(())
    }

    /// Follows threads that are spread evenly over the launch, or all of a small one.
    fn sample(&mut self) -> Option<()> {
        let (total, until) = (
            self.extents.iter().map(|&extent| u128::from(extent)).fold(1, u128::saturating_mul),
            self.spent + SAMPLE_BUDGET,
        );
        let is_coprime = |stride: &u128| {
            let (mut a, mut b) = (total, *stride);
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a == 1
        };
        // Steps of the golden ratio leave no wide gap at any time.
        let (stride, mut next) = ((total / 89 * 55 + total % 89 * 55 / 89..).find(is_coprime).unwrap_or(1), 0u128);
        for _ in 0..total {
            let mut rest = next;
            self.follow(self.extents.map(|extent| {
                let coordinate = rest % u128::from(extent);
                rest /= u128::from(extent);
                coordinate as u32
            }))?;
            (next, self.spent) = (next.wrapping_add(stride) % total, self.spent + 4);
            if self.spent > until || self.found.is_some() {
                break;
            }
        }
        Some(())
    }
}
