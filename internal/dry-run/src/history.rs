//! Decides how much to search, from the earlier launches of the same kernel.
//!
//! Each decision depends only on those launches and their order: no clock is read, and nothing is shared between
//! two histories. A fault always comes from following the launch at hand, so a history can never cause a refusal.

use foldhash::{HashMap, HashSet};
use launch_core::__private::Allowed;

use crate::key::{self, ArgumentFilter};
use crate::launch::{Launch, Passed};
use crate::program::Program;
use crate::report::Report;
use crate::search::Findings;
use crate::thread::machine::{Position, axes};

/// Once a kernel has passed this many different launches, a new one gets the quick search.
const FULL_SEARCHES: u32 = 100;

/// Once only bisecting has found the end of a buffer, the quick search is doubted there for this many full searches.
const DOUBTED_SEARCHES: u32 = 25;

/// What the dry runs of one kernel have shown so far.
///
/// Its caller writes each launch as a key: a row of words with the shape, the alignment of each buffer, and each
/// value as its [`ArgumentFilter`] reduces it. The lengths of the buffers are no part of the key.
pub struct History {
    filters: Vec<ArgumentFilter>,
    allowed: Allowed,
    launches: HashMap<Box<[u64]>, Outcome>,
    /// The memory that `launches` takes.
    bytes: usize,
    /// The different launches that have passed.
    passed: u32,
    /// The layouts that have passed a full search.
    layouts: HashSet<Layout>,
    /// For each step of [`Program::thinned`], whether it is an access of a launch that passed a full search.
    is_covered: Vec<bool>,
    /// The threads that reached farthest in the latest full search.
    hints: Vec<Position>,
    /// For each argument, what is left of its [`DOUBTED_SEARCHES`]. Aiming misses the end of a buffer if the kernel
    /// permutes its indexes, as one does that swizzles its blocks.
    doubts: Vec<u32>,
}

/// What came of the launches that have one key. Each list has a number of bytes for each argument.
#[derive(Default)]
struct Outcome {
    /// Buffers of at least these lengths pass with no search. `None` until one launch has passed.
    enough: Option<Box<[u64]>>,
    /// How far the accesses that were seen reach.
    reach: Box<[u64]>,
    /// The latest. A key that has been refused gets the full search from then on.
    refusal: Option<Box<Refusal>>,
}

struct Refusal {
    lengths: Vec<u64>,
    report: Report,
}

/// Which axes of the block, the grid and the cluster are longer than 1.
#[derive(PartialEq, Eq, Hash)]
struct Layout([[bool; 3]; 3]);

impl Layout {
    fn of(launch: &Launch<'_>) -> Self {
        let sizes = [axes(launch.block), axes(launch.grid), launch.cluster.map_or([1; 3], axes)];
        Self(sizes.map(|[x, y, z]| [x > 1, y > 1, z > 1]))
    }
}

impl History {
    /// The history of a kernel that has not been launched.
    pub fn new(program: &Program) -> Self {
        Self {
            filters: key::filters(program),
            allowed: Allowed::NONE,
            launches: HashMap::default(),
            bytes: 0,
            passed: 0,
            layouts: HashSet::default(),
            is_covered: vec![false; program.thinned().all.steps.len()],
            hints: Vec::new(),
            doubts: Vec::new(),
        }
    }

    /// For launches that leave out the `allowed` rules.
    pub fn allowing(self, allowed: Allowed) -> Self {
        Self { allowed, ..self }
    }

    /// One for each argument. No argument past the end of the list can decide an access.
    #[inline]
    pub fn filters(&mut self) -> &mut [ArgumentFilter] {
        &mut self.filters
    }

    /// Whether the launch with this `key` passes with no search. `lengths` has the bytes of each argument that is
    /// a buffer, and 0 for any other.
    #[inline]
    pub fn has_passed(&self, key: &[u64], lengths: &[u64]) -> bool {
        matches!(self.launches.get(key), Some(Outcome { enough: Some(enough), .. }) if covers(lengths, enough))
    }

    /// Searches `launch`, whose key is `key`, and remembers the outcome.
    pub fn run(&mut self, program: &Program, launch: &Launch<'_>, key: &[u64]) -> Report {
        let length = |argument: &Passed<'_>| if let Passed::Buffer { bytes, .. } = *argument { bytes } else { 0 };
        let lengths: Vec<u64> = launch.arguments.iter().map(length).collect();
        let is_familiar = match self.launches.get(key) {
            Some(Outcome { refusal: Some(refusal), .. }) if refusal.lengths == lengths => {
                return refusal.report.clone();
            }
            Some(outcome) => outcome.refusal.is_none() && covers(&lengths, &outcome.reach),
            None => self.passed >= FULL_SEARCHES && self.layouts.contains(&Layout::of(launch)),
        };
        let findings = match is_familiar.then(|| program.search_quickly(launch, &self.hints, self.allowed)) {
            Some(quick) if self.can_trust(&quick, &lengths) => quick,
            quick => self.search_fully(program, launch, &lengths, quick.unwrap_or_default()),
        };
        self.remember(key, lengths, &findings);
        findings.report
    }

    /// Whether a launch may pass on its `quick` search alone. That has to find no fault and no new access, and the end of
    /// each buffer where it is doubted.
    fn can_trust(&self, quick: &Findings, lengths: &[u64]) -> bool {
        let mut buffers = self.doubts.iter().zip(&quick.reach).zip(lengths);
        quick.report.fault.is_none()
            && quick.accesses.iter().all(|&at| self.is_covered[at])
            && buffers.all(|((&doubt, reach), length)| doubt == 0 || reach >= length)
    }

    /// Runs the full search, and adds what a `quick` one has found.
    fn search_fully(&mut self, program: &Program, launch: &Launch<'_>, lengths: &[u64], quick: Findings) -> Findings {
        let mut full = program.search_fully(launch, self.allowed);
        full.report.fault = full.report.fault.or(quick.report.fault);
        full.report.threads += quick.report.threads;
        full.report.instructions += quick.report.instructions;
        if full.report.fault.is_none() {
            self.layouts.insert(Layout::of(launch));
            full.accesses.iter().chain(&quick.accesses).for_each(|&at| self.is_covered[at] = true);
            self.hints.clone_from(&full.farthest_threads);
            self.doubts.resize(lengths.len(), 0);
            self.doubts.iter_mut().for_each(|doubt| *doubt = doubt.saturating_sub(1));
            for &at in full.beyond_aim.iter().filter(|&&at| full.reach[at] == lengths[at]) {
                self.doubts[at] = DOUBTED_SEARCHES;
            }
        }
        full
    }

    fn remember(&mut self, key: &[u64], lengths: Vec<u64>, findings: &Findings) {
        let outcome = self.launches.entry(key.into()).or_insert_with(|| {
            self.bytes += size_of::<(Box<[u64]>, Outcome)>() + size_of_val(key) + 2 * size_of_val(&lengths[..]);
            Outcome::default()
        });
        if findings.report.fault.is_some() {
            self.bytes += size_of::<Refusal>();
            outcome.refusal = Some(Box::new(Refusal { lengths, report: findings.report.clone() }));
            return;
        }
        // An access that is allowed, or is not certain, may reach past the end of its buffer.
        let reach = findings.reach.iter().zip(&lengths).map(|(&reach, &length)| reach.min(length));
        let reach: Box<[u64]> = reach.collect();
        let mut enough = if findings.is_conclusive { reach.clone() } else { lengths.into() };
        match &outcome.enough {
            // Each access is held to one buffer alone, so the shortest of each that has passed is enough.
            Some(earlier) => enough.iter_mut().zip(earlier).for_each(|(own, &other)| *own = other.min(*own)),
            None => (outcome.reach, self.passed) = (reach, self.passed.saturating_add(1)),
        }
        outcome.enough = Some(enough);
    }

    /// The memory that the remembered launches take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Frees that memory. The launches that have passed still count toward the quick search.
    pub fn forget_launches(&mut self) {
        self.launches = HashMap::default();
        self.bytes = 0;
    }
}

#[inline]
fn covers(lengths: &[u64], needed: &[u64]) -> bool {
    lengths.iter().zip(needed).all(|(length, needed)| length >= needed)
}
