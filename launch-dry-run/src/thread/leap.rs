//! Reaches the last turn of a counted loop by arithmetic.
//!
//! Two turns suggest a step for each value that the loop carries. One more turn is then followed with those
//! steps. If each value comes out one step on, the same holds by induction for every turn until some
//! comparison comes out otherwise. A value that does not is unknown from then on.

use super::follow::{Goal, Outcome};
use super::machine::{Machine, Turns};
use super::stack::Stack;
use crate::program::Loop;
use crate::value::known::{Kind, Value};
use crate::value::turns::Horizon;

const FIRST_LEAP: u32 = 2;

/// A leap that loses sight of something waits until this many turns have been followed one by one.
const PATIENCE: u32 = 40;

/// After such a leap, this many are followed one by one, since the very last may skip an access.
const LAST_TURNS: u64 = 16;

/// What one such turn may spend in inner loops.
const INNER_FUEL: i64 = 4000;

/// How often the steps are guessed again, without those that proved wrong.
const GUESSES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Leap {
    Made,
    /// None was made, since a value did not come out one step on.
    WrongStep,
    None,
}

impl<'a> Machine<'a> {
    /// Notes that the loop at `position` starts a turn at `head`, and leaps over later ones if it can.
    pub(super) fn start_turn(&mut self, position: usize, from: usize, head: usize) {
        let (own, mut turns) = (self.program.loop_at(position, head), std::mem::take(&mut self.turns[position]));
        if !own.body.has(from) {
            (turns.count, turns.leap_at) = (0, FIRST_LEAP);
            self.spend(own.body.len() / 32);
        }
        if turns.count == turns.leap_at && turns.carried.len() == own.carried.len() {
            let mut leap = self.leap(own, head, &turns);
            // A pointer that an inner loop moves on keeps its step only if that loop is followed.
            if leap == Leap::WrongStep && own.has_inner && turns.count < PATIENCE {
                self.inner_floor = self.fuel - INNER_FUEL;
                leap = self.leap(own, head, &turns);
                self.inner_floor = i64::MAX;
            }
            (turns.count, turns.leap_at) = match leap == Leap::Made {
                // What is left of the loop is a turn or two, or else it goes on in another way.
                true => (0, FIRST_LEAP + 1),
                false => (turns.count, PATIENCE.max(turns.count.saturating_mul(2))),
            };
        }
        turns.count += 1;
        if turns.count == turns.leap_at {
            turns.carried.clear();
            turns.carried.extend(own.carried.iter().map(|&slot| self.values[slot as usize]));
            turns.stack.0.clone_from(&self.stack.0);
        }
        self.turns[position] = turns;
    }

    fn leap(&mut self, own: &'a Loop, head: usize, last: &Turns) -> Leap {
        let widths = &self.program.widths;
        let saved: Vec<Value> = own.body.written.iter().map(|&slot| self.values[slot as usize]).collect();
        let guess =
            |(&slot, before): (&u32, &Value)| stepping(before, &self.values[slot as usize], widths[slot as usize]);
        let mut carried: Vec<Value> = own.carried.iter().zip(&last.carried).map(guess).collect();
        let (saved_stack, path, mut stack) = (self.stack.clone(), self.calculator.path, self.stack.clone());
        for cell in &mut stack.0 {
            cell.value = stepping(&last.stack.exactly(cell.span), &cell.value, 8 * cell.span.size);
        }

        let (mut turns, mut spared, is_patient) = (0, 1, last.count < PATIENCE || self.is_thorough);
        let mut otherwise = Leap::None;
        for _ in 0..GUESSES {
            self.spend(8 + own.body.written.len() / 4 + self.stack.cost_for_each());
            self.assume(own, &carried, &stack, None);
            (self.is_leaping, self.calculator.horizon) = (true, Horizon::ENDLESS);
            let outcome = self.run(head, head, Goal { step: head, within: Some(&own.body) });
            self.is_leaping = false;
            let horizon = self.calculator.horizon;
            if outcome == Outcome::Ended || horizon.turns < 3 || (is_patient && horizon.has_lost) {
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
                (turns, spared) = (horizon.turns, if horizon.has_lost { LAST_TURNS } else { 1 });
                break;
            } else if is_patient {
                otherwise = Leap::WrongStep;
                break;
            }
        }

        self.calculator.path = path;
        if turns == 0 {
            own.body.written.iter().zip(saved).for_each(|(&slot, value)| self.values[slot as usize] = value);
            self.stack = saved_stack;
        } else if turns == u64::MAX {
            // Nothing that is known ends it.
            self.fuel = self.fuel.min(0);
        } else {
            self.calculator.note(turns);
            self.has_skipped |= !is_patient;
            self.assume(own, &carried, &stack, Some(turns.saturating_sub(spared)));
        }
        if turns == 0 { otherwise } else { Leap::Made }
    }

    /// Gives the thread these values and no others that the loop writes: with their steps, or as they are
    /// after some `turns`.
    fn assume(&mut self, own: &Loop, carried: &[Value], stack: &Stack, turns: Option<u64>) {
        let then = |value: &Value, width| turns.map_or(*value, |turns| Value { step: 0, ..value.after(turns, width) });
        own.body.written.iter().for_each(|&slot| self.values[slot as usize] = Value::UNKNOWN);
        for (&slot, value) in own.carried.iter().zip(carried) {
            self.values[slot as usize] = then(value, self.program.widths[slot as usize]);
        }
        self.stack.0.clone_from(&stack.0);
        self.stack.0.retain(|cell| cell.value.kind != Kind::Unknown);
        self.stack.0.iter_mut().for_each(|cell| cell.value = then(&cell.value, 8 * cell.span.size));
    }
}

/// `now`, with the step that it has taken since it was `before`.
fn stepping(before: &Value, now: &Value, width: u8) -> Value {
    let can_step =
        matches!(now.kind, Kind::Number | Kind::Pointer) && before.kind == now.kind && before.region == now.region;
    if can_step && width > 1 {
        Value { step: now.bits.wrapping_sub(before.bits) as i64, ..*now }.within(width)
    } else {
        *now
    }
}
