//! The interpreter's main loop, and how it gets past a branch whose condition is unknown.

use super::machine::{Machine, Position, Touch, reaches_past};
use crate::program::region_effects::RegionEffects;
use crate::program::step::Action;
use crate::report::Gap;
use crate::value::compute_in_place;
use crate::value::known::{Kind, Value};

/// Both arms of an unknown branch are followed only up to this depth of nesting. Deeper ones are skipped.
const MOST_FORKS: u32 = 3;

/// The most steps that all the code regions of one search may have together. It bounds the time to compute them.
const MOST_REGION_STEPS: usize = 40_000;

/// Where [`Machine::run`] is to stop.
#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    /// A step, or the exit node of the control-flow graph.
    pub(super) step: usize,
    /// The body of the loop that is being summarized. A thread that leaves it has not arrived.
    pub(super) within: Option<&'a RegionEffects>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Arrived,
    /// The thread has ended, or nothing more is certain of it.
    Ended,
}

/// The result of following one thread.
pub(crate) struct Followed {
    /// Equal for threads whose comparisons all came out the same.
    pub(crate) path: u64,
    pub(crate) instructions: u64,
    /// Whether it was followed until it returned from the kernel.
    pub(crate) has_returned: bool,
}

impl<'a> Machine<'a> {
    /// Follows the thread at `position` for about `fuel` instructions at most.
    pub(crate) fn follow(&mut self, position: Position, fuel: u32) -> Followed {
        let has_returned = self.run_thread(position, fuel.into()) == Outcome::Arrived;
        if self.fuel <= 0 {
            self.note_gap(&Gap::Budget);
        }
        Followed { path: self.evaluator.path, instructions: (i64::from(fuel) - self.fuel).unsigned_abs(), has_returned }
    }

    /// Follows the thread at `position` from its start. It has arrived if it returns from the kernel.
    pub(super) fn run_thread(&mut self, position: Position, fuel: i64) -> Outcome {
        self.start(position, fuel);
        self.run(self.program.flow.exit, 0, Goal { step: self.program.flow.exit, within: None })
    }

    /// Runs from the step `at` until `goal`. `from` is the step before, which tells a loop's entry from its back edge.
    pub(super) fn run(&mut self, mut from: usize, mut at: usize, goal: Goal<'a>) -> Outcome {
        let program = self.program;
        let (steps, heads, exit) = (program.all.steps.as_slice(), program.heads.as_slice(), program.flow.exit);
        let widths = program.widths.as_slice();
        // A summarized iteration starts at its own goal, the loop's head.
        let mut is_starting = from == at && goal.within.is_some();
        loop {
            if at == goal.step && !is_starting {
                return Outcome::Arrived;
            }
            let has_left =
                matches!(goal.within, Some(body) if program.flow.graph.successors[from].len() != 1 && !body.has(at));
            if at == exit || has_left || self.fuel <= 0 {
                return Outcome::Ended;
            }
            if let (Some(position), false) = (heads[at], is_starting) {
                let own = program.loop_at(position as usize, at);
                if self.charge_region(exit + position as usize, &own.whole).is_none() {
                    return Outcome::Ended;
                } else if !self.is_summarizing {
                    self.start_iteration(position as usize, from, at);
                } else if self.fuel <= self.inner_floor {
                    if self.skip_region(&own.whole, goal) == Outcome::Ended {
                        return Outcome::Ended;
                    }
                    (from, at) = (exit, own.after);
                    continue;
                }
            }
            (is_starting, from) = (false, at);
            self.fuel -= 1;

            let step = &steps[at];
            let guard = &self.values.as_slice()[step.guard as usize];
            let is_certain = matches!(guard.kind, Kind::Number);
            if is_certain && (guard.bits & 1 == 1) == step.is_negated {
                at = if let Action::Assert { next } = step.action { next } else { at + 1 };
                continue;
            }
            at = match step.action {
                Action::Compute { op, ty, result, ref operands }
                    if is_certain
                        && compute_in_place(
                            self.values.as_mut_slice(),
                            op,
                            ty,
                            operands,
                            result as usize,
                            widths[result as usize],
                        ) =>
                {
                    at + 1
                }
                Action::Compute { .. } | Action::Load { .. } => {
                    self.assign(&step.action, is_certain);
                    at + 1
                }
                Action::Check(ref access) => {
                    if is_certain {
                        self.check(at, access)
                    } else {
                        self.note_unseen(at, &Gap::Branch)
                    }
                    at + 1
                }
                Action::Branch(target) if is_certain => target,
                _ => match self.act(at, is_certain, goal) {
                    Some(next) => next,
                    None => return Outcome::Ended,
                },
            };
        }
    }

    /// Takes a step of one of the rarer kinds. It gives the next step, or `None` if the thread ends.
    fn act(&mut self, at: usize, is_certain: bool, goal: Goal<'a>) -> Option<usize> {
        let (program, exit) = (self.program, self.program.flow.exit);
        match program.all.steps[at].action {
            Action::Store { ref place, size, value } => {
                self.store(place, size, self.values[value as usize], is_certain)
            }
            Action::Pass { from, to } => {
                self.stack.copy(from as u32, to as u32);
                self.spend(4 + 2 * self.stack.cost());
            }
            Action::Enter(function) => self.enter(function),
            Action::Call(function, line) => {
                let outer = self.call_line;
                self.call_line = self.user_line(line);
                let outcome = self.run(exit, program.all.functions[function].start, Goal { step: exit, within: None });
                self.call_line = outer;
                return (outcome == Outcome::Arrived).then_some(at + 1);
            }
            Action::Skip(ref gap) => self.note_unseen(at, gap),
            Action::Stop(ref gap) => {
                self.note_gap(gap);
                return None;
            }
            Action::End => return None,
            Action::Assert { next } => return (!is_certain).then_some(next),
            Action::SyncWarp { mask } => self.sync_warp(at, self.values[mask as usize], is_certain),
            Action::Exchange { op, result, operands } => {
                let value = self.exchange(op, operands.map(|slot| self.values[slot as usize]))?;
                self.set(result as usize, value, is_certain);
            }
            Action::Return if is_certain => return Some(exit),
            Action::Switch { index, ref targets } if self.values[index as usize].is_constant() => {
                return targets.get(self.values[index as usize].bits as u32 as usize).copied();
            }
            _ => return self.unknown_branch(at, goal),
        }
        Some(at + 1)
    }

    /// Gets past a branch whose condition is unknown, and gives the step where its arms meet again.
    fn unknown_branch(&mut self, at: usize, goal: Goal<'a>) -> Option<usize> {
        let (arms, join) = (self.program.arms(at), self.program.flow.joins[at]);
        self.charge_region(at, arms)?;
        self.note_gap(&Gap::Branch);
        let outcome = match self.program.flow.graph.successors[at][..] {
            [one, other]
                if one != join && other != join && self.forks < MOST_FORKS && !self.is_summarizing && !arms.has(at) =>
            {
                self.fork(at, [one, other], arms, join)
            }
            _ => self.skip_region(arms, goal),
        };
        (outcome == Outcome::Arrived).then_some(join)
    }

    /// Counts a code region toward [`MOST_REGION_STEPS`] at its first use in this search, even if an earlier launch has
    /// computed it, so that the verdict does not depend on that. It gives `None` past the limit.
    fn charge_region(&mut self, number: usize, effects: &RegionEffects) -> Option<()> {
        if !self.is_charged[number] {
            self.region_steps += effects.len();
            if self.region_steps > MOST_REGION_STEPS {
                self.fuel = self.fuel.min(0);
                return None;
            }
            self.is_charged[number] = true;
        }
        Some(())
    }

    /// Skips a code region, and makes all that it may write unknown. If the region may end the thread, the thread ends.
    fn skip_region(&mut self, effects: &RegionEffects, goal: Goal<'a>) -> Outcome {
        self.spend(effects.len() / 8 + self.stack.cost());
        if effects.may_end || (goal.within.is_some() && effects.has(goal.step)) {
            return Outcome::Ended;
        }
        if let Some(unseen) = &mut self.unseen {
            let steps = &self.program.all.steps;
            let may_access =
                |&&at: &&usize| matches!(steps[at].action, Action::Check(_) | Action::Call(..) | Action::Skip(_));
            unseen.extend(effects.steps().iter().filter(may_access));
        }
        if effects.may_sync_warp && !self.is_summarizing {
            self.warp.lose_count();
        }
        effects.written.iter().for_each(|&slot| self.values[slot as usize] = Value::UNKNOWN);
        self.stack.forget(|variable| effects.stores_anywhere || effects.stored.binary_search(&variable).is_ok());
        Outcome::Arrived
    }

    /// An access that both arms of a branch make does not depend on it. Their touches start at `first` and `second`.
    fn settle_common_touches(&mut self, first: usize, second: usize) {
        self.spend((second - first) * (self.touches.len() - second) / 8);
        let (one, other) = self.touches[first..].split_at_mut(second - first);
        let place = |touch: &Touch| (touch.forks, touch.region, touch.start, touch.end);
        for own in one.iter_mut().filter(|own| own.forks == self.forks && self.fuel > 0) {
            own.forks -= u32::from(other.iter().any(|theirs| place(theirs) == place(own)));
        }
    }

    /// Follows both arms of a branch. A value stays known if the arms agree on it, and a fault counts only if each arm
    /// has one.
    ///
    /// ```text
    /// @%p1 bra ELSE;
    /// st.global.f32 [%rd1], %f1;
    /// bra.uni DONE;
    /// ELSE: st.global.f32 [%rd1], %f2;
    /// ```
    fn fork(&mut self, at: usize, starts: [usize; 2], arms: &RegionEffects, join: usize) -> Outcome {
        self.spend(8 + arms.len() / 4 + self.stack.cost_for_each());
        let mut values: Vec<Value> = arms.written.iter().map(|&slot| self.values[slot as usize]).collect();
        let (mut stack, before, goal) = (self.stack.clone(), self.found.take(), Goal { step: join, within: None });
        self.forks += 1;
        let first_touch = self.touches.len();
        let (first, in_first) = (self.run(at, starts[0], goal), self.found.take());
        arms.written
            .iter()
            .zip(&mut values)
            .for_each(|(&slot, saved)| std::mem::swap(&mut self.values[slot as usize], saved));
        std::mem::swap(&mut self.stack, &mut stack);
        let second_touch = self.touches.len();
        let (second, in_second) = (self.run(at, starts[1], goal), self.found.take());
        if self.unseen.is_some() {
            self.settle_common_touches(first_touch, second_touch);
        }
        self.forks -= 1;

        for (&slot, other) in arms.written.iter().zip(&values) {
            self.values[slot as usize] = self.values[slot as usize].or(other);
        }
        self.stack.or(&stack);
        self.found = before;
        // The witness must hold whichever arm is taken, so it is the fault that reaches less far.
        if let (Some(one), Some(other)) = (in_first, in_second)
            && one.access.memory == other.access.memory
        {
            (if reaches_past(&one.access, &other.access) { other } else { one }).offer(&mut self.found);
        }
        if first == Outcome::Arrived { second } else { Outcome::Ended }
    }
}
