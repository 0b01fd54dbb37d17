//! Chooses the threads to follow.
//!
//! Most accesses are farthest at the edge of a run of threads whose comparisons all come out the same. So
//! from each thread that has reached farthest, the search bisects lines of threads for such edges. Where an
//! index may rise and fall, as a remainder does, it also climbs toward larger ones, and samples the rest.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::launch::Launch;
use crate::program::Program;
use crate::program::variation::{Pair, Variation};
use crate::report::{Fault, Gap, Report, SourceLine};
use crate::thread::machine::{Found, Machine, Position};

/// The instructions for a launch, for one of its threads, for its first and last, and for sampling.
const BUDGET: u64 = 200_000;
const THREAD_BUDGET: u64 = 25_000;
const CORNER_BUDGET: u64 = 50_000;
const SAMPLE_BUDGET: u64 = 16_000;

/// The threads that one line is probed at, from its end and from its start.
const PROBES: [u32; 2] = [48, 16];

/// A thread that has been followed.
#[derive(Clone, Copy)]
struct Seen {
    path: u64,
    /// Where its ends start in `Search::ends`.
    ends: usize,
}

/// One on a line.
#[derive(Clone, Copy)]
struct Probe {
    index: u64,
    path: u64,
}

/// The threads that have reached farthest with one step, forward and back.
#[derive(Clone, Copy)]
struct Extremes {
    end: (i64, Position),
    start: (i64, Position),
}

/// Threads that differ along one direction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    Coordinate(usize),
    Global(Pair),
    /// `X` and `Y` alike.
    Diagonal,
}

const X: Direction = Direction::Global(Pair::of_axis(0));
const Y: Direction = Direction::Global(Pair::of_axis(1));
const Z: Direction = Direction::Global(Pair::of_axis(2));

struct Search<'a> {
    machine: Machine<'a>,
    variation: &'a Variation,
    extents: Position,
    seen: HashMap<Position, Seen>,
    /// For each thread that was seen and each region, the end of its farthest access there.
    ends: Vec<i64>,
    /// For each region, the first thread to touch it and the one that reached farthest.
    leaders: Vec<Option<[Position; 2]>>,
    farthest: Vec<i64>,
    /// By step.
    extremes: Vec<Option<Extremes>>,
    /// The steps that have extremes.
    touching: Vec<usize>,
    scanned: HashSet<(Direction, Position)>,
    explored: HashSet<Position>,
    found: Option<Found>,
    spent: u64,
}

impl Program {
    /// Looks for a thread of `launch` that certainly makes a bad access.
    pub fn run(&self, launch: &Launch<'_>) -> Report {
        if launch.grid.volume() == 0 || launch.block.volume() == 0 || self.all.steps.is_empty() {
            return Report::default();
        }
        let machine = Machine::new(self, launch);
        let mut search = Search {
            variation: &self.variation,
            extents: machine.extents(),
            seen: HashMap::with_capacity_and_hasher(100, Default::default()),
            ends: Vec::new(),
            leaders: vec![None; machine.region_count()],
            farthest: vec![i64::MIN; machine.region_count()],
            extremes: vec![None; self.all.steps.len()],
            touching: Vec::new(),
            scanned: HashSet::default(),
            explored: HashSet::default(),
            found: None,
            spent: 0,
            machine,
        };
        if search.run().is_none() {
            search.machine.note_gap(&Gap::Budget);
        }
        let fault = search.found.map(|Found { access, line }| Fault {
            access,
            line: line.map(|line| SourceLine { file: self.files[line.file].clone(), line: line.number }),
        });
        Report { fault, gaps: search.machine.gaps, threads: search.seen.len() as u32, instructions: search.spent }
    }
}

/// Each method gives `None` once the budget is spent.
impl Search<'_> {
    fn run(&mut self) -> Option<()> {
        let (first, last) = ([0; 6], self.extents.map(|extent| extent - 1));
        self.follow(first)?;
        self.follow(last)?;
        self.follow(last.map(|most| most / 2))?;
        // These are within the border that a stencil leaves alone.
        for inset in [1, 4] {
            self.follow(std::array::from_fn(|at| if at < 3 { last[at].min(inset) } else { 0 }))?;
        }
        self.explore(last)?;
        self.explore(first)?;
        self.explore_extremes()?;
        if self.variation.is_irregular && self.found.is_none() {
            for region in 0..self.leaders.len() {
                self.leaders[region].into_iter().flatten().try_for_each(|start| self.climb(region, start))?;
            }
            self.sample()?;
            self.explore_extremes()?;
        }
        if self.machine.has_lossy_skip && self.found.is_none() {
            self.machine.skips_only_exactly = true;
            for corner in [last].into_iter().chain((first != last).then_some(first)) {
                self.seen.remove(&corner);
                self.follow(corner)?;
            }
        }
        Some(())
    }

    fn follow(&mut self, position: Position) -> Option<Seen> {
        if let Some(&seen) = self.seen.get(&position) {
            return Some(seen);
        }
        let is_corner = position == [0; 6] || position == self.extents.map(|extent| extent - 1);
        let fuel = BUDGET.checked_sub(self.spent)?.min(if is_corner { CORNER_BUDGET } else { THREAD_BUDGET });
        let followed = self.machine.follow(position, fuel as u32);
        let seen = Seen { path: followed.path, ends: self.ends.len() };
        self.seen.insert(position, seen);
        self.spent += followed.instructions + self.leaders.len() as u64 / 8;
        self.machine.found.into_iter().for_each(|found| found.offer(&mut self.found));

        self.ends.resize(seen.ends + self.leaders.len(), i64::MIN);
        for touch in &self.machine.touches {
            let own = &mut self.ends[seen.ends + touch.region];
            *own = touch.end.max(*own);
            if touch.end > self.farthest[touch.region] {
                self.farthest[touch.region] = touch.end;
                self.leaders[touch.region].get_or_insert([position; 2])[1] = position;
            }
            let extremes = self.extremes[touch.step].get_or_insert_with(|| {
                self.touching.push(touch.step);
                Extremes { end: (touch.end, position), start: (touch.start, position) }
            });
            if touch.end > extremes.end.0 {
                extremes.end = (touch.end, position);
            }
            if touch.start < extremes.start.0 {
                extremes.start = (touch.start, position);
            }
        }
        Some(seen)
    }

    /// Explores from each thread that has reached farthest, until none is new.
    fn explore_extremes(&mut self) -> Option<()> {
        loop {
            let before = self.explored.len();
            for is_forward in [true, false] {
                for at in 0..self.touching.len() {
                    if let Some(Extremes { end, start }) = self.extremes[self.touching[at]] {
                        self.explore(if is_forward { end.1 } else { start.1 })?;
                    }
                }
            }
            self.spent += self.touching.len() as u64;
            if self.explored.len() == before {
                return Some(());
            }
        }
    }

    fn explore(&mut self, position: Position) -> Option<()> {
        if !self.explored.insert(position) {
            return Some(());
        }
        let (extents, pairs) = (self.extents, &self.variation.pairs);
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
