//! Finds the loops whose accesses can be checked once, before the first iteration.
//!
//! ```text
//! LOOP: ld.global.f32 %f1, [%rd1];
//!       add.s64 %rd1, %rd1, %rd2;
//!       add.s32 %r1, %r1, -1;
//!       setp.ne.s32 %p1, %r1, 0;
//!       @%p1 bra LOOP;
//! ```
//!
//! Here the address and the counter are linear: each iteration adds the same amount. If the first and the last address
//! are in a region, all are. The emitter writes such a loop twice. A thread takes the copy without those checks if the
//! test before the loop passes, and the checked copy otherwise. So that test may fail for a good loop, at no harm.

use std::ops::Range;

use foldhash::HashMap;
use launch_ptx::ir::{Arithmetic, Class, Comparison, Op, Operand, Register, Sync, Type};

use super::body::{Body, Reading, is_pure, is_small};
use super::ranges::Predicates;
use super::{CheckId, Plan};

/// A loop of one basic block that ends after a number of iterations which is known at its start.
pub(crate) struct Counted {
    /// The block, without its last instruction, which is a branch.
    pub(crate) body: Range<usize>,
    /// The position that a thread goes to after the loop.
    pub(crate) after: usize,
    /// The position of the `setp` that decides the branch.
    pub(crate) test: usize,
    pub(crate) comparison: Comparison,
    pub(crate) ty: Type,
    /// The outcome of the `setp` for which the loop goes on.
    pub(crate) goes_on_if: bool,
    /// What each iteration adds to the first operand of the `setp`, less what it adds to the second. It is not 0.
    pub(crate) closing: i64,
    /// The registers that each iteration adds the same amount to.
    pub(crate) inductions: Vec<Register>,
    /// The linear 32-bit values that are widened. The wider value is linear only while these do not wrap.
    pub(crate) widened: Vec<Widened>,
    /// What each iteration adds to the sides of the `setp`, the widened values and the addresses, where that is a literal.
    pub(crate) steps: HashMap<Reading, i64>,
    /// The checks that the test before the loop stands for, in order.
    pub(crate) covered: Vec<CheckId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Widened {
    pub(crate) value: Reading,
    pub(crate) is_signed: bool,
}

/// How a value changes from one iteration to the next, in the wrapping arithmetic of its register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Motion {
    Invariant,
    /// By the same amount each time, which is given if it is a literal.
    Linear(Option<i64>),
    /// Only while induction variables are looked for: it is what this register held at the top, plus an invariant.
    From(Register, Option<i64>),
    Other,
}

struct Motions<'b> {
    body: &'b Body<'b>,
    block: Range<usize>,
    /// Of the registers that the loop writes, at its top. `None` while they are looked for.
    inductions: Option<HashMap<Register, Option<i64>>>,
    /// Of the result of each instruction.
    results: Vec<Motion>,
}

impl Plan<'_> {
    /// The loop that `block` is, if any of its checks can be made before it.
    pub(crate) fn counted_loop(&self, body: &Body<'_>, block: Range<usize>) -> Option<Counted> {
        let last = body.instruction(block.end - 1);
        let (&Op::Branch(target), Some(predicate)) = (&last.op, last.predicate) else { return None };
        // `@%p1 bra LOOP;`, or `@%p1 bra DONE; bra.uni LOOP;`
        let next = body.instruction(block.end);
        let (after, goes_on_if_taken) = match next.op {
            _ if target == block.start => (block.end, true),
            Op::Branch(back) if back == block.start && next.predicate.is_none() => (target, false),
            _ => return None,
        };
        // The lanes of a warp may take different copies, so the loop must have nothing that they do together.
        let is_alone = |at| {
            body.instruction(at).sync == Sync::None
                && !matches!(body.instruction(at).op, Op::Call(..) | Op::SystemCall(..))
        };
        if !block.clone().all(is_alone) || self.checks_of(block.start).start == self.checks_of(block.end).start {
            return None;
        }

        let motions = Motions::of(body, block.clone());
        let test = body
            .local_writer(Reading { operand: predicate, at: block.end - 1 })
            .filter(|&at| is_pure(self.kernel, body.instruction(at)))?;
        let Op::Compare(comparison, None, ty @ Type { bits: 32 | 64, .. }) = body.instruction(test).op else {
            return None;
        };
        let sides = [0, 1].map(|side| Reading { operand: body.instruction(test).operands[side], at: test });
        let [first, second] = sides.map(|side| motions.of_reading(side).step());
        let closing = first?.checked_sub(second?).filter(|closing| (1..1 << 20).contains(&closing.unsigned_abs()))?;

        let is_linear = |&id: &CheckId| {
            let check = &self.checks[id];
            matches!(motions.of_reading(check.base()), Motion::Invariant | Motion::Linear(_))
        };
        let checks: Vec<_> = block.clone().flat_map(|at| self.checks_of(at)).filter(is_linear).collect();
        let others = self.merge(body, &checks, None, Predicates::Heeded).others;
        let covered: Vec<_> = checks.into_iter().filter(|check| others.binary_search(check).is_err()).collect();
        let needed = covered.iter().map(|&check| self.checks[check].base()).chain(sides);
        let (inductions, widened) = motions.slice(needed.clone().collect());
        let step = |reading| Some((reading, motions.of_reading(reading).step()?));
        let steps = needed.chain(widened.iter().map(|own| own.value)).filter_map(step).collect();
        let goes_on_if = goes_on_if_taken == matches!(predicate, Operand::Register(_));
        let body = block.start..block.end - 1;
        (!covered.is_empty()).then_some(Counted {
            body,
            after,
            test,
            comparison,
            ty,
            goes_on_if,
            closing,
            inductions,
            widened,
            steps,
            covered,
        })
    }
}

impl Motion {
    /// What each iteration adds, if that is a literal.
    fn step(self) -> Option<i64> {
        match self {
            Self::Invariant => Some(0),
            Self::Linear(step) => step,
            _ => None,
        }
    }

    fn is_linear(self) -> bool {
        matches!(self, Self::Invariant | Self::Linear(_))
    }
}

impl<'b> Motions<'b> {
    fn of(body: &'b Body<'b>, block: Range<usize>) -> Self {
        let mut motions = Self { body, block: block.clone(), inductions: None, results: Vec::new() };
        motions.classify();
        let mut inductions = HashMap::default();
        for at in block.clone() {
            if let Motion::From(register, step) = motions.results[at - block.start]
                && body.assignments.last_within(register, block.clone()) == Some(at)
            {
                inductions.insert(register, step);
            }
        }
        motions.inductions = Some(inductions);
        motions.classify();
        motions
    }

    fn classify(&mut self) {
        self.results.clear();
        for at in self.block.clone() {
            // A small step is the same number in 32 bits as in 64.
            let motion = match self.of_instruction(at) {
                Motion::Linear(step) => Motion::Linear(step.filter(|&step| is_small(step))),
                Motion::From(register, step) => Motion::From(register, step.filter(|&step| is_small(step))),
                motion => motion,
            };
            self.results.push(motion);
        }
    }

    fn of_reading(&self, reading: Reading) -> Motion {
        let Some(register) = reading.operand.register() else { return Motion::Invariant };
        match (self.body.local_writer(reading), &self.inductions) {
            (Some(writer), _) => self.results[writer - self.block.start],
            _ if self.body.assignments.last_within(register, self.block.clone()).is_none() => Motion::Invariant,
            (None, None) => Motion::From(register, Some(0)),
            (None, Some(inductions)) => inductions.get(&register).map_or(Motion::Other, |&step| Motion::Linear(step)),
        }
    }

    fn of_instruction(&self, at: usize) -> Motion {
        use Motion::{From, Invariant, Linear, Other};
        let instruction = self.body.instruction(at);
        if !is_pure(self.body.kernel, instruction) {
            return Other;
        }
        let motions: Vec<_> =
            instruction.operands.iter().map(|&operand| self.of_reading(Reading { operand, at })).collect();
        if motions.iter().all(|&motion| motion == Invariant) {
            return Invariant;
        }
        let Op::Compute(arithmetic, ty @ Type { bits: 32 | 64, .. }) = instruction.op else { return Other };
        let bits =
            |operand: Operand| operand.register().map(|register| self.body.kernel.code.registers[register.0 as usize]);
        let literal = |at: usize| match instruction.operands[at] {
            Operand::Integer(value) if ty.bits == 32 => Some(i64::from(value as i32)),
            Operand::Integer(value) => Some(value.cast_signed()),
            _ => None,
        };
        let both = |a: Option<i64>, b: Option<i64>, with: fn(i64, i64) -> Option<i64>| with(a?, b?);
        match (arithmetic, &motions[..]) {
            (Arithmetic::Mov, &[only]) => only,
            (Arithmetic::Add, &[From(register, sum), Invariant]) => {
                From(register, both(sum, literal(1), i64::checked_add))
            }
            (Arithmetic::Add, &[Invariant, From(register, sum)]) => {
                From(register, both(sum, literal(0), i64::checked_add))
            }
            (Arithmetic::Sub, &[From(register, sum), Invariant]) => {
                From(register, both(sum, literal(1), i64::checked_sub))
            }
            (Arithmetic::Mad | Arithmetic::MadWide, &[Invariant, Invariant, From(register, _)]) => From(register, None),
            _ if !motions.iter().all(|motion| motion.is_linear()) => Other,
            (Arithmetic::Add, &[a, b]) => Linear(both(a.step(), b.step(), i64::checked_add)),
            (Arithmetic::Sub, &[a, b]) => Linear(both(a.step(), b.step(), i64::checked_sub)),
            (Arithmetic::Mad | Arithmetic::MadWide, &[Invariant, Invariant, sum]) => sum,
            (Arithmetic::Mad | Arithmetic::MadWide, &[factor, Invariant, ref sum @ ..]) => {
                // A literal of 32 bits with its top bit set means one thing if it is signed, and another if not.
                let product = both(factor.step(), literal(1).filter(|&literal| literal >= 0), i64::checked_mul);
                Linear(both(product, sum.first().map_or(Some(0), |sum| sum.step()), i64::checked_add))
            }
            (Arithmetic::Shl, &[value, Invariant]) => Linear(both(
                value.step(),
                literal(1).filter(|count| (0..30).contains(count)).map(|count| 1 << count),
                i64::checked_mul,
            )),
            (Arithmetic::Mad | Arithmetic::MadWide, &[Invariant, ..]) | (Arithmetic::Neg | Arithmetic::Not, _) => {
                Linear(None)
            }
            (Arithmetic::Convert { from: from @ Type { bits: 32 | 64, .. }, saturates: false, .. }, &[only])
                if bits(instruction.operands[0]) == Some(from.bits)
                    && bits(Operand::Register(instruction.results[0].unwrap_or(Register(0)))) == Some(ty.bits) =>
            {
                only
            }
            _ => Other,
        }
    }

    /// The induction variables and the widened values that `pending` depend on.
    fn slice(&self, mut pending: Vec<Reading>) -> (Vec<Register>, Vec<Widened>) {
        let (mut inductions, mut widened, mut is_seen) = (Vec::new(), Vec::new(), vec![false; self.block.len()]);
        while let Some(reading) = pending.pop() {
            let (Some(register), Motion::Linear(_)) = (reading.operand.register(), self.of_reading(reading)) else {
                continue;
            };
            let Some(at) = self.body.local_writer(reading) else {
                inductions.push(register);
                continue;
            };
            if std::mem::replace(&mut is_seen[at - self.block.start], true) {
                continue;
            }
            let instruction = self.body.instruction(at);
            let operands = instruction.operands.iter().map(|&operand| Reading { operand, at });
            let (narrow, ty) = match instruction.op {
                Op::Compute(Arithmetic::MadWide, ty) => (2, ty),
                Op::Compute(Arithmetic::Convert { from, .. }, to) if from.bits < to.bits => (1, from),
                _ => (0, Type::PREDICATE),
            };
            let linear = operands.clone().take(narrow).filter(|&value| self.of_reading(value) != Motion::Invariant);
            widened.extend(linear.map(|value| Widened { value, is_signed: ty.class == Class::Signed }));
            pending.extend(operands);
        }
        inductions.sort_unstable_by_key(|register| register.0);
        inductions.dedup();
        (inductions, widened)
    }
}
