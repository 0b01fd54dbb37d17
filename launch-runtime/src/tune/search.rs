//! Chooses which block to time next, and when to stop. It knows nothing of the driver.
//!
//! Times may arrive long after their launches. So the search has few rounds, each planned as a whole, and
//! repeats a round while it waits.

use std::collections::VecDeque;

use launch_core::Dim3;

/// The most launches that are timed. The planned rounds take 89 at most.
const MOST_LAUNCHES: usize = 90;
/// With up to this many candidates, each is tried. Work of two axes has 51.
const WHOLE_SURVEY: usize = 52;
/// With more candidates, this many are tried, and then the [`NEIGHBOURS`] nearest to the best of them.
const PARTIAL_SURVEY: usize = 40;
const NEIGHBOURS: usize = 12;
/// A block is faster only if it saves this share of the time, and [`RESOLUTION`] microseconds more.
const NOISE: f64 = 0.02;
const RESOLUTION: f64 = 0.5;
/// A block that takes this many times the best is not repeated.
const HOPELESS: f64 = 1.5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    /// The time of a kernel's first launch is ignored, since the driver may load its code then.
    WarmUp,
    Survey,
    Neighbours,
    BestSix,
    BestTwo,
}

/// A launch to time. Each goes back to [`Search::report`] or [`Search::cancel`].
#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub(super) block: Dim3,
    round: Round,
    /// Whether the round cannot end without its time. A trial that only repeats a block is not needed.
    is_needed: bool,
}

/// What a trial took.
#[derive(Clone, Copy)]
pub(super) struct Time {
    pub(super) microseconds: f64,
    /// The launch's elements, since launches of one class differ in those.
    pub(super) work: f64,
}

struct Candidate {
    block: Dim3,
    /// Microseconds for each element of work, in ascending order.
    times: Vec<f64>,
}

impl Candidate {
    /// Noise only ever adds time, so this rounds down.
    fn quartile(&self, nth: usize) -> f64 {
        self.times.get(self.times.len().saturating_sub(1) * nth / 4).copied().unwrap_or(f64::INFINITY)
    }

    fn median(&self) -> f64 {
        self.quartile(2)
    }
}

pub(super) struct Search {
    /// The block of `auto`.
    first: Dim3,
    /// Sorted by their distance from `first`.
    candidates: Vec<Candidate>,
    round: Round,
    /// The blocks of this round, and the trials of it that are still to be made.
    round_blocks: Vec<Dim3>,
    queue: VecDeque<Trial>,
    /// How many trials have not come back, and how many of those are needed.
    open: usize,
    awaited: usize,
    launches: usize,
    /// [`RESOLUTION`], divided by the elements of work.
    resolution: f64,
    is_settled: bool,
}

/// The doublings and halvings from one block to another.
pub(super) fn distance(a: Dim3, b: Dim3) -> u32 {
    [(a.x, b.x), (a.y, b.y), (a.z, b.z)].into_iter().map(|(a, b)| a.ilog2().abs_diff(b.ilog2())).sum()
}

impl Search {
    /// `first` is among `blocks`.
    pub(super) fn new(first: Dim3, mut blocks: Vec<Dim3>) -> Self {
        blocks.sort_by_key(|&block| distance(block, first));
        Self {
            first,
            is_settled: blocks.len() == 1,
            candidates: blocks.into_iter().map(|block| Candidate { block, times: Vec::new() }).collect(),
            round: Round::WarmUp,
            round_blocks: vec![first],
            queue: [Trial { block: first, round: Round::WarmUp, is_needed: true }].into(),
            open: 0,
            awaited: 0,
            launches: 0,
            resolution: 0.0,
        }
    }

    /// The winner, once there is one.
    pub(super) fn settled(&self) -> Option<Dim3> {
        self.is_settled.then(|| self.best(&[]).unwrap_or(self.first))
    }

    /// The best block so far that is not among `refused`. Another beats `first` only by more than noise.
    pub(super) fn best(&self, refused: &[Dim3]) -> Option<Dim3> {
        let mut legal = self.candidates.iter().filter(|candidate| !refused.contains(&candidate.block));
        let fastest = legal.clone().min_by(|a, b| a.median().total_cmp(&b.median()))?;
        let Some(first) = legal.find(|candidate| candidate.block == self.first) else { return Some(fastest.block) };
        // Few times show little of their spread.
        let noise = if fastest.times.len().min(first.times.len()) < 3 { 2.0 * NOISE } else { NOISE };
        let is_gain = fastest.median() < first.median() * (1.0 - noise) - self.resolution
            && fastest.quartile(3) < first.quartile(1);
        Some(if is_gain && !first.times.is_empty() { fastest.block } else { first.block })
    }

    /// The launch to time now, with none of the `refused` blocks, if any is worth timing.
    pub(super) fn next(&mut self, refused: &[Dim3]) -> Option<Trial> {
        self.advance();
        if self.is_settled || self.launches >= MOST_LAUNCHES {
            return None;
        }
        let queued = self.queue.iter().position(|trial| !refused.contains(&trial.block));
        let trial = queued.and_then(|at| self.queue.remove(at)).or_else(|| self.repeat(refused))?;
        self.launches += 1;
        self.open += 1;
        self.awaited += usize::from(trial.is_needed);
        Some(trial)
    }

    /// The next block of this round in turn.
    fn repeat(&mut self, refused: &[Dim3]) -> Option<Trial> {
        let best = self.candidates.iter().map(Candidate::median).fold(f64::INFINITY, f64::min);
        let is_open = |block: &Dim3| {
            let is_close = |candidate: &Candidate| candidate.times.is_empty() || candidate.median() < HOPELESS * best;
            !refused.contains(block)
                && self.candidates.iter().any(|candidate| candidate.block == *block && is_close(candidate))
        };
        let at = self.round_blocks.iter().position(is_open)?;
        let block = self.round_blocks[at];
        self.round_blocks.rotate_left(at + 1);
        Some(Trial { block, round: self.round, is_needed: false })
    }

    /// Takes back a `trial` that was not launched.
    pub(super) fn cancel(&mut self, trial: Trial) {
        self.report(trial, None);
        self.launches -= 1;
        if trial.is_needed {
            self.queue.push_front(trial);
        }
    }

    /// Takes the `time` of a `trial`, if it has one.
    pub(super) fn report(&mut self, trial: Trial, time: Option<Time>) {
        self.open -= 1;
        self.awaited -= usize::from(trial.is_needed);
        if let Some(Time { microseconds, work }) = time.filter(|_| trial.round != Round::WarmUp && !self.is_settled)
            && let Some(Candidate { times, .. }) =
                self.candidates.iter_mut().find(|candidate| candidate.block == trial.block)
        {
            times.insert(times.partition_point(|&other| other < microseconds / work), microseconds / work);
            self.resolution = RESOLUTION / work;
        }
    }

    /// Leaves out `refused` from now on.
    pub(super) fn exclude(&mut self, refused: &[Dim3]) {
        self.candidates.retain(|candidate| !refused.contains(&candidate.block));
        self.queue.retain(|trial| !refused.contains(&trial.block));
    }

    /// Plans the next round, or settles, if this one is over.
    pub(super) fn advance(&mut self) {
        self.is_settled |= self.launches >= MOST_LAUNCHES && self.open == 0;
        while !self.is_settled && self.queue.is_empty() && (self.awaited == 0 || self.round == Round::WarmUp) {
            let mut ranked: Vec<_> = self.candidates.iter().collect();
            ranked.sort_by(|a, b| a.median().total_cmp(&b.median()));
            let mut blocks: Vec<_> = ranked.iter().map(|candidate| candidate.block).collect();
            let (round, count, repeats) = match self.round {
                Round::WarmUp if blocks.len() <= WHOLE_SURVEY => {
                    (Round::Survey, WHOLE_SURVEY, if blocks.len() <= 12 { 2 } else { 1 })
                }
                Round::WarmUp => {
                    blocks.sort_by_key(|block| block.volume() != self.first.volume());
                    (Round::Survey, PARTIAL_SURVEY, 1)
                }
                Round::Survey if blocks.len() > WHOLE_SURVEY => {
                    let best = blocks[0];
                    blocks.drain(..ranked.iter().take_while(|candidate| !candidate.times.is_empty()).count());
                    blocks.sort_by_key(|&block| distance(block, best));
                    (Round::Neighbours, NEIGHBOURS, 1)
                }
                Round::Survey | Round::Neighbours => (Round::BestSix, 6, 3),
                Round::BestSix => (Round::BestTwo, 2, 5),
                Round::BestTwo => return self.is_settled = true,
            };
            blocks.truncate(count);
            if repeats > 1
                && !blocks.contains(&self.first)
                && ranked.iter().any(|candidate| candidate.block == self.first)
            {
                blocks.push(self.first);
            }
            self.queue =
                blocks.repeat(repeats).into_iter().map(|block| Trial { block, round, is_needed: true }).collect();
            (self.round, self.round_blocks) = (round, blocks);
        }
    }
}
