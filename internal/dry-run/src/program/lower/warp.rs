//! The steps of votes and shuffles.

use launch_ptx::Code;
use launch_ptx::ir::{Arithmetic, Instruction, Op, Operand, Shuffle, Special, Type, Vote};

use super::{Lowering, WORD};
use crate::program::step::{Action, Exchange, Initial, Slot, UNKNOWN, ZERO};

/// The instructions that write a register.
#[derive(Clone, Copy)]
pub(super) enum Writers<'a> {
    None,
    One(&'a Instruction),
    Several,
}

pub(super) fn writers(code: &Code) -> Vec<Writers<'_>> {
    let mut writers = vec![Writers::None; code.registers.len()];
    for instruction in &code.instructions {
        for register in instruction.results.iter().flatten() {
            let own = &mut writers[register.0 as usize];
            *own = if matches!(own, Writers::None) { Writers::One(instruction) } else { Writers::Several };
        }
    }
    writers
}

impl Lowering<'_> {
    pub(super) fn vote(&mut self, vote: Vote) {
        let (mask, own) = (self.operand(1, WORD), self.operand(0, Type::PREDICATE));
        self.push(Action::SyncWarp { mask });
        self.exchange(Exchange::Vote(vote), self.result(0), [own, ZERO, ZERO]);
    }

    pub(super) fn shuffle(&mut self, mode: Shuffle) {
        let mask = self.operand(3, WORD);
        self.push(Action::SyncWarp { mask });
        let operands = [0, 1, 2].map(|at| self.operand(at, Type { bits: 32, ..WORD }));
        match self.broadcast_warp_index(mode) {
            Some(index) => self.compute(Arithmetic::Mov, WORD, self.result(0), &[index]),
            None => self.exchange(Exchange::Shuffle(mode), self.result(0), operands),
        }
        self.exchange(Exchange::IsInRange(mode), self.result(1), operands);
    }

    fn exchange(&mut self, op: Exchange, result: Option<Slot>, operands: [Slot; 3]) {
        result.into_iter().for_each(|result| self.push(Action::Exchange { op, result, operands }));
    }

    /// The result of a shuffle of the warp's own index, which needs no other lane. Kernels broadcast the index so
    /// that the assembler takes it for uniform:
    ///
    /// ```text
    /// mov.u32 %r1, %tid.x;
    /// shr.u32 %r2, %r1, 5;
    /// shfl.sync.idx.b32 %r3, %r2, 0, 31, -1;
    /// ```
    fn broadcast_warp_index(&mut self, mode: Shuffle) -> Option<Slot> {
        let [value, lane, ..] = self.instruction.operands[..] else { return None };
        if mode != Shuffle::Index || self.source(lane) != Operand::Integer(0) || !self.is_warp_index(value) {
            return None;
        }
        // Unless the block's width is a multiple of 32, a warp may span rows, and its lanes then differ.
        let (width, lanes) = (self.constant(Initial::Special(Special::Threads(0))), self.number(31));
        let spare = self.temporary(Arithmetic::And, WORD, &[width, lanes]);
        let (is_whole, value) = (self.temporary(Arithmetic::Cnot, WORD, &[spare]), self.operand(0, WORD));
        Some(self.temporary(Arithmetic::Selp, WORD, &[value, UNKNOWN, is_whole]))
    }

    fn is_warp_index(&self, value: Operand) -> bool {
        let is_thread = |operand| matches!(self.source(operand), Operand::Special(Special::Thread(0)));
        match self.definition(value) {
            Some((Arithmetic::Shr, &[index, Operand::Integer(5..32)])) => is_thread(index),
            Some((Arithmetic::Div, &[index, Operand::Integer(threads)])) => threads % 32 == 0 && is_thread(index),
            _ => false,
        }
    }

    /// What `operand` is always a copy of, or else itself.
    fn source(&self, operand: Operand) -> Operand {
        if let Some((Arithmetic::Mov, &[source])) = self.definition(operand) { source } else { operand }
    }

    /// What `operand` is always computed by, and from.
    fn definition(&self, operand: Operand) -> Option<(Arithmetic, &[Operand])> {
        let Operand::Register(register) = operand else { return None };
        match self.writers[register.0 as usize] {
            Writers::One(Instruction { op: Op::Compute(op, _), predicate: None, operands, .. }) => {
                Some((*op, operands))
            }
            _ => None,
        }
    }
}
