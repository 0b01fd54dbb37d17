//! Chooses the threads to follow.
//!
//! There are two methods. `edges.rs` bisects lines of threads for the places where a branch goes another way. It
//! is thorough, and follows up to thousands of threads. `aim.rs` solves for the threads that touch the end of each
//! buffer, and follows about ten. A full search starts with the first method, and a quick search with the second.
//!
//! All budgets count instructions, so a search gives the same result on every machine.

mod aim;
mod edges;

use foldhash::{HashMap, HashSet};
use launch_core::__private::{Allowed, Origin};

use self::edges::Direction;
use crate::launch::Launch;
use crate::program::Program;
use crate::report::{Fault, Gap, Report, SourceLine};
use crate::thread::machine::{Found, Machine, Position, reaches_past};
use launch_ptx::ir::source_name;

/// The instructions that one search may take.
struct Budget {
    /// For the threads that it chooses.
    threads: u64,
    /// For the other lanes of their warps, whose operands votes and shuffles need.
    lanes: u64,
}

const BISECTING: Budget = Budget { threads: 200_000, lanes: 60_000 };

/// Most kernels need a few thousand. The rest is there so that a slow kernel is still checked.
const AIMING: Budget = Budget { threads: 120_000, lanes: 60_000 };

/// After aiming, a quick search bisects until it has taken this many instructions in all.
const QUICK_BUDGET: u64 = 4_000;

/// The most instructions for one thread, and for the first or the last thread of the launch.
const THREAD_BUDGET: u64 = 25_000;
const CORNER_BUDGET: u64 = 50_000;

const FIRST: Position = [0; 6];

/// A [`Report`], and what later searches of the same kernel can use.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) report: Report,
    /// For each argument, the bytes up to the end of the farthest access that was seen.
    pub(crate) reach: Vec<u64>,
    /// The arguments in which a full search reached farther than the quick one that it ended with.
    pub(crate) beyond_aim: Vec<usize>,
    /// Whether no other thread is expected to reach farther.
    pub(crate) is_conclusive: bool,
    /// The thread that reached farthest into each buffer and shared array.
    pub(crate) farthest_threads: Vec<Position>,
    /// The accesses that were made, as steps of [`Program::thinned`].
    pub(crate) accesses: Vec<usize>,
}

/// A thread that has been followed.
#[derive(Clone, Copy)]
struct Seen {
    /// A hash of how its comparisons came out.
    path: u64,
    /// Where its entries start in `Search::ends`.
    ends: usize,
}

/// A thread, and the offset that it reached.
#[derive(Clone, Copy)]
struct Reach {
    offset: i64,
    thread: Position,
}

/// The threads that reached farthest with one access, upward and downward.
#[derive(Clone, Copy)]
struct Extremes {
    end: Reach,
    start: Reach,
}

/// The accesses that were seen to one region of memory.
#[derive(Clone, Copy)]
struct RegionUse {
    first_thread: Position,
    farthest: Reach,
}

/// Each method that returns an `Option` gives `None` once the budget is spent.
struct Search<'a> {
    program: &'a Program,
    machine: Machine<'a>,
    /// How many values each coordinate of a thread has.
    extents: Position,
    seen: HashMap<Position, Seen>,
    /// For each thread that was seen and each region, the end of its farthest access there.
    ends: Vec<i64>,
    /// By region.
    uses: Vec<Option<RegionUse>>,
    /// By step.
    extremes: Vec<Option<Extremes>>,
    /// The steps that have extremes.
    accesses: Vec<usize>,
    /// The lines that have been bisected, each by its first thread.
    scanned: HashSet<(Direction, Position)>,
    /// The threads through which all lines have been bisected.
    explored: HashSet<Position>,
    found: Option<Found>,
    is_first_thread_faulty: bool,
    spent: u64,
    limit: u64,
    lane_budget: u64,
}

impl Program {
    /// Looks for a thread of `launch` that certainly makes a bad access.
    pub fn run(&self, launch: &Launch<'_>) -> Report {
        self.run_allowing(launch, Allowed::NONE)
    }

    /// [`Self::run`], without the `allowed` rules.
    pub fn run_allowing(&self, launch: &Launch<'_>, allowed: Allowed) -> Report {
        self.search_fully(launch, allowed).report
    }

    pub(crate) fn search_fully(&self, launch: &Launch<'_>, allowed: Allowed) -> Findings {
        let Some(mut search) = Search::new(self, launch, &BISECTING, allowed) else { return Findings::default() };
        if search.bisect().is_none() {
            search.machine.note_gap(&Gap::Budget);
        }
        let mut findings = search.finish();
        findings.is_conclusive = !self.variation.is_irregular && !findings.report.gaps.contains(&Gap::Budget);
        // The steps of a thinned program have other numbers, so only a quick search can list its accesses.
        let is_thinned = !std::ptr::eq(self, self.thinned());
        if is_thinned {
            findings.accesses.clear();
        }
        if is_thinned || !findings.is_conclusive {
            let quick = self.search_quickly(launch, &[], allowed);
            findings.report.fault = match (findings.report.fault, quick.report.fault) {
                (Some(own), Some(other)) if reaches_past(&other.access, &own.access) => Some(other),
                (own, other) => own.or(other),
            };
            findings.report.threads += quick.report.threads;
            findings.report.instructions += quick.report.instructions;
            findings.beyond_aim = (0..quick.reach.len()).filter(|&at| findings.reach[at] > quick.reach[at]).collect();
            findings.reach.iter_mut().zip(quick.reach).for_each(|(own, other)| *own = other.max(*own));
            findings.accesses.extend(quick.accesses);
        }
        findings
    }

    /// Follows the threads that are most likely to overrun. `hints` are threads that reached far in other launches.
    pub(crate) fn search_quickly(&self, launch: &Launch<'_>, hints: &[Position], allowed: Allowed) -> Findings {
        let Some(mut search) = Search::new(self.thinned(), launch, &AIMING, allowed) else {
            return Findings::default();
        };
        search.machine.skips_early = true;
        if search.aim().is_some() {
            // Once the launch is refused, more time only improves the length that the message asks for.
            if search.found.is_none() {
                search.limit = QUICK_BUDGET;
                search.spent += std::mem::take(&mut search.lane_budget) - search.machine.lane_budget();
                search.machine.set_lane_budget(0);
            }
            let last = search.last();
            let mut hints = hints.iter().map(|hint| std::array::from_fn(|at| hint[at].min(last[at])));
            _ = hints.try_for_each(|hint| search.follow(hint).map(drop)).and_then(|()| search.bisect());
        }
        search.finish()
    }
}

impl<'a> Search<'a> {
    /// `None` if the launch runs nothing.
    fn new(program: &'a Program, launch: &'a Launch<'a>, budget: &Budget, allowed: Allowed) -> Option<Self> {
        if launch.grid.volume() == 0 || launch.block.volume() == 0 || program.all.steps.is_empty() {
            return None;
        }
        let mut machine = Machine::new(program, launch);
        machine.set_lane_budget(budget.lanes);
        machine.allowed = allowed;
        Some(Self {
            program,
            extents: machine.extents(),
            seen: HashMap::with_capacity_and_hasher(100, Default::default()),
            ends: Vec::new(),
            uses: vec![None; machine.region_count()],
            extremes: vec![None; program.all.steps.len()],
            accesses: Vec::new(),
            scanned: HashSet::default(),
            explored: HashSet::default(),
            found: None,
            is_first_thread_faulty: false,
            spent: 0,
            limit: budget.threads,
            lane_budget: budget.lanes,
            machine,
        })
    }

    fn last(&self) -> Position {
        let [a, b, c, d, e, f] = self.extents;
        [a - 1, b - 1, c - 1, d - 1, e - 1, f - 1]
    }

    /// Follows the thread at `position`, unless that has been done.
    fn follow(&mut self, position: Position) -> Option<Seen> {
        match self.seen.get(&position) {
            Some(&seen) => Some(seen),
            None => self.follow_anew(position),
        }
    }

    /// Follows the thread at `position`, and leaves its accesses in the machine.
    fn follow_anew(&mut self, thread: Position) -> Option<Seen> {
        let is_corner = thread == FIRST || thread == self.last();
        let fuel = self.limit.checked_sub(self.spent)?.min(if is_corner { CORNER_BUDGET } else { THREAD_BUDGET });
        let followed = self.machine.follow(thread, fuel as u32);
        let seen = Seen { path: followed.path, ends: self.ends.len() };
        self.seen.insert(thread, seen);
        self.spent += followed.instructions + self.uses.len() as u64 / 8;
        if let Some(found) = self.machine.found {
            self.is_first_thread_faulty |= thread == FIRST;
            found.offer(&mut self.found);
        }

        self.ends.resize(seen.ends + self.uses.len(), i64::MIN);
        let (ends, uses, extremes) = (&mut self.ends[seen.ends..], &mut self.uses[..], &mut self.extremes[..]);
        for touch in &self.machine.touches {
            let (end, start) = (Reach { offset: touch.end, thread }, Reach { offset: touch.start, thread });
            if touch.end > ends[touch.region] {
                ends[touch.region] = touch.end;
                match &mut uses[touch.region] {
                    Some(used) if touch.end > used.farthest.offset => used.farthest = end,
                    Some(_) => {}
                    unused => *unused = Some(RegionUse { first_thread: thread, farthest: end }),
                }
            }
            match &mut extremes[touch.step] {
                Some(own) => {
                    if touch.end > own.end.offset {
                        own.end = end;
                    }
                    if touch.start < own.start.offset {
                        own.start = start;
                    }
                }
                unseen => {
                    self.accesses.push(touch.step);
                    *unseen = Some(Extremes { end, start });
                }
            }
        }
        Some(seen)
    }

    fn finish(self) -> Findings {
        let fault = self.found.map(|found| self.fault(found));
        let instructions = self.spent + self.lane_budget - self.machine.lane_budget();
        let reach = |used: &Option<RegionUse>| used.map_or(0, |used| used.farthest.offset.max(0) as u64);
        Findings {
            reach: self.uses[self.program.variables.len()..].iter().map(reach).collect(),
            beyond_aim: Vec::new(),
            is_conclusive: false,
            farthest_threads: self.uses.iter().flatten().map(|used| used.farthest.thread).collect(),
            accesses: self.accesses,
            report: Report { fault, gaps: self.machine.gaps, threads: self.seen.len() as u32, instructions },
        }
    }

    fn fault(&self, Found { access, region, line }: Found) -> Fault {
        let line = line.map(|line| SourceLine { file: self.program.files[line.file].clone(), line: line.number });
        let is_unguarded = !self.is_first_thread_faulty && self.program.variation.is_unguarded(&access);
        let array = (access.memory.origin == Origin::StaticShared)
            .then(|| source_name(&self.program.variables[region].name).to_owned());
        Fault { access, line, array, is_unguarded }
    }
}
