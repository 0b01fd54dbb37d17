//! Skips to the last iteration of a counted loop, by summarizing its induction variables.
//!
//! ```text
//! LOOP: st.global.f32 [%rd1], %f1;
//! add.s64 %rd1, %rd1, 4;
//! add.s32 %r1, %r1, 1;
//! setp.lt.s32 %p1, %r1, %r2;
//! @%p1 bra LOOP;
//! ```
//!
//! Two iterations suggest a step for each loop-carried value: here 4 for `%rd1` and 1 for `%r1`. One symbolic iteration
//! is then followed with those steps. If each value ends it one step further, the same holds by induction until some
//! comparison changes its outcome, and the thread jumps to the iteration before that.
//!
//! A value that changes in any other way is unknown after the skip. Such a skip is called lossy.

use super::follow::{Goal, Outcome};
use super::machine::{LoopState, Machine};
use super::stack::Stack;
use crate::program::Loop;
use crate::value::induction::IterationBound;
use crate::value::known::{Kind, Value};

const FIRST_SKIP: u32 = 2;

/// A lossy skip waits until this many iterations have been followed one by one.
const EXACT_ITERATIONS: u32 = 40;

/// A lossy skip stops this many iterations before the end, since a guard may leave an access out of the very last.
const LAST_ITERATIONS: u64 = 16;

/// Takes the place of [`LAST_ITERATIONS`] in a machine that skips early.
const EARLY_LAST_ITERATIONS: u64 = 2;

/// A machine that skips early still makes no lossy skip of this many iterations or fewer.
const SHORT_LOOP: u64 = 4;

/// The instructions that one symbolic iteration may spend in inner loops.
const INNER_FUEL: i64 = 4000;

/// The most symbolic iterations for one skip. Each drops the guessed steps that the one before proved wrong.
const GUESSES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Skip {
    Made,
    /// No skip was made, since a value did not change by its guessed step.
    WrongStep,
    None,
}

impl<'a> Machine<'a> {
    /// Notes that the loop at `position` starts an iteration at `head`, and skips over later ones if it can.
    pub(super) fn start_iteration(&mut self, position: usize, from: usize, head: usize) {
        let (own, mut state) = (self.program.loop_at(position, head), std::mem::take(&mut self.loops[position]));
        if !own.body.has(from) {
            (state.count, state.skip_at) = (0, FIRST_SKIP);
            self.spend(own.body.len() / 32);
        }
        if state.count == state.skip_at && state.carried.len() == own.carried.len() {
            let mut skip = self.skip_iterations(own, head, &state);
            // A pointer that an inner loop advances keeps its step only if that loop is followed, and not skipped.
            if skip == Skip::WrongStep && own.has_inner && state.count < EXACT_ITERATIONS {
                self.inner_floor = self.fuel - INNER_FUEL;
                skip = self.skip_iterations(own, head, &state);
                self.inner_floor = i64::MAX;
            }
            (state.count, state.skip_at) = match skip == Skip::Made {
                // An iteration or two are left, or else the loop goes on along another path.
                true => (0, FIRST_SKIP + 1),
                false if self.skips_early => (state.count, state.count.saturating_mul(3)),
                false => (state.count, EXACT_ITERATIONS.max(state.count.saturating_mul(2))),
            };
        }
        state.count += 1;
        if state.count == state.skip_at {
            state.carried.clear();
            state.carried.extend(own.carried.iter().map(|&slot| self.values[slot as usize]));
            state.stack.0.clone_from(&self.stack.0);
        }
        self.loops[position] = state;
    }

    fn skip_iterations(&mut self, own: &'a Loop, head: usize, last: &LoopState) -> Skip {
        let widths = &self.program.widths;
        let saved: Vec<Value> = own.body.written.iter().map(|&slot| self.values[slot as usize]).collect();
        let guess = |(&slot, before): (&u32, &Value)| {
            with_guessed_step(before, &self.values[slot as usize], widths[slot as usize])
        };
        let mut carried: Vec<Value> = own.carried.iter().zip(&last.carried).map(guess).collect();
        let (saved_stack, path, mut stack) = (self.stack.clone(), self.evaluator.path, self.stack.clone());
        for cell in &mut stack.0 {
            cell.value = with_guessed_step(&last.stack.exactly(cell.span), &cell.value, 8 * cell.span.size);
        }

        let (mut iterations, mut spared, mut otherwise) = (0, 1, Skip::None);
        // An outer loop tries the exact skip first, which can keep a pointer that its inner loop moves.
        let is_early = self.skips_early && (!own.has_inner || last.count > FIRST_SKIP + 1);
        let mut must_be_exact = true;
        for _ in 0..GUESSES {
            self.spend(8 + own.body.written.len() / 4 + self.stack.cost_for_each());
            self.assume(own, &carried, &stack, None);
            (self.is_summarizing, self.evaluator.bound) = (true, IterationBound::UNBOUNDED);
            let outcome = self.run(head, head, Goal { step: head, within: Some(&own.body) });
            self.is_summarizing = false;
            let bound = self.evaluator.bound;
            let is_long = last.count >= EXACT_ITERATIONS || (is_early && bound.iterations > SHORT_LOOP);
            must_be_exact &= !is_long || self.skips_only_exactly;
            if outcome == Outcome::Ended || bound.iterations < 3 || (must_be_exact && bound.is_lossy) {
                break;
            }
            let mut holds = true;
            let mut confirm = |guess: &mut Value, next: &Value, width| {
                let weaker = guess.after(1, width).or(next);
                if !weaker.is(&guess.after(1, width)) {
                    (holds, *guess) = (false, weaker);
                }
            };
            for (&slot, guess) in own.carried.iter().zip(&mut carried) {
                confirm(guess, &self.values[slot as usize], widths[slot as usize]);
            }
            stack
                .0
                .iter_mut()
                .for_each(|cell| confirm(&mut cell.value, &self.stack.exactly(cell.span), 8 * cell.span.size));
            if holds {
                let lossy = if self.skips_early { EARLY_LAST_ITERATIONS } else { LAST_ITERATIONS };
                (iterations, spared) = (bound.iterations, if bound.is_lossy { lossy } else { 1 });
                break;
            } else if must_be_exact {
                otherwise = Skip::WrongStep;
                break;
            }
        }

        self.evaluator.path = path;
        if iterations == 0 {
            own.body.written.iter().zip(saved).for_each(|(&slot, value)| self.values[slot as usize] = value);
            self.stack = saved_stack;
        } else if iterations == u64::MAX {
            // No known comparison ever ends the loop.
            self.fuel = self.fuel.min(0);
        } else {
            self.evaluator.note(iterations);
            if own.body.may_sync_warp {
                self.warp.lose_count();
            }
            self.has_lossy_skip |= !must_be_exact;
            self.assume(own, &carried, &stack, Some(iterations.saturating_sub(spared)));
        }
        if iterations == 0 { otherwise } else { Skip::Made }
    }

    /// Sets the loop-carried values and the stack, and makes all else that the loop writes unknown. With `iterations`,
    /// they are advanced by that many steps. Without, they keep their steps for a symbolic iteration.
    fn assume(&mut self, own: &Loop, carried: &[Value], stack: &Stack, iterations: Option<u64>) {
        let then = |value: &Value, width| {
            iterations.map_or(*value, |iterations| Value { step: 0, ..value.after(iterations, width) })
        };
        own.body.written.iter().for_each(|&slot| self.values[slot as usize] = Value::UNKNOWN);
        for (&slot, value) in own.carried.iter().zip(carried) {
            self.values[slot as usize] = then(value, self.program.widths[slot as usize]);
        }
        self.stack.0.clone_from(&stack.0);
        self.stack.0.retain(|cell| cell.value.kind != Kind::Unknown);
        self.stack.0.iter_mut().for_each(|cell| cell.value = then(&cell.value, 8 * cell.span.size));
    }
}

/// The value `now`, with its difference from `before` as its guessed step.
fn with_guessed_step(before: &Value, now: &Value, width: u8) -> Value {
    let can_step =
        matches!(now.kind, Kind::Number | Kind::Pointer) && before.kind == now.kind && before.region == now.region;
    if can_step && width > 1 {
        Value { step: now.bits.wrapping_sub(before.bits) as i64, ..*now }.within(width)
    } else {
        *now
    }
}
