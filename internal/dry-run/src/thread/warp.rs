//! Votes and shuffles, whose results come from other lanes of the warp.
//!
//! When a thread needs another lane's operand, a second [`Machine`] follows that lane from its start to the same
//! vote or shuffle. The hardware pairs lanes by the order in which they arrive with the same member mask. So an
//! operand is used only if both lanes have certainly made the same votes and shuffles, with the same masks, up
//! to that one. In any other case, and once the budget for other lanes is spent, the result is unknown.

use launch_ptx::ir::{Shuffle, Vote};

use foldhash::HashMap;

use super::follow::Outcome;
use super::machine::{Machine, Position, axes};
use crate::program::step::Exchange;
use crate::report::Gap;
use crate::value::known::{Kind, Value};

pub(crate) const LANES: u32 = 32;

/// A thread's later votes and shuffles than this many are unknown.
const MOST_ARRIVALS: usize = 32;

/// A lane's arrival at a vote or a shuffle.
#[derive(Clone, Copy)]
struct Arrival {
    step: usize,
    mask: u32,
    operand: Value,
}

/// The votes and shuffles that one lane has certainly made, in order.
#[derive(Clone, Default)]
struct Log {
    arrivals: Vec<Arrival>,
    end: LogEnd,
}

/// What comes after the last arrival of a [`Log`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum LogEnd {
    /// The lane has not been followed any further.
    #[default]
    Open,
    /// The lane returns from the kernel.
    Exit,
    /// The lane may make votes or shuffles that cannot be counted.
    Unknown,
}

/// What one lane brings to a vote or a shuffle.
#[derive(Clone, Copy)]
enum Contribution {
    Operand(Value),
    /// The lane has exited, or lies past the end of the block.
    Absent,
}

/// What a [`Machine`] knows of warps.
#[derive(Default)]
pub(super) struct Warp<'a> {
    /// The log of the thread that is being followed.
    own: Log,
    /// The logs of the lanes that have been followed for others.
    lanes: HashMap<Position, Log>,
    /// Follows those lanes.
    helper: Option<Box<Machine<'a>>>,
    /// The instructions that `helper` may still take in this search.
    fuel: i64,
    /// In a helper, the number of arrivals after which it stops.
    stop_after: Option<usize>,
    /// In a helper, the lanes whose operands it lacked at its last arrival. It stops there, so that they can be
    /// followed first and no machine needs a helper of its own.
    missing: Vec<Position>,
}

impl Warp<'_> {
    pub(super) fn start_thread(&mut self) {
        self.own.arrivals.clear();
        self.own.end = LogEnd::Open;
    }

    /// Notes that the thread may have made votes or shuffles that were not followed.
    pub(super) fn lose_count(&mut self) {
        self.own.end = LogEnd::Unknown;
    }
}

impl Machine<'_> {
    /// Sets the instructions that following other lanes may take, for all threads together.
    pub(crate) fn set_lane_budget(&mut self, instructions: u64) {
        self.warp.fuel = instructions as i64;
    }

    /// What is left of that budget.
    pub(crate) fn lane_budget(&self) -> u64 {
        self.warp.fuel.max(0) as u64
    }

    /// Logs the arrival of the step at `step`.
    pub(super) fn sync_warp(&mut self, step: usize, mask: Value, is_certain: bool) {
        if self.is_summarizing {
            return;
        }
        let own = &mut self.warp.own;
        if !is_certain || self.forks > 0 || !mask.is_constant() || own.arrivals.len() == MOST_ARRIVALS {
            own.end = LogEnd::Unknown;
        } else if own.end == LogEnd::Open {
            own.arrivals.push(Arrival { step, mask: mask.bits as u32, operand: Value::UNKNOWN });
        }
    }

    /// The result of the vote or shuffle that the thread has just arrived at. `None` stops a helper.
    pub(super) fn exchange(&mut self, op: Exchange, [operand, source, bounds]: [Value; 3]) -> Option<Value> {
        let is_logged = !self.is_summarizing && self.warp.own.end == LogEnd::Open;
        let arrival = self.warp.own.arrivals.last_mut().filter(|_| is_logged);
        let mask = arrival.map(|arrival| {
            arrival.operand = operand;
            arrival.mask
        });
        if self.warp.stop_after.is_some_and(|count| !is_logged || self.warp.own.arrivals.len() >= count)
            && !self.is_summarizing
        {
            return None;
        }
        let lane = self.rank() % LANES;
        // A lane whose own operand is data is not worth following others for.
        let mask = mask.filter(|mask| mask >> lane & 1 == 1 && operand.kind == Kind::Number);
        let result = match op {
            Exchange::Vote(Vote::Any) if operand.is_constant() && operand.bits == 1 => Some(operand),
            Exchange::Vote(Vote::All) if operand.is_constant() && operand.bits == 0 => Some(operand),
            Exchange::IsInRange(mode) => {
                source_lane(mode, lane, source, bounds).map(|from| Value::number(from.is_in_range.into()))
            }
            Exchange::Shuffle(mode) => {
                mask.and_then(|mask| self.shuffle(mask, source_lane(mode, lane, source, bounds)?.lane))
            }
            _ => mask.and_then(|mask| self.vote(op, mask)),
        };
        self.evaluator.bound.is_lossy |= result.is_none() && operand.kind == Kind::Number;
        self.warp.missing.is_empty().then_some(result.unwrap_or(Value::UNKNOWN))
    }

    fn shuffle(&mut self, mask: u32, from: u32) -> Option<Value> {
        if mask >> from & 1 == 0 {
            return None;
        }
        let Contribution::Operand(value) = self.contribution(from)? else { return None };
        self.evaluator.note(u64::from(from == self.rank() % LANES));
        Some(value)
    }

    fn vote(&mut self, op: Exchange, mask: u32) -> Option<Value> {
        let (mut yes, mut no, mut is_complete) = (0u32, 0u32, true);
        // A guard splits a warp into a first part and a last, so the two ends most often settle a vote.
        for lane in [LANES - 1].into_iter().chain(0..LANES - 1).filter(|lane| mask >> lane & 1 == 1) {
            match self.contribution(lane) {
                Some(Contribution::Operand(value)) if value.bits == 1 => yes |= 1 << lane,
                Some(Contribution::Operand(_)) => no |= 1 << lane,
                Some(Contribution::Absent) => {}
                None => is_complete = false,
            }
            let (bits, is_settled) = match op {
                Exchange::Vote(Vote::Any) => (1, yes != 0),
                Exchange::Vote(Vote::All) => (0, no != 0),
                Exchange::Vote(Vote::Uniform) => (0, yes != 0 && no != 0),
                _ => (0, false),
            };
            if is_settled {
                self.evaluator.note(0);
                return Some(Value::number(bits));
            }
        }
        self.evaluator.note(yes.into());
        is_complete.then_some(Value::number(match op {
            Exchange::Vote(Vote::Ballot) => yes.into(),
            Exchange::Vote(Vote::Any) => 0,
            _ => 1,
        }))
    }

    /// The thread's linear index in its block.
    fn rank(&self) -> u32 {
        let ([x, y, z, ..], [width, height, _]) = (self.position, axes(self.launch.block));
        z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x)
    }

    /// What `lane` brings to the thread's latest arrival, if that is known.
    fn contribution(&mut self, lane: u32) -> Option<Contribution> {
        self.spend(2);
        let (rank, [width, height, depth]) = (self.rank() / LANES * LANES + lane, axes(self.launch.block));
        let [.., x, y, z] = self.position;
        let (position, count) =
            ([rank % width, rank / width % height, rank / width / height, x, y, z], self.warp.own.arrivals.len());
        if position[2] >= depth {
            return Some(Contribution::Absent);
        } else if position == self.position {
            return Some(Contribution::Operand(self.warp.own.arrivals.last()?.operand));
        } else if self.warp.stop_after.is_none() {
            self.follow_lane(position, count);
        } else if !self.has_followed(position, count) {
            self.warp.missing.push(position);
        }
        let other = self.warp.lanes.get(&position)?;
        let mut pairs = self.warp.own.arrivals.iter().zip(&other.arrivals);
        if pairs.any(|(own, other)| (own.step, own.mask) != (other.step, other.mask)) {
            return None;
        }
        match other.arrivals.get(count - 1) {
            Some(arrival) => arrival.operand.is_constant().then_some(Contribution::Operand(arrival.operand)),
            None => (other.end == LogEnd::Exit).then_some(Contribution::Absent),
        }
    }

    fn has_followed(&self, position: Position, count: usize) -> bool {
        self.warp.lanes.get(&position).is_some_and(|log| log.arrivals.len() >= count || log.end != LogEnd::Open)
    }

    /// Logs the first `count` arrivals of the lane at `position`, as far as the budget allows.
    fn follow_lane(&mut self, position: Position, count: usize) {
        while !self.has_followed(position, count) {
            if self.warp.fuel <= 0 {
                return self.note_gap(&Gap::Budget);
            }
            let mut helper =
                self.warp.helper.take().unwrap_or_else(|| Box::new(Machine::new(self.program, self.launch)));
            helper.warp.stop_after = Some(count);
            std::mem::swap(&mut helper.warp.lanes, &mut self.warp.lanes);
            let outcome = helper.run_thread(position, self.warp.fuel);
            std::mem::swap(&mut helper.warp.lanes, &mut self.warp.lanes);
            self.warp.fuel = helper.fuel;
            let (mut log, missing) = (std::mem::take(&mut helper.warp.own), std::mem::take(&mut helper.warp.missing));
            self.warp.helper = Some(helper);

            let arrived = log.arrivals.len();
            if log.end == LogEnd::Open && outcome == Outcome::Arrived {
                log.end = LogEnd::Exit;
            } else if missing.is_empty() && arrived < count {
                log.end = LogEnd::Unknown;
            }
            self.warp.lanes.insert(position, log);
            // The helper stopped short of `count`, so this recursion ends.
            missing.into_iter().for_each(|other| self.follow_lane(other, arrived));
        }
    }
}

pub(crate) struct Source {
    pub(crate) lane: u32,
    pub(crate) is_in_range: bool,
}

/// The lane that `shfl.sync` reads from, as the PTX ISA defines it by the operands `b` and `c`.
pub(crate) fn source_lane(mode: Shuffle, lane: u32, b: Value, c: Value) -> Option<Source> {
    if !b.is_constant() || !c.is_constant() {
        return None;
    }
    let (own, [operand, clamp, segment]) = (lane as i32, [b.bits, c.bits, c.bits >> 8].map(|bits| bits as i32 & 31));
    let limit = own & segment | clamp & !segment;
    let from = match mode {
        Shuffle::Up => own - operand,
        Shuffle::Down => own + operand,
        Shuffle::Butterfly => own ^ operand,
        Shuffle::Index => own & segment | operand & !segment,
    };
    let is_in_range = if mode == Shuffle::Up { from >= limit } else { from <= limit };
    Some(Source { lane: if is_in_range { from as u32 } else { lane }, is_in_range })
}
