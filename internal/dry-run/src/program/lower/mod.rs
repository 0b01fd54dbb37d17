//! Breaks instructions into steps that each have one effect.

mod access;
mod warp;
mod whole;

use foldhash::HashMap;
use launch_analysis::calls::CallGraph;
use launch_analysis::small_atomics::SmallAtomics;
use launch_analysis::used_bits::UsedBits;
use launch_ptx::Code;
use launch_ptx::ir::{
    Address, Arithmetic, Class, Instruction, Op, Operand, Register, Space, Storage, System, Type, Unknown,
};

use self::warp::Writers;
use super::step::{Action, Initial, Place, Slot, Step, Steps, TRUE, UNKNOWN, ZERO};
use crate::report::Gap;

/// The slots before the first register.
const FIXED: [Initial; 3] = [Initial::Unknown, Initial::Number(0), Initial::Number(1)];

const WORD: Type = Type { class: Class::Unsigned, bits: 64 };

/// What the steps are to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// The address of each access.
    Addresses,
    /// Also the values that move through memory, and all that orders threads.
    Whole,
}

struct Lowering<'a> {
    detail: Detail,
    code: &'a Code,
    out: Steps,
    constants: HashMap<Initial, Slot>,
    used: UsedBits,
    small_atomics: SmallAtomics,
    calls: CallGraph,
    writers: Vec<Writers<'a>>,
    /// Whether a generic address may lie on the stack, or among the parameters.
    has_generic_stack: bool,
    function: usize,
    instruction: &'a Instruction,
    /// That of `instruction`.
    position: u32,
    guard: Slot,
    is_negated: bool,
}

pub(super) fn lower(code: &Code, detail: Detail) -> Steps {
    let Some(instruction) = code.instructions.first() else { return Steps::default() };
    let registers = code.functions.iter().enumerate().flat_map(|(function, own)| {
        own.registers
            .clone()
            .map(move |register| Initial::Register { width: code.registers[register as usize].min(64), function })
    });
    let out = Steps { slots: FIXED.into_iter().chain(registers).collect(), ..Steps::default() };
    let constants = FIXED.into_iter().zip([UNKNOWN, ZERO, TRUE]).collect();
    let mut lowering = Lowering {
        detail,
        position: 0,
        code,
        out,
        constants,
        used: UsedBits::of(code),
        small_atomics: SmallAtomics::of(code),
        calls: CallGraph::of(code),
        writers: warp::writers(code),
        has_generic_stack: code.instructions.iter().any(|instruction| takes_stack_address(code, instruction)),
        function: 0,
        instruction,
        guard: TRUE,
        is_negated: false,
    };

    let mut starts = Vec::with_capacity(code.instructions.len() + 1);
    for (function, own) in code.functions.iter().enumerate() {
        let first = lowering.out.steps.len();
        for instruction in &code.instructions[own.instructions.clone()] {
            lowering.position = starts.len() as u32;
            starts.push(lowering.out.steps.len());
            (lowering.function, lowering.instruction) = (function, instruction);
            lowering.instruction(starts.len());
        }
        lowering.out.functions.push(first..lowering.out.steps.len());
    }
    for target in lowering.out.steps.iter_mut().flat_map(|step| step.action.targets()) {
        *target = starts[*target];
    }
    Steps { callees_first: lowering.calls.callees_first, ..lowering.out }
}

/// Whether `instruction` names a variable on the stack, or a parameter, other than to load, store or pass it.
fn takes_stack_address(code: &Code, instruction: &Instruction) -> bool {
    let is_on_stack = |operand: Operand| {
        operand
            .variable()
            .is_some_and(|at| matches!(code.variables[at].storage, Storage::Stack(_) | Storage::Argument(_)))
    };
    let mut generic = instruction.accesses.iter().filter(|access| !access.space.is_private());
    !matches!(instruction.op, Op::Call(..) | Op::SystemCall(..))
        && (instruction.operands.iter().copied().any(is_on_stack)
            || generic.any(|access| is_on_stack(access.address.base)))
}

impl Lowering<'_> {
    fn push(&mut self, action: Action) {
        self.out.steps.push(Step {
            guard: self.guard,
            is_negated: self.is_negated,
            action,
            instruction: self.position,
        });
    }

    fn compute(&mut self, op: Arithmetic, ty: Type, result: Option<Slot>, given: &[Slot]) {
        let operands = [0, 1, 2, 3].map(|at| given.get(at).copied().unwrap_or(ZERO));
        result.into_iter().for_each(|result| self.push(Action::Compute { op, ty, result, operands }));
    }

    /// A new register that holds the result of `op`, whatever the guard.
    fn temporary(&mut self, op: Arithmetic, ty: Type, given: &[Slot]) -> Slot {
        let (slot, width) = (self.out.slots.len() as Slot, if matches!(op, Arithmetic::Test(_)) { 1 } else { ty.bits });
        self.out.slots.push(Initial::Register { width, function: self.function });
        let guard = (std::mem::replace(&mut self.guard, TRUE), std::mem::take(&mut self.is_negated));
        self.compute(op, ty, Some(slot), given);
        (self.guard, self.is_negated) = guard;
        slot
    }

    fn constant(&mut self, initial: Initial) -> Slot {
        *self.constants.entry(initial).or_insert_with(|| {
            self.out.slots.push(initial);
            self.out.slots.len() as Slot - 1
        })
    }

    fn number(&mut self, value: u64) -> Slot {
        self.constant(Initial::Number(value))
    }

    /// The slot of `operand` as a `ty`. One that the first of several results would overwrite is copied.
    fn read(&mut self, operand: Operand, ty: Type) -> Slot {
        let is_float = ty.class == Class::Float;
        match operand {
            Operand::Register(register)
                if self.instruction.results.len() > 1 && self.instruction.results.contains(&Some(register)) =>
            {
                let bits = self.code.registers[register.0 as usize].min(64);
                self.temporary(Arithmetic::Mov, Type { bits, ..WORD }, &[slot(register)])
            }
            Operand::Register(register) => slot(register),
            Operand::Not(register) => self.temporary(Arithmetic::Not, Type::PREDICATE, &[slot(register)]),
            Operand::Integer(value) if ty == Type::PREDICATE => self.number((value != 0).into()),
            Operand::Integer(value) if !is_float => self.number(value),
            Operand::Single(bits) if ty.bits == 32 => self.number(bits.into()),
            Operand::Double(bits) if ty.bits == 64 => self.number(bits),
            Operand::Double(bits) if is_float => self.number((f64::from_bits(bits) as f32).to_bits().into()),
            Operand::Variable(variable) => self.constant(Initial::Variable(variable)),
            Operand::Within(variable, offset) => {
                let (start, offset) =
                    (self.constant(Initial::Variable(variable)), self.number(i64::from(offset).cast_unsigned()));
                self.temporary(Arithmetic::Add, WORD, &[start, offset])
            }
            Operand::Special(special) => self.constant(Initial::Special(special)),
            _ => UNKNOWN,
        }
    }

    fn operand(&mut self, at: usize, ty: Type) -> Slot {
        self.instruction.operands.get(at).map_or(ZERO, |&operand| self.read(operand, ty))
    }

    fn result(&self, at: usize) -> Option<Slot> {
        self.instruction.results.get(at).copied().flatten().map(slot)
    }

    fn forget_results(&mut self) {
        (0..self.instruction.results.len())
            .for_each(|at| self.compute(Arithmetic::Mov, WORD, self.result(at), &[UNKNOWN]));
    }

    fn place(&mut self, space: Space, address: Address) -> Place {
        Place { space, base: self.read(address.base, WORD), offset: address.offset }
    }

    /// `next` is the position of the instruction after this one.
    fn instruction(&mut self, next: usize) {
        let instruction = self.instruction;
        (self.guard, self.is_negated) = match instruction.predicate {
            None => (TRUE, false),
            Some(Operand::Not(register)) => (self.read(Operand::Register(register), Type::PREDICATE), true),
            Some(guard) => (self.read(guard, Type::PREDICATE), false),
        };
        match instruction.op {
            Op::Compute(op, ty) => {
                let of = |at| match op {
                    Arithmetic::Convert { from, .. } => from,
                    Arithmetic::Selp if at == 2 => Type::PREDICATE,
                    _ => ty,
                };
                let operands = [0, 1, 2, 3].map(|at| self.operand(at, of(at)));
                self.compute(op, ty, self.result(0), &operands);
            }
            Op::Repack(ty) => self.repack(Type { class: Class::Bits, ..ty }),
            Op::Compare(test, then, ty) => {
                let operands = [self.operand(0, ty), self.operand(1, ty)];
                if then.is_none() && instruction.results.len() == 1 {
                    return self.compute(Arithmetic::Test(test), ty, self.result(0), &operands);
                }
                let holds = self.temporary(Arithmetic::Test(test), ty, &operands);
                let (fails, other) =
                    (self.temporary(Arithmetic::Not, Type::PREDICATE, &[holds]), self.operand(2, Type::PREDICATE));
                for (at, outcome) in [holds, fails].into_iter().enumerate() {
                    self.compute(then.unwrap_or(Arithmetic::Mov), Type::PREDICATE, self.result(at), &[outcome, other]);
                }
            }
            Op::Load { .. } | Op::Store(_) | Op::Atomic(_) | Op::Copy | Op::Rows | Op::Tile | Op::Unmodelled => {
                match self.detail {
                    Detail::Addresses => self.accesses(),
                    Detail::Whole => self.effects(),
                }
            }
            Op::Vote(vote) => self.vote(vote),
            Op::Shuffle(mode) => self.shuffle(mode),
            Op::Branch(target) => self.push(Action::Branch(target)),
            Op::Switch(ref targets) => {
                self.leave_unless_guard(next);
                let index = self.operand(0, WORD);
                self.push(Action::Switch { index, targets: targets.as_slice().into() });
            }
            Op::Call(..) if !self.calls.follows(next - 1) => {
                self.push(Action::Stop(Gap::Stopped("a call that is recursive or nested too deep".to_owned())));
            }
            Op::Call(function, ref results) => {
                self.leave_unless_guard(next);
                let callee = &self.code.functions[function];
                self.push(Action::Enter(function));
                instruction.operands.iter().zip(&callee.parameters).for_each(|(&from, &to)| self.pass(from, to));
                self.push(Action::Call(function, instruction.line));
                callee.results.iter().zip(results).for_each(|(&from, &to)| self.pass(from, to));
            }
            Op::Trap | Op::SystemCall(System::FailAssertion, _) => self.push(Action::Assert { next }),
            Op::SystemCall(_, ref results) => results.iter().for_each(|&to| self.pass(Operand::Unknown, to)),
            Op::Return => self.push(Action::Return),
            Op::Exit => self.push(Action::End),
            Op::Unknown(Unknown::ExternalCall(ref name)) if is_rust_panic(name) => self.push(Action::Assert { next }),
            Op::Unknown(ref unknown) => self.push(Action::Stop(Gap::Stopped(unknown.to_string()))),
        }
    }

    /// Turns the guard into a branch around the instruction.
    fn leave_unless_guard(&mut self, next: usize) {
        if self.instruction.predicate.is_some() {
            self.is_negated ^= true;
            self.push(Action::Branch(next));
            (self.guard, self.is_negated) = (TRUE, false);
        }
    }

    fn pass(&mut self, from: Operand, to: Operand) {
        match (from, to) {
            (Operand::Variable(from), Operand::Variable(to)) => self.push(Action::Pass { from, to }),
            (_, Operand::Variable(_)) => {
                let place = Place { space: Space::Param, base: self.read(to, WORD), offset: 0 };
                self.push(Action::Store { place, size: None, value: UNKNOWN });
            }
            (Operand::Variable(_), Operand::Register(to)) => {
                self.compute(Arithmetic::Mov, WORD, Some(slot(to)), &[UNKNOWN])
            }
            (_, Operand::Register(to)) => {
                let from = if matches!(from, Operand::Register(_)) { self.read(from, WORD) } else { UNKNOWN };
                self.compute(Arithmetic::Mov, WORD, Some(slot(to)), &[from]);
            }
            _ => {}
        }
    }

    fn repack(&mut self, ty: Type) {
        let lanes = self.instruction.results.len().max(self.instruction.operands.len());
        let lane = Type { bits: ty.bits / lanes as u8, ..ty };
        let (width, mut whole) = (
            self.number(lane.bits.into()),
            self.operand(0, if self.instruction.results.len() > 1 { ty } else { lane }),
        );
        for at in 0..lanes {
            let position = self.number(at as u64 * u64::from(lane.bits));
            if self.instruction.results.len() > 1 {
                self.compute(Arithmetic::Bfe, ty, self.result(at), &[whole, position, width]);
            } else if at > 0 {
                let part = self.operand(at, lane);
                whole = self.temporary(Arithmetic::Bfi, ty, &[part, whole, position, width]);
            }
        }
        if self.instruction.results.len() == 1 {
            self.compute(Arithmetic::Mov, ty, self.result(0), &[whole]);
        }
    }
}

/// Whether `call` names a function of Rust's `core` that panics, such as `core::panicking::panic_bounds_check` or
/// `core::option::unwrap_failed`. rustc leaves these undefined in the PTX of a single crate.
fn is_rust_panic(call: &str) -> bool {
    call.contains("4core") && (call.contains("9panicking") || call.contains("_fail"))
}

fn slot(register: Register) -> Slot {
    register.0 + FIXED.len() as Slot
}
