//! Gets a thread past a branch on an unknown value, and past the rest of a long loop.

use launch_ptx::ir::{Arithmetic, FloatOp};

use super::Block;
use super::follow::{Iterations, Join, Pause, Thread};
use super::kernel::Summary;
use super::traced::Traced;
use crate::program::region_effects::RegionEffects;
use crate::program::step::{Action, Slot};
use crate::report::Gap;
use crate::thread::warp::LANES;

/// Both arms of an unknown branch are followed only up to this depth of nesting. Deeper ones are skipped.
const MOST_FORKS: u32 = 3;

/// A loop is followed for at least this many iterations.
const LEAST_ITERATIONS: u32 = 2;

/// The steps that all threads of a block together may take in one run of a loop with no barrier.
const PLAIN_LOOP_STEPS: u32 = 40_000;
const SHARED_LOOP_STEPS: u32 = 400_000;

impl<'a> Block<'a> {
    /// Counts an iteration of the loop at `position`. If the loop has run long enough, it skips the rest of it.
    pub(super) fn start_iteration(&mut self, thread: &mut Thread, position: usize, join: Join) -> Option<Pause> {
        let program = &self.kernel.program;
        let own = program.loop_at(position, thread.at);
        let (number, state) = (program.flow.exit + position, &mut thread.loops[position]);
        if !own.body.has(thread.from) {
            *state = Iterations { count: 0, entered_at: thread.taken };
            self.charge_once(number, &own.whole);
        }
        state.count += 1;
        if state.count <= LEAST_ITERATIONS {
            return None;
        }
        // All threads must leave a loop with a barrier together, so that decision is made between two phases.
        let summary = self.kernel.summary(number, &own.whole);
        let allowed = if summary.uses_shared && !self.is_hurried { SHARED_LOOP_STEPS } else { PLAIN_LOOP_STEPS };
        let is_long = match summary.has_barrier {
            true => self.is_hurried,
            false => (thread.taken - state.entered_at).saturating_mul(self.size) > allowed,
        };
        is_long.then(|| {
            let sums = self.accumulated(thread, &own.whole, Traced::is_data, summands);
            let pause = self.skip(thread, number, &own.whole, own.after, join, &Gap::Budget);
            // Sums that differ by now are taken to differ in the end.
            for (slot, sum) in sums {
                let own = &mut thread.values[slot as usize];
                *own = Traced { taint: own.taint, ..sum.through_shared() };
            }
            pause
        })
    }

    /// Gets past the branch at `at`, whose `condition` is unknown, to the step where its arms meet again.
    pub(super) fn unknown_branch(&mut self, thread: &mut Thread, at: usize, condition: &Traced, join: Join) -> Pause {
        let program = &self.kernel.program;
        let (arms, end) = (program.arms(at), program.flow.joins[at]);
        self.charge_once(at, arms);
        self.note_use(condition.taint, false);
        let summary = self.kernel.summary(at, arms);
        match program.flow.graph.successors[at][..] {
            [one, other] if thread.forks < MOST_FORKS && !arms.has(at) && !summary.has_barrier && !arms.may_end => {
                self.fork(thread, at, [one, other], condition)
            }
            _ if matches!(program.all.steps[at].action, Action::End) => self.lose(&Gap::Branch),
            _ => self.skip(thread, at, arms, end, join, &Gap::Branch),
        }
    }

    /// Charges for working out what a code region does, whether or not an earlier launch has.
    fn charge_once(&mut self, number: usize, region: &RegionEffects) {
        if self.charged.insert(number) {
            self.fuel -= 8 * region.len() as i64;
        }
    }

    /// Follows both arms of the branch at `at`. No access in them is certain.
    fn fork(&mut self, thread: &mut Thread, at: usize, starts: [usize; 2], condition: &Traced) -> Pause {
        let program = &self.kernel.program;
        let (written, join) =
            (&program.arms(at).written, Join { step: program.flow.joins[at], depth: thread.calls.len() });
        self.fuel -= (8 + written.len() + thread.stack.len()) as i64;
        let mut values: Vec<Traced> = written.iter().map(|&slot| thread.values[slot as usize]).collect();
        let (mut stack, outer) = (thread.stack.clone(), thread.condition);
        let depends_on_data = outer.is_some_and(|outer| outer.taint == 0);
        thread.condition = Some(if depends_on_data { condition.untainted() } else { *condition });
        thread.forks += 1;
        for start in starts {
            (thread.from, thread.at) = (at, start);
            if self.run(thread, join) != Pause::Ready {
                return Pause::Lost;
            }
            written
                .iter()
                .zip(&mut values)
                .for_each(|(&slot, other)| std::mem::swap(&mut thread.values[slot as usize], other));
            std::mem::swap(&mut thread.stack, &mut stack);
        }
        (thread.forks, thread.condition) = (thread.forks - 1, outer);
        for (&slot, other) in written.iter().zip(&values) {
            let own = &mut thread.values[slot as usize];
            *own = Traced::either(condition, own, other);
        }
        thread.stack.join(&stack, condition);
        Pause::Ready
    }

    /// Skips to `end` over the code `region` with this `number`, and makes all that it may write unknown.
    fn skip(
        &mut self,
        thread: &mut Thread,
        number: usize,
        region: &RegionEffects,
        end: usize,
        join: Join,
        why: &Gap,
    ) -> Pause {
        let &Summary { stored, added_to, stores_to_stack, has_barrier, may_wait, may_stop, .. } =
            self.kernel.summary(number, region);
        self.fuel -= (4 + region.written.len() / 4 + region.stored.len()) as i64;
        let leaves_arm = thread.calls.len() == join.depth && region.has(join.step);
        if may_wait || may_stop || leaves_arm || (region.may_end && !thread.calls.is_empty()) {
            return self.lose(why);
        }
        self.note_gap(why);
        // The further rounds of a loop with a barrier are taken to go as the first ones did.
        let (is_in_rounds, warp) = (has_barrier && self.has_cut_loop(number), thread.rank / LANES as u16);
        let tainted = match is_in_rounds {
            true => region.written.iter().map(|&slot| (slot, thread.values[slot as usize])).collect(),
            false => self.accumulated(thread, region, |value| value.taint != 0, summands_or_extremes),
        };
        region.written.iter().for_each(|&slot| thread.values[slot as usize] = Traced::UNTRACED);
        tainted.into_iter().for_each(|(slot, value)| thread.values[slot as usize] = Traced::tainted(value.taint));
        region.stored.iter().for_each(|&variable| thread.stack.forget(variable));
        if stores_to_stack {
            thread.stack.clear();
        }
        if is_in_rounds {
            self.shared.blur_by_further_rounds(stored, warp)
        } else {
            self.shared.blur(stored, warp)
        }
        self.shared.add_anywhere(added_to);
        if region.may_sync_warp {
            thread.meet(number);
        }
        (thread.from, thread.at) = (self.kernel.program.flow.exit, end);
        if has_barrier { Pause::Skipped(number) } else { Pause::Ready }
    }

    /// The registers that `region` writes, and whose values keep a property through it, since it makes each only from
    /// `sources` of which one has that property.
    fn accumulated(
        &mut self,
        thread: &Thread,
        region: &RegionEffects,
        has_property: fn(&Traced) -> bool,
        sources: fn(&Action) -> &[Slot],
    ) -> Vec<(Slot, Traced)> {
        let mut keeps: Vec<bool> =
            region.written.iter().map(|&slot| has_property(&thread.values[slot as usize])).collect();
        let (steps, mut has_changed) = (&self.kernel.program.all.steps, keeps.contains(&true));
        while std::mem::take(&mut has_changed) && self.fuel > 0 {
            self.fuel -= region.len() as i64;
            for action in region.steps().iter().map(|&at| &steps[at].action) {
                let Some(Ok(result)) = action.result().map(|slot| region.written.binary_search(&slot)) else {
                    continue;
                };
                let is_kept = |slot: &Slot| region.written.binary_search(slot).is_ok_and(|at| keeps[at]);
                if keeps[result] && !sources(action).iter().any(is_kept) {
                    (keeps[result], has_changed) = (false, true);
                }
            }
        }
        let kept = region.written.iter().zip(keeps).filter(|&(_, keeps)| keeps && self.fuel > 0);
        kept.map(|(&slot, _)| (slot, thread.values[slot as usize])).collect()
    }
}

/// The operands that the result of `action` depends on, whatever the others are.
fn summands(action: &Action) -> &[Slot] {
    use Arithmetic::{Add, Convert, Float, Mad, Mov, Sub};
    match action {
        Action::Compute { op: Mov | Convert { .. }, operands, .. } => &operands[..1],
        Action::Compute { op: Add | Sub | Float(FloatOp::Add { .. } | FloatOp::Sub { .. }), operands, .. } => {
            &operands[..2]
        }
        Action::Compute { op: Mad | Float(FloatOp::Fma), operands, .. } => &operands[2..3],
        Action::Combine { operands, .. } => operands,
        _ => &[],
    }
}

/// The same, and the operands of a minimum or a maximum, of which either may be the result.
fn summands_or_extremes(action: &Action) -> &[Slot] {
    use Arithmetic::{Float, Max, Min};
    match action {
        Action::Compute { op: Min | Max | Float(FloatOp::Min | FloatOp::Max), operands, .. } => &operands[..2],
        _ => summands(action),
    }
}
