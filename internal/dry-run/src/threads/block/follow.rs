//! Follows one thread of a block until it must wait for others.

use launch_ptx::ir::{Arithmetic, Class, FloatOp, Sync, Type};

use super::Block;
use super::buffers::{Change, Stored};
use super::stack::Stack;
use super::traced::{Traced, scramble};
use crate::program::step::{Action, Exchange, Slot};
use crate::report::Gap;
use crate::thread::warp::{LANES, source_lane};
use crate::value::integer::{self, low, number};

/// Why a thread is not running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Pause {
    /// It can go on.
    #[default]
    Ready,
    /// It lets the other lanes of its warp catch up.
    Warp,
    /// It waits at the shuffle before its next step.
    Shuffle,
    Barrier,
    /// It has skipped the code region with this number, which may hold barriers.
    Skipped(usize),
    Done,
    /// Nothing more is known of it.
    Lost,
}

/// A thread's progress in one loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Iterations {
    pub(super) count: u32,
    /// The value of [`Thread::taken`] when the loop was entered.
    pub(super) entered_at: u32,
}

/// A sum or a product, which changes a value again each time that it is applied.
#[derive(Clone, Copy, Default)]
pub(super) struct Accumulation {
    /// The makings of the operands that may be that value, and of the result.
    pub(super) before: [u64; 2],
    pub(super) after: u64,
    pub(super) change: Change,
}

#[derive(Default)]
pub(super) struct Thread {
    /// Its linear index in the block.
    pub(super) rank: u16,
    pub(super) pause: Pause,
    /// Its next step, and the one before.
    pub(super) at: usize,
    pub(super) from: usize,
    /// The steps that it returns to.
    pub(super) calls: Vec<usize>,
    pub(super) values: Vec<Traced>,
    pub(super) stack: Stack,
    pub(super) loops: Vec<Iterations>,
    /// The steps that it has taken.
    pub(super) taken: u32,
    /// A hash of the warp-wide instructions that it has come to. Lanes that meet at one have the same.
    pub(super) meetings: u64,
    /// Inside an arm of a branch on an unknown value, that value.
    pub(super) condition: Option<Traced>,
    /// How deep such arms are nested.
    pub(super) forks: u32,
    /// Its plain stores to buffers in this phase.
    pub(super) stores: Vec<Stored>,
    /// A bit for each region that it has stored to, modulo 64.
    pub(super) stored_regions: u64,
    /// The latest.
    pub(super) accumulation: Accumulation,
    /// The latest phase in which data decided whether it stores to shared memory.
    pub(super) chose_in: Option<u32>,
}

/// The end of an arm of a branch.
#[derive(Clone, Copy)]
pub(super) struct Join {
    pub(super) step: usize,
    /// The length of [`Thread::calls`] there.
    pub(super) depth: usize,
}

impl Join {
    pub(super) const NEVER: Self = Self { step: usize::MAX, depth: 0 };
}

impl Thread {
    /// Writes `value` to the slot `result`, or only may, if a `guard` is unknown.
    #[inline(always)]
    pub(super) fn set(&mut self, result: Slot, value: Traced, width: u8, guard: Option<&Traced>) {
        let (value, own) = (value.within(width), &mut self.values[result as usize]);
        *own = match guard {
            Some(guard) => Traced::either(guard, &value, own),
            None => value,
        };
    }

    pub(super) fn meet(&mut self, step: usize) {
        self.meetings = scramble(self.meetings ^ (step as u64 + 1));
    }
}

impl Block<'_> {
    /// Runs `thread` until it pauses. At `join` it stops, and is [`Pause::Ready`].
    pub(super) fn run(&mut self, thread: &mut Thread, join: Join) -> Pause {
        let program = &self.kernel.program;
        let (steps, heads, widths) = (&program.all.steps[..], &program.heads[..], &program.widths[..]);
        loop {
            let at = thread.at;
            if at == join.step && thread.calls.len() == join.depth {
                return Pause::Ready;
            } else if at == steps.len() {
                let Some(next) = thread.calls.pop() else { return Pause::Done };
                (thread.from, thread.at) = (next - 1, next);
                continue;
            } else if self.fuel <= 0 {
                return self.lose(&Gap::Budget);
            } else if let Some(position) = heads[at]
                && let Some(pause) = self.start_iteration(thread, position as usize, join)
            {
                if pause == Pause::Ready {
                    continue;
                }
                return pause;
            }
            (thread.from, thread.at, thread.taken) = (at, at + 1, thread.taken + 1);
            self.fuel -= 1;

            let step = &steps[at];
            let guard = &thread.values[step.guard as usize];
            let guard = if !guard.is_number() {
                Some(*guard)
            } else if (guard.bits & 1 == 1) != step.is_negated {
                None
            } else {
                thread.at = if let Action::Assert { next } = step.action { next } else { at + 1 };
                continue;
            };
            match step.action {
                Action::Compute { op, ty, result, ref operands } => {
                    let value = self.compute(thread, op, ty, operands);
                    thread.set(result, value, widths[result as usize], guard.as_ref());
                }
                Action::Branch(target) if guard.is_none() => thread.at = target,
                _ => match self.act(thread, at, guard.as_ref(), join) {
                    Pause::Ready => {}
                    pause => return pause,
                },
            }
        }
    }

    #[inline(always)]
    pub(super) fn compute(&mut self, thread: &mut Thread, op: Arithmetic, ty: Type, slots: &[Slot; 4]) -> Traced {
        use Arithmetic::{Add, And, Float, Mad, MadWide, Or, Shl, Shr, Sub};
        let values = &thread.values[..];
        let operands @ [a, b, c, _] = [
            &values[slots[0] as usize],
            &values[slots[1] as usize],
            &values[slots[2] as usize],
            &values[slots[3] as usize],
        ];
        if a.is_number() && b.is_number() && c.is_number() {
            match op {
                Add | And | Mad | MadWide | Or | Shl | Shr | Sub => {
                    if let Some(bits) = integer::compute(op, ty, a.bits, b.bits, c.bits, 0) {
                        return Traced::number(bits);
                    }
                }
                Arithmetic::Test(test) if ty.class != Class::Float => {
                    let (a, b) = (number(a.bits, ty), number(b.bits, ty));
                    return Traced::number(
                        (if a < b {
                            test.less
                        } else if a == b {
                            test.equal
                        } else {
                            test.greater
                        }) as u64,
                    );
                }
                _ => {}
            }
        }
        let value = Traced::compute(&mut self.evaluator, op, ty, operands);
        if value.is_data() {
            let is_zero = |value: &Traced| value.is_number() && low(value.bits, ty.bits) == 0;
            let (before, change) = match op {
                _ if is_zero(a) || is_zero(b) => return value,
                Add | Float(FloatOp::Add { .. }) if a.is_number() || b.is_number() => ([a, b], Change::Count),
                Add | Float(FloatOp::Add { .. } | FloatOp::Mul { .. }) => ([a, b], Change::Other),
                Sub | Float(FloatOp::Sub { .. }) => ([a, a], Change::Other),
                Mad | Float(FloatOp::Fma) => ([c, c], Change::Other),
                _ => return value,
            };
            thread.accumulation = Accumulation { before: before.map(Traced::making), after: value.bits, change };
        }
        value
    }

    /// Takes the step at `at`, which is of one of the rarer kinds. `guard` is its guard, if that is unknown.
    fn act(&mut self, thread: &mut Thread, at: usize, guard: Option<&Traced>, join: Join) -> Pause {
        let program = &self.kernel.program;
        let is_certain = guard.is_none() && thread.forks == 0;
        match program.all.steps[at].action {
            Action::Load { ref place, ty, result } => {
                let value = self.load(thread, at, place, ty, is_certain);
                thread.set(result, value, program.widths[result as usize], guard);
                return self.after_access(at, is_certain);
            }
            Action::Store { ref place, size, value } => {
                self.store(thread, at, place, size, thread.values[value as usize], guard);
                return self.after_access(at, is_certain);
            }
            Action::Update { ref place, size, value, kind } => {
                self.update(thread, place, size, thread.values[value as usize], kind, guard);
            }
            Action::Combine { result, operands } => {
                let value = Traced::made_from(&operands.map(|slot| &thread.values[slot as usize]));
                thread.set(result, value, 64, guard);
            }
            Action::Pass { from, to } => {
                self.fuel -= 4;
                thread.stack.copy(from as u32, to as u32);
            }
            Action::Enter(function) => {
                let (registers, variables) = (&program.registers[function], &self.kernel.variables[function]);
                self.fuel -= (registers.len() / 8 + variables.len()) as i64;
                registers.iter().for_each(|&slot| thread.values[slot as usize] = Traced::UNTRACED);
                variables.iter().for_each(|&variable| thread.stack.forget(variable));
            }
            Action::Call(function, _) => {
                thread.calls.push(at + 1);
                (thread.from, thread.at) = (program.flow.exit, program.all.functions[function].start);
            }
            Action::SyncWarp { .. } => {
                thread.meet(at);
                return if is_certain { Pause::Warp } else { Pause::Ready };
            }
            Action::Exchange { op: Exchange::Shuffle(_), .. } if is_certain => return Pause::Shuffle,
            Action::Exchange { op: Exchange::IsInRange(mode), result, operands: [_, b, c] } => {
                let [b, c] = [b, c].map(|slot| thread.values[slot as usize].known());
                let source = source_lane(mode, u32::from(thread.rank) % LANES, b, c);
                let value = source.map_or(Traced::UNTRACED, |source| Traced::number(source.is_in_range.into()));
                thread.set(result, value, 1, guard);
            }
            Action::Exchange { result, .. } => thread.values[result as usize] = Traced::UNTRACED,
            Action::Order(Sync::Barrier) if is_certain => return Pause::Barrier,
            Action::Order(Sync::Barrier) => return Pause::Skipped(at),
            Action::Order(_) | Action::Check(_) | Action::Skip(_) => {}
            Action::Stop(ref gap) => return self.lose(gap),
            Action::Assert { next } if guard.is_some() => thread.at = next,
            Action::End if guard.is_none() => return Pause::Done,
            // The launch fails, and says so itself.
            Action::Assert { .. } => return Pause::Lost,
            Action::Return if guard.is_none() => thread.at = program.flow.exit,
            Action::Switch { index, ref targets } if thread.values[index as usize].is_number() => {
                let Some(&target) = targets.get(thread.values[index as usize].bits as u32 as usize) else {
                    return Pause::Lost;
                };
                thread.at = target;
            }
            _ => return self.unknown_branch(thread, at, guard.unwrap_or(&Traced::UNTRACED), join),
        }
        Pause::Ready
    }

    /// Old kernels rely on the lanes of a warp making their volatile accesses together.
    #[inline(always)]
    fn after_access(&self, at: usize, is_certain: bool) -> Pause {
        if is_certain && self.kernel.note(at).is_ordered { Pause::Warp } else { Pause::Ready }
    }
}
